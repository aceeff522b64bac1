"""The folders, container and image of one execution. All bear its name, to be found after a crash."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .engine import Engine, EngineError

# Pages written here count against the writing container's memory, so no output can fill a disk.
SHARED_MEMORY = Path("/dev/shm")


def _roots() -> tuple[Path, Path]:
    disk = Path(tempfile.gettempdir())
    return disk, SHARED_MEMORY if SHARED_MEMORY.is_dir() else disk


def new_folder(name: str, *, in_memory: bool = False) -> Path:
    """A folder that a container's user can enter once it is mounted, and no other user of this machine."""
    folder = Path(tempfile.mkdtemp(prefix=f"{name}.", dir=_roots()[in_memory]), "files")
    folder.mkdir()
    folder.chmod(0o777 if in_memory else 0o755)
    return folder


def image_name(name: str) -> str:
    return f"localhost/{name}"


def leftovers(engine: Engine, prefix: str) -> set[str]:
    """The names of executions that begin with `prefix` and have anything on this machine."""
    folders = [path.name for root in _roots() for path in root.glob(f"{prefix}*")]
    images = [image.removeprefix(image_name("")) for image in engine.images()]
    return {it.partition(".")[0] for it in (*folders, *images, *engine.containers()) if it.startswith(prefix)}


def remove_container(engine: Engine, name: str) -> None:
    try:
        engine.call("rm", "--force", "--volumes", *(["--time", "0"] if engine.is_podman else []), name)
    except EngineError:
        if name in engine.containers():
            raise


def remove_folder(folder: Path) -> None:
    if os.name != "posix":
        shutil.rmtree(folder, ignore_errors=True)
        return
    # A system may nest folders deeper than shutil can go, and take away their permissions.
    for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
        subprocess.run([*command, str(folder)], stderr=subprocess.DEVNULL, check=False)


def remove_traces(engine: Engine, name: str) -> None:
    try:
        remove_container(engine, name)
        for image in engine.images():
            if image.partition(".")[0] == image_name(name):
                engine.call("rmi", image)
    finally:
        for folder in {path for root in _roots() for path in root.glob(f"{name}.*")}:
            remove_folder(folder)
