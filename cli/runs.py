"""The reading and scoring of the runs that `score` and `compare` are given, on several cores."""

from __future__ import annotations

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import click

from scoring.figures import figure_named
from scoring.findings import Finding, Refused, refusal
from scoring.measures.units import UNITS
from scoring.profile import Profile
from scoring.readers import Limits, read_gold, read_run
from scoring.readers.corpus import SCORED
from scoring.run_files import packed_name, run_name
from scoring.score import Score
from scoring.scorer import Scorer
from scoring.spans import Annotations, Corpus
from scoring.tally import Documents

from .common import PATH, about, print_findings, progress

MAX_PROCESSES = 8

Outcome = tuple[Score, Annotations | None] | Refused


class ScoredRun(NamedTuple):
    """A run with its score. `title` is the name, or the path where two runs have one name."""

    name: str
    title: str
    score: Score
    spans: Annotations | None


@dataclass(frozen=True)
class RunScorer:
    scorer: Scorer
    measures: Sequence[str] | None
    folder: str | None
    limits: Limits
    keep_spans: bool = False

    def __call__(self, path: Path) -> Outcome:
        scorer = self.scorer
        try:
            reading = read_run(
                path, scorer.profile, scorer.corpus.released_texts, folder=self.folder, limits=self.limits
            )
            score = scorer.score_reading(reading, self.measures)
        except Refused as refused:
            return refused
        # The documents' names would be copied from a worker with every run.
        nameless = Documents(len(scorer.documents))
        tallies = {name: replace(tally, documents=nameless) for name, tally in score.tallies.items()}
        return replace(score, tallies=tallies), reading.spans if self.keep_spans else None


class FigureName(click.ParamType):  # type: ignore[type-arg]
    name = "figure"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if ctx and isinstance(ctx.params.get("scorer"), Path):
            return value
        try:
            return figure_named(value).name
        except ValueError as error:
            self.fail(str(error), param, ctx)


def check_figure(name: str, profile: Profile, measures: Sequence[str]) -> None:
    """Refuse a figure that none of the measures has."""
    figure = figure_named(name)
    if not any(figure.applies_to(profile.measure(measure)) for measure in measures):
        units = " or ".join(key for key, unit in UNITS.items() if figure.applies_to(unit))
        message = f"There is no {name} for {', '.join(measures)}. It needs a measure of the unit {units}."
        raise refusal("unknown-figure", message)


def gold_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that say how GOLD is read. They are the keyword arguments of `load_gold`."""
    options = (
        click.option("--texts", type=PATH, help="The texts, where GOLD holds none."),
        click.option("--gold-folder", metavar="NAME", help="The folder of GOLD that holds the annotations."),
        click.option(
            "--scored",
            default="all",
            type=click.Choice(SCORED),
            help="Whether all texts count, or only those that GOLD annotates.",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def load_gold(path: Path, profile: Profile, limits: Limits, **options: Any) -> Corpus:
    """Read the gold. A refusal says that it is the gold's, whose files may be named as a run's."""
    try:
        return read_gold(path, profile, limits=limits, **options)
    except Refused as refused:
        raise Refused(about("the gold", refused.errors), about("the gold", refused.warnings)) from None


def gold_warnings_json(scorer: Scorer) -> dict[str, Any]:
    warnings = [warning.as_json() for warning in scorer.gold_warnings]
    return {"gold_warnings": warnings} if warnings else {}


def score_runs(run_scorer: RunScorer, paths: Sequence[Path]) -> list[ScoredRun]:
    """Score each run. Raises `Refused` with the errors of every run that is refused."""
    names = [run_name(packed_name(path)) for path in paths]
    uses = Counter(names)
    runs: list[ScoredRun] = []
    errors: list[Finding] = []
    warnings: list[Finding] = []
    with _outcomes(run_scorer, paths) as outcomes, progress("Scoring") as report:
        for done, (path, name, outcome) in enumerate(zip(paths, names, outcomes, strict=True), 1):
            title = name if uses[name] == 1 else str(path)
            if isinstance(outcome, Refused):
                errors += about(title, outcome.errors) if len(paths) > 1 else outcome.errors
                warnings += about(title, outcome.warnings) if len(paths) > 1 else outcome.warnings
            else:
                runs.append(ScoredRun(name, title, *outcome))
            report(done, len(paths))
    if errors:
        raise Refused(errors, warnings)
    return runs


def print_warnings(scorer: Scorer, runs: Sequence[ScoredRun]) -> None:
    """Print the gold's warnings and the runs'. Runs with the very same warning share a line."""
    findings = about("the gold", scorer.gold_warnings)
    titles: dict[Finding, list[str]] = defaultdict(list)
    for run in runs:
        for warning in run.score.warnings:
            titles[replace(warning, examples=())].append(run.title)
    for warning, sharing in titles.items():
        findings += about(", ".join(sharing), [warning]) if len(runs) > 1 else [warning]
    print_findings((finding.as_json() for finding in findings), "warning")
    unpooled = [name for name in runs[0].score.tallies if len(scorer.profile.measure(name).parts) == 1]
    lacking = scorer.lacking(scorer.corpus.spans, unpooled)
    of_spans = [name for name in unpooled if not scorer.profile.measure(name).needs_codes]
    if of_spans and not len(scorer.corpus.spans.start):
        lacking["spans"] = of_spans
    for key, names in lacking.items():
        click.echo(f"The gold has no {key}, so every run scores 0 under {', '.join(names)}.", err=True)


_scorer_of_this_worker: RunScorer


def _adopt(run_scorer: RunScorer) -> None:
    global _scorer_of_this_worker
    _scorer_of_this_worker = run_scorer


def _work(path: Path) -> Outcome:
    return _scorer_of_this_worker(path)


@contextmanager
def _outcomes(run_scorer: RunScorer, paths: Sequence[Path]) -> Iterator[Iterator[Outcome]]:
    # A forked worker inherits the gold. Where forking is unsafe, starting one costs more than it saves.
    processes = (
        min(len(os.sched_getaffinity(0)), len(paths) // 2, MAX_PROCESSES) if sys.platform == "linux" else 1
    )
    if processes < 2:
        yield map(run_scorer, paths)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(processes, get_context("fork"), _adopt, (run_scorer,))
    try:
        yield pool.map(_work, paths)
    except BrokenProcessPool:
        message = "A scoring process was stopped, perhaps for lack of memory. Score fewer runs at a time."
        raise refusal("out-of-memory", message) from None
    finally:
        pool.shutdown(cancel_futures=True)
