from django.db import migrations


def move_mail(queue):
    def move(apps, schema_editor):
        apps.get_model("core", "Job").objects.filter(kind="mail").update(queue=queue)

    return move


class Migration(migrations.Migration):
    dependencies = [("core", "0001_initial")]
    operations = [migrations.RunPython(move_mail("mail"), move_mail("background"))]
