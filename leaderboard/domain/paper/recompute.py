"""Recompute this archive's rankings and p-values from its counts, and compare them with the published ones.

    python recompute.py

It needs NumPy and nothing else. The exit status is 0 where everything is exactly equal, and otherwise 1.
"""

import csv
import json
import sys
from fractions import Fraction
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

SHUFFLES_AT_A_TIME = 2000
ROUNDING = 1e-12
FIGURES = ("precision", "recall", "f1")
# For Holm's correction, a p-value with fewer shuffles as extreme than this gets more shuffles.
FEW_EXTREMES = 10


def read_counts(file: Path) -> Array:
    """TP, FP and FN as (runs, units, 3). A unit is a document, or all the documents of one patient.

    A measure that gives partial matches half a point has halves.
    """
    table = np.loadtxt(file, delimiter=",", skiprows=1, ndmin=2)
    run, unit = table[:, [0, 2]].T.astype(np.int64)
    counts = np.zeros((run.max() + 1, unit.max() + 1, 3))
    np.add.at(counts, (run, unit), table[:, 3:])
    return counts


def exact_figures(tp: Fraction, fp: Fraction, fn: Fraction) -> dict[str, Fraction]:
    values = tp / (tp + fp or 1), tp / (tp + fn or 1), 2 * tp / (2 * tp + fp + fn or 1)
    return dict(zip(FIGURES, values, strict=True))


def rank_teams(track: dict[str, Any], counts: Array) -> list[dict[str, Any]]:
    """Runs are numbered in the order in which they arrived."""
    exact = [exact_figures(*map(Fraction, totals)) for totals in counts.sum(axis=1).tolist()]
    score = [run[track["rank_on"]] for run in exact]
    by_team: dict[int, list[int]] = {}
    for run, about in enumerate(track["runs"]):
        by_team.setdefault(about["team_id"], []).append(run)

    def counting_run(runs: list[int]) -> int:
        if track["counts"] == "best":
            return max(runs, key=lambda run: score[run])
        chosen = [run for run in runs if track["counts"] == "chosen" and track["runs"][run]["chosen"]]
        return (chosen or runs)[-1]

    standing = sorted(map(counting_run, by_team.values()), key=lambda run: (-score[run], run))
    return [
        {"run": run, "rank": 1 + sum(score[other] > score[run] for other in standing)}
        | {name: float(exact[run][name]) for name in ("f1", track["rank_on"])}
        for run in standing
    ]


def figures(totals: Array) -> Array:
    """P, R and F1 from TP, FP and FN, along the last axis."""
    tp, fp, fn = np.moveaxis(totals, -1, 0)
    fractions = [(tp, tp + fp), (tp, tp + fn), (2 * tp, 2 * tp + fp + fn)]
    return np.stack([above / np.maximum(below, 1) for above, below in fractions], axis=-1)


def p_values(counts: Array, shuffles: int, seed: int) -> Array:
    """Approximate randomization for each pair of runs. A shuffle swaps each unit on the toss of a coin."""
    runs, units, _ = counts.shape
    totals, pairs = counts.sum(axis=1), list(combinations(range(runs), 2))
    observed = figures(totals)
    as_extreme = np.zeros((len(pairs), 3), dtype=np.int64)
    generator = np.random.PCG64(seed)
    for done in range(0, shuffles, SHUFFLES_AT_A_TIME):
        # The coins are the generator's raw bits, in whole 64-bit words for each shuffle.
        words = generator.random_raw((min(SHUFFLES_AT_A_TIME, shuffles - done), units // 64 + 1))
        swaps = np.unpackbits(words.astype("<u8").view(np.uint8), axis=1, count=units)
        given = swaps.astype(float) @ counts
        for pair, (a, b) in enumerate(pairs):
            moved = given[b] - given[a]
            difference = abs(figures(totals[a] + moved) - figures(totals[b] - moved))
            as_extreme[pair] += (difference >= abs(observed[a] - observed[b]) - ROUNDING).sum(axis=0)
    return (as_extreme + 1) / (shuffles + 1)


def holm(plain: Array, counts: Array, track: dict[str, Any]) -> Array:
    """All pairs are one family, for each of P, R and F1."""
    p = plain
    if track["holm_shuffles"] > track["shuffles"]:
        finer = p_values(counts, track["holm_shuffles"], track["seed"])
        p = np.where(np.rint(plain * (track["shuffles"] + 1)) - 1 < FEW_EXTREMES, finer, plain)
    order, corrected = np.argsort(p, axis=0, kind="stable"), np.empty_like(p)
    stepped = np.take_along_axis(p, order, axis=0) * np.arange(len(p), 0, -1)[:, None]
    np.put_along_axis(corrected, order, np.maximum.accumulate(stepped, axis=0), axis=0)
    return np.minimum(corrected, 1)


def read_p_values(file: Path) -> list[list[float]]:
    with file.open(encoding="utf-8", newline="") as stream:
        return [[float(row[f"p_{name}"]) for name in FIGURES] for row in csv.DictReader(stream)]


def check(folder: Path) -> bool:
    track = json.loads((folder / "track.json").read_text(encoding="utf-8"))
    counts = read_counts(folder / "counts.csv")
    ranking = rank_teams(track, counts)
    counting = counts[[row["run"] for row in ranking]]
    plain = p_values(counting, track["shuffles"], track["seed"])
    corrected = holm(plain, counting, track)

    print(f"{folder.name}, by {track['rank_on']} under {track['measure']}")
    for row in ranking:
        print(f"{row['rank']:5}  {row[track['rank_on']]:.4f}  {track['runs'][row['run']]['team']}")
    checks = {
        "The ranking": ranking == track["ranking"],
        f"The p-values of {len(plain)} pairs": plain.tolist() == read_p_values(folder / "p-values.csv"),
        "With Holm's correction": corrected.tolist() == read_p_values(folder / "p-values-holm.csv"),
    }
    for subject, is_equal in checks.items():
        print(f"{subject}: {'as published' if is_equal else 'NOT as published'}")
    return all(checks.values())


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    folders = sorted(file.parent for file in Path(__file__).parent.glob("tracks/*/track.json"))
    if not folders:
        sys.exit("There is no folder tracks/ beside this script. Keep the script in its archive.")
    failures = [folder for folder in folders if not check(folder)]
    sys.exit(1 if failures else 0)
