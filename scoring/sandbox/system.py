"""A team's system: its code unpacked or its image loaded, run on texts, and removed afterwards."""

from __future__ import annotations

import errno
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..findings import phrase, refusal
from ..readers import Limits
from .bounded import DAMAGE, Bounded, decompressed, open_tar
from .code import start_command, tar_entries, unpack_code, zip_entries
from .container import Outcome, run_container
from .engine import Engine
from .image import image_files, is_image, load_image
from .options import Caps, Container
from .workspace import new_folder, remove_folder, remove_traces

# How much larger than its upload's limit an image may be once unpacked.
UNPACKED_FACTOR = 3
TAR_NAME = re.compile(r"\.(tar|t?gz|t?bz2|t?xz|zst)$", re.IGNORECASE)


@dataclass(frozen=True)
class System:
    # The name of its containers and folders.
    name: str
    image_id: str
    # Where its code lies, unless it is an image.
    code: Path | None = None


@contextmanager
def installed(
    engine: Engine, upload: IO[bytes], name: str, image: str, limits: Limits, max_image_bytes: int
) -> Iterator[System]:
    """An upload made ready to run, or `Refused` for its faults. `image` is the one in which code runs."""
    try:
        yield _install(engine, upload, name, image, limits, max_image_bytes * UNPACKED_FACTOR)
    finally:
        remove_traces(engine, name)


@contextmanager
def installed_base(engine: Engine, saved: IO[bytes], name: str, max_image_bytes: int) -> Iterator[str]:
    """The id of a saved image in which code runs, loaded for as long as the block lasts."""
    most = max_image_bytes * UNPACKED_FACTOR
    try:
        with open_tar(saved, most) as archive:
            image_id = load_image(engine, archive, image_files(archive) or {}, name, most, is_base=True)
        yield image_id
    finally:
        remove_traces(engine, name)


def run_system(
    engine: Engine,
    system: System,
    texts: Mapping[str, str],
    caps: Caps,
    look: Callable[[], None] = lambda: None,
) -> Outcome:
    """Run a system on the texts. `look` is called meanwhile, and may raise to stop it."""
    inputs = new_folder(system.name)
    try:
        for name, text in texts.items():
            file = inputs / f"{name}.txt".replace("/", "_")
            file.write_bytes(text.encode(errors="surrogatepass"))
            file.chmod(0o644)
        container = Container(
            system.name,
            system.image_id,
            start_command(system.code) if system.code else (),
            "/system" if system.code else "",
            {"/input": inputs} | ({"/system": system.code} if system.code else {}),
            environment={"inputDataset": "/input", "outputDir": "/output"},
        )
        return run_container(engine, container, caps, look)
    finally:
        remove_folder(inputs.parent)


def _install(engine: Engine, upload: IO[bytes], name: str, image: str, limits: Limits, most: int) -> System:
    try:
        with ExitStack() as opened:
            upload.seek(0)
            if upload.read(2) == b"PK":
                zipped = opened.enter_context(zipfile.ZipFile(upload))
                _refuse_zipped_image(zipped)
                entries = zip_entries(zipped)
            else:
                archive = opened.enter_context(open_tar(_seekable_tar(upload, most, opened), most))
                if files := image_files(archive):
                    return System(name, load_image(engine, archive, files, name, most))
                entries = tar_entries(archive)
            code = unpack_code(entries, new_folder(name), limits)
    except (*DAMAGE, OSError) as error:
        # bz2 reports damage as an OSError without a number. Those with one are this machine's.
        if getattr(error, "errno", None) not in (None, errno.ENAMETOOLONG):
            raise
        message = phrase(
            "The system cannot be unpacked: {cause}. Send a whole zip or tar of its code, or a saved image, "
            "plain or compressed with gzip, bzip2, xz or zstd.",
            cause=ascii(getattr(error, "strerror", None) or str(error))[1:-1][:200],
        )
        raise refusal("unreadable-file", message) from error
    if not image:
        message = phrase("No image is named in which code could run. Send an image of your own.")
        raise refusal("no-image", message)
    return System(name, engine.image_id(image), code)


def _refuse_zipped_image(archive: zipfile.ZipFile) -> None:
    paths = [it for it in archive.namelist() if not it.endswith("/") and not it.startswith((".", "__MACOSX"))]
    if is_image(paths) or (len(paths) == 1 and TAR_NAME.search(paths[0])):
        message = phrase(
            "This zip holds a saved image or another archive. Send that file itself, without the zip: "
            "the output of `docker save` or `podman save`, plain or compressed with gzip."
        )
        raise refusal("no-system", message)


def _seekable_tar(upload: IO[bytes], most_bytes: int, opened: ExitStack) -> IO[bytes]:
    """The upload as a plain tar. It is decompressed once, onto disk, since an image is read out of order."""
    if (plain := decompressed(upload)) is upload:
        return upload
    copy = opened.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 (the stack closes it)
    shutil.copyfileobj(Bounded(plain, most_bytes), copy)
    copy.seek(0)
    return copy
