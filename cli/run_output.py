"""Inputs and output of the commands that write a run: `baseline` and `ensemble`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import click

from scoring.findings import Refused, refusal
from scoring.profile import Profile
from scoring.readers import Reading
from scoring.spans import Annotations, Corpus
from scoring.writers import fitting_format, write_annotations

from .common import about, keep_inputs_safe, print_findings, print_written, progress

Read = TypeVar("Read", Corpus, Reading)

OUT_HELP = "A folder, or a file ending in .zip."


def check_out(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse before the long work, and never write over gold or a run that is being read."""
    keep_inputs_safe(out, inputs)
    if out.exists() and out.is_dir() == (out.suffix.lower() == ".zip"):
        raise refusal("unwritable", "OUT must be a folder, or a file ending in .zip.", str(out))


def read_each(paths: Sequence[Path], read: Callable[[Path], Read]) -> list[Read]:
    """Print the warnings of all, or raise their errors. Each says which input it is about."""
    results, errors, warnings = [], [], []
    with progress("Reading") as advance:
        for done, path in enumerate(paths, 1):
            try:
                results.append(read(path))
                warnings += about(path, results[-1].warnings)
            except Refused as refused:
                errors += about(path, refused.errors)
            advance(done, len(paths))
    if errors:
        raise Refused(errors, warnings)
    print_findings((warning.as_json() for warning in warnings), "warning")
    # The readers' warnings speak of scoring such spans as written.
    if any(warning.code in ("bad-offsets", "unknown-label") for warning in warnings):
        click.echo("Spans with bad offsets or unknown labels are left out here.", err=True)
    return results


def write_run(run: Annotations, profile: Profile, texts: Mapping[str, str], out: Path) -> None:
    write_annotations(run, profile, out, fitting_format(run), texts)
    print_written(out, len(run.documents), len(run.start))
