"""The public Python API, under the name that the light wheel gives it."""

from scoring import *  # noqa: F403
