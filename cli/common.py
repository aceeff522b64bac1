"""Options and output that the commands share."""

from __future__ import annotations

import io
import json
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from scoring.findings import Finding, Refused, refusal

# Files may hold escape sequences, which must not reach a terminal.
CONTROL_CHARACTERS = dict.fromkeys((*range(32), *range(127, 160)), " ")
OUT_OF_MEMORY = (
    "There is not enough memory for this. Use fewer or smaller inputs, or a machine with more. "
    "If the profile has its own token_pattern, check the runs for very long spans."
)
# The readers refuse a file that is missing or unreadable, with exit status 1.
PATH = click.Path(path_type=Path, readable=False)


def _remember_json(ctx: click.Context, _: click.Parameter, as_json: bool) -> bool:
    ctx.meta["json"] = as_json
    return as_json


json_option = click.option(
    "--json", "as_json", is_flag=True, is_eager=True, callback=_remember_json, help="Print one JSON document."
)
profile_option = click.option(
    "--profile", "profile_name", required=True, metavar="P", help="A built-in profile's name, or a TOML file."
)
folder_option = click.option("--folder", metavar="NAME", help="The folder to read where a run has several.")


def engine_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that choose the container engine: `program` and `runtime`."""
    command = click.option(
        "--runtime", default="", envvar="SPANBOARD_CONTAINER_RUNTIME", help="Such as runc or runsc."
    )(command)
    return click.option(
        "--engine",
        "program",
        type=click.Choice(["podman", "docker"]),
        default="podman",
        envvar="SPANBOARD_CONTAINER_ENGINE",
        show_default=True,
    )(command)


def keep_inputs_safe(out: Path, inputs: Iterable[Path | None]) -> None:
    if out.exists() and any(given and given.exists() and out.samefile(given) for given in inputs):
        message = "OUT is also an input, and would be overwritten. Choose another."
        raise refusal("unwritable", message, str(out))


def write_zip_or_folder(packed: bytes, out: Path) -> None:
    """Write a zip as it is where OUT ends in .zip, and else unpack it there."""
    if out.suffix.lower() == ".zip":
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(packed)
    else:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            archive.extractall(out)


def print_written(out: Path, documents: int, spans: int) -> None:
    click.echo(printable(f"Wrote {out}. Documents: {documents:,}. Spans: {spans:,}."))


def about(source: object, findings: Iterable[Finding]) -> list[Finding]:
    """The findings, each saying which of several inputs it is about."""
    return [replace(finding, message=f"In {source}: {finding.message}") for finding in findings]


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2))


def printable(text: object) -> str:
    return str(text).translate(CONTROL_CHARACTERS).encode(errors="replace").decode()


def print_findings(findings: Iterable[Mapping[str, Any]], level: str, err: bool = True) -> None:
    """Print findings in their JSON form. `level` is "error" or "warning"."""
    for finding in findings:
        place = ":".join(str(part) for part in (finding.get("file"), finding.get("line")) if part)
        count = f" ({finding['count']:,} times)" if finding.get("count", 1) > 1 else ""
        heading = click.style(f"{level} [{finding['code']}]", fg="red" if level == "error" else "yellow")
        text = printable(f"{place}: {finding['message']}" if place else finding["message"])
        click.echo(f"{heading}{count} {text}", err=err)


def print_refusal(refused: Refused) -> None:
    errors = [error.as_json() for error in refused.errors]
    warnings = [warning.as_json() for warning in refused.warnings]
    if click.get_current_context().meta.get("json"):
        print_json({"errors": errors, "warnings": warnings} if warnings else {"errors": errors})
    else:
        print_findings(errors, "error")
        print_findings(warnings, "warning")


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None, text_columns: int = 1
) -> None:
    """Print a table whose first `text_columns` are text and whose others are numbers. Nothing is cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(header):
        table.add_column(Text(printable(name)), justify="left" if index < text_columns else "right")
    for row in rows:
        cells = (f"{cell:.4f}" if isinstance(cell, float) else printable(cell) for cell in row)
        table.add_row(*map(Text, cells))
    console = Console(width=100_000)
    if title:
        console.print(Text(printable(title), style="bold"))
    console.print(table)
    console.print()


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function of (done, total) that moves a bar where standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(printable(description)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
