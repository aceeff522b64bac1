"""Measure what structure and the other figures cost, beside flat spans and F1. Exits 1 if a target is missed.

    python -m benchmarks.figures [--data FOLDER] [--baseline COMMIT] [--only NAME]

FOLDER holds MEDDOCAN's test-brat.zip, and run archives in runs/. All times are processor times.
"""

from __future__ import annotations

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path

from benchmarks.scoring import ROOT, SPANBOARD, Row, print_rows  # isort: split

import numpy as np

from scoring import Relation, Scorer, compare
from scoring.annotations import annotate
from scoring.profile import parse_profile
from scoring.tally import COUNTS, Documents, Tally

# The last commit that knew only flat spans and summed counts.
FLAT_COMMIT = "79425d6"
SCORE_PARSED = """
import sys, time
from scoring.readers import read_run
from scoring.scorer import Scorer
scorer = Scorer.from_files(sys.argv[1], "meddocan")
run = read_run(sys.argv[2], scorer.profile, scorer.corpus.texts).spans
def seconds(measures):
    started = time.process_time()
    scorer.score(run, measures).as_json()
    return time.process_time() - started
for measures in (None, ["entity", "token", "relaxed", "merged_span", "overlap", "partial"]):
    print(min(seconds(measures) for _ in range(60)))
"""
RELATIONS = parse_profile(
    'labels = ["DRUG", "DOSE"]\nmeasures = ["relation", "overlap_relation", "concept_relation"]\n'
    '[relations]\ntypes = ["OF", "WITH"]\nsymmetric = ["WITH"]\n[codes]'
)


def processor_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def least_seconds(*works: Callable[[], object], repeats: int = 5) -> list[float]:
    """Each one's least time. They take turns."""
    least = [float("inf")] * len(works)
    for _ in range(repeats):
        for number, work in enumerate(works):
            started = processor_seconds()
            work()
            least[number] = min(least[number], processor_seconds() - started)
    return least


def ratio_row(work: str, ours: float, yardstick: float, name: str, most: float) -> Row:
    measured = f"{ours / yardstick:.2f}x {name} ({ours:.3g} s, {yardstick:.3g} s)"
    return Row(work, measured, f"at most {most:g}x", ours <= most * yardstick)


