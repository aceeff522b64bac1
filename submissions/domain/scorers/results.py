"""The result of a run under its track's own scorer, with our findings and measures where we read the gold."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext as _

from competitions.domain.gold import load_gold
from competitions.models import GoldVersion
from core.errors import Denied
from scoring.annotations import annotate
from scoring.counts import figures as measure_json
from scoring.figures import VALUE
from scoring.findings import Finding, Refused, phrase
from scoring.own_scorer import ScorerFailed, Scores
from scoring.spans import Annotations

from ...models import Result, Run
from ..findings import stored_findings
from ..results import count_result, measures_counted, read_upload
from ..sealed.secrecy import unreadable_output
from .scores import AwaitsScorer, await_scorer, scorers_scores

Outcome = dict[str, Any]


def judge_by_scorer(run: Run, version: GoldVersion) -> tuple[Outcome, Result | None]:
    """The run's outcome and result. Raises `AwaitsScorer`."""
    try:
        scores = scorers_scores(run, version)
    except Refused as refused:
        state, errors, failure = Run.State.REFUSED, _told(run, refused), ""
    except ScorerFailed:
        # The cause may quote the gold, and `failure` goes out by mail.
        state, errors, failure = Run.State.FAILED, [_failed(run)], "The track's scorer failed. See its log."
    else:
        state, errors, failure = Run.State.CHECKED if run.check_only else Run.State.SCORED, [], ""
    spans, warnings = _our_reading(run, version)
    outcome = {"state": state, "errors": stored_findings(errors), "failure": failure}
    outcome["warnings"] = stored_findings([] if run.stage else warnings)
    return outcome, result_of(run, version, scores, spans) if state == Run.State.SCORED else None


def _told(run: Run, refused: Refused) -> Sequence[Finding]:
    """Of a system's output, a refusal could quote the sealed texts."""
    return [unreadable_output()] if run.stage else refused.errors


def _failed(run: Run) -> Finding:
    if run.has_spent_slot:
        return Finding("scoring-failed", phrase("The track's scorer failed, and the organizers know."))
    message = phrase(
        "The track's scorer failed on this run. It costs no slot, and the organizers know. "
        "Check that your file has the layout that the task asks for."
    )
    return Finding("scoring-failed", message)


def _our_reading(run: Run, version: GoldVersion) -> tuple[Annotations | None, Sequence[Finding]]:
    """The run as we read it, and our findings. The scorer decides, so none of them is an error."""
    if not version.is_read:
        return None, ()
    background = load_gold(version).background
    try:
        reading = read_upload(run, version)
        background.check_crowding(reading.spans)
        background.count_in_vain(reading.spans, measures_counted(run.track, version.profile))
    except Refused as refused:
        return None, (*refused.errors, *refused.warnings)
    return reading.spans, reading.warnings


def result_of(
    run: Run, version: GoldVersion, scores: Scores, spans: Annotations | None, more: Sequence[str] = ()
) -> Result:
    """An unsaved result, in which each of the scorer's figures is a measure with a `VALUE`."""
    # The scorers' worker may have learned the image's id since the version was read.
    version.refresh_from_db(fields=["signature"])
    result = _our_result(run, version, spans, more) if version.is_read else _empty_result(run, version)
    for name, value in scores.figures.items():
        tally = scores.tallies.get(name)
        counted = measure_json(tally) if tally and "tp" in tally.columns else {}
        result.measures[name] = counted | {VALUE: value}
    ours = {name: it for name, it in result.unsaved_tallies.items() if name not in scores.figures}
    result.figures, result.unsaved_tallies = scores.figures, ours | scores.tallies
    return result


def _our_result(run: Run, version: GoldVersion, spans: Annotations | None, more: Sequence[str]) -> Result:
    """Under our measures, a run that we cannot read has no predictions."""
    result = None
    with suppress(Refused):
        result = None if spans is None else count_result(run, version, spans, more)
    result = result or count_result(run, version, annotate({}, version.profile, []), more)
    result.measures["leak"] = {VALUE: result.leak}
    return result


def _empty_result(run: Run, version: GoldVersion) -> Result:
    result = Result(run=run, gold=version, signature=version.signature, measures={}, leak=0, breakdown={})
    result.unsaved_tallies = {}
    return result


def recounted(run: Run, version: GoldVersion, scores: Scores | Refused, more: Sequence[str] = ()) -> Result:
    """The result of a run that already stands. One that the scorer refuses has no measure, and no rank."""
    if isinstance(scores, Scores):
        return result_of(run, version, scores, _our_reading(run, version)[0], more)
    version.refresh_from_db(fields=["signature"])
    result = _empty_result(run, version)
    result.errors = stored_findings(_told(run, scores))
    return result


def rescored(run: Run, version: GoldVersion) -> Result | None:
    """A standing run's result under a correction's version, or None until the scorer has run."""
    try:
        return recounted(run, version, scorers_scores(run, version))
    except AwaitsScorer:
        await_scorer(run, version)
        return None
    except Refused as refused:
        return recounted(run, version, refused)
    except ScorerFailed as failed:
        if run.is_disqualified:
            return recounted(run, version, Refused([_failed(run)]))
        message = _("The scorer failed on the run %(run)s. %(cause)s")
        raise Denied("scorer-failed", message % {"run": run, "cause": failed}) from None
