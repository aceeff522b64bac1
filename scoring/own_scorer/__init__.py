"""A track's own scorer: an organizer's program, run in the sandbox under the layout of Codabench."""

from .files import Files, digest_of, files_of
from .output import ScorerFailed, Scores, read_scores
from .program import check_scorer, image_id_of, run_scorer, scorer_signature
from .tallies import aligned, figure_to_test

__all__ = [
    "Files",
    "ScorerFailed",
    "Scores",
    "aligned",
    "check_scorer",
    "digest_of",
    "figure_to_test",
    "files_of",
    "image_id_of",
    "read_scores",
    "run_scorer",
    "scorer_signature",
]
