"""Recompute this archive's rankings and p-values from its tallies, and compare them with the published ones.

    python recompute.py

It needs NumPy and nothing else: the folder scoring/ beside it defines the figures. The exit status is 0 where
everything is exactly equal, and otherwise 1.
"""

import csv
import json
import sys
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.figures import VALUE, Figure, figure_named, outside_figure
from scoring.tally import Documents, Tally

Array = NDArray[Any]

SUMS_AT_A_TIME = 5_000_000
ROUNDING = 1e-12
# For Holm's correction, a p-value with fewer shuffles as extreme than this gets more shuffles.
FEW_EXTREMES = 10


def read_columns(file: Path) -> dict[str, Array]:
    with file.open(encoding="utf-8") as stream:
        names = stream.readline().strip().split(",")
        rows = np.loadtxt(stream, delimiter=",", ndmin=2).reshape(-1, len(names))
    return dict(zip(names, rows.T, strict=True))


def read_tallies(folder: Path, runs: int) -> tuple[list[Tally], Array]:
    """Each run's tally, and each document's unit: the document itself, or its patient."""
    columns = read_columns(folder / "counts.csv")
    units = columns.pop("unit")[columns["run"] == columns["run"][0]].astype(np.int64)
    if (folder / "tallies.csv").exists():
        columns = read_columns(folder / "tallies.csv")
    run, document = (columns.pop(name).astype(np.int64) for name in ("run", "document"))
    label = columns.pop("label", np.zeros(len(run))).astype(np.int64)
    labels = tuple(map(str, range(label.max(initial=0) + 1)))
    tallies = []
    for rows in np.split(np.arange(len(run)), np.searchsorted(run, range(1, runs))):
        own = {name: column[rows] for name, column in columns.items()}
        tallies.append(Tally(Documents(len(units)), document[rows], own, label[rows], labels))
    return tallies, units


def rank_teams(track: dict[str, Any], tallies: list[Tally]) -> list[dict[str, Any]]:
    """The official ranking. Runs are numbered in the order in which they arrived."""
    # A track's own scorer gave each run its value, and the archive has the tallies of those that count.
    values = [
        about[VALUE] if VALUE in about else figure_named(track["rank_on"]).of(tally)
        for about, tally in zip(track["runs"], tallies, strict=True)
    ]
    score = [-value if track["lower_is_better"] else value for value in values]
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
        | {"f1": figure_named("f1").of(tallies[run]) if "tp" in tallies[run].columns else None}
        | {track["rank_on"]: values[run]}
        for run in standing
    ]


def statistics_by_unit(figure: Figure, tallies: list[Tally], units: Array) -> tuple[Array, bool]:
    """What the figure sums, as (runs, columns, labels, units), and whether it has labels."""
    statistics = [figure.statistics(tally) for tally in tallies]
    first = statistics[0]
    summed = np.zeros((len(tallies), len(first.columns), len(first.labels) or 1, units.max() + 1))
    for run, each in zip(summed, statistics, strict=True):
        cells: Any = 0 if each.label is None else each.label, units[each.document]
        for sums, column in zip(run, each.columns, strict=True):
            np.add.at(sums, cells, each[column])
    return summed, first.label is not None


