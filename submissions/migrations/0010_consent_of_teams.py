"""Give a team the consent that all its systems had, and link each replaced run to its replacement."""

from django.db import migrations


def gather_consent(apps, schema_editor):
    """A team that consented for only some systems keeps that for those alone. None covers a visit."""
    executions = apps.get_model("submissions", "Execution").objects
    sent = executions.filter(origin=None, run__check_only=False, run__team__isnull=False)
    teams = set(sent.filter(has_consent=True).values_list("run__team", flat=True))
    for team in teams - set(sent.filter(has_consent=False).values_list("run__team", flat=True)):
        apps.get_model("submissions", "Consent").objects.create(team_id=team, reach="site")
        executions.filter(run__team=team).update(has_consent=False)


def link_replacements(apps, schema_editor):
    executions = apps.get_model("submissions", "Execution").objects
    for entry in apps.get_model("competitions", "AuditEntry").objects.filter(action="run.run_again"):
        # The subject is the new run, as "name (id)".
        executions.filter(run=entry.after["replaces"]).update(replaced_by=entry.subject[-37:-1])


class Migration(migrations.Migration):
    dependencies = [("submissions", "0009_consent_and_visits")]

    operations = [
        migrations.RunPython(gather_consent, migrations.RunPython.noop),
        migrations.RunPython(link_replacements, migrations.RunPython.noop),
    ]
