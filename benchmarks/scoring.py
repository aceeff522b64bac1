"""Measure scoring's speed and memory beside their yardsticks. Exits 1 if a target is missed.

    uv run --group benchmarks python -m benchmarks.scoring [--data FOLDER] [--repeats N] [--only NAME]

FOLDER holds MEDDOCAN's test-brat.zip and sentences.tsv, and run archives in runs/. Beside it,
more-tasks/wnut17 holds WNUT-17's emerging.test.annotated, its profile.toml and runs/.
"""

# ruff: noqa: E402
from __future__ import annotations

import argparse
import os
import platform
import random
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
# Run as a script, this file would otherwise be found in place of the package of the same name.
sys.path[:] = [str(ROOT), *(entry for entry in sys.path if Path(entry).resolve() != ROOT / "benchmarks")]
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the spanboard program does

import numpy as np
import psutil

from scoring.annotations import spans_by_document
from scoring.counts import figures
from scoring.profile import parse_profile
from scoring.readers import read_run
from scoring.scorer import Scorer
from scoring.spans import Annotations
from scoring.statistics import compare, detectable_difference, gather
from scoring.statistics.randomization import p_values

SPANBOARD = [sys.executable, "-c", "from cli.main import main; main()"]
READ_MEMBERS = """
import sys, zipfile
with zipfile.ZipFile(sys.argv[1]) as gold:
    counted = {name for name in gold.namelist() if gold.read(name) is not None and name.endswith(".ann")}
for path in sys.argv[2:]:
    with zipfile.ZipFile(path) as run:
        for name in counted.intersection(run.namelist()):
            run.read(name)
"""
SHUFFLES = 9999
SCIPY_PAIRS = 3
TRIALS = 500


class Row(NamedTuple):
    work: str
    measured: str
    target: str
    holds: bool


def print_rows(rows: Iterable[Row]) -> bool:
    """Print each row as it is measured, and say whether all hold."""
    all_hold = True
    for row in rows:
        print(f"{row.work:34}{row.measured:56}{row.target:16}{'ok' if row.holds else 'MISSED'}", flush=True)
        all_hold &= row.holds
    return all_hold


def run_process(command: Sequence[str | Path]) -> None:
    subprocess.run(command, check=True, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def peak_megabytes(command: Sequence[str | Path]) -> float:
    """The largest sum of resident memory over a process and its workers. Shared pages count for each."""
    peak = 0
    process = psutil.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(member.memory_info().rss for member in (process, *process.children())))
        time.sleep(0.005)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 1e6


