import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("competitions", "0007_reader_version_and_texts_digest"),
        ("submissions", "0004_no_drop_intervals"),
    ]

    operations = [
        migrations.CreateModel(
            name="StoredTally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("measure", models.TextField()),
                ("arrays", models.BinaryField()),
                ("result", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="tallies", to="submissions.result")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("result", "measure"), name="one_tally_a_measure")],
            },
        ),
        migrations.CreateModel(
            name="StoredDocuments",
            fields=[
                ("gold", models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name="+", serialize=False, to="competitions.goldversion")),
                ("names", models.JSONField()),
                ("patients", models.JSONField()),
            ],
        ),
        # The results that are stored get null: this release has not read their files.
        migrations.AddField("result", "reads_differently", models.BooleanField(null=True)),
        migrations.AlterField("result", "reads_differently", models.BooleanField(default=False, null=True)),
    ]
