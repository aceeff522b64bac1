from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("submissions", "0003_systems")]

    operations = [
        migrations.DeleteModel("DropInterval"),
        migrations.AlterField("result", "reader_version", models.PositiveSmallIntegerField(default=3)),
    ]
