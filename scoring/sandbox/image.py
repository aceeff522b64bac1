"""A system sent as an image. The engine gets the team's layers and command alone, under our name."""

from __future__ import annotations

import io
import json
import posixpath
import subprocess
import tarfile
import tempfile
from contextlib import suppress
from hashlib import sha256
from typing import IO, Any

from ..findings import phrase, refusal
from .bounded import LONGEST_READ, decompressed, members, open_tar, too_large
from .engine import Engine, EngineError
from .workspace import image_name

# Volumes, labels and health checks are left behind, since an engine acts on them outside our caps.
KEPT_SETTINGS = ("Entrypoint", "Cmd", "WorkingDir")
KEPT_FIELDS = ("architecture", "variant", "os", "rootfs")
# What a file takes on disk beyond its bytes.
BLOCK_BYTES = 4096

Files = dict[str, tarfile.TarInfo]


def image_files(archive: tarfile.TarFile) -> Files | None:
    """None where the archive is no saved image."""
    files = {posixpath.normpath(member.name): member for member in members(archive)}
    return files if "run" not in files and files.keys() & {"manifest.json", "oci-layout"} else None


def load_image(engine: Engine, archive: tarfile.TarFile, files: Files, name: str, most_bytes: int) -> str:
    """Gives the image's id. It is this execution's alone, so removing it takes nothing from another."""
    try:
        config, layers = _contents(archive, files)
        own_config = _rewritten(config, name)
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        message = phrase("The image is incomplete. Send the whole output of `docker save` or `podman save`.")
        raise refusal("unreadable-file", message) from error
    _check_size(archive, layers, most_bytes)
    config_name = f"{sha256(own_config).hexdigest()}.json"
    layer_names = [f"{number}.tar" for number in range(len(layers))]
    manifest = [{"Config": config_name, "RepoTags": [f"{image_name(name)}:latest"], "Layers": layer_names}]
    with tempfile.TemporaryFile() as said:
        loader = engine.start("load", "--quiet", stdin=subprocess.PIPE, stdout=said)
        with suppress(BrokenPipeError), loader, tarfile.open(fileobj=loader.stdin, mode="w|") as copy:
            for path, data in ((config_name, own_config), ("manifest.json", json.dumps(manifest).encode())):
                _add(copy, path, io.BytesIO(data))
            for path, layer in zip(layer_names, layers, strict=True):
                _add(copy, path, _open(archive, layer))
        if loader.wait():
            said.seek(0)
            cause = said.read(LONGEST_READ).decode(errors="replace").strip()[-300:]
            if "no space left" in cause:
                raise EngineError(cause)
            raise refusal("unreadable-file", phrase("The engine cannot load the image: {cause}", cause=cause))
    return engine.image_id(image_name(name))


def _open(archive: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    if (stream := archive.extractfile(member)) is None:
        raise tarfile.ReadError("a part of the image is no file")
    return stream


def _add(archive: tarfile.TarFile, path: str, content: IO[bytes]) -> None:
    member = tarfile.TarInfo(path)
    member.size = content.seek(0, io.SEEK_END)
    content.seek(0)
    archive.addfile(member, content)


def _contents(archive: tarfile.TarFile, files: Files) -> tuple[dict[str, Any], list[tarfile.TarInfo]]:
    """The configuration and the layers, from docker's format or the OCI's."""

    def read(path: str) -> Any:
        return json.loads(_open(archive, files[path]).read(LONGEST_READ // 2))

    def blob(descriptor: dict[str, str]) -> str:
        return "blobs/" + descriptor["digest"].replace(":", "/")

    is_docker = "manifest.json" in files
    images = read("manifest.json") if is_docker else read("index.json")["manifests"]
    if len(images) > 1:
        message = phrase("The archive holds {count} images. Save one alone.", count=len(images))
        raise refusal("no-system", message)
    if is_docker:
        return read(images[0]["Config"]), [files[path] for path in images[0]["Layers"]]
    manifest = read(blob(images[0]))
    return read(blob(manifest["config"])), [files[blob(layer)] for layer in manifest["layers"]]


def _rewritten(config: dict[str, Any], name: str) -> bytes:
    given = config.get("config") or {}
    if not given.get("Entrypoint") and not given.get("Cmd"):
        raise refusal("no-system", phrase("The image has nothing to start. Give it an ENTRYPOINT."))
    settings = {key: given[key] for key in KEPT_SETTINGS if given.get(key)}
    # A variable without a value would be filled from the engine's own environment.
    settings |= {
        "Env": [line for line in given.get("Env") or () if "=" in line],
        "Labels": {"spanboard": name},
    }
    return json.dumps(
        {key: config[key] for key in KEPT_FIELDS if key in config} | {"config": settings}
    ).encode()


def _check_size(archive: tarfile.TarFile, layers: list[tarfile.TarInfo], most_bytes: int) -> None:
    """A layer may be compressed or hold sparse files, so its own size says little."""
    used = 0
    for layer in layers:
        with open_tar(decompressed(_open(archive, layer)), most_bytes) as files:
            for member in members(files):
                used += member.size + BLOCK_BYTES
                if used > most_bytes:
                    raise too_large(most_bytes)
