"""Descriptions of exceptions that are safe to log and to show."""

import traceback
from pathlib import Path

from .errors import Outage
from .files import DamagedFile


def describe_failure(error: BaseException) -> str:
    """What failed and where, for logs and organizers. It omits the message, which may quote clinical text."""
    if isinstance(error, DamagedFile | Outage | OSError):
        return f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {places}"
