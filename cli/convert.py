"""The `convert` command, which writes a run or gold in another format."""

from __future__ import annotations

import os
from pathlib import Path

import click

from scoring.conversion import convert
from scoring.profile import load_profile
from scoring.readers import Limits, read_texts
from scoring.writers import WRITABLE

from .common import PATH, folder_option, keep_inputs_safe, print_findings, print_written, profile_option


@click.command("convert")
@profile_option
@click.option("--to", "format", required=True, type=click.Choice(WRITABLE), help="The format to write.")
@click.option("--texts", type=PATH, help="The texts, for mentions, <TEXT> and tokens.")
@folder_option
@click.argument("source", metavar="IN", type=PATH)
@click.argument("out", type=PATH)
def command(
    profile_name: str, format: str, texts: Path | None, folder: str | None, source: Path, out: Path
) -> None:
    """Write a run or a gold set in another format.

    OUT is a folder, or a zip if it ends in .zip. With --to tsv or jsonl, or conll for CoNLL gold, it may be
    one file with that suffix.
    """
    keep_inputs_safe(out, (source, texts))
    profile, limits = load_profile(profile_name), Limits.from_environment(os.environ)
    released = read_texts(texts, limits=limits) if texts else None
    done = convert(source, profile, out, format, released, folder=folder, limits=limits)
    print_findings([warning.as_json() for warning in done.warnings], "warning")
    print_written(out, done.documents, done.spans)
