"""What `spanboard submit` does for a sealed phase: send a system in chunks, and print its trial."""

from __future__ import annotations

from collections.abc import Callable
from typing import IO, Any

import click

from .client import Client
from .common import print_findings, printable


def send_in_chunks(
    client: Client, task_path: str, file: IO[bytes], about: dict[str, Any], report: Callable[[int, int], None]
) -> str:
    """Upload a file from where an earlier call stopped. `about` has the phase, the key and the filename."""
    size, path = file.seek(0, 2), f"{task_path}/uploads"
    about = about | {"size": size}
    upload = client.call("POST", path, "received", data=about)
    while (offset := upload["received"]) < size:
        report(offset, size)
        file.seek(offset)
        chunk = {"part": ("part", file.read(upload["part_bytes"]))}
        upload = client.call("POST", path, "received", data=about | {"offset": offset}, files=chunk)
    return str(upload["id"])


def print_trial(answer: dict[str, Any]) -> None:
    if not (trial := answer.get("trial")):
        return
    for line in trial.get("log", "").splitlines():
        click.echo(printable(line))
    print_findings(trial.get("errors", ()), "error")
    if trial["seconds"] is not None:
        memory = f", with {trial['memory_mb']:,} MB of memory" if trial["memory_mb"] else ""
        click.echo(f"The trial took {trial['seconds']:.1f} s{memory}.")
