"""Gold that was stored under other readers: how it reads now, and whether runs can be scored against it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from core.errors import Denied, Outage
from core.files import DamagedFile
from scoring.findings import Finding, Refused, pack_phrase, translate_phrase

from ..models import GoldVersion, Task
from ..models.gold import READER_VERSION, gold_title, gold_url
from .audit import touch
from .fingerprints import Unread
from .gold import LoadedGold, golds_of, load_gold, with_gold
from .preparation import CHECK, BeingRead, prepare, prepared, request_preparation


class AwaitsCorrection(Outage):
    """The gold no longer reads as teams were given it, so its runs wait."""

    seconds = 60


class Alert(NamedTuple):
    """What organizers are told of one gold. `is_grave` means that it scores no run."""

    is_grave: bool
    text: str
    url: str


def _key(version: GoldVersion) -> str:
    return f"{CHECK}reading:{READER_VERSION}:{version.pk}"


def _read(version: GoldVersion) -> dict[str, Any]:
    def messages(findings: Iterable[Finding]) -> list[Any]:
        return [pack_phrase(finding.message) for finding in findings]

    try:
        gold = load_gold(version)
    except Refused as refused:
        return {"is_unreadable": True, "is_unfit": True, "causes": messages(refused.errors)}
    accepted = {fault["code"] for fault in version.accepted_faults}
    faults = messages(fault for fault in gold.corpus.warnings if fault.code not in accepted)
    differs = gold.scorer.signature != version.signature
    is_unfit = differs and (bool(faults) or gold.texts_digest != version.audit["texts_digest"])
    return {"differs": differs, "is_unfit": is_unfit, "causes": faults}


def _reread(version: GoldVersion) -> dict[str, Any]:
    """The facts of a version's reading. For workers, as the first call reads the gold."""
    prepare(version.phase.task_id, _key(version), lambda: {"facts": _read(version)})
    return prepared(version.phase.task_id, _key(version)).facts or {}


def _earlier_golds(task: Task) -> list[GoldVersion]:
    phases = with_gold(task.phases.filter(follows=None, gold_versions__reader_version__lt=READER_VERSION))
    return [each for phase in phases.distinct() for each in golds_of(phase) if each.has_earlier_readers]


def reread_golds(task: Task) -> None:
    """Find out how the task's gold in force reads now. Slow: for workers."""
    for version in _earlier_golds(task):
        with suppress(DamagedFile):
            _reread(version)


def add_digests(task: Task) -> None:
    """Add the hashes that `digests_of` gives to the audits that lack them. Slow: for workers."""
    for version in GoldVersion.objects.filter(phase__task=task).exclude(audit__has_key="digests"):
        try:
            digests = load_gold(version).digests
        except DamagedFile:
            continue
        except Refused:  # These equal those of no gold that can be read.
            digests = {"released": "", "scored": ""}
        version.refresh_from_db(fields=["audit"])
        version.audit["digests"] = digests
        version.save(update_fields=["audit"])
        touch(task.pk)


def digests_of(version: GoldVersion) -> dict[str, str]:
    """The hashes of a version's texts and scored names. Raises `BeingRead` until its audit has them."""
    if "digests" not in version.audit:
        version.refresh_from_db(fields=["audit"])
    if "digests" not in version.audit:
        raise BeingRead(request_preparation(version.phase.task))
    return dict(version.audit["digests"])


def gold_as_stored(version: GoldVersion) -> LoadedGold | None:
    """A version's gold, or None where this release refuses it or reads it differently. Slow."""
    try:
        gold = load_gold(version)
    except Refused:
        return None
    return None if version.has_earlier_readers and gold.scorer.signature != version.signature else gold


def require_fit_gold(version: GoldVersion) -> None:
    """Raise `AwaitsCorrection` rather than let a worker fail a run, or check it against other texts."""
    if version.has_earlier_readers and _reread(version)["is_unfit"] and not version.phase.published_at:
        raise AwaitsCorrection("gold-reads-differently", "The gold has to be uploaded again.")


def require_gold_that_can_be_mended(version: GoldVersion) -> None:
    """Take no run for published gold that cannot be read, since no correction could let it be scored."""
    if version.has_earlier_readers and version.phase.published_at:
        with suppress(Unread):
            if "is_unreadable" in (prepared(version.phase.task_id, _key(version)).facts or {}):
                raise Denied(
                    "no-gold", _("The gold of this phase can no longer be read, so it takes no runs.")
                )


def gold_alerts(task: Task) -> Iterator[Alert]:
    """What to do about each gold that reads differently now. A worker is asked for what is not yet known."""
    for version in _earlier_golds(task):
        try:
            facts = prepared(task.pk, _key(version)).facts or {}
        except Unread:
            request_preparation(task)
            continue
        if advice := _advice(facts, is_published=version.phase.published_at is not None):
            causes = (translate_phrase(cause, _) for cause in facts["causes"])
            text = " ".join([advice % {"phase": gold_title(version.phase, version.track)}, *causes])
            yield Alert(facts["is_unfit"], text, gold_url(version.phase, version.track))


def _advice(facts: dict[str, Any], is_published: bool) -> str:
    if is_published and "is_unreadable" in facts:
        return _(
            "This release cannot read the gold of %(phase)s. Its published results stand, "
            "but it takes no post-evaluation runs. To offer those, add a phase with mended gold."
        )
    if is_published:
        return ""
    if facts["is_unfit"]:
        return _(
            "This release cannot read the gold of %(phase)s as it was stored. New runs wait, and keep their "
            "time of receipt. Upload the gold again or change the profile, then switch to the correction."
        )
    if facts["differs"] or facts["causes"]:
        return _(
            "This release reads the gold of %(phase)s differently, or finds a fault in it. "
            "Upload it again, so that all runs are scored alike."
        )
    return ""
