"""Spans that every team missed, and spans that most teams found and the gold lacks."""

import hashlib
from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from competitions.domain.gold import load_gold
from competitions.models import GoldVersion
from core.jobs import names
from core.jobs.queue import enqueue
from core.jobs.status import forget_failures, job_status
from scoring.analysis import Consensus, Suggestion, find_consensus
from scoring.annotations import annotate, select, spans_by_document
from scoring.spans import Annotations, Span
from submissions.models import Result

from ...models import StoredConsensus
from ..boards import Board
from .spans import counted_spans, ignores_labels

# The label of a span that the gold lacks, in a track that ignores labels.
ANY_LABEL = "*"


def _key(board: Board) -> str:
    parts = (board.track.pk, board.track.rank_by, board.gold_id, board.official.digest)
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _stored(board: Board) -> QuerySet[StoredConsensus]:
    return StoredConsensus.objects.filter(track=board.track, phase=board.phase, key=_key(board))


def consensus_or_request(board: Board) -> Consensus | None:
    """For the runs that count now. None while it is being computed, which this asks for."""
    if not board.official.rows:
        return Consensus(0, [], [])
    if stored := _stored(board).first():
        runs, missed, found = stored.consensus
        return Consensus(
            runs,
            [(name, Span(*span)) for name, span in missed],
            [Suggestion(name, Span(*span), votes, gold and Span(*gold)) for name, span, votes, gold in found],
        )
    status = job_status(names.CONSENSUS, _key(board))
    if not status.is_pending and not status.failure:
        enqueue(names.CONSENSUS, key=_key(board), track_id=board.track.pk, phase_id=board.phase.pk)
    return None


def consensus_failure(board: Board) -> str:
    return job_status(names.CONSENSUS, _key(board)).failure


def retry_consensus(board: Board) -> None:
    forget_failures(names.CONSENSUS, _key(board))


def compute_consensus(board: Board) -> None:
    """Slow: it reads every team's run."""
    version = board.gold
    if version is None or _stored(board).exists():
        return
    results = Result.objects.select_related("run", "gold").defer("counts")
    runs: Iterable[Annotations] = (
        counted_spans(results.get(pk=row.result_id)) for row in board.official.rows
    )
    if ignores_labels(board.track, version):
        runs = _with_gold_labels(runs, version)
    consensus = find_consensus(load_gold(version).corpus, runs, version.profile)
    values = {"key": _key(board), "consensus": consensus}
    StoredConsensus.objects.update_or_create(values, track=board.track, phase=board.phase)


def _with_gold_labels(runs: Iterable[Annotations], version: GoldVersion) -> Iterator[Annotations]:
    """Give each span the labels that the gold has at its offsets, so that offsets alone decide."""
    profile, gold = version.profile, load_gold(version).corpus.spans
    labels: dict[tuple[str, int, int], list[str]] = {}
    for name, spans in spans_by_document(gold, profile).items():
        for start, end, label in spans:
            labels.setdefault((name, start, end), []).append(label)
    for run in runs:
        relabelled = {
            name: [
                (start, end, label)
                for start, end, _ in spans
                for label in labels.get((name, start, end), [ANY_LABEL])
            ]
            for name, spans in spans_by_document(select(run, gold.documents), profile).items()
        }
        yield annotate(relabelled, profile, gold.documents)
