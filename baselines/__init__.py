"""Reference taggers and ensembles, for any profile. They are not fit to release patient data."""

from .ensemble import METHODS, merge_runs
from .systems import SYSTEMS
from .tagging import run_baseline

__all__ = ["METHODS", "SYSTEMS", "merge_runs", "run_baseline"]
