"""Another name of benchmarks.rig.sites."""

from benchmarks.rig.sites import *  # noqa: F403
