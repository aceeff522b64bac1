"""The `adjudicate` command, which writes what annotators agree on, and lists the rest."""

from __future__ import annotations

import os
from pathlib import Path

import click

from scoring.adjudication.disputes import merge_work, settle
from scoring.adjudication.results import disputes_table, gold_archive
from scoring.adjudication.statements import Mention
from scoring.findings import refusal
from scoring.profile import load_profile
from scoring.readers import Limits
from scoring.readers.annotators import read_annotators

from .common import PATH, keep_inputs_safe, print_findings, print_written, profile_option, write_zip_or_folder

DISPUTES = "disputes.tsv"


@click.command("adjudicate")
@profile_option
@click.option("--majority", is_flag=True, help="Take the version of more than half of the annotators.")
@click.option("--texts", type=PATH, help="The texts, where the annotations come without them.")
@click.argument("annotators", type=PATH)
@click.argument("out", type=PATH)
def command(profile_name: str, majority: bool, texts: Path | None, annotators: Path, out: Path) -> None:
    """Write what annotators agree on as gold, and their disputes as disputes.tsv.

    ANNOTATORS is as for `agree`. OUT is a new or empty folder, or a zip if it ends in .zip.
    """
    keep_inputs_safe(out, (annotators, texts))
    if out.is_dir() and any(out.iterdir()):
        message = "This folder is not empty, and may hold gold that was settled by hand. Choose a new one."
        raise refusal("unwritable", message, str(out))
    profile = load_profile(profile_name)
    annotated = read_annotators(annotators, profile, texts=texts, limits=Limits.from_environment(os.environ))
    gold, still_open, total, orphans = {}, [], 0, 0
    for name, (agreed, disputes) in merge_work(annotated, profile).items():
        decided = [(each, each.majority.statements) for each in disputes if majority and each.majority]
        still_open += [(name, each) for each in disputes if not (majority and each.majority)]
        gold[name], lost = settle(agreed, decided)
        total, orphans = total + len(disputes), orphans + len(lost)

    table = disputes_table(still_open, list(annotated.work), annotated.texts, profile)
    write_zip_or_folder(gold_archive(gold, annotated.texts, profile, {DISPUTES: table}), out)

    print_findings([warning.as_json() for warning in annotated.warnings], "warning")
    print_written(out, len(gold), sum(isinstance(each, Mention) for own in gold.values() for each in own))
    click.echo(f"Disputes: {total:,}. Open, and listed in {DISPUTES}: {len(still_open):,}.")
    if orphans:
        click.echo(f"Relations left out because a span of theirs is not in the gold: {orphans:,}.")
