"""Exposures in the files that teams get, or have got: downloads, trials, sample runs and unread texts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from django.db.models import Count, Max
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ...models import Download, Phase, Task, Track
from ..fingerprints import Search, Source, annotators_source, file_source
from .exposures import NOT_SEARCHED, Exposure, holds_sealed_texts
from .stages import Stage


class InFiles:
    """Searches a task's files for the secrets of its stages."""

    def __init__(self, task: Task, search: Search, stages: list[Stage]) -> None:
        self.task, self.search, self.stages = task, search, stages
        self.secrets = [stage for stage in stages if not stage.is_released]

    def exposures(self) -> Iterator[Exposure]:
        by_teams = self.task.download_records.filter(team__isnull=False).values_list("sha256")
        taken = {row[0]: row[1:] for row in by_teams.annotate(Max("title"), Count("team", distinct=True))}
        downloads = {it: file_source(it.file_id, it.filename) for it in self.task.downloads.all()}
        self.search.rows(list(downloads.values()))
        for download, source in downloads.items():
            page = self.task.organizer_url("download", download.pk)
            for exposure in self._in_file(source, download.title, page, download):
                yield _with_takers(exposure, taken.get(source.file, ("", 0))[1])
            yield from self._not_searched(source, download.title, page, download)
        for stage in self.stages:
            yield from self._in_trial(stage) if stage.phase.is_sealed else self._in_unread_texts(stage)
        for track in self.task.tracks.exclude(sample_run=None):
            yield from self._in_sample_run(track, teams=taken.pop(track.sample_run_id, ("", 0))[1])
        for sha256, (title, teams) in taken.items():
            for exposure in self._in_file(file_source(sha256, title), title, "", None):
                if exposure.is_grave:
                    yield _with_takers(replace(exposure, is_past=True), teams)

    def _in_trial(self, stage: Stage) -> Iterator[Exposure]:
        if stage.phase.trial_id:
            name = _("The trial of %(phase)s") % {"phase": stage.phase.title}
            source = file_source(stage.phase.trial_id, name)
            # Of a trial, teams get the texts alone.
            yield from self._in_file(source, name, stage.page("submission"), stage.phase, texts_only=True)

    def _in_unread_texts(self, stage: Stage) -> Iterator[Exposure]:
        """The exposures in the texts of gold that we do not read, which go to teams as they were given."""
        name = _("The file of texts of %(phase)s") % {"phase": stage.phase.title}
        unread = (gold.version for gold in stage.golds if gold.version and not gold.version.is_read)
        for sha256, filename in {it.texts_id: it.texts_name for it in unread if it.texts_id}.items():
            source = file_source(sha256, filename or "texts")
            self.search.rows([source])
            yield from self._in_file(source, name, stage.page(), stage.phase)
            yield from self._not_searched(source, name, stage.page(), stage.phase)

    def _in_sample_run(self, track: Track, teams: int) -> Iterator[Exposure]:
        """The exposures in a track's sample run, which so many `teams` have downloaded."""
        source = file_source(str(track.sample_run_id), track.sample_name)
        name = _("The sample run of %(track)s") % {"track": track.title}
        page, golds = (
            self.task.organizer_url("track", track.slug),
            {it.phase: it.golds for it in self.secrets},
        )
        self.search.rows([source])
        for exposure in self._in_file(source, name, page, None):
            # Any run has some annotations right. Of a phase's gold, it is grave only as a copy.
            is_harmless = (
                exposure.code == "gold-in-download"
                and exposure.secret is not None
                and not len(self.search.find([source], golds[exposure.secret]).copies)
            )
            yield _with_takers(replace(exposure, is_grave=False) if is_harmless else exposure, teams)
        yield from self._not_searched(source, name, page, None)

    def _not_searched(
        self, source: Source, name: str, page: str, giver: Download | Phase | None
    ) -> Iterator[Exposure]:
        if self.secrets:
            yield from not_searched(
                self.search, name, [source], page, giver or self.secrets[0].phase, source.file
            )

    def _in_file(
        self, source: Source, name: str, page: str, giver: Download | Phase | None, texts_only: bool = False
    ) -> Iterator[Exposure]:
        for stage in self.secrets:
            phase, found = stage.phase, self.search.find([source], stage.golds)
            shared = (page, phase, giver or phase, source.file)
            if (count := len(found.annotated)) and not texts_only:
                message = ngettext(
                    "%(download)s holds annotations of %(count)d gold document of %(phase)s.",
                    "%(download)s holds annotations of %(count)d gold documents of %(phase)s.",
                    count,
                ) % {"download": name, "count": count, "phase": phase.title}
                yield Exposure("gold-in-download", message, *shared, found.annotated, not stage.is_practice)
            if len(found.texts) and phase.is_sealed:
                yield Exposure(
                    "sealed-texts", holds_sealed_texts(name, found.texts, phase), *shared, found.texts
                )
        yield from self._of_gold_in_the_making(source, name, page, giver, texts_only)

    def _of_gold_in_the_making(
        self, source: Source, name: str, page: str, giver: Download | Phase | None, texts_only: bool
    ) -> Iterator[Exposure]:
        """The exposures of annotators' documents, which are secret gold until a phase has them."""
        if not (self._annotators and (giver := giver or next((it.phase for it in self.stages), None))):
            return
        found = self.search.find([source], self._annotators)
        placed = self.search.find([gold for it in self.stages for gold in it.golds], self._annotators)
        shared = (page, None, giver, source.file)
        if len(documents := np.setdiff1d(found.annotated, placed.annotated)) and not texts_only:
            message = ngettext(
                "%(download)s holds annotations of %(count)d document that is being adjudicated.",
                "%(download)s holds annotations of %(count)d documents that are being adjudicated.",
                len(documents),
            ) % {"download": name, "count": len(documents)}
            yield Exposure("gold-in-download", message, *shared, documents)
        if len(texts := np.setdiff1d(found.texts, placed.texts)) and any(
            it.phase.is_sealed for it in self.secrets
        ):
            message = ngettext(
                "%(name)s gives teams %(count)d text that is being adjudicated, and may be sealed later.",
                "%(name)s gives teams %(count)d texts that are being adjudicated, and may be sealed later.",
                len(texts),
            ) % {"name": name, "count": len(texts)}
            yield Exposure("sealed-texts", message, *shared, texts)

    @cached_property
    def _annotators(self) -> list[Source]:
        files = self.task.adjudications.values_list("annotations", "texts")
        return [annotators_source(annotations, texts) for annotations, texts in files if annotations]


def not_searched(
    search: Search, name: str, sources: list[Source], page: str, giver: Download | Phase, cause: str | None
) -> Iterator[Exposure]:
    """An exposure for each source with members that could not be searched. With a `cause`, the gate asks."""
    for row in search.rows(sources):
        if row.unopened_count:
            files = ", ".join(row.unopened + ["…"] * (row.unopened_count > len(row.unopened)))
            message = ngettext(
                "%(name)s: %(count)d file could not be searched for gold or sealed texts (%(files)s). "
                "Check it yourself.",
                "%(name)s: %(count)d files could not be searched for gold or sealed texts (%(files)s). "
                "Check them yourself.",
                row.unopened_count,
            ) % {"name": name, "count": row.unopened_count, "files": files}
            yield Exposure(NOT_SEARCHED, message, page, None, giver, cause)


def _with_takers(exposure: Exposure, teams: int) -> Exposure:
    if not teams:
        return exposure
    taken = ngettext(
        "%(count)d team has already downloaded it.", "%(count)d teams have already downloaded it.", teams
    )
    return replace(exposure, text=f"{exposure.text} {taken % {'count': teams}}")
