"""The files of a kit or an archive, written as a zip or a folder."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from scoring.findings import refusal

from ..formats.files import File, encoded


def write_zip(files: Iterable[File], out: IO[bytes]) -> None:
    """Write a zip whose bytes depend on the files alone, so that building it again stores nothing new."""
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files:
            entry = zipfile.ZipInfo(name)
            entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
            with archive.open(entry, "w") as member:
                member.writelines(encoded(content))


def _require_ours(out: Path, readme: File) -> None:
    """Write over an earlier output of the same kind, which its README's heading tells, and nothing else.

    One that keeps a seal has a heading of its own, so that no earlier breakdown stays among its files.
    """
    name, content = readme
    heading = b"".join(encoded(content)).splitlines()[:1]
    is_ours = (out / name).is_file() and (out / name).read_bytes().splitlines()[:1] == heading
    if out.exists() and not is_ours and (out.is_file() or any(out.iterdir())):
        raise refusal("output-exists", "This holds other files. Name a new or empty folder.", str(out))


def write_folder(files: Iterable[File], out: Path) -> None:
    """Write files into a folder. The first of them is the README."""
    for number, (name, content) in enumerate(files):
        if number == 0:
            _require_ours(out, (name, content))
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        with (out / name).open("wb") as file:
            file.writelines(encoded(content))
