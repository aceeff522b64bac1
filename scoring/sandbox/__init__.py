"""Running a team's system in a container. The site and `spanboard try` both come through here."""

from .container import Caps, Outcome, run_container
from .engine import Engine, EngineError
from .system import System, installed
from .trial import check_output
from .workspace import leftovers, remove_traces

__all__ = [
    "Caps",
    "Engine",
    "EngineError",
    "Outcome",
    "System",
    "check_output",
    "installed",
    "leftovers",
    "remove_traces",
    "run_container",
]
