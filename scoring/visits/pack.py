"""A visit's pack: the systems and all that they need, under a manifest with every file's hash."""

from __future__ import annotations

import hashlib
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO, cast

from ..disclosure import SealedDisclosure
from ..findings import Refused, refusal
from ..sandbox import Caps
from ..sandbox.bounded import DAMAGE

FORMAT = 1
MANIFEST, PROFILE, TRIAL, IMAGE = "manifest.json", "profile.toml", "trial-texts", "image.tar"
LONGEST_MANIFEST = 1 << 20


def system_path(number: int) -> str:
    return f"systems/{number}"


@dataclass(frozen=True)
class Manifest:
    """What the organizers ask of a hospital. Its hash names the pack."""

    # The task, track and phase.
    title: str
    # The measures that a team may see, with the one that ranks first.
    measures: list[str]
    rank_on: str
    # The folder of a system's output that the track reads.
    folder: str
    unit: str
    shuffles: int
    alpha: float
    seed: int
    caps: Caps
    # The systems are numbered from 1. Those in `forced` pass the trial with output that looks mostly wrong.
    systems: int
    forced: list[int]
    # Each file's SHA-256, by its path.
    files: dict[str, str]

    @property
    def numbers(self) -> range:
        return range(1, self.systems + 1)

    @property
    def disclosure(self) -> SealedDisclosure:
        return SealedDisclosure(tuple(self.measures), self.rank_on)

    def as_text(self) -> str:
        fields = asdict(self)
        return json.dumps({"format": FORMAT, **fields, "checksum": _checksum(fields)}, indent=2) + "\n"


def _checksum(fields: dict[str, Any]) -> str:
    """A hash of the manifest's own fields, so that damage to them shows before any system has run."""
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()


def parse_manifest(text: str | bytes) -> Manifest:
    try:
        fields: dict[str, Any] = dict(json.loads(text))
        if fields.pop("format") != FORMAT:
            message = "This pack is of a later format. Install the wheel that came with it."
            raise refusal("unknown-format", message, MANIFEST)
        if fields.pop("checksum") != _checksum(fields):
            raise _damaged(MANIFEST, "has changed since the pack was made")
        manifest = Manifest(caps=Caps(**fields.pop("caps")), **fields)
        if not {PROFILE, TRIAL, *map(system_path, manifest.numbers)} <= manifest.files.keys():
            raise ValueError
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise _damaged(MANIFEST, "cannot be read") from None
    return manifest


@dataclass(frozen=True)
class Pack:
    root: Path | zipfile.Path
    manifest: Manifest
    sha256: str

    def open(self, path: str) -> BinaryIO:
        return cast(BinaryIO, (self.root / path).open("rb"))


@contextmanager
def open_pack(path: Path) -> Iterator[Pack]:
    """A pack, as a folder or a zip, once every file has been checked against its hash. Raises `Refused`."""
    if path.is_dir():
        yield _checked(path)
        return
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise _damaged(str(path), "is neither a folder nor a whole zip") from None
    with archive:
        yield _checked(zipfile.Path(archive))


def _checked(root: Path | zipfile.Path) -> Pack:
    with _reading(root, MANIFEST) as file:
        text = file.read(LONGEST_MANIFEST)
    manifest = parse_manifest(text)
    for path, expected in manifest.files.items():
        with _reading(root, path) as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if found != expected:
            advice = " To add aliases, edit a copy, and name it with --profile." * (path == PROFILE)
            raise _damaged(path, "has changed since the pack was made", advice)
    return Pack(root, manifest, hashlib.sha256(text).hexdigest())


@contextmanager
def _reading(root: Path | zipfile.Path, path: str) -> Iterator[Any]:
    if ".." in path or path.startswith("/") or not (root / path).is_file():
        raise _damaged(path, "is missing")
    try:
        with (root / path).open("rb") as file:
            yield file
    except DAMAGE:
        raise _damaged(path, "cannot be read") from None


def _damaged(path: str, fault: str, advice: str = "") -> Refused:
    message = f"The pack is damaged: {path} {fault}. Copy the pack again, or ask the organizers for it."
    return refusal("damaged-pack", message + advice)
