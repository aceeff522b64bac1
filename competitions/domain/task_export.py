"""A task as a bundle: task.toml beside its files. Importing it gives the same task."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import tomli_w
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied
from core.files import DamagedFile, describe_damage, open_stored
from scoring.profile import builtin_profiles, load_profile

from ..models import Download, GoldVersion, Phase, Task, Track
from .access import current_agreement
from .audit import record
from .gold import FILE_KEYS, NAME_KEYS, files_of, golds_of, with_gold
from .schedule import in_zone
from .task_setup import PHASE_FIELDS, SEALED_FIELDS, TRACK_FIELDS
from .taskfile import FORMAT, TASK_KEYS, GoldTable, SignificanceTable

# Readers tell a format by its content. These suffixes are for the people who open a bundle.
SUFFIXES = {b"PK": ".zip", b"\x1f\x8b": ".tar.gz", b"BZh": ".tar.bz2", b"\xfd7zXZ": ".tar.xz"}
SUFFIXES |= {b"\x89PNG": ".png", b"\xff\xd8": ".jpg", b"GIF8": ".gif", b"RIFF": ".webp", b"<": ".xml"}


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
        raise Denied("damaged-file", describe_damage(damage)) from damage
    record(task, actor, "task.exported", task, changes_boards=False)


@dataclass
class _Bundle:
    task: Task
    # The hash of each stored file, and the text of each profile, by its path in the bundle.
    stored: dict[str, str] = field(default_factory=dict)
    written: dict[str, str] = field(default_factory=dict)

    def files(self) -> Iterator[tuple[str, IO[bytes]]]:
        self.written["task.toml"] = self.task_file()
        for name, text in self.written.items():
            yield name, io.BytesIO(text.encode())
        for name, sha256 in self.stored.items():
            with open_stored(sha256) as content:
                yield name, content

    def task_file(self) -> str:
        task, agreement = self.task, current_agreement(self.task)
        tracks, phases = list(task.tracks.all()), with_gold(task.phases.filter(follows=None))
        if not tracks or not phases:
            raise Denied("not-exportable", _("A bundle needs a track and a phase. Add them first."))
        top: dict[str, Any] = {
            "format": FORMAT,
            "slug": task.slug,
            "profile": self.profile("profile.toml", task.profile_source),
        }
        top |= {key: getattr(task, key) for key in TASK_KEYS}
        top["logo"] = self.add_by_content("logo", task.logo_id)
        top["images"] = [self.add(f"images/{image.name}", image.file_id) for image in task.images.all()]
        tables = [
            _table("", top | {"agreement": agreement and agreement.text}),
            _table("[significance]\n", {key: getattr(task, key) for key in SignificanceTable.model_fields}),
        ]
        for track in tracks:
            settings = {key: getattr(track, key) for key in TRACK_FIELDS if key != "position"}
            own = track.profile_source and self.profile(f"profiles/{track.slug}.toml", track.profile_source)
            tables.append(_table("[[tracks]]\n", settings | {"profile": own} | self.scorer(track)))
        for ranking in task.rankings.all():
            settings = {key: getattr(ranking, key) for key in ("slug", "title", "by")}
            slugs = [track.slug for track in ranking.tracks.all()]
            tables.append(_table("[[rankings]]\n", settings | {"tracks": slugs}))
        for phase in phases:
            tables += self.phase(phase, tracks)
        for number, download in enumerate(task.downloads.all(), 1):
            tables.append(_table("[[downloads]]\n", self.download(number, download)))
        for page in task.pages.all():
            self.written[name := f"pages/{page.slug}.md"] = page.text
            tables.append(_table("[[pages]]\n", {"slug": page.slug, "title": page.title, "file": name}))
        return "\n".join(tables)

    def scorer(self, track: Track) -> dict[str, Any]:
        if track.scorer_id is None:
            return {}
        folder = f"scorers/{track.slug}"
        return {
            "rank_on": None,
            "scorer": self.add_by_content(f"{folder}/scorer", track.scorer_id),
            "scorer_image": track.scorer_image,
            "lower_is_better": track.lower_is_better,
            "sample_run": track.sample_run_id
            and self.add(f"{folder}/sample/{track.sample_name}", track.sample_run_id),
        }

    def profile(self, name: str, source: str) -> str:
        if not source:
            return ""
        if builtin := next(
            (name for name in builtin_profiles() if load_profile(name).source == source), None
        ):
            return builtin
        self.written[name] = source
        return name

    def phase(self, phase: Phase, tracks: list[Track]) -> Iterator[str]:
        """The phase's table, then one for each track whose gold differs from it."""
        folder, own = f"phases/{phase.slug}", {row.track_id: row.gold for row in phase.track_golds.all()}
        keys = (
            key for key in PHASE_FIELDS if key != "position" and (phase.is_sealed or key not in SEALED_FIELDS)
        )
        values = {key: getattr(phase, key) for key in keys}
        values |= {"opens": self.moment(phase.opens), "closes": self.moment(phase.closes)}
        values["trial"] = self.add_by_content(f"{folder}/trial", phase.trial_id)
        released = {gold.gold_id for gold in golds_of(phase) if gold.was_released or phase.gold_released_at}
        values["released_gold"] = sorted(released)
        values["exposes"] = self.exposes(phase)
        is_shared = len(own) < len(tracks)
        shared = self.gold(folder, phase.gold if is_shared else None)
        # Empty, `gold` says that it is still to come.
        kept = {key: value for key, value in shared.items() if value != GoldTable.model_fields[key].default}
        yield _table("[[phases]]\n", values) + _keys({"gold": shared["gold"]} | kept if is_shared else {})
        for track in tracks:
            if track.pk in own:
                gold = self.gold(f"{folder}/{track.slug}", own[track.pk])
                differing = {key: value for key, value in gold.items() if value != shared[key]}
                if differing or not track.profile_source:
                    yield f"[phases.tracks.{track.slug}]\n" + _keys(differing)

    def gold(self, folder: str, version: GoldVersion | None) -> dict[str, Any]:
        if version is None:
            return GoldTable().model_dump()
        files = files_of(version)
        values: dict[str, Any] = asdict(files) | {"accept_gold_faults": bool(version.accepted_faults)}
        names = {key: values.pop(name_key) or key for key, name_key in NAME_KEYS.items()}
        for key in FILE_KEYS:
            if values[key] and key in names and (version.scorer_id or not version.is_read):
                # A scorer knows a single file by its name.
                values[key] = self.add(f"{folder}/{key}/{names[key]}", values[key])
            else:
                values[key] = self.add_by_content(f"{folder}/{key}", values[key])
        return values

    def download(self, number: int, download: Download) -> dict[str, Any]:
        # A folder each, since two downloads may share a file name.
        file = self.add(f"downloads/{number}/{download.filename}", download.file_id)
        return {
            "title": download.title,
            "file": file,
            "opens": self.moment(download.opens),
            "exposes": self.exposes(download),
        }

    def exposes(self, giver: Download | Phase) -> list[str]:
        """The accepted exposures, but for gold that was released: the next edition must accept that anew."""
        secret = self.task.phases.filter(follows=None, gold_released_at=None, slug__in=giver.exposes)
        return list(secret.values_list("slug", flat=True))

    def add(self, name: str, sha256: str) -> str:
        self.stored[name] = sha256
        return name

    def add_by_content(self, stem: str, sha256: str | None) -> str:
        """Add a stored file with a suffix that fits it. A file that several tracks read is packed once."""
        if sha256 is None:
            return ""
        if known := next((name for name, packed in self.stored.items() if packed == sha256), None):
            return known
        with open_stored(sha256) as content:
            head = content.read(8)
        suffix = next(
            (suffix for magic, suffix in SUFFIXES.items() if head.startswith(magic)),
            ".tsv" if stem.endswith("sentences") else "",
        )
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
    return heading + _keys({key: value for key, value in values.items() if value not in (None, "", [])})


def _keys(values: dict[str, Any]) -> str:
    # A multi-line string cannot keep a carriage return.
    return "".join(
        tomli_w.dumps({key: value}, multiline_strings="\r" not in str(value)) for key, value in values.items()
    )
