"""The site's container engine, and a phase's caps."""

import hashlib
import threading

from cachetools import TTLCache, cached
from django.conf import settings
from django.utils import timezone

from core.models import WorkerSighting
from scoring.sandbox import Caps, Engine, EngineError

from ...models import Phase

# A sighting with this prefix records an engine that a runner has reached.
SIGHTING = "engine:"


def site_engine() -> Engine:
    """The engine of this process's settings. Only a runner's settings need name the right one."""
    return Engine(settings.CONTAINER_ENGINE, settings.CONTAINER_RUNTIME)


def reached_engines() -> list[str]:
    """A mark for each engine and runtime that any runner has reached."""
    sightings = WorkerSighting.objects.filter(queue__startswith=SIGHTING)
    return list(sightings.order_by("queue").values_list("queue", flat=True))


def engine_answers() -> bool:
    """Ask the engine of this machine, and record a yes for the site's other processes."""
    engine = site_engine()
    try:
        engine.containers()
    except EngineError:
        return False
    mark = SIGHTING + hashlib.sha256(repr(engine).encode()).hexdigest()[:12]
    WorkerSighting.objects.get_or_create(queue=mark, defaults={"seen_at": timezone.now()})
    return True


@cached(TTLCache(1, 10), lock=threading.Lock())
def _answered_lately() -> bool:
    return engine_answers()


def has_engine() -> bool:
    """Whether a runner has ever reached an engine. A later outage delays runs, but must refuse none."""
    is_own_runner = not settings.REDIS_URL
    return bool(reached_engines()) or (is_own_runner and _answered_lately())


def caps_of(phase: Phase) -> Caps:
    """A phase's caps, held within the operator's, which may have been lowered since it was set up."""
    own = {name: min(getattr(phase, name), most) for name, most in settings.SYSTEM_CAPS.items()}
    return Caps(own["max_seconds"], own["max_memory_mb"], own["cpus"], own["gpus"])
