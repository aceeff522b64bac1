"""`spanboard compare`: a ranking of runs, with intervals and significance tests."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

from scoring.figures import MICRO, VALUE, Figure, figure_named
from scoring.findings import refusal
from scoring.profile import load_profile
from scoring.readers import Limits
from scoring.scorer import Scorer
from scoring.spans import Integers
from scoring.statistics import (
    MAX_HOLM_SHUFFLES,
    Comparison,
    Detectable,
    compare,
    detectable_difference,
    leaders_spread,
)
from scoring.tally import Tally

from .common import (
    PATH,
    folder_option,
    json_option,
    print_json,
    print_table,
    printable,
    progress,
)
from .own_scorer import OwnScorer, ScorersRun, chosen_scorer, scorer_options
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

Runs = Sequence[ScoredRun | ScorersRun]


class Field(NamedTuple):
    """The runs to compare, with their tallies under one measure."""

    runs: Runs
    measure: str
    tallies: list[Tally]
    rank_on: str | Figure
    units: Integers | None
    signature: str
    more_json: dict[str, Any]


def _check_alpha(ctx: click.Context, parameter: click.Parameter, alpha: float) -> float:
    if not 0 < alpha < 1:  # click's own range lets "nan" through
        raise click.BadParameter("it must lie between 0 and 1.")
    return alpha


@click.command("compare", context_settings={"show_default": True})
@scorer_options
@click.option(
    "--measure",
    default="entity",
    metavar="M",
    help="The measure, or the scorer's figure, to rank and test by.",
)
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
@click.option("--lower-is-better", is_flag=True, help="For a figure of --scorer.")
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
    lower_is_better: bool,
    holm: bool,
    with_p_values: bool,
    folder: str | None,
    as_json: bool,
    gold: Path,
    runs: tuple[Path, ...],
    **of_gold: Any,
) -> None:
    """Rank runs, and test which of them differ."""
    if own := chosen_scorer(of_gold):
        field = _by_own_scorer(own, gold, of_gold["gold_folder"], runs, folder, lower_is_better)
    else:
        field = _by_profile(profile_name, measure, rank_on, unit, gold, of_gold, runs, folder)
    test: dict[str, Any] = {"alpha": alpha, "units": field.units, "rank_on": field.rank_on}
    with progress("Comparing"):
        comparison = compare(field.tallies, shuffles=shuffles, seed=seed, **test)
        if holm:
            comparison = comparison.with_holm()
    detectable, spread = detectable_difference(field.tallies, **test), leaders_spread(comparison)
    of_leaders = spread.detectable(alpha) if spread else None

    if as_json:
        settings = {"measure": field.measure, "unit": unit, "holm": holm, "signature": field.signature}
        results = comparison.as_json([run.name for run in field.runs])
        results["detectable_difference"] = detectable.as_json() if detectable else None
        results["leaders_detectable_difference"] = of_leaders.as_json() if of_leaders else None
        print_json(settings | results | field.more_json)
        return
    order = sorted(range(len(field.runs)), key=comparison.ranks.__getitem__)
    _print_ranking(comparison, field, order)
    if len(order) > 1:
        _print_half_matrix(comparison, field.runs, order)
        if with_p_values:
            _print_p_values(comparison, field.runs, order)
    if detectable:
        _print_detectable(comparison, order, of_leaders, detectable, unit)
    _print_method(comparison, unit)
    click.echo(f"Signature: {field.signature}")


def _by_profile(
    profile_name: str,
    measure: str,
    rank_on: str,
    unit: str,
    gold: Path,
    of_gold: dict[str, Any],
    paths: Sequence[Path],
    folder: str | None,
) -> Field:
    profile = load_profile(profile_name)
    check_figure(rank_on, profile, [measure])
    if unit == "patient" and not profile.patient_pattern:
        message = f"The profile {profile.name} names no patients. Give it a patient_pattern, or drop --unit."
        raise refusal("no-patients", message)
    limits = Limits.from_environment(os.environ)
    scorer = Scorer(load_gold(gold, profile, limits, **of_gold), profile)
    runs = score_runs(RunScorer(scorer, [measure], folder, limits), paths)
    print_warnings(scorer, runs)
    tallies = [run.score.tallies[measure] for run in runs]
    units = scorer.patients if unit == "patient" else None
    return Field(runs, measure, tallies, rank_on, units, scorer.signature, gold_warnings_json(scorer))


def _by_own_scorer(
    own: OwnScorer,
    gold: Path,
    gold_folder: str | None,
    paths: Sequence[Path],
    folder: str | None,
    lower_is_better: bool,
) -> Field:
    """The runs under the figure that --measure or --rank-on names, or else the only one with tallies."""
    from scoring.own_scorer import aligned, figure_to_test

    ctx = click.get_current_context()
    typed = (it for it in ("measure", "rank_on") if ctx.get_parameter_source(it) != ParameterSource.DEFAULT)
    named = [ctx.params[option] for option in typed][:1]
    signature, runs = own.score(gold, gold_folder, paths, folder, named)
    tallied = {
        name: [run.scores.tallies[name] for run in runs]
        for name, first in runs[0].scores.tallies.items()
        if all(
            name in it.scores.tallies and it.scores.tallies[name].columns.keys() == first.columns.keys()
            for it in runs
        )
    }
    name, *others = named or tallied or [""]
    if others or name not in tallied:
        message = "A test needs a figure that the scorer's tallies.csv has for every run. "
        message += f"Name one with --measure: {', '.join(tallied)}." if tallied else "It has none."
        raise refusal("no-tallies", message)
    tallies = aligned(tallied[name])
    return Field(runs, name, tallies, figure_to_test(VALUE, tallies[0], lower_is_better), None, signature, {})


def _heading(name: str) -> str:
    return figure_named(name).heading


def _headings(comparison: Comparison) -> list[str]:
    return list(map(_heading, comparison.figures))


def _print_ranking(comparison: Comparison, field: Field, order: list[int]) -> None:
    tested = [field.rank_on] if isinstance(field.rank_on, Figure) else map(figure_named, comparison.figures)
    columns, rows = [list(map(figure.of, field.tallies)) for figure in tested], []
    for index in order:
        figures = (column[index] for column in columns)
        interval = "{:.4f}-{:.4f}".format(*comparison.intervals[index])
        rank_interval = "{}-{}".format(*comparison.rank_intervals[index])
        rows.append([comparison.ranks[index], field.runs[index].title, *figures, interval, rank_interval])
    header = ["rank", "run", *_headings(comparison), f"{_heading(comparison.rank_on)} (95%)", "rank (95%)"]
    figure = "" if comparison.rank_on in ("f1", VALUE) else f" {comparison.rank_on}"
    print_table(header, rows, f"Ranking by {field.measure}{figure}", text_columns=2)


def _print_half_matrix(comparison: Comparison, runs: Runs, order: list[int]) -> None:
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

    legend = (
        "a dot: they differ"
        + {3: " in all three", 4: " in all four"}.get(len(marks), "")
        + (f"; ?: {UNDECIDED}" if undecided.any() else "")
    )
    click.secho(f"Figures in which two runs do not differ ({legend})", bold=True)
    print_line("", (f"({place})" for place in range(1, len(order))))
    for place, heading in enumerate(headings):
        print_line(heading, map(cell, alike[place, :place].tolist(), undecided[place, :place].tolist()))
    click.echo()


def _print_p_values(comparison: Comparison, runs: Runs, order: list[int]) -> None:
    def cells(a: int, b: int) -> list[object]:
        figures = zip(comparison.p_values[a, b].tolist(), comparison.undecided[a, b], strict=True)
        return [UNDECIDED if is_undecided else p for p, is_undecided in figures]

    rows = (
        [runs[a].title, runs[b].title, *cells(a, b)]
        for place, a in enumerate(order)
        for b in order[place + 1 :]
    )
    print_table(["run", "against", *_headings(comparison)], rows, "p-values", text_columns=2)


def _print_detectable(
    comparison: Comparison, order: list[int], of_leaders: Detectable | None, median: Detectable, unit: str
) -> None:
    first, second = order[:2]
    columns = {"between the leaders": of_leaders, "median over neighbours": median}
    sizes = {heading: dict(it.by_size) for heading, it in columns.items() if it}
    rows = ([f"{size:,}", *(it[size] for it in sizes.values())] for size, _ in median.by_size)
    figure = _heading(comparison.rank_on)
    title = f"Difference in {figure} that a test of one pair detects {median.power:.0%} of the time"
    print_table([f"{unit}s", *sizes], rows, title, text_columns=0)
    gap = abs(comparison.values[first] - comparison.values[second])
    verdict = (
        "significant" if comparison.ranked_p_values[first, second] < comparison.alpha else "not significant"
    )
    if comparison.undecided[first, second, comparison.figures.index(comparison.rank_on)]:
        verdict = UNDECIDED
    click.echo(f"The leaders are {gap:.4f} apart: {verdict}.")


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
