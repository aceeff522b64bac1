"""The site's container engine, and a phase's caps."""

import threading

from cachetools import TTLCache, cached
from django.conf import settings
from django.utils import timezone

from core.models import WorkerSighting
from scoring.sandbox import Caps, Engine, EngineError

from ...models import Phase


def site_engine() -> Engine:
    return Engine(settings.CONTAINER_ENGINE, settings.CONTAINER_RUNTIME)


def _sighting() -> str:
    return f"engine:{settings.CONTAINER_ENGINE}"


def engine_answers() -> bool:
    """Ask the engine of this machine, and remember a yes."""
    try:
        site_engine().containers()
    except EngineError:
        return False
    WorkerSighting.objects.get_or_create(queue=_sighting(), defaults={"seen_at": timezone.now()})
    return True


@cached(TTLCache(1, 10), lock=threading.Lock())
def _answered_lately() -> bool:
    return engine_answers()


def has_engine() -> bool:
    """Whether a runner has ever reached an engine. A later outage delays runs, but must refuse none."""
    is_own_runner = not settings.REDIS_URL
    return WorkerSighting.objects.filter(queue=_sighting()).exists() or (is_own_runner and _answered_lately())


def caps_of(phase: Phase) -> Caps:
    """Within the operator's caps, also where those were lowered after the phase was set up."""
    own = {name: min(getattr(phase, name), most) for name, most in settings.SYSTEM_CAPS.items()}
    return Caps(own["max_seconds"], own["max_memory_mb"], own["cpus"], own["gpus"])
