"""A run as one named file, to store or to send."""

from __future__ import annotations

import os
import re
import stat
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

SUFFIXES = re.compile(
    r"(\.(zip|tar|t?gz|t?bz2?|t?xz|[ct]sv|jsonl?|ndjson|txt|ann|xml|xmi|xlsx|ods|conll|pubtator))+$",
    re.IGNORECASE,
)


def packed_name(path: Path) -> str:
    """The name of the file that `open_path` gives."""
    name = Path(os.path.abspath(path)).name  # noqa: PTH100 (resolve() would follow links)
    return f"{name}.zip" if path.is_dir() else name


def run_name(filename: str) -> str:
    """A file's name without suffixes such as .tar.gz, but with the dots of a name such as rate-0.01."""
    return (SUFFIXES.sub("", filename) if SUFFIXES.search(filename) else Path(filename).stem) or filename


def packed_run_name(path: str) -> str:
    """A short name for one of the runs that `list_runs` found: that of its file, or else of its folder."""
    folder, _, name = path.rpartition("/")
    if name.startswith("*"):
        return f"{run_name(folder.rpartition('/')[2])} {name[2:]}".strip()
    return run_name(name or folder.rpartition("/")[2])


@contextmanager
def open_path(path: Path) -> Iterator[IO[bytes]]:
    """A file as it is, or a folder as a zip that depends on names and contents alone."""
    if not path.is_dir():
        with path.open("rb") as stream:
            yield stream
        return
    with tempfile.TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for file in sorted(path.rglob("*")):
                inside = file.relative_to(path)
                hidden = any(part.startswith(".") for part in inside.parts)
                if file.is_symlink() and not hidden:  # Listed and not followed, so that reading warns of it.
                    link = zipfile.ZipInfo(inside.as_posix())
                    link.external_attr = stat.S_IFLNK << 16
                    archive.writestr(link, os.fsencode(file.readlink()))
                elif file.is_file() and not hidden:
                    archive.writestr(
                        zipfile.ZipInfo(inside.as_posix()), file.read_bytes(), zipfile.ZIP_DEFLATED
                    )
        packed.seek(0)
        yield packed
