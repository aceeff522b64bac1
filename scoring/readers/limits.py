"""The limits on an upload, and the budget that counts what it has used."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..findings import Refused, phrase, refusal
from .report import clean

MEGABYTE = 2**20
# The default for a system in a sealed phase, which may be a container image.
MAX_IMAGE_BYTES = 10**10
VARIABLES = {
    "upload_bytes": "SPANBOARD_MAX_UPLOAD_BYTES",
    "unpacked_bytes": "SPANBOARD_MAX_UNPACKED_BYTES",
    "files": "SPANBOARD_MAX_FILES",
    "file_bytes": "SPANBOARD_MAX_FILE_BYTES",
    "spans": "SPANBOARD_MAX_SPANS",
    "depth": "SPANBOARD_MAX_ARCHIVE_DEPTH",
}


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 200 * MEGABYTE
    unpacked_bytes: int = 1024 * MEGABYTE
    files: int = 100_000
    file_bytes: int = 100 * MEGABYTE
    spans: int = 5_000_000
    depth: int = 2

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Limits:
        values = {}
        for field, variable in VARIABLES.items():
            if not (written := environ.get(variable, "").strip()):
                continue
            if not (written.isdecimal() and len(written) <= 18 and int(written) > 0):
                message = phrase(
                    "{variable} is “{value}”. Set it to a whole number above 0, without a unit.",
                    variable=variable,
                    value=clean(written),
                )
                raise refusal("bad-setting", message)
            values[field] = int(written)
        return cls(**values)


DEFAULT_LIMITS = Limits()


def size(count: int) -> str:
    for unit, name in ((1024 * MEGABYTE, "GB"), (MEGABYTE, "MB"), (10**9, "GB"), (10**6, "MB")):
        if count % unit == 0:
            return f"{count // unit:,} {name}"
    return phrase("{count:,} bytes", count=count)


def exceeded(message: str, file: str | None = None) -> Refused:
    return refusal("limit-exceeded", message, clean(file) if file else None)


class Budget:
    """Counts what is really read, and refuses as soon as a limit is passed."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.unpacked = self.files = self.other_entries = self.spans = 0

    def check_upload(self, count: int) -> None:
        if count > self.limits.upload_bytes:
            message = phrase(
                "The upload is larger than the upload limit of {limit}. "
                "Send only the annotation files, in a compressed archive.",
                limit=size(self.limits.upload_bytes),
            )
            raise exceeded(message)

    def check_depth(self, depth: int, file: str) -> None:
        if depth > self.limits.depth:
            message = phrase(
                "Archives are nested deeper than the archive depth limit of {limit}. "
                "Put the annotation files straight into one archive.",
                limit=self.limits.depth,
            )
            raise exceeded(message, file)

    def check_entries(self, files: int, others: int = 0) -> None:
        """Refuse too many files, or an endless list of folders and links."""
        if files > self.limits.files or others > 3 * self.limits.files + 100:
            message = phrase(
                "The upload holds more than the limit of {limit:,} files. "
                "Send only the annotation files, or one table.",
                limit=self.limits.files,
            )
            raise exceeded(message)

    def add_entries(self, files: int = 0, others: int = 0) -> None:
        self.files += files
        self.other_entries += others
        self.check_entries(self.files, self.other_entries)

    def add_file(self, count: int, file: str) -> None:
        if count > self.limits.file_bytes:
            message = phrase(
                "This file is larger than the limit of {limit} for one file. "
                "Leave it out or, if it is a table, split it by document.",
                limit=size(self.limits.file_bytes),
            )
            raise exceeded(message, file)
        self.add_bytes(count, file)

    def add_bytes(self, count: int, file: str) -> None:
        self.unpacked += count
        if self.unpacked > self.limits.unpacked_bytes:
            message = phrase(
                "Unpacked, the upload is larger than the limit of {limit}. Send only the annotation files.",
                limit=size(self.limits.unpacked_bytes),
            )
            raise exceeded(message, file)

    def check_spans(self, more: int, file: str) -> None:
        if self.spans + more > self.limits.spans:
            message = phrase(
                "The upload holds more than the limit of {limit:,} spans. "
                "Check that the system does not write each span many times.",
                limit=self.limits.spans,
            )
            raise exceeded(message, file)

    def add_spans(self, count: int, file: str) -> None:
        self.check_spans(count, file)
        self.spans += count