class Benchmark:
    def __init__(self, data: Path, scratch: Path, repeats: int) -> None:
        self.scratch, self.repeats = scratch, repeats
        self.gold, self.runs = data / "test-brat.zip", sorted(data.glob("runs/*.zip"))
        self.sentences = data / "sentences.tsv"
        self.wnut = data.parent / "more-tasks" / "wnut17"
        self.score = [*SPANBOARD, "score", "--profile", "meddocan", "--json"]

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer.from_files(self.gold, "meddocan", self.sentences)

    @cached_property
    def counts(self) -> Any:
        return np.array([self.scorer.score_file(run).counts["entity"] for run in self.runs])

    def seconds(self, *works: Callable[[], object], repeats: int | None = None) -> list[float]:
        """Each one's median time. They take turns, after a round that warms the caches."""
        times: list[list[float]] = [[] for _ in works]
        for _ in range((repeats or self.repeats) + 1):
            for work, taken in zip(works, times, strict=True):
                started = time.perf_counter()
                work()
                taken.append(time.perf_counter() - started)
        return [median(taken[1:]) for taken in times]

    def process(self) -> Iterator[Row]:
        score = [*self.score, "--sentences", self.sentences, self.gold]
        ours, one, libraries, theirs = self.seconds(
            partial(run_process, [*score, *self.runs]),
            partial(run_process, [*score, self.runs[0]]),
            partial(run_process, [sys.executable, "-c", "import bs4, click, numpy"]),
            partial(run_process, [sys.executable, "-c", READ_MEMBERS, self.gold, *self.runs]),
        )
        measured = f"{ours / theirs:.2f}x the time of zipfile ({ours:.2f} s, {theirs:.2f} s)"
        yield Row(f"score, {len(self.runs)} runs", measured, "none", True)
        measured = f"{one / libraries:.2f}x importing its libraries ({one:.2f} s, {libraries:.2f} s)"
        yield Row("score, one run", measured, "none", True)

    def measures(self) -> Iterator[Row]:
        from nervaluate import Evaluator

        scorer, profile = self.scorer, self.scorer.profile
        run = read_run(self.runs[len(self.runs) // 2], profile, scorer.corpus.texts).spans
        gold_spans, run_spans = (for_nervaluate(side, scorer) for side in (scorer.corpus.spans, run))
        tags = [label.type for label in profile.labels]

        def evaluate() -> Any:
            return Evaluator(gold_spans, run_spans, tags=tags, loader="dict").evaluate()

        assert evaluate()["overall"]["strict"].correct == scorer.score(run)["entity"]["tp"]
        ours, theirs = self.seconds(lambda: scorer.score(run).as_json(), evaluate)
        measured = f"{theirs / ours:.0f}x as fast as nervaluate ({ours * 1e3:.1f} ms, {theirs * 1e3:.0f} ms)"
        yield Row("the meddocan measures, one run", measured, "30x", theirs >= 30 * ours)

    def tags(self) -> Iterator[Row]:
        """Both start from lists of tags, and give the figures of each type and their averages."""
        from seqeval.metrics import classification_report

        gold = tag_lists(self.wnut / "emerging.test.annotated")
        runs = [tag_lists(run) for run in sorted(self.wnut.glob("runs/*"))]

        def score() -> list[Any]:
            scorer = Scorer.from_tags(gold)
            return [scorer.score_tags(run).as_json() for run in runs]

        def report() -> list[Any]:
            return [classification_report(gold, run, output_dict=True) for run in runs]

        for scored, reported in zip(score(), report(), strict=True):
            assert abs(scored["measures"]["entity"]["f1"] - reported["micro avg"]["f1-score"]) < 1e-12
            assert abs(scored["type_macro_f1"] - reported["macro avg"]["f1-score"]) < 1e-12
        ours, theirs = self.seconds(score, report)
        measured = f"{theirs / ours:.0f}x as fast as seqeval ({ours * 1e3:.1f} ms, {theirs * 1e3:.0f} ms)"
        yield Row(f"{len(runs)} WNUT-17 runs, from tags", measured, "10x", theirs >= 10 * ours)

    def overlaps(self) -> Iterator[Row]:
        wnut = Scorer.from_files(self.wnut / "emerging.test.annotated", self.wnut / "profile.toml")
        yield self.against_nervaluate("WNUT-17", wnut, self.wnut / "runs" / "arcada")
        yield self.against_nervaluate("MEDDOCAN", self.scorer, self.runs[len(self.runs) // 2])

    def against_nervaluate(self, task: str, scorer: Scorer, file: Path) -> Row:
        from nervaluate import Evaluator

        run = read_run(file, scorer.profile, scorer.corpus.texts).spans
        gold_spans, run_spans = (for_nervaluate(side, scorer) for side in (scorer.corpus.spans, run))
        tags = [label.type for label in scorer.profile.labels]

        def evaluate() -> Any:
            return Evaluator(gold_spans, run_spans, tags=tags, loader="dict").evaluate()

        def score() -> Any:
            return scorer.score(run, ["overlap", "binary_partial"]).as_json()

        assert abs(evaluate()["overall"]["partial"].f1 - score()["measures"]["binary_partial"]["f1"]) < 0.005
        ours, theirs = self.seconds(score, evaluate)
        measured = f"{theirs / ours:.0f}x as fast as nervaluate ({ours * 1e3:.1f} ms, {theirs * 1e3:.0f} ms)"
        return Row(f"overlap and partial, {task}", measured, "30x", theirs >= 30 * ours)

    def crowding(self) -> Iterator[Row]:
        """Every span of each side overlaps every other, and has a code of its own."""
        profile = parse_profile(
            'labels = ["A"]\nmeasures = ["overlap", "partial", "link", "concept"]\n[codes]'
        )

        def work(spans: int) -> Callable[[], object]:
            gold, run = (
                {"d": [(n, 2 * spans + n + shift, "A", f"c{n}") for n in range(spans)]} for shift in (0, 1)
            )
            return lambda: Scorer.from_spans({"d": "x" * 4 * spans}, gold, profile).score(run)

        large, small = self.seconds(work(100_000), work(10_000), repeats=3)
        measured = f"{large / small:.0f}x the time of 10,000 ({large:.2f} s, {small:.2f} s)"
        yield Row("100,000 overlapping spans", measured, "at most 20x", large <= 20 * small)

    def holm(self) -> Iterator[Row]:
        """Each of 100 teams finds its own share of the spans, so that most pairs need more shuffles."""
        spans = self.scorer.score({}).counts["entity"][:, 2]
        chance = np.random.default_rng(0)
        found = chance.binomial(spans, np.linspace(0.3, 0.995, 100)[:, None])
        counts = list(np.stack([found, chance.binomial(spans - found, 0.5), spans - found], axis=2))
        for alpha in (0.1, 0.05):
            plain = partial(compare, counts, alpha=alpha)
            corrected = plain().with_holm()
            decided = not corrected.undecided.any() and corrected.p_values[0, -1, 2] < alpha
            ours, base = self.seconds(lambda plain=plain: plain().with_holm(), plain, repeats=3)
            measured = f"{ours / base:.1f}x the plain table ({ours:.2f} s, {base:.2f} s)"
            yield Row(
                f"Holm, 100 teams, alpha {alpha}", measured, "at most 10x", decided and ours <= 10 * base
            )

    def power(self) -> Iterator[Row]:
        """Test sets are drawn from a real pair's documents, of the size at which its gap is detectable."""
        chance = np.random.default_rng(0)
        f1 = [figures(run)["f1"] for run in self.counts]
        shares = []
        for a, b in pairwise(np.argsort(f1)):
            pair = self.counts[[a, b]]
            detectable = detectable_difference(list(pair))
            size = round(detectable.units * (detectable.difference / (f1[b] - f1[a] or 1e-9)) ** 2)
            if 50 <= size <= 5000:
                sets = (pair[:, chance.integers(detectable.units, size=size)] for _ in range(TRIALS))
                shares.append(
                    np.mean(
                        [p_values(gather(list(each)), 499, n)[0, 1, 2] < 0.1 for n, each in enumerate(sets)]
                    )
                )
        measured = f"found {np.mean(shares):.0%} of the time ({min(shares):.0%} to {max(shares):.0%})"
        yield Row(
            f"detectable gap, {len(shares)} real pairs",
            measured,
            "75% to 85%",
            abs(np.mean(shares) - 0.8) <= 0.05,
        )

    def significance(self) -> Iterator[Row]:
        counts = self.counts
        pairs = len(counts) * (len(counts) - 1) // 2
        ours, sample = self.seconds(
            lambda: p_values(gather(list(counts)), SHUFFLES, seed=0),
            lambda: [scipy_p_values(counts[run], counts[run + 1]) for run in range(SCIPY_PAIRS)],
        )
        theirs = sample / SCIPY_PAIRS * pairs
        measured = f"{theirs / ours:.0f}x as fast as scipy ({ours * 1e3:.0f} ms, {theirs:.0f} s)"
        yield Row(f"{pairs} pairs, {SHUFFLES:,} shuffles", measured, "500x", theirs >= 500 * ours)

    def growth(self) -> Iterator[Row]:
        usual = [*self.score, self.gold, *self.runs]
        tenfold = [*self.score, *(self.multiply(archive, 10) for archive in (self.gold, *self.runs))]
        large, small = self.seconds(partial(run_process, tenfold), partial(run_process, usual), repeats=2)
        measured = f"{large / small:.1f}x the time ({large:.2f} s, {small:.2f} s)"
        yield Row("ten times the documents", measured, "at most 12x", large <= 12 * small)
        megabytes = peak_megabytes(tenfold)
        yield Row("ten times the documents", f"{megabytes:.0f} MB", "under 500 MB", megabytes < 500)

    def many_runs(self) -> Iterator[Row]:
        """Each run is the gold less a random share of its spans."""
        spans = spans_by_document(self.scorer.corpus.spans, self.scorer.profile)
        rows = [f"{name}\t{start}\t{end}\t{label}\n" for name in spans for start, end, label in spans[name]]
        chance = random.Random(0)
        runs = [self.scratch / f"run-{number}.tsv" for number in range(500)]
        for run in runs:
            kept = chance.sample(rows, chance.randrange(len(rows) // 2, len(rows)))
            run.write_text("document\tstart\tend\tlabel\n" + "".join(kept), encoding="utf-8")
        started = time.perf_counter()
        megabytes = peak_megabytes(
            [*SPANBOARD, "compare", "--profile", "meddocan", "--json", self.gold, *runs]
        )
        measured = f"{megabytes:.0f} MB ({time.perf_counter() - started:.0f} s)"
        yield Row("compare, 500 runs", measured, "under 1,000 MB", megabytes < 1000)

    def multiply(self, archive: Path, times: int) -> Path:
        copy = self.scratch / archive.name
        with zipfile.ZipFile(archive) as source, zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED) as target:
            for name in source.namelist():
                content = source.read(name)
                for number in range(times):
                    target.writestr(f"{number}-{Path(name).name}", content)
        return copy


def for_nervaluate(spans: Annotations, scorer: Scorer) -> list[list[dict[str, Any]]]:
    return [
        [{"label": label, "start": start, "end": end - 1} for start, end, label in each]
        for each in spans_by_document(spans, scorer.profile).values()
    ]


def tag_lists(file: Path) -> list[list[str]]:
    sentences = re.split(r"\n\s*\n", file.read_text(encoding="utf-8").strip())
    return [[line.split()[-1].partition(",")[0] for line in lines.split("\n")] for lines in sentences]


def scipy_p_values(first: Any, second: Any) -> Any:
    """P, R and F1 in one vectorized test, which swaps row numbers and looks their counts up."""
    from scipy.stats import permutation_test

    columns = np.concatenate([first, second]).T.astype(float)

    def fractions(rows: Any) -> Any:
        tp, fp, fn = (column[rows.astype(int, copy=False)].sum(axis=-1) for column in columns)
        return np.stack([tp / (tp + fp), tp / (tp + fn), 2 * tp / (2 * tp + fp + fn)], axis=-1)

    def statistic(a: Any, b: Any, axis: int) -> Any:
        return np.abs(fractions(a) - fractions(b))

    rows = np.arange(len(first))
    return permutation_test(
        (rows, rows + len(first)),
        statistic,
        permutation_type="samples",
        vectorized=True,
        n_resamples=SHUFFLES,
        alternative="greater",
        rng=0,
    ).pvalue


def main() -> int:
    parts = (
        "process",
        "measures",
        "tags",
        "overlaps",
        "crowding",
        "significance",
        "holm",
        "power",
        "growth",
        "many_runs",
    )
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data" / "meddocan")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    if not (options.data / "test-brat.zip").is_file():
        print(f"Skipped: {options.data} holds no test-brat.zip. Give the MEDDOCAN folder with --data.")
        return 0

    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, numpy {np.__version__}")
    with tempfile.TemporaryDirectory() as scratch:
        # Like any installed program, the timed processes get to keep their bytecode.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(scratch) / "bytecode")
        benchmark = Benchmark(options.data.resolve(), Path(scratch), options.repeats)
        all_hold = print_rows(row for part in options.only or parts for row in getattr(benchmark, part)())
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())
