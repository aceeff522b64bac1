"""`spanboard score`: the figures of runs against a gold standard."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from scoring.counts import figures as measure_json
from scoring.counts import micro_figures
from scoring.figures import MICRO, figure_named
from scoring.profile import load_profile
from scoring.readers import Limits, read_sentences
from scoring.scorer import Scorer

from .common import PATH, folder_option, json_option, print_json, print_table, printable
from .own_scorer import ScorersRun, chosen_scorer, scorer_options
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

MICRO_COLUMNS = ("TP", "FP", "FN", "P", "R", "F1")


@click.command("score")
@scorer_options
@click.option("--sentences", type=PATH, metavar="F", help="Sentence counts for leak: a table, or brat files.")
@gold_options
@folder_option
@click.option(
    "--measure", "measures", multiple=True, metavar="M", help="Report this measure. May be repeated."
)
@click.option(
    "--figure",
    "figures",
    multiple=True,
    type=FigureName(),
    help="Also report this figure, such as f2, label_macro_f1, document_mean_f1 or map. May be repeated.",
)
@click.option(
    "--by",
    "breakdowns",
    multiple=True,
    type=click.Choice(["category", "type", "document"]),
    help="Also break the figures down. May be repeated.",
)
@click.option(
    "--html", type=PATH, metavar="OUT", help="Write an error analysis to OUT.html, or OUT/index.html."
)
@json_option
@click.argument("gold", type=PATH)
@click.argument("runs", metavar="RUN...", type=PATH, nargs=-1, required=True)
def command(
    profile_name: str,
    sentences: Path | None,
    folder: str | None,
    measures: tuple[str, ...],
    figures: tuple[str, ...],
    breakdowns: tuple[str, ...],
    html: Path | None,
    as_json: bool,
    gold: Path,
    runs: tuple[Path, ...],
    **of_gold: Any,
) -> None:
    """Score runs against the gold."""
    if own := chosen_scorer(of_gold):
        _print_figures(*own.score(gold, of_gold["gold_folder"], runs, folder, measures), measures, as_json)
        return
    profile = load_profile(profile_name)
    chosen = [name for name in measures if name != "leak"] or None
    for name in chosen or ():
        profile.check_measure(name)
    for name in figures:
        check_figure(name, profile, chosen or profile.measures)
    limits = Limits.from_environment(os.environ)
    corpus = load_gold(gold, profile, limits, **of_gold)
    scorer = Scorer(corpus, profile, read_sentences(sentences, limits=limits) if sentences else None)
    scored = score_runs(RunScorer(scorer, chosen, folder, limits, keep_spans=html is not None), runs)
    report = _write_report(scorer, scored, html) if html else None

    if as_json:
        print_json(_as_json(scorer, scored, figures, by_document="document" in breakdowns))
        return
    print_warnings(scorer, scored)
    with_leak = profile.reports_leak or sentences is not None or "leak" in measures
    _print_measures(scored, figures)
    _print_exposure(scored, with_leak)
    for run in scored:
        _print_breakdowns(scorer, run, breakdowns)
    if with_leak and scored[0].score.leak_estimated:
        click.echo("Leak is estimated. For the official figure, give --sentences with every gold document.")
    click.echo(f"{len(scorer.documents):,} documents. Signature: {scorer.signature}")
    if report:
        click.echo(f"Error analysis: {printable(report)}")


def _print_figures(signature: str, runs: Sequence[ScorersRun], chosen: Sequence[str], as_json: bool) -> None:
    """Print the figures of a track's own scorer."""
    if as_json:
        entries = [
            {
                "name": run.name,
                "figures": run.scores.figures,
                "measures": {
                    name: measure_json(tally)
                    for name, tally in run.scores.tallies.items()
                    if "tp" in tally.columns
                },
            }
            for run in runs
        ]
        print_json({"signature": signature, "runs": entries})
        return
    names = chosen or list(dict.fromkeys(name for run in runs for name in run.scores.figures))
    print_table(
        ["run", *names], ([run.title, *(run.scores.figures.get(name, "") for name in names)] for run in runs)
    )
    click.echo(f"Signature: {signature}")


