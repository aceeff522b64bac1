"""Ensembles: several runs merged into one."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from scoring.findings import phrase, refusal
from scoring.profile import Profile
from scoring.spans import Span

from .labels import KnownLabels, sound_spans
from .overlaps import Coverage, longest

METHODS = ("vote", "longest", "priority")


def merge_runs(
    runs: Sequence[Mapping[str, Sequence[Span]]],
    texts: Mapping[str, str],
    profile: Profile,
    method: str = "vote",
    *,
    threshold: int | None = None,
) -> dict[str, list[Span]]:
    """One run out of many, with a key for every text. Spans with bad offsets or unknown labels are dropped.

    `threshold` is the number of runs that `vote` needs for a span; the default is more than half.
    """
    _check(len(runs), method, threshold)
    needed = threshold or len(runs) // 2 + 1
    labels = KnownLabels(profile)
    merged = {}
    for name, text in texts.items():
        proposals = [sound_spans(run.get(name, ()), text, labels) for run in runs]
        votes = Counter(span for spans in proposals for span in spans)
        if method == "vote":
            merged[name] = sorted(span for span, count in votes.items() if count >= needed)
        elif method == "longest":
            merged[name] = longest(text, (span for span, _ in votes.most_common()))
        else:
            merged[name] = _by_priority(text, proposals)
    return merged


def _by_priority(text: str, proposals: Iterable[Sequence[Span]]) -> list[Span]:
    coverage, kept = Coverage(text), []
    for spans in proposals:
        free = [span for span in spans if not coverage.touches(span)]
        for span in free:
            coverage.add(span)
        kept += free
    return sorted(kept)


def _check(runs: int, method: str, threshold: int | None) -> None:
    if method not in METHODS:
        message = phrase(
            "There is no method “{method}”. Choose from {known}.", method=method, known=", ".join(METHODS)
        )
        raise refusal("unknown-method", message)
    if not runs:
        raise refusal("no-runs", phrase("An ensemble needs at least one run."))
    if threshold is None:
        return
    if method != "vote":
        raise refusal("bad-threshold", phrase("Only the method “vote” takes a threshold."))
    if threshold not in range(1, runs + 1):
        message = phrase("The threshold is a number of runs, so it must be from 1 to {runs}.", runs=runs)
        raise refusal("bad-threshold", message)
