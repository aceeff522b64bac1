from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("submissions", "0006_counts_into_tallies")]

    operations = [migrations.RemoveField("result", "counts")]