def _as_json(
    scorer: Scorer, runs: Sequence[ScoredRun], figures: Sequence[str], by_document: bool
) -> dict[str, Any]:
    entries = []
    for run in runs:
        warnings = [warning.as_json() for warning in run.score.warnings]
        entries.append({"name": run.name, "warnings": warnings, **run.score.as_json(figures)})
        if by_document:
            entries[-1]["by_document"] = {
                measure: {
                    name: micro_figures(*row)
                    for name, row in zip(scorer.documents, counts.tolist(), strict=True)
                }
                for measure, counts in run.score.counts.items()
            }
    return {
        "profile": scorer.profile.name,
        "signature": scorer.signature,
        "documents": len(scorer.documents),
        "runs": entries,
        **gold_warnings_json(scorer),
    }


def _cells(figures: Mapping[str, float]) -> list[object]:
    """A row's cells. Counts are text, since they may be halves and a table gives floats four decimals."""
    return [str(value) if name in ("tp", "fp", "fn") else value for name, value in figures.items()]


def _print_measures(runs: Sequence[ScoredRun], figures: Sequence[str]) -> None:
    extra = [name for name in dict.fromkeys(figures) if name not in MICRO]
    columns = {name: figure_named(name).heading for name in extra}
    columns |= {f"macro_{name}": f"{figure_named(name).heading} by document" for name in MICRO}

    def cells(run: ScoredRun, measure: str) -> list[object]:
        found = measure_json(run.score.tallies[measure], extra)
        micro = micro_figures(found["tp"], found["fp"], found["fn"])
        return [*_cells(micro), *(found.get(name, "") for name in columns)]

    headings, measures = (*MICRO_COLUMNS, *columns.values()), runs[0].score.tallies
    if len(runs) == 1:
        print_table(
            ["measure", *headings], ([each, *cells(runs[0], each)] for each in measures), runs[0].title
        )
        return
    for measure in measures:
        print_table(["run", *headings], ([run.title, *cells(run, measure)] for run in runs), measure)


def _print_exposure(runs: Sequence[ScoredRun], with_leak: bool) -> None:
    rows = []
    for run in runs:
        row: dict[str, object] = {"run": run.title}
        if with_leak:
            row["leak"] = run.score.leak
        if patients := run.score.patients:
            for subset, exposed in patients["exposed"].items():
                share = f"{exposed['count']:,} of {patients['total']:,} ({exposed['share']:.1%})"
                row[f"patients exposed ({subset})"] = share
        rows.append(row)
    if len(rows[0]) > 1:
        print_table(list(rows[0]), (list(row.values()) for row in rows))


def _print_breakdowns(scorer: Scorer, run: ScoredRun, breakdowns: Sequence[str]) -> None:
    def show(measure: str, by: str, counts: Mapping[str, Sequence[int]]) -> None:
        rows = (
            [name, *_cells(micro_figures(*row))]
            for name, row in counts.items()
            if any(row) or by == "document"
        )
        print_table([by, *MICRO_COLUMNS], rows, f"{run.title}: {measure} by {by}")

    if "category" in breakdowns:
        show("entity", "category", run.score.categories)
    if "type" in breakdowns:
        show("entity", "type", run.score.types)
        click.echo(f"Mean F1 over the gold's types: {run.score.type_macro_f1:.4f}\n")
    if "document" in breakdowns:
        for measure, counts in run.score.counts.items():
            show(measure, "document", dict(zip(scorer.documents, counts.tolist(), strict=True)))


def _write_report(scorer: Scorer, runs: Sequence[ScoredRun], out: Path) -> Path:
    from scoring.analysis.report import render_report

    page = render_report(scorer, [(run.title, run.spans, run.score) for run in runs if run.spans])
    file = out if out.suffix.lower() in (".html", ".htm") else out / "index.html"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(page, encoding="utf-8", errors="replace")
    return file
