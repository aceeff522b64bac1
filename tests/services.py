"""Another name of benchmarks.rig.services."""

from benchmarks.rig.services import *  # noqa: F403
