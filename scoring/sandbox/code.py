"""A system sent as code: an archive with a file `run`, unpacked for the container to mount."""

from __future__ import annotations

import codecs
import shutil
import stat
import tarfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from ..findings import Refused, phrase, refusal
from ..readers import Limits
from .bounded import members, too_large, too_many_files

ENTRY = "run"
LONGEST_LINK = 4096
DEEPEST = 64
LONGEST_SHEBANG = 256


class Entry(NamedTuple):
    name: str
    size: int
    # A file has `open`, a symbolic link has `target`, and a folder has neither.
    open: Callable[[], IO[bytes] | None] | None = None
    target: str | None = None


def zip_entries(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")
        if name.endswith("/"):
            yield Entry(name, 0)
        elif stat.S_ISLNK(member.external_attr >> 16):
            with archive.open(member) as link:
                yield Entry(name, 0, target=link.read(LONGEST_LINK).decode())
        else:
            yield Entry(name, member.file_size, partial(archive.open, member))


def tar_entries(archive: tarfile.TarFile) -> Iterator[Entry]:
    files: dict[str, tarfile.TarInfo] = {}
    for member in members(archive):
        content = files.get(member.linkname) if member.islnk() else member
        if member.isdir() or member.issym():
            yield Entry(member.name, 0, target=member.linkname or None)
        elif content is not None and content.isfile():
            files[member.name] = content
            yield Entry(member.name, content.size, partial(archive.extractfile, content))
        else:
            raise _unusable(member.name)


def unpack_code(entries: Iterable[Entry], folder: Path, limits: Limits) -> Path:
    """Unpack the entries into `folder`, and give the folder that holds `run`."""
    used, links = 0, []
    for number, entry in enumerate(entries):
        used += entry.size
        if used > limits.unpacked_bytes:
            raise too_large(limits.unpacked_bytes)
        if number == limits.files:
            raise too_many_files(limits.files)
        if entry.target is None:
            _place(entry, folder)
        else:
            links.append(entry)
    # Links come last, so that no file is written through one.
    for entry in links:
        _place(entry, folder)
    return _find_entry(folder)


def as_unix_script(script: bytes) -> bytes:
    """A script without Windows's line ends and byte-order mark, which a shell takes as parts of commands."""
    return script.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def start_command(folder: Path) -> tuple[str, ...]:
    """The command for the folder's `run`: its shebang, or else the shell, from within that folder.

    The kernel would read the shebang too, but not where TMPDIR is mounted noexec.
    """
    with (folder / ENTRY).open("rb") as script:
        line = script.readline(LONGEST_SHEBANG).partition(b"\0")[0].decode(errors="replace")
    interpreter = line[2:].strip().split(maxsplit=1) if line.startswith("#!") else []
    # Through the shell, so that a missing interpreter is the program's failure, and stands in its log.
    return "/bin/sh", "-c", 'exec "$@"', ENTRY, *(interpreter or ["/bin/sh"]), ENTRY


def _place(entry: Entry, folder: Path) -> None:
    name = PurePosixPath(unicodedata.normalize("NFC", entry.name))
    if name.is_absolute() or ".." in name.parts or len(name.parts) > DEEPEST:
        raise _unusable(entry.name)
    path = folder / name
    is_folder = entry.open is None and entry.target is None
    try:
        for depth in range(1, len(name.parts) + is_folder):
            parent = folder.joinpath(*name.parts[:depth])
            if parent.is_symlink():
                raise _unusable(entry.name)
            parent.mkdir(exist_ok=True)
            parent.chmod(0o755)
        if entry.target is not None:
            path.symlink_to(entry.target)
        elif entry.open and (source := entry.open()):
            with source, path.open("wb") as file:
                shutil.copyfileobj(source, file)
            # Zips made on Windows know no modes, so every file may be run.
            path.chmod(0o755)
    except (FileExistsError, IsADirectoryError, NotADirectoryError) as error:
        raise _unusable(entry.name) from error


def _unusable(name: str) -> Refused:
    message = phrase(
        "The system's archive holds {name}, which is no ordinary file or link inside it. Leave it out.",
        name=ascii(name[:200]),
    )
    return refusal("unreadable-file", message)


def _find_entry(folder: Path) -> Path:
    inside = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    for top in (folder, *(inside if len(inside) == 1 else ())):
        script = top / ENTRY
        if not top.is_symlink() and not script.is_symlink() and script.is_file():
            script.write_bytes(as_unix_script(script.read_bytes()))
            return top
    message = phrase(
        "This is neither a saved image nor code. Code needs a file named run, at the top of its archive "
        "or in its one folder."
    )
    raise refusal("no-system", message)
