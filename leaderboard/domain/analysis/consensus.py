"""What every team missed, and what most teams found and the gold lacks."""

from collections.abc import Iterable, Iterator

from competitions.domain.adjudication.decisions import NO_LABEL
from competitions.domain.gold import load_gold
from competitions.models import GoldVersion
from core.jobs import names
from scoring.analysis import Consensus, Presenter, cut_segments, find_consensus
from scoring.annotations import select
from scoring.contents import Contents, Mark, SplitSpan, annotations_of, contents_by_document, fragments_of
from scoring.spans import Annotations, Span
from submissions.models import Result

from ..boards import Board
from ..formats.files import File
from ..outputs import output_key, store_output, stored_or_request
from .spans import counted_spans, ignores_labels, judged_units
from .storage import AnalysisWriter, StoredAnalysis


def consensus_key(board: Board) -> str:
    units = board.gold and judged_units(board.track, board.gold)
    rules = board.track.rank_by, units
    return output_key(names.CONSENSUS, board.track.pk, rules, board.gold_id, board.official.digest)


def consensus_or_request(board: Board) -> StoredAnalysis | None:
    """The analysis of the runs that count. None while it is made, which this asks for. Raises `NotMade`."""
    key = consensus_key(board)
    is_there = stored_or_request(names.CONSENSUS, key, is_limited=False, **board.job_arguments)
    return StoredAnalysis(key) if is_there else None


def store_consensus(board: Board) -> None:
    """Compare the teams' runs and store the analysis. This is slow, since it reads every run."""
    if board.gold and board.official.rows:
        store_output(
            names.CONSENSUS, consensus_key(board), blobs=_blobs(board, board.gold), **board.job_arguments
        )


def consensus_of(board: Board, version: GoldVersion) -> Consensus:
    results = Result.objects.select_related("run", "gold")
    runs: Iterable[Annotations] = (
        counted_spans(results.get(pk=row.result_id)) for row in board.official.rows
    )
    if ignores_labels(board.track, version):
        runs = _with_gold_labels(runs, version)
    return find_consensus(
        load_gold(version).corpus, runs, version.profile, judged_units(board.track, version)
    )


def _blobs(board: Board, version: GoldVersion) -> Iterator[File]:
    corpus, profile = load_gold(version).corpus, version.profile
    consensus, texts = consensus_of(board, version), corpus.texts
    gold, unfound = contents_by_document(corpus.spans, profile), set(consensus.missed_by_all)
    teams = {name: [span for span in it.spans if (name, span) not in unfound] for name, it in gold.items()}
    for suggestion in consensus.found_by_most:
        if isinstance(suggestion.item, Span | SplitSpan):
            teams[suggestion.document].append(suggestion.item)
    presenters = {name: Presenter(texts[name], it, Contents(), profile) for name, it in gold.items()}

    writer = AnalysisWriter(texts)
    yield from writer.documents(lambda name: cut_segments(texts[name], gold[name].spans, teams[name]))
    missed = (
        writer.row("missed", name, presenters[name].show(item, None))
        for name, item in consensus.missed_by_all
    )
    yield from writer.listing("missed", missed)
    found = (
        writer.row("spurious", name, presenters[name].show(rival, item, about=item), teams=votes)
        for name, item, votes, rival in consensus.found_by_most
    )
    yield from writer.listing("found", found)
    yield writer.finish(runs=consensus.runs)


def _with_gold_labels(runs: Iterable[Annotations], version: GoldVersion) -> Iterator[Annotations]:
    """Give each span the labels that the gold has at its offsets, so that offsets alone decide."""
    profile, gold = version.profile, load_gold(version).corpus.spans
    labels: dict[object, list[str]] = {}
    for name, contents in contents_by_document(gold, profile).items():
        for span in contents.spans:
            labels.setdefault((name, fragments_of(span)), []).append(span.label)

    def relabelled(name: str, span: Mark) -> list[Mark]:
        return [span._replace(label=label) for label in labels.get((name, fragments_of(span)), [NO_LABEL])]

    for run in runs:
        documents = contents_by_document(select(run, gold.documents), profile)
        for name, contents in documents.items():
            contents.spans = [each for span in contents.spans for each in relabelled(name, span)]
            contents.codes = {relabelled(name, span)[0]: codes for span, codes in contents.codes.items()}
            contents.relations = [
                relation._replace(
                    head=relabelled(name, relation.head)[0], tail=relabelled(name, relation.tail)[0]
                )
                for relation in contents.relations
            ]
        yield annotations_of(documents, profile)
