from django.db import migrations, models
from django.utils import timezone


def request_digests(apps, schema_editor):
    """A version without the digest of its texts gets one of its own, until a worker has read them."""
    jobs = apps.get_model("core", "Job").objects
    for version in apps.get_model("competitions", "GoldVersion").objects.all():
        if "texts_digest" not in version.audit:
            version.audit["texts_digest"] = f"version {version.pk}"
            version.save(update_fields=["audit"])
            arguments = {"version_id": version.pk}
            jobs.create(kind="texts-digest", queue="background", arguments=arguments, due_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("competitions", "0006_pages_and_former_members"), ("core", "0001_initial")]

    operations = [
        migrations.AddField("goldversion", "reader_version", models.PositiveSmallIntegerField(default=2)),
        migrations.AlterField("goldversion", "reader_version", models.PositiveSmallIntegerField(default=3)),
        migrations.RunPython(request_digests, migrations.RunPython.noop),
    ]
