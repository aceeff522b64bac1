"""Bundles: a zip of task.toml and its files."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import BinaryIO

from django.conf import settings
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import is_full_disk
from scoring.findings import Refused, refusal
from scoring.readers import unpack
from scoring.readers.limits import Limits
from scoring.readers.names import is_hidden
from scoring.readers.report import clean
from scoring.tomlfile import decode_toml, line_of

from ..models import Task
from .gate import Gate
from .task_import import import_task

MOST_FOLDERS_DEEP = 40
NO_LIMITS = Limits(upload_bytes=2**62, unpacked_bytes=2**62, files=2**31, file_bytes=2**62)


def import_bundle(bundle: BinaryIO, uploader: User, *, slug: str = "", gate: Gate | None = None) -> Task:
    """Create a draft. `slug` replaces the bundle's own, so that an export can start the next edition."""
    with unpacked(bundle, settings.LIMITS) as task_file:
        if slug:
            _replace_slug(task_file, slug)
        return import_task(task_file, uploaded_by=uploader, gate=gate).task


@contextmanager
def task_file_at(given: Path) -> Iterator[Path]:
    """The task.toml of what the operator names: the file, its folder, or a bundle of any size."""
    if given.suffix.lower() == ".zip" and given.is_file():
        with given.open("rb") as bundle, unpacked(bundle, NO_LIMITS) as task_file:
            yield task_file
    else:
        yield given / "task.toml" if given.is_dir() else given


@contextmanager
def unpacked(bundle: BinaryIO, limits: Limits) -> Iterator[Path]:
    """The bundle's task.toml, in a temporary folder."""
    with tempfile.TemporaryDirectory() as scratch:
        paths = [_write(Path(scratch), name, content) for name, content in unpack(bundle, limits)]
        task_file = Path(scratch).resolve() / _find_task_file(paths)
        try:
            yield task_file
        except Refused as refused:
            # Where the server unpacked the bundle is nothing to its sender.
            folder = f"{task_file.parent}/"
            raise Refused(
                replace(
                    error,
                    file=error.file and error.file.removeprefix(folder),
                    message=error.message.replace(folder, "") if folder in error.message else error.message,
                )
                for error in refused.errors
            ) from None


def _write(folder: Path, name: str, content: bytes) -> PurePosixPath:
    path = PurePosixPath(name)
    if PureWindowsPath(name).anchor or ".." in path.parts:
        message = _("This file's path leads out of the bundle. Zip the task's folder again.")
        raise refusal("invalid-bundle", message, clean(name))
    message = _("This file's path is too long, or is used twice. Rename it, and zip the folder again.")
    if len(path.parts) > MOST_FOLDERS_DEEP:
        raise refusal("invalid-bundle", message, clean(name))
    try:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        with (folder / path).open("xb") as file:
            file.write(content)
    except (OSError, ValueError) as error:
        if is_full_disk(error):
            raise
        raise refusal("invalid-bundle", message, clean(name)) from None
    return path


def _find_task_file(paths: list[PurePosixPath]) -> PurePosixPath:
    found = [path for path in paths if path.name.lower() == "task.toml" and not is_hidden(str(path))]
    if not found:
        raise refusal("invalid-bundle", _("This zip holds no task.toml. Zip it together with its files."))
    top = min(len(path.parts) for path in found)
    first, *others = (path for path in found if len(path.parts) == top)
    if others:
        message = _("This zip holds more than one task.toml. Send one task at a time.")
        raise refusal("invalid-bundle", message, clean(str(others[0])))
    return first


def _replace_slug(task_file: Path, slug: str) -> None:
    """Rewrite the slug in its place, so that findings still name the right lines."""
    source = decode_toml(task_file.read_bytes())
    lines, number = source.split("\n"), line_of(source, ["slug"])
    if number:
        lines[number - 1] = f"slug = {json.dumps(slug)}"
        task_file.write_text("\n".join(lines), encoding="utf-8")
