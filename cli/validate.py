"""The `validate` command, which checks a run against the released texts."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from scoring.annotations import count_structure
from scoring.findings import Example, Finding, Refused
from scoring.profile import Profile, load_profile
from scoring.readers import Limits, read_run, read_texts
from scoring.spans import Annotations

from .common import PATH, folder_option, json_option, print_findings, print_json, printable, profile_option


def _describe(example: Example) -> str:
    place = ":".join(str(part) for part in (example.file or example.document, example.line) if part)
    parts = [place, *(str(part) for part in (example.label, example.start, example.end) if part is not None)]
    if example.mention:
        parts.append(f"“{example.mention}”")
    if example.found and example.found != example.mention:
        parts.append(f"(the text has “{example.found}”)")
    return printable(" ".join([*parts, example.detail or ""]).strip())


def _print(findings: Iterable[Finding], level: str) -> None:
    for finding in findings:
        print_findings([finding.as_json()], level, err=False)
        for example in finding.examples:
            if finding.count > 1 or example.label:
                click.echo(f"    {_describe(example)}")


def _summary(spans: Annotations, profile: Profile) -> str:
    """Count each kind that the profile reads, so that a team sees a kind that is missing."""
    attributes, relations, codes = count_structure(spans)
    counts = {"Spans": len(spans.start)}
    if spans.codes is not None:
        counts["With a code"] = sum(map(bool, spans.codes))
    if codes:
        counts["Codes without a span"] = codes
    if profile.attributes:
        counts["Attributes"] = attributes
    if profile.relations:
        counts["Relations"] = relations
    return " ".join(f"{kind}: {count:,}." for kind, count in counts.items())


@click.command("validate")
@profile_option
@folder_option
@json_option
@click.argument("texts", type=PATH)
@click.argument("run", type=PATH)
def command(profile_name: str, folder: str | None, as_json: bool, texts: Path, run: Path) -> None:
    """Check a run against the released texts, as the site does. No gold is needed."""
    limits = Limits.from_environment(os.environ)
    errors: tuple[Finding, ...] = ()
    try:
        profile = load_profile(profile_name)
        reading = read_run(run, profile, read_texts(texts, limits=limits), folder=folder, limits=limits)
        warnings = (*reading.warnings, *filter(None, [reading.suspect]))
    except Refused as refused:
        errors, warnings = refused.errors, refused.warnings
    if as_json:
        print_json({"errors": [e.as_json() for e in errors], "warnings": [w.as_json() for w in warnings]})
    else:
        _print(errors, "error")
        _print(warnings, "warning")
        if errors:
            click.echo("The run cannot be scored.")
        else:
            summary = f"{_summary(reading.spans, profile)} Warnings: {len(warnings)}."
            held = ' The site will hold it as suspect until you choose "Submit anyway".'
            click.echo(f"The run can be scored. {summary}{held if reading.suspect else ''}")
    sys.exit(1 if errors else 0)
