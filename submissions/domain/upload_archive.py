"""The uploads of many runs as one zip with a manifest. It is streamed, and never held whole."""

import csv
import io
import zipfile
from collections.abc import Iterator, Sequence

from django.db.models import QuerySet
from django.utils.text import get_valid_filename

from competitions.domain.access import Viewer
from competitions.domain.audit import record
from competitions.domain.downloads import require_texts
from core.files import DamagedFile
from core.text import spreadsheet_cell

from ..models import Run
from .zip_streams import Pipe

COLUMNS = (
    *("path", "sha256", "bytes", "filename", "part", "team", "phase", "track", "run", "id"),
    *("received_at", "state", "chosen", "disqualified", "note", "problem"),
)


def hand_out_uploads(viewer: Viewer, runs: QuerySet[Run]) -> Iterator[bytes]:
    """Log the download, and give the zip's bytes."""
    user = require_texts(viewer)
    listed = list(runs.select_related("team", "track", "phase", "file").defer("errors", "warnings"))
    after = {"runs": len(listed)}
    record(viewer.task, user, "uploads.downloaded", viewer.task, after=after, changes_boards=False)
    return _zipped(listed)


def _path(run: Run) -> str:
    """A run's path in the zip. It is safe on every file system, whatever the team and file are called."""
    sender = f"{run.team_id}-{run.team.name[:40]}" if run.team else run.kind
    names = (sender, f"{run.sha256[:12]}-{run.filename[-50:]}")
    return "/".join(get_valid_filename(name).rstrip(".") for name in names)


def _zipped(runs: Sequence[Run]) -> Iterator[bytes]:
    pipe, problems = Pipe(), {}
    # Most uploads are compressed already.
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for path, sha256 in {_path(run): run.sha256 for run in runs}.items():
            try:
                yield from pipe.add(archive, path, sha256)
            except DamagedFile as damage:
                problems[sha256] = f"Left out: {damage}."
        archive.writestr("manifest.csv", _manifest(runs, problems))
        if problems:
            archive.writestr("MISSING.txt", "\n".join(problems.values()))
    yield pipe.drain()


def _manifest(runs: Sequence[Run], problems: dict[str, str]) -> bytes:
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(COLUMNS)
    for run in runs:
        problem = problems.get(run.sha256, "")
        file = ("" if problem else _path(run), run.sha256, run.file.size, run.filename, run.part)
        place = (run.team.name if run.team else run.kind, run.phase.slug, run.track.slug, run.name, run.pk)
        status = (run.received_at.isoformat(), run.state, run.is_chosen, run.is_disqualified)
        writer.writerow(map(spreadsheet_cell, (*file, *place, *status, run.note, problem)))
    return table.getvalue().encode("utf-8-sig")
