"""Spans that every team missed, and spans that most teams found and the gold lacks."""

from collections.abc import Iterable, Iterator

from competitions.domain.gold import load_gold
from competitions.models import GoldVersion
from core.jobs import names
from scoring.analysis import cut_segments, find_consensus
from scoring.annotations import annotate, select, spans_by_document
from scoring.spans import Annotations
from submissions.models import Result

from ..boards import Board
from ..formats.files import File
from ..outputs import output_key, store_output, stored_or_request
from .rows import side_of
from .spans import counted_spans, ignores_labels
from .storage import AnalysisWriter, StoredAnalysis

# The label of a span that the gold lacks, in a track that ignores labels.
ANY_LABEL = "*"


def consensus_key(board: Board) -> str:
    return output_key(
        names.CONSENSUS, board.track.pk, board.track.rank_by, board.gold_id, board.official.digest
    )


def consensus_or_request(board: Board) -> StoredAnalysis | None:
    """For the runs that count now. None while it is being made, which this asks for. Raises `NotMade`."""
    key = consensus_key(board)
    is_there = stored_or_request(names.CONSENSUS, key, is_limited=False, **board.job_arguments)
    return StoredAnalysis(key) if is_there else None


def store_consensus(board: Board) -> None:
    """Slow: it reads every team's run."""
    if board.gold and board.official.rows:
        store_output(
            names.CONSENSUS, consensus_key(board), blobs=_parts(board, board.gold), **board.job_arguments
        )


def _parts(board: Board, version: GoldVersion) -> Iterator[File]:
    results = Result.objects.select_related("run", "gold")
    runs: Iterable[Annotations] = (
        counted_spans(results.get(pk=row.result_id)) for row in board.official.rows
    )
    if ignores_labels(board.track, version):
        runs = _with_gold_labels(runs, version)
    corpus = load_gold(version).corpus
    consensus, texts = find_consensus(corpus, runs, version.profile), corpus.texts
    gold, unfound = spans_by_document(corpus.spans, version.profile), set(consensus.missed_by_all)
    teams = {name: [span for span in spans if (name, span) not in unfound] for name, spans in gold.items()}
    for suggestion in consensus.found_by_most:
        teams[suggestion.document].append(suggestion.span)

    writer = AnalysisWriter(texts)
    yield from writer.documents(lambda name: cut_segments(texts[name], gold[name], teams[name]))
    missed = (
        writer.row("missed", name, span, side_of(texts[name], span), None)
        for name, span in consensus.missed_by_all
    )
    yield from writer.listing("missed", missed)
    found = (
        writer.row(
            "spurious", name, span, side_of(texts[name], rival), side_of(texts[name], span), teams=votes
        )
        for name, span, votes, rival in consensus.found_by_most
    )
    yield from writer.listing("found", found)
    yield writer.finish(runs=consensus.runs)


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
