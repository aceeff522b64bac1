"""The log format, which leaves out clinical text and secrets."""

import logging
import re
import traceback
from types import TracebackType

from core.errors import is_outage

ExcInfo = tuple[type[BaseException], BaseException, TracebackType | None] | tuple[None, None, None]

# Links in mail carry their secret as a long part of the path. A run's id is long too, and stays.
LONG_SEGMENT = re.compile(r"(?<=/)(?![0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b)[\w:%.~=-]{20,}")
LOGS_PATHS = ("django", "waitress", "gunicorn")


class DiscreetFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s [%(process)d] %(name)s %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        # Another handler may have left its own rendering of the exception here.
        record.exc_text = None
        return super().format(record)

    def formatMessage(self, record: logging.LogRecord) -> str:
        if record.name.startswith(LOGS_PATHS):
            record.message = LONG_SEGMENT.sub("…", record.message)
        return super().formatMessage(record)

    def formatException(self, ei: ExcInfo) -> str:
        """An exception's frames without its message, which may quote a document. An outage keeps it."""
        _, error, frames = ei
        if is_outage(error):
            return f"{type(error).__name__}: {' '.join(str(error).split())}"
        message = f": {error}" if isinstance(error, OSError | ImportError) else ""
        return f"Traceback:\n{''.join(traceback.format_tb(frames))}{type(error).__name__}{message}"
