"""Another name of benchmarks.rig.processes."""

from benchmarks.rig.processes import *  # noqa: F403
