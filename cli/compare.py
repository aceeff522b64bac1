"""`spanboard compare`: a ranking of runs, with intervals and significance tests."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path

import click

from scoring.findings import refusal
from scoring.profile import load_profile
from scoring.readers import Limits
from scoring.scorer import Scorer
from scoring.statistics import Comparison, compare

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
from .runs import RunScorer, ScoredRun, load_gold, print_warnings, score_runs

FIGURES = ("P", "R", "F1")


def _check_alpha(ctx: click.Context, parameter: click.Parameter, alpha: float) -> float:
    if not 0 < alpha < 1:  # click's own range lets "nan" through
        raise click.BadParameter("it must lie between 0 and 1.")
    return alpha


@click.command("compare", context_settings={"show_default": True})
@profile_option
@click.option("--measure", default="entity", metavar="M", help="The measure to rank and test by.")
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
@folder_option
@json_option
@click.argument("gold", type=PATH)
@click.argument("runs", metavar="RUN...", type=PATH, nargs=-1, required=True)
def command(
    profile_name: str,
    measure: str,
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
) -> None:
    """Rank runs, and test which of them differ."""
    profile = load_profile(profile_name)
    profile.check_measure(measure)
    if unit == "patient" and not profile.patient_pattern:
        message = f"The profile {profile.name} names no patients. Give it a patient_pattern, or drop --unit."
        raise refusal("no-patients", message)
    limits = Limits.from_environment(os.environ)
    scorer = Scorer(load_gold(gold, profile, limits), profile)
    scored = score_runs(RunScorer(scorer, [measure], folder, limits), runs)
    counts = [run.score.counts[measure] for run in scored]
    units = scorer.patients if unit == "patient" else None
    with progress("Comparing"):
        comparison = compare(counts, shuffles=shuffles, alpha=alpha, seed=seed, units=units)
    if holm:
        comparison = comparison.with_holm()

    print_warnings(scorer, scored)
    if as_json:
        settings = {"measure": measure, "unit": unit, "holm": holm, "signature": scorer.signature}
        print_json(settings | comparison.as_json([run.name for run in scored]))
        return
    order = sorted(range(len(scored)), key=comparison.ranks.__getitem__)
    _print_ranking(comparison, scored, order, measure)
    if len(scored) > 1:
        _print_half_matrix(comparison, scored, order)
        if with_p_values:
            _print_p_values(comparison, scored, order)
    correction = ", Holm's correction" if holm else ""
    click.echo(f"{shuffles:,} shuffles by {unit}, alpha {alpha:g}, seed {seed}{correction}.")
    click.echo(f"Signature: {scorer.signature}")


def _print_ranking(comparison: Comparison, runs: Sequence[ScoredRun], order: list[int], measure: str) -> None:
    rows = []
    for index in order:
        figures = runs[index].score[measure]
        micro = [figures[name] for name in ("precision", "recall", "f1")]
        f1_interval = "{:.4f}-{:.4f}".format(*comparison.f1_intervals[index])
        rank_interval = "{}-{}".format(*comparison.rank_intervals[index])
        rows.append([comparison.ranks[index], runs[index].title, *micro, f1_interval, rank_interval])
    print_table(
        ["rank", "run", *FIGURES, "F1 (95%)", "rank (95%)"], rows, f"Ranking by {measure}", text_columns=2
    )


def _print_half_matrix(comparison: Comparison, runs: Sequence[ScoredRun], order: list[int]) -> None:
    """Line by line, since it may have 100,000 cells."""
    alike = (comparison.p_values >= comparison.alpha)[order][:, order]
    headings = [f"({place}) {printable(runs[index].title)}" for place, index in enumerate(order, 1)]
    width = max(map(len, headings))

    def print_line(heading: str, cells: Iterable[str]) -> None:
        click.echo(f"{heading:{width}}  {''.join(f'{cell:7}' for cell in cells)}".rstrip())

    click.secho("Figures in which two runs do not differ (a dot: they differ in all three)", bold=True)
    print_line("", (f"({place})" for place in range(1, len(order))))
    for place, heading in enumerate(headings):
        print_line(
            heading, (",".join(compress(FIGURES, cell)) or "." for cell in alike[place, :place].tolist())
        )
    click.echo()


def _print_p_values(comparison: Comparison, runs: Sequence[ScoredRun], order: list[int]) -> None:
    rows = (
        [runs[a].title, runs[b].title, *comparison.p_values[a, b].tolist()]
        for place, a in enumerate(order)
        for b in order[place + 1 :]
    )
    print_table(["run", "against", *FIGURES], rows, "p-values", text_columns=2)
