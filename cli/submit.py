"""`spanboard submit`: send a run to a site."""

from __future__ import annotations

import hashlib
import io
import os
import shutil
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any, cast
from urllib.parse import quote

import click

from scoring.findings import refusal
from scoring.run_files import open_path, packed_name

from .client import Client, NoAnswer, site_address
from .common import PATH, json_option, print_findings, print_json, print_table, printable, progress
from .sealed import print_trial, send_in_chunks

PENDING = ("queued", "scoring")
LONGEST_POLL_SECONDS = 5
# A larger system goes in chunks, which the site may then need a long time to join.
WHOLE_BYTES = 8 << 20
JOINING_SECONDS = 3600

Answer = dict[str, Any]


class WatchedFile(io.RawIOBase):
    """A file that reports how far it has been read. httpx rewinds it for each attempt."""

    def __init__(self, file: IO[bytes], report: Callable[[int, int], None]) -> None:
        self.file, self.report, self.size = file, report, file.seek(0, os.SEEK_END)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self.file.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        self.report(self.file.tell(), self.size)
        return self.file.read(size)


@click.command("submit")
@click.option("--url", required=True, help="The site's address.")
@click.option("--task", required=True, metavar="T")
@click.option(
    "--track", required=True, multiple=True, metavar="K", help="Repeat it for several, all or none."
)
@click.option("--phase", metavar="H", help="[default: the one that is open]")
@click.option("--name", default="", help="[default: the file's or folder's name]")
@click.option("--note", default="", help="For your team and the organizers.")
@click.option("--force", is_flag=True, help="Have the run scored even where it looks mostly wrong.")
@click.option("--check-only", is_flag=True, help="Wait for the findings alone. It takes no slot.")
@click.option("--consent", is_flag=True, help="Let your team's systems run on further sealed corpora.")
@click.option("--wait", is_flag=True, help="Wait for the findings and the scores.")
@click.option("--retries", type=click.IntRange(0, 1000), default=6, show_default=True, help="For each call.")
@click.option("--idempotency-key", "key", metavar="KEY", help="To repeat a submission that got no answer.")
@json_option
@click.argument("run", type=PATH)
def command(
    url: str,
    task: str,
    phase: str | None,
    wait: bool,
    retries: int,
    key: str | None,
    as_json: bool,
    run: Path,
    **fields: Any,
) -> None:
    """Send RUN, a file or a folder, to a task. The token comes from SPANBOARD_TOKEN."""
    site, task_path = site_address(url), f"tasks/{quote(printable(task), safe='')}"
    if not run.exists():
        raise refusal("unreadable-file", "There is no such file or folder.", str(run))
    client = Client(site, _token(site), retries)
    with closing(client.http):
        fields["phase"] = phase or _open_phase(client.call("GET", task_path, "phases"))
        fields["track"] = [printable(track) for track in dict.fromkeys(fields["track"])]
        first = _send(client, task_path, run, fields, quote(printable(key or uuid.uuid4())))
        sent = [first, *first.pop("other_tracks", [])]
        answers = {f"{site}/{task_path}/runs/{answer['id']}/": answer for answer in sent}
        for page, answer in answers.items():
            received = "Received {name} for {track} in {phase} at {received_at}".format_map(answer)
            click.echo(
                "\n".join(map(printable, (received, f"SHA-256 {answer['sha256']}", page))), err=as_json
            )
        _require_every_track(fields["track"], sent)
        if wait or fields["check_only"]:
            answers = {page: _finished(client, answer, page) for page, answer in answers.items()}
    _report(answers, as_json)


def _require_every_track(tracks: list[str], sent: list[Answer]) -> None:
    if left_out := [track for track in tracks if all(answer["track"] != track for answer in sent)]:
        message = (
            f"The site entered no run for {', '.join(left_out)}: it takes one track at a time, or the "
            "idempotency key was used before. Send the run again for each of those alone."
        )
        raise refusal("track-left-out", message)


def _report(answers: dict[str, Answer], as_json: bool) -> None:
    """Print the answers, which are by the address of each run's page, and exit with 1 if one failed."""
    runs = list(answers.values())
    if as_json:
        print_json(runs[0] if len(runs) == 1 else {"runs": runs})
    else:
        for page, answer in answers.items():
            if len(runs) > 1:
                click.echo(printable(f"{answer['track']}:"))
            _print_outcome(answer, page)
    if any(answer["state"] in ("refused", "failed", "withdrawn") for answer in runs):
        sys.exit(1)


