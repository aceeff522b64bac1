"""The job that builds a baseline or an ensemble. Running it twice enters its runs once."""

import io
import zipfile
from collections.abc import Callable, Mapping, Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from baselines import merge_runs
from competitions.domain.gold import load_gold
from competitions.domain.locks import lock_task
from competitions.models import GoldVersion
from core.errors import Denied
from core.files import store
from core.models import StoredFile
from scoring.annotations import select, spans_by_document
from scoring.findings import Refused
from scoring.spans import Span
from scoring.writers import write_spans
from submissions.domain.intake import accept_reference_run
from submissions.domain.results import read_upload
from submissions.models import Run

from ...models import ReferenceSystem
from .tagger_process import run_in_subprocess
from .training import read_source, without_gold

# Spans as objects take many times the memory of their arrays, so only a few documents' are held at once.
DOCUMENTS_AT_ONCE = 200

Spans = Mapping[str, Sequence[Span]]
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
        while system := unfinished.select_related("phase__task", "phase__gold", "track").first():
            report(0)
            _make(system, unfinished, report)
    except Removed:
        return
    except (Denied, Refused) as refused:
        unfinished.update(failure=str(refused), finished_at=timezone.now())


def _make(system: ReferenceSystem, unfinished: QuerySet[ReferenceSystem], report: Report) -> None:
    phase, version = system.phase, system.phase.gold
    assert version is not None
    is_ensemble = system.kind == Run.Kind.ENSEMBLE
    spans = (_ensemble if is_ensemble else _baseline)(system, version, report)
    silver = _silver_corpus(system, version, spans) if is_ensemble else None
    output = io.BytesIO()
    # The one format that can hold any label and any document's name.
    write_spans(spans, version.profile, output, "jsonl", load_gold(version).released_texts)
    file, now = store(output), timezone.now()
    with transaction.atomic():
        lock_task(phase.task_id)
        if unfinished.filter(phase__gold=version).update(finished_at=now, silver=silver):
            for track in [system.track] if system.track else phase.task.tracks.all():
                system.runs.add(
                    accept_reference_run(Run.Kind(system.kind), system.name, track, phase, file, now)
                )


def _baseline(system: ReferenceSystem, version: GoldVersion, report: Report) -> Spans:
    gold = load_gold(version)
    chosen = [read_source(source["sha256"], version.profile) for source in system.recipe["training"]]
    training = without_gold(chosen, gold.corpus)
    offered, used = (sum(len(corpus.texts) for corpus in corpora) for corpora in (chosen, training))
    ReferenceSystem.objects.filter(pk=system.pk).update(
        documents_used=used, documents_left_out=offered - used
    )
    return run_in_subprocess(system.recipe["system"], version.profile, training, gold.released_texts, report)


def _ensemble(system: ReferenceSystem, version: GoldVersion, report: Report) -> Spans:
    recipe, profile, texts = system.recipe, version.profile, load_gold(version).released_texts
    runs = []
    for run_id in recipe["runs"]:
        runs.append(read_upload(Run.objects.get(pk=run_id), version).spans)
        report(50 * len(runs) // len(recipe["runs"]))
    names = list(texts)
    merged: dict[str, list[Span]] = {}
    for first in range(0, len(names), DOCUMENTS_AT_ONCE):
        some = {name: texts[name] for name in names[first : first + DOCUMENTS_AT_ONCE]}
        parts = [spans_by_document(select(run, tuple(some)), profile) for run in runs]
        merged |= merge_runs(parts, some, profile, recipe["method"], threshold=recipe["threshold"])
        report(50 + 50 * len(merged) // len(names))
    return merged


def _silver_corpus(system: ReferenceSystem, version: GoldVersion, merged: Spans) -> StoredFile | None:
    gold = load_gold(version)
    background = {name: spans for name, spans in merged.items() if name not in gold.corpus.texts}
    if not background:
        return None
    corpus = io.BytesIO()
    write_spans(background, version.profile, corpus, "brat", gold.released_texts, with_texts=True)
    context = {"system": system, "documents": len(background), "spans": sum(map(len, background.values()))}
    with zipfile.ZipFile(corpus, "a") as archive:
        readme = zipfile.ZipInfo("README.md")
        readme.external_attr = 0o100644 << 16
        archive.writestr(readme, render_to_string("references/silver_readme.txt", context))
    return store(corpus)
