"""Running a command or a team's system in a container, for the site and for `spanboard try` alike."""

from .cap_check import ignored_caps
from .container import Outcome, run_container
from .engine import Engine, EngineError, NeverStarted
from .options import Caps, Container
from .system import System, installed, installed_base, run_system
from .trial import check_fit, check_output
from .workspace import leftovers, new_folder, remove_traces

__all__ = [
    "Caps",
    "Container",
    "Engine",
    "EngineError",
    "NeverStarted",
    "Outcome",
    "System",
    "check_fit",
    "check_output",
    "ignored_caps",
    "installed",
    "installed_base",
    "leftovers",
    "new_folder",
    "remove_traces",
    "run_container",
    "run_system",
]
