from django.db import migrations


def note_first_publications(apps, schema_editor):
    """Every publication opened a post-evaluation phase, which stayed when it was taken back."""
    Phase = apps.get_model("competitions", "Phase")
    phases = Phase.objects.using(schema_editor.connection.alias)
    for phase in phases.filter(follows=None):
        moments = [phase.published_at, *phases.filter(follows=phase).values_list("opens", flat=True)]
        phases.filter(pk=phase.pk).update(first_published_at=min(filter(None, moments), default=None))


class Migration(migrations.Migration):
    dependencies = [("competitions", "0010_rankings_across_tracks")]

    operations = [migrations.RunPython(note_first_publications, migrations.RunPython.noop)]