def figure_p_values(figure: Figure, tallies: list[Tally], units: Array, shuffles: int, seed: int) -> Array:
    """Approximate randomization for each pair of runs. A shuffle swaps each unit on the toss of a coin."""
    statistics, has_labels = statistics_by_unit(figure, tallies, units)

    def value(sums: Array) -> Array:
        return figure.value(*(sums if has_labels else sums[:, 0]))

    totals, coins = statistics.sum(axis=-1, keepdims=True), statistics.shape[-1]
    pairs, generator = list(combinations(range(len(tallies)), 2)), np.random.PCG64(seed)
    as_extreme, block = np.zeros(len(pairs), dtype=np.int64), 1 + SUMS_AT_A_TIME // (totals.size + coins)
    for done in range(0, shuffles, block):
        # The coins are the generator's raw bits, in whole 64-bit words for each shuffle.
        words = generator.random_raw((min(block, shuffles - done), coins // 64 + 1))
        swaps = np.unpackbits(words.astype("<u8").view(np.uint8), axis=1, count=coins)
        given = statistics @ swaps.T.astype(float)
        for pair, (a, b) in enumerate(pairs):
            moved = given[b] - given[a]
            difference = abs(value(totals[a] + moved) - value(totals[b] - moved))
            as_extreme[pair] += (difference >= abs(value(totals[a]) - value(totals[b])) - ROUNDING).sum()
    return (as_extreme + 1) / (shuffles + 1)


def p_values(track: dict[str, Any], tallies: list[Tally], units: Array, shuffles: int) -> Array:
    """A row for each pair of runs, and a column for each figure that was tested."""
    figures = (outside_figure(it, tallies[0]) if it == VALUE else figure_named(it) for it in track["tested"])
    return np.column_stack([figure_p_values(it, tallies, units, shuffles, track["seed"]) for it in figures])


def holm(plain: Array, track: dict[str, Any], tallies: list[Tally], units: Array) -> Array:
    """Holm's correction. All pairs are one family, for each figure."""
    p = plain
    if track["holm_shuffles"] > track["shuffles"]:
        finer = p_values(track, tallies, units, track["holm_shuffles"])
        p = np.where(np.rint(plain * (track["shuffles"] + 1)) - 1 < FEW_EXTREMES, finer, plain)
    order, corrected = np.argsort(p, axis=0, kind="stable"), np.empty_like(p)
    stepped = np.take_along_axis(p, order, axis=0) * np.arange(len(p), 0, -1)[:, None]
    np.put_along_axis(corrected, order, np.maximum.accumulate(stepped, axis=0), axis=0)
    return np.minimum(corrected, 1)


def read_p_values(file: Path, figures: list[str]) -> list[list[float]]:
    with file.open(encoding="utf-8", newline="") as stream:
        return [[float(row[f"p_{name}"]) for name in figures] for row in csv.DictReader(stream)]


def is_as_published(row: dict[str, Any], published: dict[str, Any], tally: Tally) -> bool:
    """Whether a row of the ranking is the published one. A scorer's figure must follow from its tally."""
    if VALUE not in row:
        return row == published
    # A scorer may cut its figure to six decimals, and give counts that add up with a rounding error.
    is_tallied = abs(row[VALUE] - outside_figure(VALUE, tally).of(tally)) <= 1e-6
    is_same_f1 = abs((row["f1"] or 0) - (published["f1"] or 0)) < ROUNDING
    return is_tallied and is_same_f1 and row | {"f1": published["f1"]} == published


def check(folder: Path) -> bool:
    track = json.loads((folder / "track.json").read_text(encoding="utf-8"))
    tallies, units = read_tallies(folder, len(track["runs"]))
    ranking = rank_teams(track, tallies)
    counting = [tallies[row["run"]] for row in ranking]
    plain = p_values(track, counting, units, track["shuffles"])
    corrected = holm(plain, track, counting, units)
    published = [read_p_values(folder / f"p-values{kind}.csv", track["tested"]) for kind in ("", "-holm")]

    print(f"{folder.name}, by {track['rank_on']} under {track['measure']}")
    for row in ranking:
        print(f"{row['rank']:5}  {row[track['rank_on']]:.4f}  {track['runs'][row['run']]['team']}")
    checks = {
        "The ranking": len(ranking) == len(track["ranking"])
        and all(map(is_as_published, ranking, track["ranking"], counting)),
        f"The p-values of {len(plain)} pairs": plain.tolist() == published[0],
        "With Holm's correction": corrected.tolist() == published[1],
    }
    for subject, is_equal in checks.items():
        print(f"{subject}: {'as published' if is_equal else 'NOT as published'}")
    return all(checks.values())


def check_combined(file: Path) -> bool:
    """Check a ranking across tracks against its tracks' rankings, which `check` holds to their counts."""
    combined = json.loads(file.read_text(encoding="utf-8"))
    by, teams = combined["by"], [row["team_id"] for row in combined["ranking"]]
    terms = []
    for slug in combined["tracks"]:
        # A track without a run has no folder.
        found = list(file.parent.parent.glob(f"{slug}/track.json"))
        track = json.loads(found[0].read_text(encoding="utf-8")) if found else {"ranking": []}
        own = {
            track["runs"][row["run"]]["team_id"]: row[track["rank_on"] if by == "mean" else "rank"]
            for row in track["ranking"]
        }
        terms.append([own.get(team, 0 if by == "mean" else len(own) + 1) for team in teams])
    means = np.mean(terms, axis=0)
    scores = means if by == "mean" else -means
    is_equal = all(
        abs(row[by] - mean) < ROUNDING and row["rank"] == 1 + (scores > score + ROUNDING).sum()
        for row, mean, score in zip(combined["ranking"], means, scores, strict=True)
    )
    print(f"{file.parent.name}, by {by}: {'as published' if is_equal else 'NOT as published'}")
    return is_equal


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    folders = sorted(file.parent for file in Path(__file__).parent.glob("tracks/*/counts.csv"))
    if not folders:
        sys.exit(
            "There are no counts in a folder tracks/ beside this script. Keep the script in its archive."
        )
    for file in sorted(Path(__file__).parent.glob("tracks/*/track.json")):
        if file.parent not in folders:
            print(f"{file.parent.name}: not checked, since it has no counts")
    failures = [folder for folder in folders if not check(folder)]
    combined = sorted(Path(__file__).parent.glob("tracks/*/combined.json"))
    failures += [file for file in combined if not check_combined(file)]
    sys.exit(1 if failures else 0)
