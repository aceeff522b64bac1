"""`spanboard backup`: write the whole site as one file."""

from pathlib import Path
from typing import Any

import click

from scoring.findings import refusal

from ..common import progress
from .site import on_site


def contents(manifest: dict[str, Any]) -> str:
    labels = {"tasks": "competitions.task", "runs": "submissions.run", "files": "core.storedfile"}
    return ", ".join(f"{noun}: {manifest['tables'][label]['rows']:,}" for noun, label in labels.items())


@click.command("backup")
@click.argument("out", type=click.Path(path_type=Path))
# A backup before an upgrade must leave the database as it is.
@on_site(migrate=False)
def command(out: Path) -> None:
    """Write the database and all files as one zip file. The site may go on serving."""
    from operations.domain.backups import back_up

    if out.is_dir() or not out.parent.is_dir():
        raise refusal("file-error", "Name a file in a folder that exists, such as backup.zip.", str(out))
    with progress("Backing up") as show:
        manifest = back_up(out, show)
    click.echo(f"Wrote {out} ({contents(manifest)}). It holds the gold and the accounts, so keep it private.")
