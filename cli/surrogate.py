"""`spanboard surrogate`: a corpus with realistic stand-ins for its annotated identifiers."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import click

from baselines.surrogates import replace_identifiers
from scoring.profile import load_profile
from scoring.readers import Limits
from scoring.writers import write_spans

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
@click.option(
    "--to", "format", default="brat", type=click.Choice(["brat", "i2b2"]), help="The format to write."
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
    format: str,
    as_json: bool,
    gold: Path,
    out: Path,
    **of_gold: Any,
) -> None:
    """Replace a corpus's annotated identifiers by realistic ones.

    OUT is a folder, or a zip if it ends in .zip. Only what is annotated is replaced, so the result is not
    certain to be anonymous.
    """
    keep_inputs_safe(out, (gold, of_gold["texts"]))
    profile = load_profile(profile_name)
    corpus = load_gold(gold, profile, Limits.from_environment(os.environ), **of_gold)
    with progress("Replacing"):
        done = replace_identifiers(corpus, profile, locale=locale, seed=seed, mask=mask)
    write_spans(done.spans, profile, out, format, done.texts, with_texts=True)

    warnings = [warning.as_json() for warning in (*about("the gold", corpus.warnings), *done.warnings)]
    labels = {
        label: {"kind": kind, **{outcome: done.outcomes[label, outcome] for outcome in OUTCOMES}}
        for label, kind in done.kinds.items()
    }
    if as_json:
        unannotated = [survivor._asdict() for survivor in done.survivors]
        summary = {"locale": done.locale, "documents": len(done.texts), "labels": labels}
        print_json(summary | {"unannotated": unannotated, "warnings": warnings})
        return
    print_findings(warnings, "warning")
    rows = ([label, *counts.values()] for label, counts in labels.items())
    print_table(["label", "kind", *OUTCOMES], rows, None if mask else f"Locale {done.locale}", text_columns=2)
    if done.survivors:
        title = f"Mentions that also occur unannotated, and are still in the output ({len(done.survivors):,})"
        found = ([each.document, each.mention, each.label, each.start, each.end] for each in done.survivors)
        print_table(["document", "mention", "annotated as", "start", "end"], found, title, text_columns=3)
    print_written(out, len(done.texts), sum(map(len, done.spans.values())))
    click.echo("Only what was annotated is replaced. This is no guarantee of anonymity.")
