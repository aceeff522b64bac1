from django.db import migrations


def clear_outputs(apps, schema_editor):
    """Workers compute them again when they are asked for."""
    apps.get_model("leaderboard", "StoredOutput").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0004_stored_outputs")]

    operations = [
        migrations.DeleteModel("Statistics"),
        migrations.RunPython(clear_outputs, migrations.RunPython.noop),
    ]
