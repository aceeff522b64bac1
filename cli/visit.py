"""`spanboard visit`: run the teams' systems at a hospital, whose notes never leave it."""

from __future__ import annotations

import importlib
import importlib.util
import io
import os
import signal
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

import click

from scoring.analysis.report import render_report
from scoring.annotations import without_labels
from scoring.figures import figure_named
from scoring.findings import Refused, refusal
from scoring.profile import Profile, load_profile, parse_profile
from scoring.readers import Limits, read_run
from scoring.sandbox import Engine, EngineError
from scoring.score import Score
from scoring.scorer import Scorer
from scoring.spans import Annotations, Label
from scoring.statistics.samples import tested_figures
from scoring.visits.labels import require_same_rules, sound_gold, unshared_labels
from scoring.visits.pack import PROFILE, Manifest, open_pack
from scoring.visits.report import Report, make_report, report_text, shown_figures
from scoring.visits.stay import OUTPUT, Ending, Stay

from .common import PATH, about, engine_options, keep_inputs_safe, print_findings, print_table, printable
from .runs import gold_options, load_gold

ANALYSIS = "errors.html"


@click.group("visit")
def command() -> None:
    """Send the teams' systems to a hospital's notes, and bring back a short report."""


@command.command("run")
@click.option("--profile", "own", metavar="P", help="A copy of the pack's profile, with your own aliases.")
@click.option(
    "--leave-out-labels/--keep-labels",
    "leave_out",
    default=None,
    help="Leave out, on both sides, the labels that GOLD and the task do not share?  [default: ask]",
)
@click.option("--work", type=PATH, metavar="DIR", help="For outputs and logs.  [default: REPORT.private]")
@engine_options
@gold_options
@click.argument("pack_path", metavar="PACK", type=PATH)
@click.argument("gold", type=PATH)
@click.argument("out", metavar="REPORT", type=click.Path(path_type=Path, dir_okay=False))
def run(
    own: str | None,
    leave_out: bool | None,
    work: Path | None,
    program: str,
    runtime: str,
    pack_path: Path,
    gold: Path,
    out: Path,
    **of_gold: Any,
) -> None:
    """Run the systems in PACK on the notes in GOLD, and write the REPORT that goes back.

    After an interruption, the same command goes on where it stopped.
    """
    limits, work = Limits.from_environment(os.environ), work or out.with_name(f"{out.name}.private")
    keep_inputs_safe(out, [pack_path, gold, of_gold["texts"], Path(own) if own else None])
    out.parent.mkdir(parents=True, exist_ok=True)
    with open_pack(pack_path) as pack:
        manifest = pack.manifest
        _say(f"{manifest.title}. The pack is whole, and its hash is {pack.sha256}.")
        with pack.open(PROFILE) as file:
            profile = parse_profile(file.read().decode())
        own_profile = load_profile(own) if own else profile
        require_same_rules(own_profile, profile)
        corpus = load_gold(gold, own_profile, limits, **of_gold)
        left_out = _labels_to_leave_out(corpus.spans, profile, leave_out)
        scorer = Scorer(sound_gold(corpus, profile, left_out), own_profile)
        print_findings((notice.as_json() for notice in about("the gold", corpus.notices)), "warning")
        stay = Stay(pack, profile, corpus.released_texts, work, limits)
        with stay.held():
            _run_systems(stay, Engine(program, runtime))
            endings = {number: stay.ending_of(number) or Ending() for number in manifest.numbers}
            scored = {
                n: it for n in endings if not endings[n].failure and (it := _score(stay, scorer, n, left_out))
            }
            report = make_report(pack, scorer, endings, {n: it[1] for n, it in scored.items()}, left_out)
            out.write_text(report_text(report), encoding="utf-8")
            if scored:
                page = render_report(scorer, [(f"System {number}", *it) for number, it in scored.items()])
                (work / ANALYSIS).write_text(page, encoding="utf-8", errors="replace")
    _print_report(report, manifest)
    _say(f"Wrote {out}, which holds what is printed above. It is the only file that should leave.")
    _say(f"Outputs, logs and {ANALYSIS} quote your notes, and stay in {work}.")
    if len(scored) < len(endings):
        _say("To run a system that failed again, remove its folder there and repeat this command.")


