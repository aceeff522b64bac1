"""The `agree` command, which measures how well annotators agree."""

from __future__ import annotations

import os
from collections import defaultdict
from pathlib import Path
from typing import Any

import click

from scoring.adjudication.agreement import measure_agreement
from scoring.profile import load_profile
from scoring.readers import Limits
from scoring.readers.annotators import read_annotators
from scoring.readers.report import listing

from .common import PATH, json_option, print_findings, print_json, print_table, printable, profile_option


@click.command("agree")
@profile_option
@click.option("--measure", "measures", multiple=True, metavar="M", help="Instead of entity. May be repeated.")
@click.option("--texts", type=PATH, help="The texts, where the annotations come without them.")
@json_option
@click.argument("annotators", type=PATH)
def command(
    profile_name: str, measures: tuple[str, ...], texts: Path | None, as_json: bool, annotators: Path
) -> None:
    """Measure how well annotators agree, pair by pair.

    ANNOTATORS is a folder or an archive with a folder for each annotator, an INCEpTION project's export,
    or a Label Studio export with several annotations.
    """
    profile, names = load_profile(profile_name), list(dict.fromkeys(measures or ["entity"]))
    for name in names:
        profile.check_measure(name)
    annotated = read_annotators(annotators, profile, texts=texts, limits=Limits.from_environment(os.environ))
    agreement = measure_agreement(annotated, profile, names)
    warnings = [warning.as_json() for warning in annotated.warnings]
    if as_json:
        print_json(agreement | {"warnings": warnings})
        return
    print_findings(warnings, "warning")
    for name in names:
        _print_measure(agreement, name)
    if confusions := agreement["confusions"]:
        rows = ([*each["labels"], each["count"]] for each in confusions)
        print_table(["label", "confused with", "times"], rows, "Labels most often confused", text_columns=2)
    if single := [each["document"] for each in agreement["single_annotator"]]:
        click.echo(printable(f"Documents with one annotator: {listing(single, 20)}."))


def _print_measure(agreement: dict[str, Any], name: str) -> None:
    pairs, mean = agreement["pairs"], agreement["mean"]
    labels: dict[str, list[Any]] = defaultdict(lambda: ["–"] * len(pairs))
    rows = []
    for column, pair in enumerate(pairs):
        figures = pair["measures"][name]
        interval = "{:.4f}–{:.4f}".format(*figures["interval"])
        rows.append([pair["a"], pair["b"], pair["documents"], figures["f1"], interval, pair["kappa"]])
        for label, of_label in figures["labels"].items():
            labels[label][column] = of_label["f1"]
    rows.append(["mean", "", "", mean["measures"][name]["f1"], "", mean["kappa"]])
    header = ["a", "b", "documents", "F1", "95% interval", "token kappa"]
    print_table(header, (["–" if it is None else it for it in row] for row in rows), name, text_columns=2)
    header = ["label", *(f"{pair['a']} / {pair['b']}" for pair in pairs)]
    print_table(header, ([label, *row] for label, row in sorted(labels.items())), f"{name}, F1 by label")
