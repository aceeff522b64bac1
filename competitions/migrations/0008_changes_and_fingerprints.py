import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def request_preparation(apps, schema_editor):
    """Workers take the fingerprints of each task's files, and build the files that its teams download."""
    jobs = apps.get_model("core", "Job").objects
    for task_id in apps.get_model("competitions", "Task").objects.values_list("pk", flat=True):
        jobs.create(
            kind="prepare",
            queue="pages",
            key=f"{task_id}:False",
            arguments={"task_id": task_id},
            due_at=django.utils.timezone.now(),
        )


class Migration(migrations.Migration):
    dependencies = [
        ("competitions", "0007_reader_version_and_texts_digest"),
        ("core", "0002_mail_queue"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Fingerprints",
            fields=[
                ("key", models.CharField(max_length=150, primary_key=True, serialize=False)),
                ("file", models.CharField(max_length=64)),
                ("arrays", models.BinaryField()),
                ("unopened", models.JSONField(default=list)),
                ("unopened_count", models.PositiveIntegerField(default=0)),
                ("has_failed", models.BooleanField(default=False)),
            ],
        ),
        migrations.AddField(
            model_name="download",
            name="exposes",
            field=models.JSONField(blank=True, default=list, editable=False),
        ),
        migrations.AddField(
            model_name="phase",
            name="exposes",
            field=models.JSONField(blank=True, default=list, editable=False),
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("language", models.CharField(max_length=10)),
                ("title", models.CharField(max_length=300)),
                ("kind", models.CharField(max_length=40)),
                ("arguments", models.JSONField()),
                ("source_url", models.CharField(max_length=500)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("asking", "Asking"),
                            ("refused", "Refused"),
                            ("done", "Done"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("steps", models.JSONField(default=list)),
                ("questions", models.JSONField(default=list)),
                ("accepted", models.JSONField(default=list)),
                ("choice", models.JSONField(default=dict)),
                ("findings", models.JSONField(default=list)),
                ("message", models.TextField(blank=True)),
                ("outcome_url", models.CharField(blank=True, max_length=500)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "actor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("files", models.ManyToManyField(related_name="+", to="core.storedfile")),
                (
                    "task",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="competitions.task",
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="Prepared",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=200)),
                ("facts", models.JSONField(blank=True, null=True)),
                (
                    "file",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="core.storedfile",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prepared",
                        to="competitions.task",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("task", "key"), name="prepared_once")],
            },
        ),
        migrations.RunPython(request_preparation, migrations.RunPython.noop),
    ]