def _say(text: str) -> None:
    click.echo(printable(text), err=True)


def _labels_to_leave_out(gold: Annotations, profile: Profile, leave_out: bool | None) -> list[Label]:
    absent, own = unshared_labels(gold, profile)
    if absent:
        _say(f"Your gold never has these labels: {', '.join(map(profile.label_name, absent))}.")
    if own:
        _say(f"The task lacks these labels of your gold: {', '.join(map(profile.label_name, own))}.")
    if leave_out is None and (absent or own):
        if sys.stdin.isatty():
            leave_out = click.confirm("Leave them out, of the gold and of the systems' output?", err=True)
        else:
            _say("They count as errors. With --leave-out-labels they are left out on both sides.")
    return [*absent, *own] if leave_out else []


def _run_systems(stay: Stay, engine: Engine) -> None:
    total = stay.pack.manifest.systems
    # An exit removes the container and its copy of the notes, which a signal's default would leave.
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        stay.run_systems(engine, lambda number, step: _say(f"System {number} of {total}: {step}."))
    except EngineError as error:
        raise refusal("engine-failed", f"{error} The same command goes on where this one stopped.") from error
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _score(
    stay: Stay, scorer: Scorer, number: int, left_out: Collection[Label]
) -> tuple[Annotations, Score] | None:
    """A system's annotations and score, or None where its output cannot be read."""
    manifest, output = stay.pack.manifest, io.BytesIO((stay.folder_of(number) / OUTPUT).read_bytes())
    try:
        # By the task's profile: a hospital's aliases must not mend a system's labels.
        reading = read_run(
            output, stay.profile, stay.notes, folder=manifest.folder or None, name=OUTPUT, limits=stay.limits
        )
        spans = without_labels(reading.spans, left_out)
        score = scorer.score(spans, manifest.measures)
    except Refused as refused:
        stay.keep_findings(number, "output", *refused.errors, *refused.warnings)
        return None
    stay.keep_findings(number, "output", *filter(None, [reading.suspect]), *reading.warnings)
    return spans, score


def _print_report(report: Report, manifest: Manifest) -> None:
    """Print every value of the report, for whoever must approve it."""

    def text(value: Any) -> str:
        if isinstance(value, list):
            return " to ".join(map(text, value))
        return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)

    def amount(value: float | None) -> str:
        return "" if value is None else f"{value:g}"

    patients = f", {report['patients']:,} patients" if report["patients"] else ""
    click.echo(f"\nPack {report['pack']}\n{report['documents']:,} documents{patients}")
    if left_out := [*report["left_out"], *["labels that the task lacks"] * report["left_out_own_labels"]]:
        click.echo(printable(f"Left out on both sides: {', '.join(left_out)}"))
    click.echo()
    ranking = ("rank", "rank_interval", "interval")
    print_table(
        ["system", "outcome", "seconds", "MB", "rank", "rank (95%)", f"{manifest.rank_on} (95%)"],
        (
            [it["system"], it["outcome"], amount(it["seconds"]), amount(it["memory_mb"])]
            + [text(it.get(key)) for key in ranking]
            for it in report["systems"]
        ),
        text_columns=2,
    )
    if figures := [
        [measure, it["system"], *map(text, it["measures"][measure].values())]
        for measure in manifest.measures
        for it in report["systems"]
        if "measures" in it
    ]:
        print_table(
            ["measure", "system", *(figure_named(it).heading for it in shown_figures(manifest))], figures
        )
    if report["pairs"]:
        tested = [figure_named(name).heading for name in tested_figures(manifest.rank_on)]
        print_table(
            ["systems", *tested, *(f"{heading} (Holm)" for heading in tested)],
            (
                ["{} and {}".format(*it["systems"]), *map(text, it["p"] + it["holm"])]
                for it in report["pairs"]
            ),
            f"p-values (Holm's rest on up to {report['holm_shuffles']:,} shuffles)",
        )


# The light wheel leaves the server's commands out.
if importlib.util.find_spec(f"{__package__}.server"):
    for site_command in importlib.import_module(f"{__package__}.server.visit").COMMANDS:
        command.add_command(site_command)
