"""Creating or updating a task from its task.toml, all or nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied
from core.files import store_path
from scoring.findings import Finding, Refused
from scoring.profile import Profile, builtin_profiles, load_profile
from scoring.run_files import packed_name
from scoring.tomlfile import nearest
from submissions.domain.corrections.staging import change_gold

from ..models import Correction, Download, GoldVersion, Phase, Task, Track
from . import task_setup
from .gold import FaultyGold, GoldFiles, prepare_gold
from .schedule import in_zone, is_taken_back
from .taskfile import SIGNIFICANCE, PhaseTable, TaskFile, read_task_file


@dataclass(frozen=True)
class Imported:
    task: Task
    is_new: bool
    correction: Correction | None


def import_task(path: Path, *, uploaded_by: User | None = None, accept_gold_faults: bool = False) -> Imported:
    """An uploaded bundle may name only its own files, makes only a new task, and starts as a draft."""
    return _Importer(read_task_file(path), uploaded_by, accept_gold_faults).run()


@dataclass
class _Importer:
    file: TaskFile
    uploader: User | None
    accept_gold_faults: bool
    faults: list[Finding] = field(default_factory=list)

    def run(self) -> Imported:
        table = self.file.table
        self.check_names()
        with self.reporting():
            is_builtin = table.profile in builtin_profiles()
            profile = load_profile(table.profile if is_builtin else self.path("profile", table.profile))
        self.stop_on_faults()
        # Reading gold is slow, so it comes before the transaction. Stored files that nothing uses do no harm.
        task = Task.objects.filter(slug=table.slug).first() if self.uploader is None else None
        versions = [self.read_gold(index, phase, profile, task) for index, phase in enumerate(table.phases)]
        downloads = self.read_downloads()

        with transaction.atomic():
            is_new = task is None
            task = self.save_task(task, profile)
            self.save_tracks(task, profile)
            phases = self.save_phases(task, profile)
            self.save_downloads(task, downloads)
            self.stop_on_faults()
            prepared = {phase: version for phase, version in zip(phases, versions, strict=True) if version}
            with self.reporting():
                correction = change_gold(task, prepared, profile.source, self.uploader)
            self.stop_on_faults()
            if self.uploader:
                task_setup.appoint_creator(task, self.uploader)
        return Imported(task, is_new, correction)

    @contextmanager
    def reporting(self, *keys: str | int) -> Iterator[None]:
        """Note what goes wrong at a place in the file and carry on, so that one pass reports it all."""
        try:
            yield
        except task_setup.InvalidSetting as invalid:
            table = ("significance",) if invalid.field in SIGNIFICANCE else keys
            self.faults.append(self.file.fault([*table, invalid.field], str(invalid)))
        except Denied as denied:
            self.faults.append(self.file.fault(keys, str(denied), denied.code))
        except Refused as refused:
            for error in refused.errors:
                placed = self.file.fault(keys, error.message, error.code)
                self.faults.append(error if error.file else replace(placed, count=error.count))
            if isinstance(refused, FaultyGold):
                fix = _("Correct the gold, or keep it as it is with accept_gold_faults = true in this phase.")
                self.faults.append(self.file.fault([*keys, "gold"], fix, "gold-faults"))

    def stop_on_faults(self) -> None:
        if self.faults:
            raise Refused(self.faults)

    def check_names(self) -> None:
        table = self.file.table
        if table.timezone not in task_setup.time_zones():
            guess = nearest(table.timezone, task_setup.time_zones()) or "Europe/Madrid"
            message = _("Unknown time zone. Did you mean “%(guess)s”?") % {"guess": guess}
            self.faults.append(self.file.fault(["timezone"], message))
        names = {
            ("tracks", "slug"): [track.slug for track in table.tracks],
            ("phases", "slug"): [phase.slug for phase in table.phases],
            ("downloads", "title"): [download.title for download in table.downloads],
        }
        for (group, key), values in names.items():
            for index, value in enumerate(values):
                if value in values[:index]:
                    message = _("“%(name)s” is used twice.") % {"name": value}
                    self.faults.append(self.file.fault([group, index, key], message))

    def path(self, key: str, written: str) -> Path:
        folder = self.file.path.parent.resolve()
        try:
            path = (folder / written.replace("\\", "/")).resolve()
            exists = bool(written) and path.exists()
        except (OSError, RuntimeError):
            # A name that is too long, or a loop of links.
            path, exists = folder / "?", False
        if self.uploader is not None and folder not in path.parents:
            message = _("“%(path)s” lies outside the bundle. Put the file inside it.")
            raise task_setup.InvalidSetting(key, message % {"path": written})
        if not exists:
            known = [sibling.name for sibling in path.parent.glob("*")]
            if key == "profile":
                known += builtin_profiles()
            if guess := nearest(path.name, known):
                message = _("There is no “%(path)s”. Did you mean “%(guess)s”?")
            else:
                message = _("There is no “%(path)s”. Paths start from the folder of task.toml.")
            raise task_setup.InvalidSetting(key, message % {"path": written, "guess": guess})
        return path

    def moment(self, key: str, written: datetime | None) -> datetime | None:
        try:
            return written and in_zone(written, ZoneInfo(self.file.table.timezone))
        except ValueError as error:
            raise task_setup.InvalidSetting(key, str(error)) from None

    def read_gold(
        self, index: int, table: PhaseTable, profile: Profile, task: Task | None
    ) -> GoldVersion | None:
        published = task and task.phases.filter(slug=table.slug, published_at__isnull=False).first()
        # A published phase keeps the profile that it was published under.
        source = published.gold.profile_source if published and published.gold else profile.source
        with self.reporting("phases", index):
            named = {"gold": table.gold, "background": table.background, "sentences": table.sentences}
            hashes = {
                key: store_path(self.path(key, name)).pk for key, name in named.items() if name is not None
            }
            accept = self.accept_gold_faults or table.accept_gold_faults
            return prepare_gold(GoldFiles(**hashes), source, accept_faults=accept)
        return None

    def read_downloads(self) -> list[dict[str, object]]:
        downloads: list[dict[str, object]] = []
        for index, table in enumerate(self.file.table.downloads):
            with self.reporting("downloads", index):
                path = self.path("file", table.file)
                downloads.append(
                    {
                        "title": table.title,
                        "position": index,
                        "opens": self.moment("opens", table.opens),
                        "filename": packed_name(path),
                        "file_id": store_path(path).pk,
                    }
                )
        return downloads

    def save_task(self, task: Task | None, profile: Profile) -> Task:
        table = self.file.table
        task = task or Task(
            slug=table.slug, profile_source=profile.source, is_draft=self.uploader is not None
        )
        _assign(task, table.model_dump(include=set(task_setup.TASK_FIELDS)) | table.significance.model_dump())
        with self.reporting():
            task_setup.save_task(task, self.uploader)
        if task.pk is None:
            self.stop_on_faults()
        task_setup.save_agreement(task, table.agreement, self.uploader)
        return task

    def save_tracks(self, task: Task, profile: Profile) -> None:
        tables = self.file.table.tracks
        for track in task.tracks.exclude(slug__in=[table.slug for table in tables]):
            with self.reporting("tracks"):
                task_setup.remove(track, self.uploader)
        for index, table in enumerate(tables):
            track = task.tracks.filter(slug=table.slug).first() or Track(task=task)
            _assign(track, table.model_dump() | {"position": index})
            with self.reporting("tracks", index):
                task_setup.save_track(track, self.uploader, profile=profile)

    def save_phases(self, task: Task, profile: Profile) -> list[Phase]:
        tables, official = self.file.table.phases, task.phases.filter(follows=None)
        for phase in official.exclude(slug__in=[table.slug for table in tables]):
            with self.reporting("phases"):
                task_setup.remove(phase, self.uploader)
        phases = []
        for index, table in enumerate(tables):
            phase = official.filter(slug=table.slug).first() or Phase(task=task)
            with self.reporting("phases", index):
                times = {
                    "opens": self.moment("opens", table.opens),
                    "closes": self.moment("closes", table.closes),
                }
                if is_taken_back(phase) and phase.closes and phase.closes > phase.opens:
                    # Teams have seen its results, and the import of a correction must not let them send more.
                    times["closes"] = min(filter(None, (times["closes"], phase.closes)), default=None)
                _assign(
                    phase,
                    table.model_dump(include=set(task_setup.PHASE_FIELDS)) | times | {"position": index},
                )
                task_setup.save_phase(phase, self.uploader, profile=profile)
            phases.append(phase)
        return phases

    def save_downloads(self, task: Task, downloads: list[dict[str, object]]) -> None:
        for download in task.downloads.exclude(title__in=[values["title"] for values in downloads]):
            task_setup.remove(download, self.uploader)
        for index, values in enumerate(downloads):
            download = task.downloads.filter(title=values["title"]).first() or Download(task=task)
            _assign(download, values)
            with self.reporting("downloads", index):
                task_setup.save_download(download, self.uploader)


def _assign(row: object, values: dict[str, object]) -> None:
    for name, value in values.items():
        setattr(row, name, value)
