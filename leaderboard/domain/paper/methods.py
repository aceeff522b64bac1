"""The methods paragraph. Each format adds the signature in its own type."""

from collections.abc import Sequence

from competitions.models import Correction, GoldVersion, Track
from scoring.statistics.bootstrap import RESAMPLES

from ..boards import Board
from ..tables.columns import describe_measure

COUNTING_RUN = {
    Track.Counts.BEST: "its best run",
    Track.Counts.LAST: "its last run",
    Track.Counts.CHOSEN: "the run that it chose, or else its last",
}


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _track(title: str, board: Board) -> str:
    measure = board.track.rank_by
    runs = len(board.rows(measure)) - len(board.official.unranked)
    return (
        f"In the track “{title}”, {_counted(len(board.official.rows), 'team')} sent {_counted(runs, 'run')}, "
        f"and each team was ranked by the micro F1 of {COUNTING_RUN[Track.Counts(board.track.counts)]} "
        f"under the measure {measure}. {describe_measure(board.profile, measure)}"
    )


def _corrected(corrections: Sequence[Correction]) -> str:
    if not corrections:
        return ""
    what = "gold was" if all(correction.keeps_profile for correction in corrections) else "scoring was"
    return f"The {what} changed after runs had arrived, and every run was scored again."


def methods_of(
    gold: GoldVersion, tracks: Sequence[tuple[str, Board]], corrections: Sequence[Correction]
) -> str:
    audit, board = gold.audit, tracks[0][1]
    task, unit = board.task, board.phase.unit
    patients = f" of {_counted(audit['patients'], 'patient')}" if audit["patients"] else ""
    sentences = [
        f"Runs were scored with Spanboard against {_counted(audit['spans'], 'gold span')} in "
        f"{_counted(audit['documents'], 'document')}{patients}.",
        _corrected(corrections),
        "Micro precision (P), recall (R) and F1 pool the counts of all documents. Macro P and R are means "
        "over documents, and macro F1 is their harmonic mean.",
        *(_track(title, board) for title, board in tracks),
        "Teams with equal F1 share a rank.",
        "Differences in micro P, R and F1 were tested by two-sided approximate randomization, swapping "
        f"{unit}s, with {task.shuffles:,} shuffles, α = {task.alpha:g} and seed {task.seed}, and without a "
        "correction for multiple comparisons.",
        f"The 95% intervals of F1 and rank come from a paired percentile bootstrap over {unit}s, with "
        f"{RESAMPLES:,} resamples.",
    ]
    return " ".join(filter(None, sentences))
