"""The runner's chores: removing what a killed runner left, the checklist's rehearsals, and visits' packs."""

import uuid

from django.conf import settings
from django.utils.crypto import salted_hmac

from competitions.domain.sealed.engine import engine_answers, site_engine
from competitions.domain.sealed.rehearsals import rehearse_waiting
from competitions.models import Phase, Rehearsal, ScorerExecution
from core.jobs.leases import in_hand
from scoring.sandbox import leftovers, remove_traces

from ...models import Execution
from .packs import finish_waiting_packs
from .resumable_uploads import remove_stale_chunks


def _prefix() -> str:
    """The start of this site's container names, so that sites with one engine leave each other alone."""
    return f"spanboard-{salted_hmac('containers', '').hexdigest()[:8]}-"


def container_name(claim: uuid.UUID | None) -> str:
    """A container's name. It holds the lease, so one whose lease has ended is known as a leftover."""
    return f"{_prefix()}{claim}"


def _rehearsal_name(rehearsal_id: int) -> str:
    return f"{_prefix()}rehearsal-{rehearsal_id}"


def remove_leftovers() -> None:
    engine = site_engine()
    # Listed before the leases are read, so that no container is newer than what is known of them.
    found = leftovers(engine, _prefix())
    claims = [
        *in_hand(Execution.objects.all()).values_list("claim", flat=True),
        *in_hand(ScorerExecution.objects.all()).values_list("claim", flat=True),
    ]
    rehearsals = Rehearsal.objects.filter(finished_at=None).values_list("pk", flat=True)
    for name in found - {*map(container_name, claims), *map(_rehearsal_name, rehearsals)}:
        remove_traces(engine, name)


def tidy() -> None:
    """Do the runner's chores. An embedded site without a sealed phase leaves the engine alone."""
    is_needed = settings.REDIS_URL or Phase.objects.filter(submit=Phase.Submit.SYSTEMS).exists()
    if is_needed and engine_answers():
        remove_leftovers()
        remove_stale_chunks()
        rehearse_waiting(_rehearsal_name)
        finish_waiting_packs()
