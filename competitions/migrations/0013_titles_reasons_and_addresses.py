from itertools import count

from django.db import migrations, models


def number_repeated_titles(apps, schema_editor):
    """Two downloads that were saved at one moment could share a title, which no task.toml may have."""
    downloads = apps.get_model("competitions", "Download").objects
    for download in downloads.order_by("pk"):
        siblings = downloads.filter(task=download.task_id)
        if siblings.filter(title=download.title, pk__lt=download.pk).exists():
            titles = (f"{download.title[:190]} ({number})" for number in count(2))
            download.title = next(title for title in titles if not siblings.filter(title=title).exists())
            download.save(update_fields=["title"])


class Migration(migrations.Migration):
    dependencies = [("competitions", "0012_own_scorers")]

    operations = [
        migrations.AddField(
            model_name="correction",
            name="reasons",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="formermember",
            name="address_digest",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.RunPython(number_repeated_titles, migrations.RunPython.noop),
        migrations.AddConstraint(
            model_name="download",
            constraint=models.UniqueConstraint(fields=("task", "title"), name="download_title_in_a_task"),
        ),
    ]
