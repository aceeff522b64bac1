"""The checklist's lines for a sealed phase. A runner tries the starter kit before any team's system."""

import hashlib
import io
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Literal

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from scoring.findings import Refused
from scoring.sandbox import EngineError, check_output, installed, remove_traces, run_system

from ...models import Phase, Rehearsal
from ..gold import board_profile
from ..releases import trial_texts
from .disclosure import describe_leakage
from .engine import caps_of, has_engine, reached_engines, site_engine
from .starter_kit import starter_kit

# The starter kit is slow, and a few texts prove as much as all.
TEXTS = 20


def _settings_sha256(phase: Phase) -> str:
    return hashlib.sha256(
        repr((reached_engines(), phase.image, phase.trial_id, caps_of(phase))).encode()
    ).hexdigest()


def request_rehearsal(phase: Phase) -> Rehearsal:
    waiting = {"settings_sha256": _settings_sha256(phase), "finished_at": None, "failure": ""}
    return Rehearsal.objects.update_or_create(phase=phase, defaults=waiting)[0]


def sealed_checks(phase: Phase) -> Iterator[tuple[Literal["error", "warning", "success"], str]]:
    """The checklist's lines for a sealed phase. Settings that have had no rehearsal get one asked for."""
    names = {"phase": phase.title, "image": phase.image}
    yield "success", describe_leakage(phase)
    if not has_engine():
        message = _("%(phase)s is sealed, but no runner has reached a container engine. Ask the operator.")
        yield "error", message % names
        return
    if not phase.image:
        message = _("%(phase)s names no image. Teams must send their own, and no container could be tried.")
        yield "warning", message % names
        return
    current = Rehearsal.objects.filter(phase=phase, settings_sha256=_settings_sha256(phase)).first()
    rehearsal = current or request_rehearsal(phase)
    if rehearsal.finished_at is None:
        yield (
            "error",
            _("The starter kit of %(phase)s is waiting for the runner. Reload in a minute.") % names,
        )
    elif rehearsal.failure:
        message = _("The starter kit of %(phase)s failed in %(image)s: %(failure)s")
        yield "error", message % (names | {"failure": rehearsal.failure})
    else:
        yield "success", _("The starter kit of %(phase)s passed the trial in %(image)s.") % names


def rehearse_waiting(container_name: Callable[[int], str]) -> None:
    """Try the starter kit for each rehearsal that waits. The runner calls this."""
    for rehearsal in Rehearsal.objects.filter(finished_at=None).select_related("phase__task"):
        failure = _rehearse(rehearsal.phase, container_name(rehearsal.pk))
        unchanged = Rehearsal.objects.filter(pk=rehearsal.pk, settings_sha256=rehearsal.settings_sha256)
        unchanged.update(finished_at=timezone.now(), failure=failure)


def _rehearse(phase: Phase, name: str) -> str:
    track, engine, limits, log = phase.task.tracks.first(), site_engine(), settings.LIMITS, ""
    if track is None or not phase.is_sealed or phase.trial_id is None:
        return "The phase is not sealed, or the task has no track."
    try:
        remove_traces(engine, name)
        texts, kit = (
            dict(islice(trial_texts(phase.trial_id).items(), TEXTS)),
            io.BytesIO(starter_kit(track, phase)),
        )
        with installed(engine, kit, name, phase.image, limits, settings.MAX_IMAGE_BYTES) as system:
            outcome = run_system(engine, system, texts, caps_of(phase))
        log = outcome.log[-500:]
        check_output(outcome, None if track.scorer_id else board_profile(track, phase), texts, None, limits)
    except (EngineError, Refused) as error:
        return f"{error} {log}".strip()
    return ""
