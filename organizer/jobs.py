"""Declares this app's jobs."""

from .references import jobs  # noqa: F401
