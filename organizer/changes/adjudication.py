"""The kinds of change that start or revise an adjudication."""

from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.adjudication.uploads import read_upload, save_upload
from competitions.domain.gate import Gate
from competitions.models import Adjudication, Phase, Task, Track
from leaderboard.domain.analysis.review import read_review, save_review
from leaderboard.domain.references.agreement import update_rows
from submissions.domain.findings import stored_findings

from .kinds import Outcome, kind


@kind
def upload_annotators(
    gate: Gate,
    actor: User,
    task: Task,
    row: Adjudication | None,
    name: str,
    track: Track | None,
    annotations: str,
    texts: str | None,
    filename: str,
) -> Outcome:
    """Read annotators' files to revise the adjudication `row`, or to start one with `name` and `track`."""
    adjudication = row or Adjudication(task=task, title=name, track=track)
    gate.begin_reading(_("Reading the annotators' files, and comparing them"))
    upload = read_upload(adjudication, annotations, texts, filename)
    with gate.around(task, actor):
        saved = save_upload(adjudication, upload, stored_findings(upload.annotated.warnings), actor)
        update_rows(saved, actor)
    if row:
        message = _(
            "The annotations are revised. Disputes that keep their decision: %(kept)d. Open: %(open)d."
        )
    else:
        message = _("The annotators' files are read.")
    return Outcome(message % {"kept": saved.settled, "open": saved.remaining}, saved.get_absolute_url())


@kind
def open_review(gate: Gate, actor: User, task: Task, track: Track, phase: Phase) -> Outcome:
    gate.begin_reading(_("Comparing the teams' runs with the gold"))
    review = read_review(track, phase)
    with gate.around(task, actor):
        saved = save_review(review, actor)
    return Outcome(_("The review is ready."), saved.get_absolute_url())
