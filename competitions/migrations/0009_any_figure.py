from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("competitions", "0008_changes_and_fingerprints")]

    operations = [
        migrations.AlterField(
            "track", "rank_on", models.CharField(default="f1", max_length=100, verbose_name="figure that ranks")
        ),
    ]
