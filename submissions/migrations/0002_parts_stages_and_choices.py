import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("competitions", "0004_phase_systems"),
        ("core", "0001_initial"),
        ("submissions", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="run",
            name="no_slot_without_a_score",
        ),
        migrations.AddField(
            model_name="result",
            name="reader_version",
            field=models.PositiveSmallIntegerField(default=1),
        ),
        # The results that exist keep 1.
        migrations.AlterField(
            model_name="result",
            name="reader_version",
            field=models.PositiveSmallIntegerField(default=2),
        ),
        migrations.AddField(
            model_name="run",
            name="is_choice_pending",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="listed_parts",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="run",
            name="output",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="core.storedfile",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="part",
            field=models.CharField(blank=True, max_length=300),
        ),
        migrations.AddField(
            model_name="run",
            name="stage",
            field=models.CharField(
                blank=True, choices=[("trial", "Trial"), ("sealed", "Sealed texts")], max_length=10
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["team", "finished_at"], name="submissions_team_id_20ae52_idx"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("slot", None),
                    ("stage", "sealed"),
                    models.Q(("state__in", ["refused", "failed", "checked"]), _negated=True),
                    _connector="OR",
                ),
                name="no_slot_without_a_score",
            ),
        ),
    ]
