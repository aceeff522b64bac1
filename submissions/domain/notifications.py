"""Mail to a team about one of its runs."""

from competitions.domain.notifications import mail_team

from ..models import Run


def mail_sender(run: Run, template: str, **context: object) -> None:
    """Mail the run's team, unless the run has none or is withheld from it."""
    if run.team and not run.is_withheld:
        mail_team(run.team, template, run=run, **context)
