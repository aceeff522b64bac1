"""`spanboard ensemble`: merge runs into one."""

from __future__ import annotations

import os
from pathlib import Path

import click

from baselines.ensemble import METHODS, merge_runs
from scoring.profile import load_profile
from scoring.readers import Limits, read_run, read_texts

from .common import PATH, folder_option, print_findings, profile_option
from .run_output import OUT_HELP, check_out, read_each, write_run


@click.command("ensemble")
@profile_option
@click.option("--method", type=click.Choice(METHODS), required=True)
@click.option(
    "--threshold",
    type=click.IntRange(min=1),
    metavar="N",
    help="For vote: the number of runs that must have a span. [default: more than half]",
)
@click.option(
    "--measure",
    default="entity",
    show_default=True,
    metavar="M",
    help="Labels must agree only as far as this measure compares them: not at all for binary_entity.",
)
@folder_option
@click.option("--out", type=PATH, required=True, metavar="OUT", help=OUT_HELP)
@click.argument("texts", type=PATH)
@click.argument("runs", nargs=-1, type=PATH, required=True, metavar="RUN...")
def command(
    profile_name: str,
    method: str,
    threshold: int | None,
    measure: str,
    folder: str | None,
    out: Path,
    texts: Path,
    runs: tuple[Path, ...],
) -> None:
    """Merge runs over TEXTS into one.

    vote keeps the spans that enough runs agree on. Where spans overlap, longest keeps the longest, and
    priority the one from the run named first. Spans with bad offsets or unknown labels are dropped.
    Codes, attributes and relations are voted on too.
    """
    check_out(out, [texts, *runs])
    profile, limits = load_profile(profile_name), Limits.from_environment(os.environ)
    grain = profile.measure(measure).grain
    released = read_texts(texts, limits=limits)
    readings = read_each(runs, lambda run: read_run(run, profile, released, folder=folder, limits=limits))
    annotations = [reading.spans for reading in readings]
    merged = merge_runs(annotations, released, profile, method, threshold=threshold, grain=grain)
    print_findings((warning.as_json() for warning in merged.warnings), "warning")
    write_run(merged.annotations, profile, released, out)
