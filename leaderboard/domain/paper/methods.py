"""The methods paragraph. Each format adds the signatures in its own type."""

from collections.abc import Sequence

from competitions.models import GoldVersion, Track
from core.templatetags.display import figure_name
from scoring.figures import MICRO, figure_named
from scoring.statistics import MAX_HOLM_SHUFFLES, Comparison
from scoring.statistics.bootstrap import RESAMPLES

from ..boards import Board
from ..combined import CombinedBoard
from ..status import Rescoring
from ..tables.columns import averaged_name, describe_measure
from ..tables.leaders import describe_leaders, leaders_detectable
from .unranked import describe_unranked
from .wording import counted, listed

COUNTING_RUN = {
    Track.Counts.BEST: "its best run",
    Track.Counts.LAST: "its last run",
    Track.Counts.CHOSEN: "the run that it chose, or else its last",
}


def _gold(gold: GoldVersion) -> str:
    if not gold.is_read:
        return "the task's gold"
    audit = gold.audit
    patients = f" of {counted(audit['patients'], 'patient')}" if audit["patients"] else ""
    held = {"gold span": audit["spans"], "gold relation": sum(audit.get("relations", {}).values())}
    held["gold code"] = audit.get("codes", 0)
    annotations = [counted(number, noun) for noun, number in held.items() if number] or ["the gold"]
    return f"{listed(annotations)} in {counted(audit['documents'], 'document')}{patients}"


def _corrected(corrections: Sequence[Rescoring]) -> str:
    if not corrections:
        return ""
    what = "gold was" if all(correction.keeps_profile for correction in corrections) else "scoring was"
    return f"The {what} changed after runs had arrived, and every run was scored again."


def _holm(corrected: Comparison) -> str:
    if not corrected.pairs:
        return ""
    text = f"Holm's correction, where a table names it, is over {counted(corrected.pairs, 'pair')} of teams"
    if corrected.holm_shuffles > corrected.shuffles:
        return (
            f"{text}, and pairs with the smallest p-values got {corrected.holm_shuffles:,} shuffles for it."
        )
    if corrected.undecided.any():
        return f"{text}, for which even {MAX_HOLM_SHUFFLES:,} shuffles are too few to tell."
    return f"{text}."


def _leaders(board: Board, plain: Comparison) -> str:
    text, detectable = describe_leaders(board, board.official_view, plain), leaders_detectable(plain)
    if detectable is None:
        return text
    sizes = listed([f"{difference:.4f} with {size:,}" for size, difference in detectable.by_size[1:]])
    return f"{text} The detectable gap would shrink to {sizes} {board.phase.unit}s."


def _tests(board: Board, tests: Sequence[Comparison]) -> list[str]:
    """The sentences on a board's `tests`, which are those without and with Holm's correction."""
    return [_holm(tests[1]), _leaders(board, tests[0])] if tests else []


def _ranked_by(board: Board, counting: str) -> str:
    measure = board.track.rank_by
    lower = ", where lower is better" * (board.track.sign(measure) < 0)
    if board.track.scorer_id:
        return f"the figure “{measure}” that the organizers' own scoring program gave {counting}{lower}"
    figure = averaged_name(board.rank_on, board.official_view)
    meaning = describe_measure(board.profile, measure)
    return f"the {figure} of {counting} under the measure {measure} ({meaning}){lower}"


def describe_track(board: Board, tests: Sequence[Comparison], corrections: Sequence[Rescoring]) -> str:
    counting, runs = COUNTING_RUN[Track.Counts(board.track.counts)], len(board.team_rows)
    sentences = [
        f"In the track “{board.title}”, {counted(len(board.official.rows), 'team')} sent "
        f"{counted(runs, 'run')}, and each team was ranked by {_ranked_by(board, counting)}.",
        _corrected(corrections),
        "The runs were not all counted under the same rules." if board.rules.are_mixed else "",
        *(_tests(board, tests) or ["The track has no intervals or tests."]),
        describe_unranked(board),
    ]
    return " ".join(filter(None, sentences))


def describe_combined(board: CombinedBoard, tests: Sequence[Comparison]) -> str:
    tracks = listed([f"“{it.title}”" for it in board.boards])
    what, lacking = ("ranking figures", "0") if board.has_tests else ("ranks", "the rank after the last")
    sentences = [
        f"In the ranking “{board.title}”, {counted(len(board.official.rows), 'team')} stood by the mean of "
        f"their {what} in the tracks {tracks}, with {lacking} for a track without a run."
    ]
    if tests:
        sentences += [
            f"That mean was tested and resampled like the tracks' figures, with each {board.phase.unit} that "
            "several tracks share moving in all of them together.",
            *_tests(board, tests),
        ]
    return " ".join(filter(None, sentences))


def _of_scorers_alone(boards: Sequence[Board], against: str) -> list[str]:
    task, unit = boards[0].task, boards[0].phase.unit
    sentences = [
        f"Runs were scored against {against} by the organizers' own scoring program, which Spanboard ran.",
        "Teams with equal figures share a rank.",
    ]
    if not boards[0].disclosure.shows_details:
        sentences.append("The texts were sealed, so figures are given to three decimals.")
    if any(board.is_comparable(board.track.rank_by) for board in boards):
        sentences += [
            "Differences were tested on the program's own tallies by two-sided approximate randomization, "
            f"swapping {unit}s, with {task.shuffles:,} shuffles, α = {task.alpha:g} and seed {task.seed}, "
            "and without a correction for multiple comparisons unless a table says so.",
            f"The 95% intervals come from a paired percentile bootstrap over {unit}s, with {RESAMPLES:,} "
            "resamples.",
        ]
    return sentences


def methods_of(golds: dict[GoldVersion, str], boards: Sequence[Board], tracks: Sequence[str]) -> str:
    """The methods paragraph. `golds` names each gold's tracks, unless all share it."""
    task, unit = boards[0].task, boards[0].phase.unit
    ranking = list(dict.fromkeys(board.rank_on for board in boards))
    others = [name for name in ranking if name not in MICRO]
    figures = listed(list(map(figure_name, ranking)))
    against = [_gold(gold) + (titles and f" for {titles}") for gold, titles in golds.items()]
    if all(board.track.scorer_id for board in boards):
        return " ".join([*_of_scorers_alone(boards, listed(against)), *tracks])
    sentences = [
        f"Runs were scored with Spanboard against {listed(against)}.",
        "Micro precision (P), recall (R) and F1 pool the counts of all documents.",
        "P and R by document are means over documents, and F1 by document is their harmonic mean."
        if boards[0].disclosure.shows_details
        else "The texts were sealed, so figures are given to three decimals. Ranks follow the exact figures.",
        *(f"The figure “{figure_name(name)}” is the {figure_named(name).description}." for name in others),
        "Teams with equal figures share a rank.",
        f"Differences in micro P, R and F1{', and in the figure that ranks,' * bool(others)} were tested by "
        "two-sided approximate randomization, swapping "
        f"{unit}s, with {task.shuffles:,} shuffles, α = {task.alpha:g} and seed {task.seed}, and without a "
        "correction for multiple comparisons unless a table says so.",
        f"The 95% intervals of {figures}, and of the rank, come from a paired percentile bootstrap over "
        f"{unit}s, with {RESAMPLES:,} resamples.",
    ]
    return " ".join([*sentences, *tracks])
