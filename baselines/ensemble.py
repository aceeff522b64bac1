"""Ensembles: several runs merged into one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from scoring.annotations import codes_by_document, select, spans_by_document
from scoring.findings import phrase, refusal
from scoring.profile import Profile
from scoring.spans import Annotations, Span

from .labels import ComparedLabels, sound_spans
from .overlaps import Coverage, longest

METHODS = ("vote", "longest", "priority")
# Spans as objects take many times the memory of their arrays, so only a few documents' are held at once.
DOCUMENTS_AT_ONCE = 200


class Merged(NamedTuple):
    spans: dict[str, list[Span]]
    # Each span's concept codes, in the order of `spans`. Empty where the profile reads none.
    codes: dict[str, list[tuple[str, ...]]]


def merge_runs(
    runs: Sequence[Mapping[str, Sequence[Span]]],
    texts: Mapping[str, str],
    profile: Profile,
    method: str = "vote",
    *,
    threshold: int | None = None,
    grain: str = "type",
) -> dict[str, list[Span]]:
    """One run out of many, with a key for every text. Spans with bad offsets or unknown labels are dropped.

    `threshold` is the number of runs that `vote` needs for a span; the default is more than half.
    `grain` is how much of a label must agree, as in a `Measure`. A span gets its commonest known label.
    """
    _check(len(runs), method, threshold)
    needed = threshold or len(runs) // 2 + 1
    compared, exact = ComparedLabels(profile, grain), ComparedLabels(profile)
    merged = {}
    for name, text in texts.items():
        proposals = [sound_spans(run.get(name, ()), text, compared) for run in runs]
        votes = Counter(span for spans in proposals for span in spans)
        if method == "vote":
            kept = [span for span, count in votes.items() if count >= needed]
        elif method == "longest":
            kept = longest(text, (span for span, _ in votes.most_common()))
        else:
            kept = _by_priority(text, proposals)
        if grain != "type":
            labelled = (span for run in runs for span in sound_spans(run.get(name, ()), text, exact))
            kept = _with_commonest_labels(kept, labelled, compared)
        merged[name] = sorted(kept)
    return merged


def merge_annotations(
    runs: Sequence[Annotations],
    texts: Mapping[str, str],
    profile: Profile,
    method: str,
    *,
    threshold: int | None = None,
    grain: str = "type",
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Merged:
    """`merge_runs` for runs as the readers give them, with their codes."""
    merged, names, compared = Merged({}, {}), list(texts), ComparedLabels(profile, grain)
    for first in range(0, len(names), DOCUMENTS_AT_ONCE):
        some = {name: texts[name] for name in names[first : first + DOCUMENTS_AT_ONCE]}
        parts = [select(run, tuple(some)) for run in runs]
        spans = [spans_by_document(part, profile) for part in parts]
        merged.spans.update(merge_runs(spans, some, profile, method, threshold=threshold, grain=grain))
        if profile.codes:
            codes = list(map(codes_by_document, parts))
            for name in some:
                coded = (
                    pair
                    for run, its in zip(spans, codes, strict=True)
                    for pair in zip(run[name], its[name], strict=True)
                )
                merged.codes[name] = _codes_of(merged.spans[name], coded, compared, method)
        progress(len(merged.spans), len(names))
    return merged


def _with_commonest_labels(
    kept: Iterable[Span], labelled: Iterable[Span], compared: ComparedLabels
) -> list[Span]:
    labels: defaultdict[tuple[int, int, str | None], Counter[str]] = defaultdict(Counter)
    for span in labelled:
        labels[compared.key(span)][span.label] += 1
    return [
        span._replace(label=max(labels[span], key=labels[span].__getitem__, default=span.label))
        for span in kept
    ]


def _codes_of(
    kept: Iterable[Span], coded: Iterable[tuple[Span, tuple[str, ...]]], compared: ComparedLabels, method: str
) -> list[tuple[str, ...]]:
    """The codes that most runs give each span, or under `priority` the first's. Ties go to the earlier."""
    rules = compared.profile.codes
    assert rules
    given: defaultdict[object, defaultdict[object, list[tuple[str, ...]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for span, written in coded:
        meaning, others = frozenset(filter(None, map(rules.parts, written))), given[compared.key(span)]
        if meaning and not (others and method == "priority"):
            others[meaning].append(written)
    return [max(given[compared.key(span)].values(), key=len, default=[()])[0] for span in kept]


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
