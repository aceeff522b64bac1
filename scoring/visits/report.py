"""A visit's report: all that leaves the hospital. It holds rounded numbers, and words of ours alone."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ..disclosure import FAILURES, Rounded
from ..findings import Refused, phrase, refusal
from ..profile import Profile
from ..score import Score
from ..scorer import Scorer
from ..spans import Label
from ..statistics import compare
from ..statistics.samples import tested_figures
from .pack import Manifest, Pack
from .stay import Ending

FORMAT = 1
SCORED = "scored"
OUTCOMES = (SCORED, "trial-failed", *FAILURES)
LONGEST_REPORT = 16 << 20

Report = dict[str, Any]


def make_report(
    pack: Pack,
    scorer: Scorer,
    endings: Mapping[int, Ending],
    scores: Mapping[int, Score],
    left_out: Collection[Label],
) -> Report:
    """The report on the systems' endings, and on the scores of those that have one, both by number."""
    manifest, profile, shown = pack.manifest, scorer.profile, pack.manifest.disclosure
    numbers = sorted(scores)
    exact = compare(
        [scores[number].tallies[manifest.measures[0]] for number in numbers],
        shuffles=manifest.shuffles,
        alpha=manifest.alpha,
        seed=manifest.seed,
        units=scorer.patients if manifest.unit == "patient" and numbers else None,
        rank_on=manifest.rank_on,
    )
    plain, holm = (shown.comparison(it) for it in (exact, exact.with_holm())) if numbers else (exact, exact)
    systems: dict[int, dict[str, Any]] = {
        number: {
            "system": number,
            "outcome": SCORED if number in scores else ending.failure or "unreadable-output",
            "seconds": shown.resource(ending.seconds),
            "memory_mb": shown.resource(ending.memory_mb),
        }
        for number, ending in endings.items()
    }
    for place, number in enumerate(numbers):
        systems[number] |= {
            "rank": plain.ranks[place],
            "rank_interval": plain.rank_intervals[place].tolist(),
            "interval": plain.intervals[place].tolist(),
            "measures": {name: _figures(scores[number], name, manifest) for name in manifest.measures},
        }
    corrected = np.where(holm.undecided, None, holm.p_values)  # type: ignore[call-overload]
    return {
        "format": FORMAT,
        "pack": pack.sha256,
        "documents": len(scorer.documents),
        "patients": len(set(scorer.patients.tolist())) if profile.patient_pattern else None,
        "left_out": [profile.label_name(label) for label in profile.labels if label in left_out],
        # The hospital's own labels are words from its files, so they are not named.
        "left_out_own_labels": not {*left_out} <= {*profile.labels},
        "holm_shuffles": holm.holm_shuffles,
        "systems": list(systems.values()),
        "pairs": [
            {
                "systems": [numbers[a], numbers[b]],
                "p": plain.p_values[a, b].tolist(),
                "holm": corrected[a, b].tolist(),
            }
            for a, b in combinations(range(len(numbers)), 2)
        ],
    }


def shown_figures(manifest: Manifest) -> list[str]:
    return manifest.disclosure.shown_figures


def _figures(score: Score, measure: str, manifest: Manifest) -> dict[str, float | None]:
    def figure(name: str) -> float | None:
        try:
            return manifest.disclosure.number(score[measure][name])
        except KeyError:
            return None

    return {name: figure(name) for name in shown_figures(manifest)}


def report_text(report: Report) -> str:
    """The report as JSON, with a line for each system and each pair."""

    def written(value: Any) -> str:
        if value and isinstance(value, list) and isinstance(value[0], dict):
            return "[\n" + ",\n".join(f"  {json.dumps(item)}" for item in value) + "\n ]"
        return json.dumps(value)

    return "{\n" + ",\n".join(f' "{key}": {written(value)}' for key, value in report.items()) + "\n}\n"


def parse_report(content: bytes) -> Report:
    """A report's JSON, of which only the format and the pack's hash are checked. Raises `Refused`."""
    try:
        report = json.loads(content) if len(content) <= LONGEST_REPORT else None
    except (ValueError, RecursionError):
        report = None
    if not isinstance(report, dict):
        message = phrase("This is not a visit's report. Give the JSON file that `spanboard visit run` wrote.")
        raise refusal("malformed-report", message)
    head = {key: report.get(key) for key in ("format", "pack")}
    _check(head, {"format": _among([FORMAT]), "pack": lambda value: isinstance(value, str)}, "")
    return report


def check_report(report: Report, manifest: Manifest, profile: Profile) -> None:
    """Refuse a report that lacks a field, has one more, or holds what `make_report` cannot write."""
    count, share, rank = _whole(10**9), _number(1), _whole(manifest.systems)
    labels = _among([profile.label_name(label) for label in profile.labels])
    listed = report.get("systems") if isinstance(report.get("systems"), list) else None
    scored = [
        n for n, it in enumerate(listed or (), 1) if isinstance(it, dict) and it.get("outcome") == SCORED
    ]
    resources = dict.fromkeys(["seconds", "memory_mb"], _or_null(_number(10**9)))
    measures = {name: dict.fromkeys(shown_figures(manifest), _or_null(share)) for name in manifest.measures}
    measures[manifest.measures[0]][manifest.rank_on] = share
    scores = {"rank": rank, "rank_interval": [rank, rank], "interval": [share, share], "measures": measures}
    tested = len(tested_figures(manifest.rank_on))
    shape = {
        "format": _among([FORMAT]),
        "pack": _among([report["pack"]]),
        "documents": count,
        "patients": _or_null(count),
        "left_out": lambda value: isinstance(value, list) and all(map(labels, value)),
        "left_out_own_labels": _among([False, True]),
        "holm_shuffles": _whole(10**9, least=0),
        "systems": [
            {"system": _among([number]), "outcome": _among(OUTCOMES), **resources}
            | (scores if number in scored else {})
            for number in manifest.numbers
        ],
        "pairs": [
            {"systems": _among([list(pair)]), "p": [share] * tested, "holm": [_or_null(share)] * tested}
            for pair in combinations(scored[: manifest.systems], 2)
        ],
    }
    _check(report, shape, "")


Rule = Callable[[Any], bool]


def _among(values: Sequence[object]) -> Rule:
    return lambda value: any(repr(value) == repr(each) for each in values)


def _whole(most: int, least: int = 1) -> Rule:
    return lambda value: type(value) is int and least <= value <= most


def _number(most: int) -> Rule:
    return lambda value: type(value) in (int, float) and 0 <= value <= most and Rounded(value) == value


def _or_null(rule: Rule) -> Rule:
    return lambda value: value is None or rule(value)


def _check(value: Any, shape: Any, place: str) -> None:
    """Check a value against a shape: a rule, or a dictionary or list of shapes."""
    if callable(shape):
        if not shape(value):
            raise _malformed(place)
    elif isinstance(shape, dict):
        if not isinstance(value, dict):
            raise _malformed(place)
        if odd := value.keys() ^ shape.keys():
            raise _malformed(f"{place}/{ascii(min(odd))[1:-1][:40]}")
        for key in shape:
            _check(value[key], shape[key], f"{place}/{key}")
    elif not isinstance(value, list) or len(value) != len(shape):
        raise _malformed(place)
    else:
        for position, (item, its_shape) in enumerate(zip(value, shape, strict=True), 1):
            _check(item, its_shape, f"{place}/{position}")


def _malformed(place: str) -> Refused:
    message = phrase(
        "The report is malformed at {place}. Ask the hospital for the file as it was written.",
        place=place.lstrip("/"),
    )
    return refusal("malformed-report", message)
