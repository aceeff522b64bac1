"""Creating or updating a task from its task.toml, all or nothing."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied
from core.files import discarding_if_refused
from scoring.findings import Finding, Refused

from ..models import CombinedRanking, Correction, Download, Page, Phase, Task, Track
from . import pages, rankings, task_setup
from .exposure.exposures import Exposure
from .fingerprints import forget_deleted_files
from .gate import Exposed, Gate, name_to_accept
from .gold_plans import GoldPlan, Slot, apply_plan
from .releases import build_releases
from .task_sources import TaskSources, Versions
from .taskfile import PhaseTable, read_task_file

ChangeGold = Callable[[Task, GoldPlan, User | None], Correction | None]


@dataclass(frozen=True)
class Imported:
    task: Task
    is_new: bool
    correction: Correction | None
    # Whether a correction that was staged before gave way to this file.
    discarded: bool


def import_task(
    path: Path,
    *,
    uploaded_by: User | None = None,
    accept_gold_faults: bool = False,
    change_gold: ChangeGold = apply_plan,
    gate: Gate | None = None,
) -> Imported:
    """Create or update a task. Slow: it reads every file that task.toml names.

    An uploaded bundle may name only its own files, makes only a new task, and starts as a draft.
    Changed gold for runs is refused, unless `change_gold` can stage a correction.
    """
    importer = _Importer(read_task_file(path), uploaded_by, accept_gold_faults, gate or Gate())
    try:
        with discarding_if_refused():
            imported = importer.run(change_gold)
    except (Denied, Refused) as refused:
        forget_deleted_files()
        if isinstance(refused, Exposed) and not importer.gate.can_ask:
            raise Refused(map(importer.placed, refused.exposures)) from None
        raise
    # A published phase's gold may be damaged. That is for `verify` and the checklist to say.
    with suppress(Denied):
        build_releases(imported.task)
    return imported


class _Importer(TaskSources):
    def run(self, change_gold: ChangeGold) -> Imported:
        table = self.file.table
        self.check_names()
        self.read_profiles()
        self.read_scorers()
        self.stop_on_faults()
        # Reading gold is slow, so it comes before the transaction.
        task = Task.objects.filter(slug=table.slug).first() if self.uploader is None else None
        versions = [self.read_golds(index, phase, task) for index, phase in enumerate(table.phases)]
        downloads = self.read_downloads()
        trials = [self.read_trial(index, phase) for index, phase in enumerate(table.phases)]

        is_new = task is None
        task = task or Task(
            slug=table.slug, profile_source=self.profiles[None].source, is_draft=self.uploader is not None
        )
        with self.gate.around(task, self.uploader, from_file=True):
            self.save_task(task)
            self.save_tracks(task)
            phases = self.save_phases(task, trials)
            self.save_downloads(task, downloads)
            self.save_pages(task)
            self.save_images(task)
            self.stop_on_faults()
            was_staged = task.corrections.filter(state=Correction.State.STAGED).first()
            with self.reporting():
                correction = change_gold(task, self.plan(task, phases, versions), self.uploader)
            self.stop_on_faults()
            if self.uploader:
                task_setup.appoint_creator(task, self.uploader)
        return Imported(task, is_new, correction, discarded=was_staged not in (None, correction))

    def plan(self, task: Task, phases: list[Phase], versions: list[Versions]) -> GoldPlan:
        tracks = {track.slug: track for track in task.tracks.all()}
        golds = {
            Slot(phase, tracks[slug] if slug else None): version
            for phase, of_phase in zip(phases, versions, strict=True)
            for slug, version in of_phase.items()
        }
        own_profiles = {track: self.own_profile_source(slug) for slug, track in tracks.items()}
        scorers = {tracks[slug]: scorer for slug, scorer in self.scorers.items()}
        return GoldPlan(self.profiles[None].source, own_profiles, golds, scorers)

    def placed(self, exposure: Exposure) -> Finding:
        """An exposure as a fault of the table that causes it, with the key that would accept it."""
        group = "phases" if isinstance(exposure.giver, Phase) else "downloads"
        advice = _('If you mean that, add exposes = ["%(phase)s"] here.') % {
            "phase": name_to_accept(exposure)
        }
        if exposure.secret is None:
            advice = _("If you mean that, make this change in the browser, and accept it there.")
        return self.file.fault([group, exposure.giver.position], f"{exposure.text} {advice}", exposure.code)

    def save_task(self, task: Task) -> None:
        table = self.file.table
        _assign(task, table.model_dump(include=set(task_setup.TASK_FIELDS)) | table.significance.model_dump())
        with self.reporting():
            task_setup.save_task(task, self.uploader)
        if task.pk is None:
            self.stop_on_faults()
        task_setup.save_agreement(task, table.agreement, self.uploader)

    def save_tracks(self, task: Task) -> None:
        tables = self.file.table.tracks
        for ranking in task.rankings.exclude(slug__in=[table.slug for table in self.file.table.rankings]):
            with self.reporting("rankings"):
                rankings.remove_ranking(ranking, self.uploader)
        dropped = task.tracks.exclude(slug__in=[table.slug for table in tables])
        # A track that a ranking holds can go only once the ranking has its new tracks.
        in_rankings = list(dropped.exclude(rankings=None))
        self.remove_tracks(dropped.filter(rankings=None))
        for index, table in enumerate(tables):
            track = task.tracks.filter(slug=table.slug).first() or Track(
                task=task, profile_source=self.own_profile_source(table.slug)
            )
            _assign(track, table.model_dump(include=set(task_setup.TRACK_FIELDS)) | {"position": index})
            sample = self.sample_runs.get(table.slug)
            track.sample_run_id, track.sample_name = (
                (sample.file, sample.name[:200]) if sample else (None, "")
            )
            track.lower_is_better = table.lower_is_better
            track.set_scorer(self.scorers.get(table.slug))
            with self.reporting("tracks", index):
                task_setup.save_track(track, self.uploader, profile=self.profile_of(table.slug))
        self.save_rankings(task)
        self.remove_tracks(in_rankings)

    def remove_tracks(self, tracks: Iterable[Track]) -> None:
        for track in tracks:
            with self.reporting("tracks"):
                task_setup.remove(track, self.uploader)

    def save_rankings(self, task: Task) -> None:
        for index, table in enumerate(self.file.table.rankings):
            ranking = task.rankings.filter(slug=table.slug).first() or CombinedRanking(task=task)
            _assign(ranking, table.model_dump(exclude={"tracks"}) | {"position": index})
            tracks = list(task.tracks.filter(slug__in=table.tracks))
            with self.reporting("rankings", index):
                known = [track.slug for track in self.file.table.tracks]
                if len(set(table.tracks).intersection(known)) < len(table.tracks):
                    message = _("Name each track once. The tracks are %(tracks)s.")
                    raise task_setup.InvalidSetting("tracks", message % {"tracks": ", ".join(known)})
                # A track that could not be saved is reported already.
                if len(tracks) == len(table.tracks):
                    rankings.save_ranking(ranking, tracks, self.uploader)

    def save_phases(self, task: Task, trials: list[str | None]) -> list[Phase]:
        tables, official = self.file.table.phases, task.phases.filter(follows=None)
        for phase in official.exclude(slug__in=[table.slug for table in tables]):
            with self.reporting("phases"):
                task_setup.remove(phase, self.uploader)
        phases, profiles = [], [self.profile_of(track.slug) for track in self.file.table.tracks]
        for index, table in enumerate(tables):
            phase = official.filter(slug=table.slug).first() or Phase(task=task)
            with self.reporting("phases", index):
                _assign(
                    phase, self.phase_values(phase, table) | {"position": index, "trial_id": trials[index]}
                )
                # A trial that could not be read is reported already.
                if trials[index] or not table.trial:
                    task_setup.save_phase(phase, self.uploader, profiles=profiles)
                Phase.objects.filter(pk=phase.pk).update(exposes=table.exposes)
            phases.append(phase)
        return phases

    def phase_values(self, phase: Phase, table: PhaseTable) -> dict[str, object]:
        if phase.is_sealed and "submit" not in table.model_fields_set:
            message = _(
                'This phase is sealed. Write submit = "systems", or "annotations" to release its texts.'
            )
            raise task_setup.InvalidSetting("submit", message)
        opens, closes = self.moment("opens", table.opens), self.moment("closes", table.closes)
        is_meant = table.slug in table.exposes and phase.published_at is None
        if _was_taken_back(phase) and not is_meant and phase.closes and phase.closes > phase.opens:
            # Teams have seen its results, and the import of a correction must not let them send more.
            closes = min(closes or phase.closes, phase.closes)
        values: dict[str, object] = table.model_dump(include=set(task_setup.PHASE_FIELDS))
        return values | {"opens": opens, "closes": closes}

    def save_downloads(self, task: Task, downloads: list[dict[str, object]]) -> None:
        for download in task.downloads.exclude(title__in=[values["title"] for values in downloads]):
            task_setup.remove(download, self.uploader)
        for index, values in enumerate(downloads):
            download = task.downloads.filter(title=values["title"]).first() or Download(task=task)
            _assign(download, values)
            with self.reporting("downloads", index):
                task_setup.save_download(download, self.uploader)
                exposes = self.file.table.downloads[download.position].exposes
                Download.objects.filter(pk=download.pk).update(exposes=exposes)

    def save_pages(self, task: Task) -> None:
        tables = self.file.table.pages
        for page in task.pages.exclude(slug__in=[table.slug for table in tables]):
            pages.remove_page(page, self.uploader)
        for index, table in enumerate(tables):
            page = task.pages.filter(slug=table.slug).first() or Page(task=task, slug=table.slug)
            with self.reporting("pages", index):
                _assign(page, {"title": table.title, "position": index, "text": self.read_page(table)})
                pages.save_page(page, self.uploader)

    def save_images(self, task: Task) -> None:
        table, kept = self.file.table, []
        with self.reporting(), self.open("logo", table.logo) if table.logo else nullcontext() as logo:
            pages.set_logo(task, logo, self.uploader)
        for written in table.images:
            name = pages.image_name(PureWindowsPath(written).name)
            with self.reporting(), self.open("images", written) as stream:
                if name in kept:
                    raise task_setup.InvalidSetting("images", _("“%(name)s” is used twice.") % {"name": name})
                kept.append(pages.save_image(task, name, stream, self.uploader).name)
        for image in task.images.exclude(name__in=kept):
            pages.remove_image(image, self.uploader)


def _was_taken_back(phase: Phase) -> bool:
    """Whether the phase was published before, and is now unpublished or published anew."""
    return phase.first_published_at not in (None, phase.published_at)


def _assign(row: object, values: dict[str, object]) -> None:
    for name, value in values.items():
        setattr(row, name, value)
