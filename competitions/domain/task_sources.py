"""Reading the files that task.toml names, with each fault noted at its place in task.toml."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import IO
from unicodedata import normalize
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied
from core.files import store_path
from scoring.findings import Finding, Refused
from scoring.profile import NO_PROFILE, Profile, builtin_profiles, load_profile
from scoring.run_files import open_path, packed_name
from scoring.tomlfile import decode_toml, nearest

from ..models import GoldVersion, Phase, Task
from ..models.tasks import OwnScorer
from . import task_setup
from .fingerprints import Source, file_source
from .gate import Gate
from .gold import FILE_KEYS, NAME_KEYS, FaultyGold, GoldFiles, UnreadableFile, files_of, gold_for
from .releases import trial_texts
from .schedule import in_zone, require_unpublished
from .scorers.gold import checked_scorer
from .scorers.settings import image_faults
from .taskfile import SIGNIFICANCE, GoldTable, KeyPath, PageTable, PhaseTable, TaskFile, TrackTable

# A phase's versions, by the slug of the track that has its own, and under None the one that the others share.
Versions = dict[str | None, GoldVersion | None]


@dataclass
class TaskSources:
    file: TaskFile
    uploader: User | None
    accept_gold_faults: bool
    gate: Gate
    faults: list[Finding] = field(default_factory=list)
    # By the slug of the track that has its own, and under None the task's.
    profiles: dict[str | None, Profile] = field(default_factory=dict)
    # By the track's slug.
    scorers: dict[str, OwnScorer] = field(default_factory=dict)
    sample_runs: dict[str, Source] = field(default_factory=dict)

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
            # Tracks that share a file would repeat its faults.
            raise Refused(fault for n, fault in enumerate(self.faults) if fault not in self.faults[:n])

    def check_names(self) -> None:
        table = self.file.table
        if table.timezone not in task_setup.time_zones():
            guess = nearest(table.timezone, task_setup.time_zones()) or "Europe/Madrid"
            message = _("Unknown time zone. Did you mean “%(guess)s”?") % {"guess": guess}
            self.faults.append(self.file.fault(["timezone"], message))
        names = {
            ("tracks", "slug"): [track.slug for track in table.tracks],
            ("rankings", "slug"): [ranking.slug for ranking in table.rankings],
            ("phases", "slug"): [phase.slug for phase in table.phases],
            ("pages", "slug"): [page.slug for page in table.pages],
            ("downloads", "title"): [download.title for download in table.downloads],
        }
        for (group, key), values in names.items():
            for index, value in enumerate(values):
                if value in values[:index]:
                    message = _("“%(name)s” is used twice.") % {"name": value}
                    self.faults.append(self.file.fault([group, index, key], message))
        phases = names["phases", "slug"]
        for group in ("phases", "downloads"):
            for index, giver in enumerate(getattr(table, group)):
                if not set(giver.exposes) <= set(phases):
                    message = _("There is no such phase. The phases are %(phases)s.") % {
                        "phases": ", ".join(phases)
                    }
                    self.faults.append(self.file.fault([group, index, "exposes"], message))
        slugs = names["tracks", "slug"]
        for index, phase in enumerate(table.phases):
            for slug in phase.tracks.keys() - set(slugs):
                message = _("There is no such track. The tracks are %(tracks)s.") % {
                    "tracks": ", ".join(slugs)
                }
                self.faults.append(self.file.fault(["phases", index, "tracks", slug], message))

    def path(self, key: str, written: str) -> Path:
        folder = self.file.path.parent.resolve()
        try:
            # A bundle's names are unpacked with composed accents, however task.toml spells them.
            spellings = (folder / name.replace("\\", "/") for name in (normalize("NFC", written), written))
            path = next(filter(Path.exists, spellings), folder / written).resolve()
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

    def open(self, key: str, written: str) -> AbstractContextManager[IO[bytes]]:
        return open_path(self.path(key, written))

    def read_page(self, table: PageTable) -> str:
        if bool(table.file) == bool(table.text):
            raise task_setup.InvalidSetting("file", _("Give a page either a file or a text."))
        if table.text:
            return table.text
        with self.open("file", table.file) as file:
            text = decode_toml(file.read())
        if "\0" in text:
            raise task_setup.InvalidSetting("file", _("This is not a text file. Write the page in Markdown."))
        return text.replace("\r\n", "\n")

    def moment(self, key: str, written: datetime | None) -> datetime | None:
        try:
            return written and in_zone(written, ZoneInfo(self.file.table.timezone))
        except ValueError as error:
            raise task_setup.InvalidSetting(key, str(error)) from None

    def read_profiles(self) -> None:
        table = self.file.table
        with self.reporting():
            if not (table.profile or all(track.profile or track.scorer for track in table.tracks)):
                raise task_setup.InvalidSetting("profile", _("This key is missing. Add it."))
            self.profiles[None] = self.read_profile(table.profile) if table.profile else NO_PROFILE
        for index, track in enumerate(table.tracks):
            if track.profile:
                with self.reporting("tracks", index):
                    self.profiles[track.slug] = self.read_profile(track.profile)

    def read_scorers(self) -> None:
        for index, track in enumerate(self.file.table.tracks):
            with self.reporting("tracks", index):
                if track.scorer:
                    self.scorers[track.slug] = self.read_scorer(track)
                elif track.scorer_image:
                    raise task_setup.InvalidSetting("scorer", _("This key is missing. Add it."))
                if track.sample_run:
                    path = self.path("sample_run", track.sample_run)
                    self.sample_runs[track.slug] = sample = file_source(
                        store_path(path).pk, packed_name(path)
                    )
                    self.gate.read_ahead([sample])

    def read_scorer(self, table: TrackTable) -> OwnScorer:
        for fault in image_faults(table.scorer_image):
            raise task_setup.InvalidSetting(*fault)
        if "rank_on" in table.model_fields_set:
            message = _("With a scorer, rank_by alone names the figure that ranks. Leave this key out.")
            raise task_setup.InvalidSetting("rank_on", message)
        file = store_path(self.path("scorer", table.scorer)).pk
        checked_scorer(file)
        return OwnScorer(file, table.scorer_image)

    def read_profile(self, written: str) -> Profile:
        return load_profile(written if written in builtin_profiles() else self.path("profile", written))

    def profile_of(self, track: str | None) -> Profile:
        return self.profiles.get(track, self.profiles[None])

    def read_golds(self, index: int, table: PhaseTable, task: Task | None) -> Versions:
        if task and (published := task.phases.filter(slug=table.slug, published_at__isnull=False).first()):
            self.check_published_gold(index, table, published)
            return {}
        slugs = [track.slug for track in self.file.table.tracks]
        own = [
            slug for slug in slugs if slug in table.tracks or slug in self.profiles or slug in self.scorers
        ]
        versions: Versions = dict.fromkeys([None, *slugs])
        for slug in own if own == slugs else [None, *own]:
            versions[slug] = self.read_gold(
                index, table, slug, self.profile_of(slug).source, self.scorers.get(slug or "")
            )
            if slug and versions[None] and not table.gold_table(slug).gold:
                message = _("A track cannot be without gold in a phase that has some. Name its file.")
                self.faults.append(self.file.fault(["phases", index, "tracks", slug, "gold"], message))
        return versions

    def check_published_gold(self, index: int, table: PhaseTable, phase: Phase) -> None:
        """Check that a published phase's gold is the same under the profile that it was published with."""
        for track in phase.task.tracks.filter(slug__in=[track.slug for track in self.file.table.tracks]):
            present = gold_for(track, phase)
            source = present.profile_source if present else self.profile_of(track.slug).source
            version = self.read_gold(
                index, table, track.slug, source, present.own_scorer if present else None
            )
            # The same files are no change, even where this release reads them differently.
            is_same = version and present and files_of(version) == files_of(present)
            if version and not is_same and version.fingerprint != (present and present.fingerprint):
                with self.reporting("phases", index):
                    require_unpublished(phase)

    def read_gold(
        self, index: int, phase: PhaseTable, track: str | None, profile_source: str, scorer: OwnScorer | None
    ) -> GoldVersion | None:
        table, own = phase.gold_table(track), phase.tracks.get(track or "", GoldTable()).model_fields_set

        def place(key: str) -> KeyPath:
            return ("phases", index, "tracks", track or "") if key in own else ("phases", index)

        if "gold" not in table.model_fields_set:
            message = _(
                'Name the gold, for the phase or for every track. To upload it later, write gold = "".'
            )
            self.faults.append(self.file.fault(["phases", index, "gold"], message))
        named, hashes = {key: getattr(table, key) for key in FILE_KEYS if getattr(table, key)}, {}
        names: dict[str, str] = {}
        for key, written in named.items():
            with self.reporting(*place(key)):
                hashes[key] = store_path(path := self.path(key, written)).pk
                names |= {NAME_KEYS[key]: packed_name(path)} if key in NAME_KEYS else {}
        if not table.gold or len(hashes) < len(named):
            return None
        with self.reporting(*place("gold")):
            files = GoldFiles(**hashes, **names, gold_folder=table.gold_folder, scored=table.scored)
            accept = self.accept_gold_faults or table.accept_gold_faults
            try:
                version = self.gate.read_gold(phase.title, files, profile_source, accept, scorer)
            except UnreadableFile as unreadable:
                raise unreadable.named(named[unreadable.key]) from None
            version.was_released = files.gold in phase.released_gold
            return version
        return None

    def own_profile_source(self, track: str) -> str:
        return self.profiles[track].source if track in self.profiles else ""

    def read_trial(self, index: int, table: PhaseTable) -> str | None:
        """The hash of the phase's trial texts."""
        with self.reporting("phases", index):
            if table.trial:
                file = file_source(store_path(self.path("trial", table.trial)).pk, table.trial)
                trial_texts(file.file)
                self.gate.read_ahead([file])
                return file.file
        return None

    def read_downloads(self) -> list[dict[str, object]]:
        downloads: list[dict[str, object]] = []
        for index, table in enumerate(self.file.table.downloads):
            with self.reporting("downloads", index):
                path = self.path("file", table.file)
                file = file_source(store_path(path).pk, packed_name(path))
                self.gate.read_ahead([file])
                downloads.append(
                    {
                        "title": table.title,
                        "position": index,
                        "opens": self.moment("opens", table.opens),
                        "filename": file.name,
                        "file_id": file.file,
                    }
                )
        return downloads
