"""What a system wrote into /output. Links and special files are named, and never followed."""

from __future__ import annotations

import os
import stat
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

DEEPEST = 16


class TooMuchOutput(Exception):
    """The output is over its cap in bytes, files or depth."""


def entries(folder: Path, most_bytes: int, most_files: int) -> Iterator[tuple[Path, int]]:
    """Each entry's path and mode. A folder comes before it is entered."""
    used, count, waiting = 0, 0, [(folder, 0)]
    while waiting:
        parent, depth = waiting.pop()
        # A running system may remove or close what is being listed.
        with suppress(OSError), os.scandir(parent) as listing:
            for entry in listing:
                status = entry.stat(follow_symlinks=False)
                used, count = used + status.st_size, count + 1
                if used > most_bytes or count > most_files or depth == DEEPEST:
                    raise TooMuchOutput
                yield Path(entry.path), status.st_mode
                if stat.S_ISDIR(status.st_mode):
                    waiting.append((Path(entry.path), depth + 1))


def pack_output(folder: Path, out: IO[bytes], most_bytes: int, most_files: int) -> list[str]:
    """Write the files as a zip, once the container is gone. Gives the names of what was skipped."""
    files, skipped = {}, []
    for path, mode in entries(folder, most_bytes, most_files):
        name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
        if stat.S_ISDIR(mode) or stat.S_ISREG(mode):
            # The system may have closed it to us. Under a rootful engine it is not ours to open.
            with suppress(PermissionError):
                path.chmod(0o700)
        if stat.S_ISREG(mode):
            files[name] = path
        elif not stat.S_ISDIR(mode):
            skipped.append(name)
    if files:
        with zipfile.ZipFile(out, "w") as archive:
            for name, path in sorted(files.items()):
                archive.writestr(zipfile.ZipInfo(name), path.read_bytes(), zipfile.ZIP_DEFLATED, 1)
    return sorted(skipped)
