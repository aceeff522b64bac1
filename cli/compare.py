"""`spanboard compare`: a ranking of runs, with intervals and significance tests."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from math import ceil
from pathlib import Path
from typing import Any

import click

from scoring.figures import MICRO, figure_named
from scoring.findings import refusal
from scoring.profile import load_profile
from scoring.readers import Limits
from scoring.scorer import Scorer
from scoring.statistics import MAX_HOLM_SHUFFLES, Comparison, Detectable, compare, detectable_difference

from .common import (
    PATH,
    folder_option,
    json_option,
    print_json,
    print_table,
    printable,
    profile_option,
    progress,
)
from .runs import (
    FigureName,
    RunScorer,
    ScoredRun,
    check_figure,
    gold_options,
    gold_warnings_json,
    load_gold,
    print_warnings,
    score_runs,
)

UNDECIDED = "too few shuffles to tell"


def _check_alpha(ctx: click.Context, parameter: click.Parameter, alpha: float) -> float:
    if not 0 < alpha < 1:  # click's own range lets "nan" through
        raise click.BadParameter("it must lie between 0 and 1.")
    return alpha


@click.command("compare", context_settings={"show_default": True})
@profile_option
@click.option("--measure", default="entity", metavar="M", help="The measure to rank and test by.")
@click.option(
    "--rank-on",
    default="f1",
    type=FigureName(),
    help="The figure to rank by: f1, precision, recall, fN, label_macro_f1, document_mean_f1 or map.",
)
@click.option("--shuffles", default=9999, type=click.IntRange(min=1), metavar="N", help="How many shuffles.")
@click.option("--alpha", default=0.1, callback=_check_alpha, help="Two runs differ when p is below this.")
@click.option(
    "--seed", default=0, type=click.IntRange(min=0), metavar="N", help="Seeds shuffles and resamples."
)
@click.option(
    "--unit",
    default="document",
    type=click.Choice(["document", "patient"]),
    help="What is swapped and resampled.",
)
@click.option("--holm", is_flag=True, help="Correct the p-values for the number of pairs.")
@click.option("--p-values", "with_p_values", is_flag=True, help="Also list each pair's p-values.")
@gold_options
@folder_option
@json_option
@click.argument("gold", type=PATH)
@click.argument("runs", metavar="RUN...", type=PATH, nargs=-1, required=True)
def command(
    profile_name: str,
    measure: str,
    rank_on: str,
    shuffles: int,
    alpha: float,
    seed: int,
    unit: str,
    holm: bool,
    with_p_values: bool,
    folder: str | None,
    as_json: bool,
    gold: Path,
    runs: tuple[Path, ...],
    **of_gold: Any,
) -> None:
    """Rank runs, and test which of them differ."""
    profile = load_profile(profile_name)
    check_figure(rank_on, profile, [measure])
    if unit == "patient" and not profile.patient_pattern:
        message = f"The profile {profile.name} names no patients. Give it a patient_pattern, or drop --unit."
        raise refusal("no-patients", message)
    limits = Limits.from_environment(os.environ)
    scorer = Scorer(load_gold(gold, profile, limits, **of_gold), profile)
    scored = score_runs(RunScorer(scorer, [measure], folder, limits), runs)
    tallies = [run.score.tallies[measure] for run in scored]
    units = scorer.patients if unit == "patient" else None
    with progress("Comparing"):
        comparison = compare(tallies, shuffles=shuffles, alpha=alpha, seed=seed, units=units, rank_on=rank_on)
        if holm:
            comparison = comparison.with_holm()
    detectable = detectable_difference(tallies, alpha=alpha, units=units, rank_on=rank_on)

    print_warnings(scorer, scored)
    if as_json:
        settings = {"measure": measure, "unit": unit, "holm": holm, "signature": scorer.signature}
        results = comparison.as_json([run.name for run in scored])
        results["detectable_difference"] = detectable.as_json() if detectable else None
        print_json(settings | results | gold_warnings_json(scorer))
        return
    order = sorted(range(len(scored)), key=comparison.ranks.__getitem__)
    _print_ranking(comparison, scored, order, measure)
    if len(scored) > 1:
        _print_half_matrix(comparison, scored, order)
        if with_p_values:
            _print_p_values(comparison, scored, order)
    if detectable:
        _print_detectable(detectable, _heading(comparison), unit)
    _print_method(comparison, unit)
    click.echo(f"Signature: {scorer.signature}")


def _heading(comparison: Comparison) -> str:
    return figure_named(comparison.rank_on).heading


def _headings(comparison: Comparison) -> list[str]:
    return [figure_named(name).heading for name in comparison.figures]


def _print_ranking(comparison: Comparison, runs: Sequence[ScoredRun], order: list[int], measure: str) -> None:
    rows = []
    for index in order:
        figures = map(runs[index].score[measure].__getitem__, comparison.figures)
        interval = "{:.4f}-{:.4f}".format(*comparison.intervals[index])
        rank_interval = "{}-{}".format(*comparison.rank_intervals[index])
        rows.append([comparison.ranks[index], runs[index].title, *figures, interval, rank_interval])
    header = ["rank", "run", *_headings(comparison), f"{_heading(comparison)} (95%)", "rank (95%)"]
    figure = "" if comparison.rank_on == "f1" else f" {comparison.rank_on}"
    print_table(header, rows, f"Ranking by {measure}{figure}", text_columns=2)


def _print_half_matrix(comparison: Comparison, runs: Sequence[ScoredRun], order: list[int]) -> None:
    """Print the half matrix line by line, since it may have 100,000 cells."""
    alike = (comparison.p_values >= comparison.alpha)[order][:, order]
    undecided = comparison.undecided[order][:, order]
    headings = [f"({place}) {printable(runs[index].title)}" for place, index in enumerate(order, 1)]
    marks = [*_headings(comparison)[: len(MICRO)], *comparison.figures[len(MICRO) :]]
    width = max(map(len, headings))
    cell_width = len(",".join(marks)) + 1 + (len(marks) if undecided.any() else 0)

    def print_line(heading: str, cells: Iterable[str]) -> None:
        click.echo(f"{heading:{width}}  {''.join(f'{cell:{cell_width}}' for cell in cells)}".rstrip())

    def cell(is_alike: list[bool], is_undecided: list[bool]) -> str:
        figures = zip(marks, is_alike, is_undecided, strict=True)
        return ",".join(name + "?" * doubt for name, same, doubt in figures if same) or "."

    legend = f"a dot: they differ in all {'three' if len(marks) == len(MICRO) else 'four'}" + (
        f"; ?: {UNDECIDED}" if undecided.any() else ""
    )
    click.secho(f"Figures in which two runs do not differ ({legend})", bold=True)
    print_line("", (f"({place})" for place in range(1, len(order))))
    for place, heading in enumerate(headings):
        print_line(heading, map(cell, alike[place, :place].tolist(), undecided[place, :place].tolist()))
    click.echo()


def _print_p_values(comparison: Comparison, runs: Sequence[ScoredRun], order: list[int]) -> None:
    def cells(a: int, b: int) -> list[object]:
        figures = zip(comparison.p_values[a, b].tolist(), comparison.undecided[a, b], strict=True)
        return [UNDECIDED if is_undecided else p for p, is_undecided in figures]

    rows = (
        [runs[a].title, runs[b].title, *cells(a, b)]
        for place, a in enumerate(order)
        for b in order[place + 1 :]
    )
    print_table(["run", "against", *_headings(comparison)], rows, "p-values", text_columns=2)


def _print_detectable(detectable: Detectable, figure: str, unit: str) -> None:
    title = f"Smallest difference that a test of one pair detects {detectable.power:.0%} of the time"
    rows = ([f"{size:,}", difference] for size, difference in detectable.by_size)
    print_table([f"{unit}s", figure], rows, title, text_columns=0)


def _print_method(comparison: Comparison, unit: str) -> None:
    pairs = f"{comparison.pairs:,} pair{'' if comparison.pairs == 1 else 's'}"
    correction = "Holm's correction" if comparison.holm_shuffles else "no correction"
    click.echo(
        f"{comparison.shuffles:,} shuffles by {unit}, alpha {comparison.alpha:g}, seed {comparison.seed}, "
        f"{correction} for {pairs}."
    )
    if comparison.holm_shuffles > comparison.shuffles:
        click.echo(f"The smallest p-values rest on {comparison.holm_shuffles:,} shuffles, which Holm needs.")
    if comparison.undecided.any():
        click.echo(
            f"For so many pairs, Holm needs more shuffles than the {MAX_HOLM_SHUFFLES:,} that it may draw. "
            f"Compare fewer runs, or give --shuffles {ceil(comparison.pairs / comparison.alpha) + 1}."
        )
