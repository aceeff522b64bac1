"""`spanboard surrogate`: a corpus with realistic stand-ins for its identifiers."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import click

from baselines.surrogates import Replaced, replace_identifiers
from scoring.contents import annotations_of
from scoring.findings import refusal
from scoring.profile import load_profile
from scoring.readers import Limits
from scoring.writers import fitting_format, write_annotations

from .common import (
    PATH,
    about,
    json_option,
    keep_inputs_safe,
    print_findings,
    print_json,
    print_table,
    print_written,
    profile_option,
    progress,
)
from .runs import gold_options, load_gold

OUTCOMES = ("replaced", "masked", "kept")


@click.command("surrogate")
@profile_option
@click.option("--locale", metavar="L", help="Faker's locale, such as es_ES. By default, the texts' language.")
@click.option("--seed", type=int, metavar="N", help="Repeat a result. Choose a long one, and keep it secret.")
@click.option("--mask", is_flag=True, help="Write [LABEL] for every mention.")
@click.option("--keep-names", is_flag=True, help="Keep the documents' names, if they hold no identifier.")
@click.option(
    "--keep-unannotated", is_flag=True, help="Leave unannotated identifiers in, and documents without spans."
)
@click.option(
    "--to",
    "format",
    type=click.Choice(["brat", "i2b2", "jsonl"]),
    help="The format to write. [default: brat, or jsonl for codes without spans]",
)
@gold_options
@json_option
@click.argument("gold", type=PATH)
@click.argument("out", type=PATH)
def command(
    profile_name: str,
    locale: str | None,
    seed: int | None,
    mask: bool,
    keep_names: bool,
    keep_unannotated: bool,
    format: str | None,
    as_json: bool,
    gold: Path,
    out: Path,
    **of_gold: Any,
) -> None:
    """Replace a corpus's identifiers by realistic ones.

    OUT is a folder, or a zip if it ends in .zip. An identifier that is annotated nowhere, and that no rule
    finds, stays. So the result is not certain to be anonymous.
    """
    keep_inputs_safe(out, (gold, of_gold["texts"]))
    profile = load_profile(profile_name)
    corpus = load_gold(gold, profile, Limits.from_environment(os.environ), **of_gold)
    with progress("Replacing"):
        done = replace_identifiers(
            corpus,
            profile,
            locale=locale,
            seed=seed,
            mask=mask,
            keep_names=keep_names,
            keep_unannotated=keep_unannotated,
        )
    _refuse_other_files(out, done)
    annotations = annotations_of(done.contents, profile)
    format = format or fitting_format(annotations)
    done.warnings += write_annotations(annotations, profile, out, format, done.texts, with_texts=True)

    warnings = [warning.as_json() for warning in (*about("the gold", corpus.warnings), *done.warnings)]
    labels = {
        label: {"kind": kind, **{outcome: done.outcomes[label, outcome] for outcome in OUTCOMES}}
        for label, kind in done.kinds.items()
    }
    if as_json:
        print_json(
            {
                "locale": done.locale,
                "documents": len(done.texts),
                "labels": labels,
                "unannotated": [
                    each._asdict() | {"replaced": not keep_unannotated} for each in done.survivors
                ],
                "ordinary_words": dict(done.ordinary_words.most_common()),
                "left_out": done.left_out,
                "warnings": warnings,
            }
        )
        return
    print_findings(warnings, "warning")
    rows = ([label, *counts.values()] for label, counts in labels.items())
    print_table(["label", "kind", *OUTCOMES], rows, None if mask else f"Locale {done.locale}", text_columns=2)
    _print_lists(done, keep_unannotated)
    print_written(out, len(done.texts), len(annotations.start))
    click.echo("What is annotated nowhere, and found by no rule, stays. This is no guarantee of anonymity.")


def _refuse_other_files(out: Path, done: Replaced) -> None:
    """Refuse a folder that holds anything but this output, since it would be released with it."""
    files = sorted(out.glob("[!.]*")) if out.is_dir() else []
    ours = {*done.texts, "spans"}
    if others := [file.name for file in files if file.stem not in ours]:
        message = f"The folder already holds other files, such as {others[0]}. Choose a new one, or empty it."
        raise refusal("unwritable", message, str(out))


def _print_lists(done: Replaced, keep_unannotated: bool) -> None:
    if done.survivors:
        fate = "still in the output" if keep_unannotated else "replaced too"
        rows = (
            [each.document, each.mention, each.label or "", each.found_by, each.start, each.end]
            for each in done.survivors
        )
        title = f"Unannotated identifiers, which are {fate} ({len(done.survivors):,})"
        print_table(["document", "mention", "label", "found by", "start", "end"], rows, title, text_columns=4)
    if done.ordinary_words:
        title = "Words of other patients' names that were left, as ordinary words"
        print_table(["word", "times"], done.ordinary_words.most_common(), title)
    if done.left_out:
        title = f"Documents without spans, which are left out ({len(done.left_out):,})"
        print_table(["document"], ([name] for name in done.left_out), title)