class Benchmark:
    def __init__(self, data: Path, scratch: Path, baseline: str) -> None:
        self.gold, self.runs = data / "test-brat.zip", sorted(data.glob("runs/*.zip"))
        self.scratch, self.baseline = scratch, baseline

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer.from_files(self.gold, "meddocan")

    def flat(self) -> Iterator[Row]:
        """The same work by this checkout and by the baseline commit."""
        tree = subprocess.check_output(["git", "archive", self.baseline, "scoring", "cli"], cwd=ROOT)
        subprocess.run(["tar", "x"], input=tree, cwd=self.scratch, check=True)

        def output(folder: Path, *command: str | Path) -> bytes:
            return subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL)

        folders, name = (ROOT, self.scratch), f"the time at {self.baseline}"
        parsed = sys.executable, "-c", SCORE_PARSED, self.gold, self.runs[len(self.runs) // 2]
        times = [[list(map(float, output(folder, *parsed).split())) for folder in folders] for _ in range(8)]
        reported, every = np.min(times, axis=0).T
        yield ratio_row("the meddocan measures, one run", *reported, name, 1.1)
        yield ratio_row("six units, one run", *every, name, 1.1)
        score = *SPANBOARD, "score", "--profile", "meddocan", "--json", self.gold, *self.runs
        whole = least_seconds(*(partial(output, folder, *score) for folder in folders))
        yield ratio_row(f"score, {len(self.runs)} runs", *whole, name, 1.1)

    def relations(self) -> Iterator[Row]:
        """Half the relations share one drug, and the others join neighbours. The run's doses are too long."""

        def work(size: int) -> Callable[[], object]:
            def side(longer: int) -> dict[str, list]:
                drug = 0, 5, "DRUG", "drug"
                doses = [(10 * n, 10 * n + 5 + longer, "DOSE", f"c{n}") for n in range(1, size // 2 + 2)]
                of_drug = [Relation("OF", dose, drug) for dose in doses[1:]]
                return {"d": [drug, *doses, *of_drug, *map(partial(Relation, "WITH"), doses, doses[1:])]}

            scorer = Scorer.from_spans({"d": "x" * 6 * size}, side(0), RELATIONS)
            run = annotate(side(6), RELATIONS, ["d"])
            assert scorer.score(run)["overlap_relation"]["tp"] == size
            return partial(scorer.score, run)

        yield ratio_row("100,000 relations", *least_seconds(work(100_000), work(10_000)), "10,000", 20)

    def figures(self) -> Iterator[Row]:
        real = [self.scorer.score_file(run, ["entity"]).tallies["entity"] for run in self.runs]
        for tallies in (real, self.simulated(100)):
            names = "f1", "label_macro_f1", "f5", "document_mean_f1"
            on_f1, *others = least_seconds(*(partial(compare, tallies, rank_on=n) for n in names), repeats=3)
            for name, seconds in zip(names[1:], others, strict=True):
                yield ratio_row(f"{name}, {len(tallies)} runs", seconds, on_f1, "F1's table", 10)

    def teams(self) -> Iterator[Row]:
        many = self.simulated(1000)
        (small,) = least_seconds(partial(compare, many[::10]))
        (large,) = least_seconds(partial(compare, many), repeats=1)
        yield ratio_row("the table of 1,000 teams", large, small, "100 teams", 110)

    def documents(self) -> Iterator[Row]:
        """Each of 250,000 sentences has a span or two among 33 labels."""
        chance, size = np.random.default_rng(0), 250_000
        cells = np.unique(chance.integers(size * 33, size=400_000))
        document, label = np.divmod(cells, 33)
        gold = Tally(
            Documents(size), document, {"fn": np.ones(len(cells), int)}, label, tuple(map(str, range(33)))
        )
        tallies = teams_on(gold, 10)
        stored = len(tallies[0].to_bytes()) / size
        yield Row("a tally of 250,000 documents", f"{stored:.1f} bytes a document", "at most 4", stored <= 4)
        tracemalloc.start()
        works = (partial(compare, tallies, shuffles=999, rank_on=name) for name in ("label_macro_f1", "f1"))
        yield ratio_row("label_macro_f1 there, 10 runs", *least_seconds(*works, repeats=1), "F1's table", 10)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        yield Row("label_macro_f1 there, 10 runs", f"{megabytes:.0f} MB", "under 300 MB", megabytes < 300)

    def simulated(self, teams: int) -> list[Tally]:
        return teams_on(self.scorer.score({}).tallies["entity"], teams)


def teams_on(empty_run: Tally, teams: int) -> list[Tally]:
    """Each team finds its own share of the gold."""
    chance, gold, tallies = np.random.default_rng(0), empty_run["fn"], []
    for share in np.linspace(0.3, 0.995, teams):
        tp = chance.binomial(gold, share)
        columns = dict(zip(COUNTS, (tp, chance.binomial(gold - tp, 0.5), gold - tp), strict=True))
        tallies.append(
            Tally(empty_run.documents, empty_run.document, columns, empty_run.label, empty_run.labels)
        )
    return tallies


def main() -> int:
    parts = "flat", "relations", "figures", "teams", "documents"
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data" / "meddocan")
    parser.add_argument(
        "--baseline", default=FLAT_COMMIT, help="The commit that flat spans are timed against."
    )
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    if not (options.data / "test-brat.zip").is_file():
        print(f"Skipped: {options.data} holds no test-brat.zip. Give the MEDDOCAN folder with --data.")
        return 0

    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # as for any installed program
        benchmark = Benchmark(options.data.resolve(), Path(scratch), options.baseline)
        all_hold = print_rows(row for part in options.only or parts for row in getattr(benchmark, part)())
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())
