"""A task as a bundle: task.toml beside its files. Importing it gives the same task."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import tomli_w
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied
from core.files import DamagedFile, open_stored
from scoring.profile import builtin_profiles, load_profile

from ..models import Download, Phase, Task
from .access import current_agreement
from .audit import record
from .schedule import in_zone
from .taskfile import FORMAT, TASK_KEYS, PhaseTable, SignificanceTable, TrackTable

# Readers tell a format by its content. These suffixes are for the people who open a bundle.
SUFFIXES = {b"PK": ".zip", b"\x1f\x8b": ".tar.gz", b"BZh": ".tar.bz2", b"\xfd7zXZ": ".tar.xz"}


def export_task(task: Task, out: Path) -> None:
    """Write a zip where `out` ends in .zip, and else a folder. Nothing appears there until it is whole."""
    is_zip = out.suffix.lower() == ".zip"
    if not is_zip and out.exists() and (out.is_file() or any(out.iterdir())):
        raise Denied("not-empty", f"{out} is in use. Name a new or empty folder, or a .zip file.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        packed = Path(scratch, "bundle.zip")
        packed.touch(mode=0o600)
        with packed.open("wb") as stream:
            write_bundle(task, stream, None)
        if is_zip:
            packed.replace(out)
        else:
            out.mkdir(mode=0o700, exist_ok=True)
            with zipfile.ZipFile(packed) as archive:
                archive.extractall(out)


def write_bundle(task: Task, out: IO[bytes], actor: User | None) -> None:
    """The set-up and the gold in force, as a zip. Teams, runs and post-evaluation phases stay behind."""
    try:
        with zipfile.ZipFile(out, "w") as archive:
            for name, content in _Bundle(task).files():
                entry = zipfile.ZipInfo(name)
                entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o600 << 16
                with archive.open(entry, "w") as member:
                    shutil.copyfileobj(content, member)
    except DamagedFile as damage:
        message = _("A stored file is damaged. Ask the operator to restore it: %(damage)s.")
        raise Denied("damaged-file", message % {"damage": damage}) from damage
    record(task, actor, "task.exported", task, changes_boards=False)


@dataclass
class _Bundle:
    task: Task
    # The hash of each stored file, by its path in the bundle.
    stored: dict[str, str] = field(default_factory=dict)

    def files(self) -> Iterator[tuple[str, IO[bytes]]]:
        source = self.task.profile_source
        builtin = next((name for name in builtin_profiles() if load_profile(name).source == source), None)
        yield "task.toml", io.BytesIO(self.task_file(builtin or "profile.toml").encode())
        if builtin is None:
            yield "profile.toml", io.BytesIO(source.encode())
        for name, sha256 in self.stored.items():
            with open_stored(sha256) as content:
                yield name, content

    def task_file(self, profile: str) -> str:
        task, agreement = self.task, current_agreement(self.task)
        tracks, phases = task.tracks.all(), task.phases.filter(follows=None).select_related("gold")
        if not tracks or not phases:
            raise Denied("not-exportable", _("A bundle needs a track and a phase. Add them first."))
        top = {"format": FORMAT, "slug": task.slug, "profile": profile}
        top |= {key: getattr(task, key) for key in TASK_KEYS}
        tables = [
            _table("", top | {"agreement": agreement and agreement.text}),
            _table("[significance]\n", {key: getattr(task, key) for key in SignificanceTable.model_fields}),
        ]
        for track in tracks:
            tables.append(
                _table("[[tracks]]\n", {key: getattr(track, key) for key in TrackTable.model_fields})
            )
        tables += [_table("[[phases]]\n", self.phase(phase)) for phase in phases]
        for number, download in enumerate(task.downloads.all(), 1):
            tables.append(_table("[[downloads]]\n", self.download(number, download)))
        return "\n".join(tables)

    def phase(self, phase: Phase) -> dict[str, Any]:
        version = phase.gold
        if version is None:
            message = _("%(phase)s has no gold, and a bundle needs it. Upload its gold first.")
            raise Denied("not-exportable", message % {"phase": phase.title})
        folder = f"phases/{phase.slug}"
        written = {
            "gold": self.add_archive(f"{folder}/gold", version.gold_id),
            "background": self.add_archive(f"{folder}/background", version.background_id),
            "sentences": version.sentences_id and self.add(f"{folder}/sentences.tsv", version.sentences_id),
            "opens": self.moment(phase.opens),
            "closes": self.moment(phase.closes),
            "accept_gold_faults": bool(version.accepted_faults) or None,
        }
        return {
            key: written[key] if key in written else getattr(phase, key) for key in PhaseTable.model_fields
        }

    def download(self, number: int, download: Download) -> dict[str, Any]:
        # A folder each, since two downloads may share a file name.
        file = self.add(f"downloads/{number}/{download.filename}", download.file_id)
        return {"title": download.title, "file": file, "opens": self.moment(download.opens)}

    def add(self, name: str, sha256: str) -> str:
        self.stored[name] = sha256
        return name

    def add_archive(self, stem: str, sha256: str | None) -> str | None:
        if sha256 is None:
            return None
        with open_stored(sha256) as content:
            head = content.read(8)
        suffix = next((suffix for magic, suffix in SUFFIXES.items() if head.startswith(magic)), "")
        return self.add(stem + suffix, sha256)

    def moment(self, moment: datetime | None) -> datetime | None:
        """The time on the task's clocks, with an offset only where they show it twice."""
        if moment is None:
            return None
        local = moment.astimezone(self.task.zone)
        try:
            in_zone(local.replace(tzinfo=None), self.task.zone)
        except ValueError:
            return local
        return local.replace(tzinfo=None)


def _table(heading: str, values: dict[str, Any]) -> str:
    # A multi-line string cannot keep a carriage return.
    return heading + "".join(
        tomli_w.dumps({key: value}, multiline_strings="\r" not in str(value))
        for key, value in values.items()
        if value not in (None, "", [])
    )
