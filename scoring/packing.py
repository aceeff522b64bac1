"""A folder as one file, to store or to send."""

from __future__ import annotations

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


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
                if file.is_file() and not file.is_symlink() and not hidden:
                    archive.writestr(
                        zipfile.ZipInfo(inside.as_posix()), file.read_bytes(), zipfile.ZIP_DEFLATED
                    )
        packed.seek(0)
        yield packed
