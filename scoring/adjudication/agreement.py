"""The agreement of annotators: the usual measures and Cohen's kappa, for each pair."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ..annotations import by_document, pieces, select, span_tuples
from ..counts import micro_figures
from ..figures import figure_named
from ..measures.rows import Flags
from ..profile import Profile
from ..readers.annotators import Annotated
from ..scorer import Scorer
from ..spans import Annotations, Corpus, Integers
from ..statistics.bootstrap import intervals
from ..statistics.samples import sample_of
from ..tally import COUNTS, Tally

CONFUSIONS_LISTED = 10

Json = dict[str, Any]


def measure_agreement(annotated: Annotated, profile: Profile, measures: Sequence[str] = ("entity",)) -> Json:
    """The agreement as JSON. The `f1` of a pair and of the mean is that of the first measure."""
    tokens = {name: _tokens(text, profile) for name, text in annotated.texts.items()}
    marked = {annotator: _marked_tokens(work, tokens) for annotator, work in annotated.work.items()}
    pairs: list[Json] = []
    confusions: Counter[tuple[str, ...]] = Counter()
    for a, b in combinations(annotated.work, 2):
        if not (shared := sorted(marked[a].keys() & marked[b].keys())):
            continue
        first, second = select(annotated.work[a], shared), select(annotated.work[b], shared)
        corpus = Corpus({name: annotated.texts[name] for name in shared}, first)
        scorer = Scorer(corpus, profile, dict.fromkeys(shared, 1))
        tallies = scorer.score(second, measures).tallies
        figures = {name: _figures(tally, scorer.patients) for name, tally in tallies.items()}
        flags = (np.concatenate([marked[each][name] for name in shared]) for each in (a, b))
        pair = {"a": a, "b": b, "documents": len(shared), "f1": figures[measures[0]]["f1"]}
        pairs.append(pair | {"kappa": kappa(*flags), "measures": figures})
        confusions += _confusions(first, second, profile)

    def mean(values: Sequence[float | None]) -> float | None:
        known = [(it, pair["documents"]) for it, pair in zip(values, pairs, strict=True) if it is not None]
        return sum(it * weight for it, weight in known) / sum(it[1] for it in known) if known else None

    means = {name: {"f1": mean([pair["measures"][name]["f1"] for pair in pairs])} for name in measures}
    copies = Counter(name for work in annotated.work.values() for name in work.documents)
    return {
        "measure": measures[0],
        "annotators": {annotator: len(work.documents) for annotator, work in annotated.work.items()},
        "shared_documents": sum(count > 1 for count in copies.values()),
        "pairs": pairs,
        "mean": means[measures[0]] | {"kappa": mean([pair["kappa"] for pair in pairs]), "measures": means},
        "confusions": [
            {"labels": list(labels), "count": count}
            for labels, count in sorted(confusions.items(), key=lambda it: (-it[1], it[0]))[
                :CONFUSIONS_LISTED
            ]
        ],
        "single_annotator": [
            {"document": name, "annotator": annotator}
            for annotator, work in annotated.work.items()
            for name in work.documents
            if copies[name] == 1
        ],
    }


def kappa(first: Flags, second: Flags) -> float | None:
    """Cohen's kappa. It is None where both marked all or both marked nothing, as chance would too."""
    total, a, b = len(first), int(first.sum()), int(second.sum())
    by_chance = a * (total - b) + b * (total - a)
    return 1 - total * int((first != second).sum()) / by_chance if by_chance else None


def _figures(tally: Tally, patients: Integers) -> Json:
    f1 = figure_named("f1")
    bounds, _ = intervals([sample_of([tally], patients, f1)], seed=0)
    columns = [] if tally.label is None else [tally.by_label(column).tolist() for column in COUNTS]
    labels = {
        label: {
            "f1": micro_figures(*counts)["f1"],
            "both": counts[0],
            "only_a": counts[2],
            "only_b": counts[1],
        }
        for label, *counts in zip(tally.labels, *columns, strict=True)
        if any(counts)
    }
    return {"f1": f1.of(tally), "interval": bounds[0, 0].tolist(), "labels": labels}


def _tokens(text: str, profile: Profile) -> Integers:
    """The starts and the ends of a text's tokens, as two rows."""
    spans = [match.span() for match in profile.token_pattern.finditer(text) if match[0]]
    return np.array(spans, dtype=np.int64).reshape(-1, 2).T


def _marked_tokens(work: Annotations, tokens: dict[str, Integers]) -> dict[str, Flags]:
    """For each document, whether a span covers any part of each token."""
    stretches: list[list[tuple[int, int]]] = [[] for _ in work.start]
    for row, start, end in zip(*(column.tolist() for column in pieces(work)), strict=True):
        stretches[row].append((start, end))
    marked = {}
    for name, spans in by_document(work, stretches).items():
        starts, ends = tokens[name]
        own = np.array([each for span in spans for each in span], dtype=np.int64).reshape(-1, 2)
        firsts, stops = np.searchsorted(ends, own[:, 0], side="right"), np.searchsorted(starts, own[:, 1])
        edges = np.bincount(firsts, minlength=len(starts) + 1) - np.bincount(stops, minlength=len(starts) + 1)
        marked[name] = np.cumsum(edges)[:-1] > 0
    return marked


def _confusions(first: Annotations, second: Annotations, profile: Profile) -> Counter[tuple[str, ...]]:
    """How often the two gave the same place different labels, by the sorted pair of labels."""

    def labels_by_place(work: Annotations) -> dict[tuple[Any, ...], set[str]]:
        names = [profile.label_name(label) for label in work.labels]
        found: dict[tuple[Any, ...], set[str]] = defaultdict(set)
        for document, start, end, label, fragments, *_ in span_tuples(work):
            found[document, start, end, fragments].add(names[label])
        return found

    ours, theirs = labels_by_place(first), labels_by_place(second)
    return Counter(
        tuple(sorted((our, their)))
        for place in ours.keys() & theirs.keys()
        for our in ours[place] - theirs[place]
        for their in theirs[place] - ours[place]
    )