def _token(site: str) -> str:
    token = os.environ.get("SPANBOARD_TOKEN", "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise refusal("token-required", f"Set SPANBOARD_TOKEN to a token from {site}/account/.")
    return token


def _open_phase(task: Answer) -> str:
    slugs: list[str] = [phase["slug"] for phase in task["phases"] if phase["open"]]
    if not slugs:
        raise refusal("phase-closed", "No phase of this task is open. Its page has the dates.")
    if len(slugs) > 1:
        raise refusal("several-phases", f"Several phases are open. Give one as --phase: {', '.join(slugs)}.")
    return slugs[0]


def _is_sealed(client: Client, task_path: str, slug: str) -> bool:
    phases = client.call("GET", task_path, "phases")["phases"]
    return any(phase["slug"] == slug and phase.get("submit") == "systems" for phase in phases)


@contextmanager
def _repeatable(run: Path, is_system: bool) -> Iterator[IO[bytes]]:
    """A copy of the run, so that every attempt sends the same bytes, also from a pipe or a changing file."""
    with open_path(run) as source, tempfile.TemporaryFile() as copy:
        # An image of gigabytes is too large to copy. The checksum still finds one that changed.
        if is_system and run.is_file():
            yield source
        else:
            shutil.copyfileobj(source, copy)
            yield copy


def _send(client: Client, task_path: str, run: Path, fields: Answer, key: str) -> Answer:
    filename = printable(packed_name(run))
    data = {name: printable(value) if isinstance(value, str) else value for name, value in fields.items()}
    # Only a file that may be large is worth a call to ask.
    may_be_large = not run.is_file() or run.stat().st_size > WHOLE_BYTES
    is_system = may_be_large and _is_sealed(client, task_path, fields["phase"])
    with _repeatable(run, is_system) as content:
        content.seek(0)
        sha256 = hashlib.file_digest(cast(io.BufferedReader, content), "sha256").hexdigest()
        try:
            with progress(f"Sending {filename}") as report:
                options: Answer = {"files": {"file": (filename, WatchedFile(content, report))}}
                if is_system and content.seek(0, os.SEEK_END) > WHOLE_BYTES:
                    about = {"phase": data["phase"], "key": sha256, "filename": filename}
                    data["upload"] = send_in_chunks(client, task_path, content, about, report)
                    options = {"timeout": JOINING_SECONDS}
                headers = {"Idempotency-Key": key}
                answer = client.call(
                    "POST", f"{task_path}/runs", "sha256", data=data, headers=headers, **options
                )
        except NoAnswer as silence:
            advice = f"The run may have arrived. To take no second slot, repeat with --idempotency-key {key}"
            raise refusal("no-answer", f"{silence} {advice}") from None
    if answer["sha256"] != sha256:
        message = (
            f"The site holds other bytes as run {answer['id']}: SHA-256 {answer['sha256']}, not {sha256}. "
            "The upload was damaged, or its key was used for another file. Look at that run on the site."
        )
        raise refusal("checksum-mismatch", message, str(run))
    return answer


def _finished(client: Client, answer: Answer, page: str) -> Answer:
    pause = 0.1
    try:
        with progress("Waiting for a worker"):
            while answer["state"] in PENDING:
                time.sleep(pause)
                pause = min(pause * 1.5, LONGEST_POLL_SECONDS)
                answer = client.call("GET", f"runs/{answer['id']}", "state")
    except NoAnswer as silence:
        raise refusal(
            "no-answer", f"{silence} The run is safe, so do not send it again. See {page}"
        ) from None
    return answer


def _print_outcome(answer: Answer, page: str) -> None:
    if parts := answer.get("parts"):
        click.echo(f"This upload holds {len(parts)} runs, and none is entered yet:")
        click.echo("\n".join(printable(f"  {part}") for part in parts))
        click.echo(printable(f"Tick those to enter at {page}"))
        return
    print_trial(answer)
    print_findings(answer["errors"], "error")
    print_findings(answer["warnings"], "warning")
    if answer.get("rank_on") == "value" and answer["figures"]:
        click.echo()
        print_table(["figure", "value"], answer["figures"].items())
        click.echo(printable(answer["signature"]))
    elif answer["measures"]:
        columns = {"TP": "tp", "FP": "fp", "FN": "fn", "P": "precision", "R": "recall", "F1": "f1"}
        # A sealed phase gives no counts, and rounds its figures.
        first = next(iter(answer["measures"].values()))
        columns = {heading: key for heading, key in columns.items() if first.get(key) is not None}
        shown = (lambda value: value) if "TP" in columns else "{:.3f}".format
        rows = (
            [name, *(shown(figures[key]) for key in columns.values())]
            for name, figures in answer["measures"].items()
        )
        click.echo()
        print_table(["measure", *columns], rows)
        # A site of an earlier release gives no `figures`.
        if (rank_on := answer.get("rank_on", "")) in (answer.get("figures") or {}).keys() - columns.values():
            print_table(["ranked by", rank_on], [[answer["rank_by"], shown(answer["figures"][rank_on])]])
        click.echo(printable(answer.get("signature", "")))
    elif answer["state"] == "scored":
        click.echo("Scored. The scores stay hidden until the organizers publish them.")
    elif answer["state"] == "checked":
        click.echo("Checked: the run can be scored. This took no slot. You can submit it from its page.")
    elif any(error["code"] == "suspect" for error in answer["errors"]):
        click.echo("Refused. This took no slot. To have it scored as it is, repeat with --force.")
    elif answer["state"] == "refused" and answer.get("stage") == "sealed":
        click.echo("Refused. The system ran on the sealed texts, so its slot is used.")
    elif answer["state"] == "refused":
        click.echo("Refused. This took no slot.")
    else:
        click.echo(printable(f"State: {answer['state']}"))
