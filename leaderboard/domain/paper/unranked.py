"""The methods' sentences on a board's unranked rows: how each was made, or where it is quoted from."""

from baselines import SYSTEMS
from submissions.models import Run

from ...models import ReferenceSystem
from ..boards import Board
from ..references.outdated import systems_by_run
from ..standings import Row
from ..tables.columns import describe_source
from .wording import counted, listed

MERGED = {
    "vote": "keeps what at least {needed} of them have",
    "longest": "keeps the longest of overlapping spans",
    "priority": "takes them in the order of their ranks, each adding the spans that overlap none kept so far",
}
FLATTERED = " Those runs and their order were chosen on the test set, which flatters its score."


def _baseline(board: Board, system: ReferenceSystem) -> str:
    text = f"is Spanboard's {SYSTEMS[system.recipe['system']].method}"
    titles = [f"“{board.named(source['title'])}”" for source in system.recipe["training"]]
    if not titles:
        return f"{text}, without training data."
    # How many documents were left would tell how many of them are among the sealed ones.
    documents = f"{counted(system.documents_used, 'document')} of " * board.disclosure.shows_details
    return f"{text}, trained on {documents}{listed(titles)}, with no document of the test gold."


def _ensemble(system: ReferenceSystem) -> str:
    method, runs = system.recipe["method"], len(system.recipe["runs"])
    how = MERGED[method].format(needed=system.recipe["threshold"] or runs // 2 + 1)
    caveat = FLATTERED if method == "priority" else ""
    return f"merges the counting runs of {counted(runs, 'team')}, and {how}.{caveat}"


def _how_made(board: Board, row: Row, system: ReferenceSystem | None) -> str:
    if system is None:
        how = f"is the organizers' {row.kind}."
    else:
        how = _ensemble(system) if system.kind == Run.Kind.ENSEMBLE else _baseline(board, system)
    return f"The unranked row “{row.run}” {how}"


def describe_unranked(board: Board) -> str:
    systems = systems_by_run(board.track, board.phase)
    sentences = [_how_made(board, row, systems.get(row.run_id)) for row in board.official.unranked]
    return " ".join([*sentences, *board.outdated, *map(describe_source, board.references)])
