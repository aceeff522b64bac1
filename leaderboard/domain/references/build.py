"""The job that builds a baseline or an ensemble. Running it twice enters its runs once."""

import io
import zipfile
from collections.abc import Callable

from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from baselines.ensemble import merge_runs
from competitions.domain.access import keeps_texts_sealed
from competitions.domain.gold import gold_for, load_gold
from competitions.domain.locks import lock_task
from competitions.models import GoldVersion, Phase, Track
from core.errors import Denied
from core.files import store
from core.models import StoredFile
from scoring.annotations import annotate, select
from scoring.findings import Refused
from scoring.spans import Annotations
from scoring.writers import fitting_format, write_annotations
from submissions.domain.intake import accept_reference_run
from submissions.domain.results import read_upload
from submissions.models import Run

from ...models import ReferenceSystem
from .systems import tracks_to_enter
from .tagger_process import run_in_subprocess
from .training import read_sources, without_gold

Report = Callable[[int], None]


class Removed(Exception):
    """The system is no longer wanted."""


def make_system(system_id: int) -> None:
    unfinished = ReferenceSystem.objects.filter(pk=system_id, finished_at=None)

    def report(percent: int) -> None:
        if not unfinished.update(percent_done=percent):
            raise Removed

    try:
        # Where the gold was switched meanwhile, the training data must be checked against the new one.
        while system := unfinished.select_related("phase__task", "track").first():
            report(0)
            _build(system, unfinished, report)
    except Removed:
        return
    except (Denied, Refused) as refused:
        unfinished.update(failure=str(refused), finished_at=timezone.now())


def _target(system: ReferenceSystem, phase: Phase) -> tuple[list[Track], GoldVersion]:
    tracks = tracks_to_enter(system, phase)
    if not tracks or not (version := gold_for(tracks[0], phase)):
        raise Denied("no-gold", _("The gold that it was meant for is gone."))
    return tracks, version


def _build(system: ReferenceSystem, unfinished: QuerySet[ReferenceSystem], report: Report) -> None:
    phase = system.phase
    tracks, version = _target(system, phase)
    if system.kind == Run.Kind.ENSEMBLE:
        output = _ensemble(system, tracks[0], version, report)
        silver = None if keeps_texts_sealed(phase) else _silver_corpus(system, version, output)
    else:
        output, silver = _baseline(system, tracks, version, report), None
    stream, texts = io.BytesIO(), load_gold(version).released_texts
    # The one format that can hold any label and any document's name.
    write_annotations(output, version.profile, stream, "jsonl", texts)
    file = store(stream)
    with transaction.atomic():
        lock_task(phase.task_id)
        now = timezone.now()
        tracks, in_force = _target(system, Phase.objects.get(pk=phase.pk))
        if in_force == version and unfinished.update(finished_at=now, silver=silver):
            kind = Run.Kind(system.kind)
            system.runs.add(*(accept_reference_run(kind, system.name, it, phase, file, now) for it in tracks))


def _baseline(
    system: ReferenceSystem, tracks: list[Track], version: GoldVersion, report: Report
) -> Annotations:
    gold, hashes = load_gold(version), [source["sha256"] for source in system.recipe["training"]]
    chosen = read_sources(hashes, system.phase, tracks, version)
    training = without_gold(chosen, gold.corpus)
    offered, used = (sum(len(corpus.texts) for corpus in corpora) for corpora in (chosen, training))
    ReferenceSystem.objects.filter(pk=system.pk).update(
        documents_used=used, documents_left_out=offered - used
    )
    spans = run_in_subprocess(system.recipe["system"], version.profile, training, gold.released_texts, report)
    return annotate(spans, version.profile, list(spans))


def _ensemble(system: ReferenceSystem, track: Track, version: GoldVersion, report: Report) -> Annotations:
    recipe, runs = system.recipe, []
    for run_id in recipe["runs"]:
        runs.append(read_upload(Run.objects.get(pk=run_id), version).spans)
        report(50 * len(runs) // len(recipe["runs"]))
    return merge_runs(
        runs,
        load_gold(version).released_texts,
        version.profile,
        recipe["method"],
        threshold=recipe["threshold"],
        grain=version.profile.measure(track.rank_by).grain,
        progress=lambda done, total: report(50 + 50 * done // total),
    ).annotations


def _silver_corpus(system: ReferenceSystem, version: GoldVersion, merged: Annotations) -> StoredFile | None:
    gold, profile = load_gold(version), version.profile
    background = select(merged, [name for name in merged.documents if name not in gold.corpus.texts])
    if not background.documents:
        return None
    corpus, format = io.BytesIO(), fitting_format(background)
    write_annotations(background, profile, corpus, format, gold.released_texts, with_texts=True)
    context = {
        "system": system,
        "documents": len(background.documents),
        "spans": len(background.start),
        "is_brat": format == "brat",
        "compares_labels": system.track and profile.measure(system.track.rank_by).grain == "type",
    }
    with zipfile.ZipFile(corpus, "a") as archive:
        readme = zipfile.ZipInfo("README.md")
        readme.external_attr = 0o100644 << 16
        archive.writestr(readme, render_to_string("references/silver_readme.txt", context))
    return store(corpus)
