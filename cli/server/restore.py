"""`spanboard restore`: fill an empty site from a backup."""

from pathlib import Path

import click

from ..common import progress
from .backup import contents
from .site import on_site


@click.command("restore")
@click.argument("backup", metavar="IN", type=click.Path(path_type=Path))
@on_site(migrate=False)
def command(backup: Path) -> None:
    """Fill an empty site from a backup, whichever database and storage either uses."""
    from operations.domain.backups import restore

    with progress("Restoring") as show:
        restored = restore(backup, show)
    click.echo(f"Restored the site as of {restored.manifest['created_at']} ({contents(restored.manifest)}).")
    if restored.key_differs:
        click.echo(
            "SPANBOARD_SECRET_KEY is not the old site's key, so the links that it mailed will not work. "
            "To keep them, set it to the content of secret-key in the backup."
        )
