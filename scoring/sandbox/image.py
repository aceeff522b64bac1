"""A system sent as an image. The engine gets the team's layers and command alone, under our name."""

from __future__ import annotations

import io
import json
import platform
import posixpath
import subprocess
import tarfile
import tempfile
from collections.abc import Container
from contextlib import suppress
from hashlib import sha256
from typing import IO, Any, TypeVar

from ..findings import phrase, refusal
from .bounded import Bounded, decompressed, members, open_tar, too_large
from .engine import Engine, EngineError
from .workspace import image_name

# Volumes, labels and health checks are left behind, since an engine acts on them outside our caps.
KEPT_SETTINGS = ("Entrypoint", "Cmd", "WorkingDir")
KEPT_FIELDS = ("architecture", "variant", "os", "rootfs")
# What a file takes on disk beyond its bytes.
BLOCK_BYTES = 4096
# Of a manifest, a configuration or the engine's complaint.
LONGEST_READ = 8 << 20
COPY_BYTES = 1 << 20
DEEPEST_INDEX = 4
# The OCI's names for the kernel's.
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}

Files = dict[str, tarfile.TarInfo]
Image = TypeVar("Image")


def image_files(archive: tarfile.TarFile) -> Files | None:
    """The files of a saved image by their paths, or None where the archive is no saved image."""
    files = {posixpath.normpath(member.name): member for member in members(archive)}
    return files if is_image(files) else None


def is_image(paths: Container[str]) -> bool:
    """Whether an archive with these paths is a saved image."""
    return "run" not in paths and ("manifest.json" in paths or "oci-layout" in paths)


def load_image(
    engine: Engine, archive: tarfile.TarFile, files: Files, name: str, most_bytes: int, is_base: bool = False
) -> str:
    """Load an image under an id of this execution's alone, so that removing it takes nothing from another.

    A base image is one in which code runs, so it needs no entry point.
    """
    try:
        config, layers = _contents(archive, files)
        own_config = _rewritten(config, name, is_base)
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        message = phrase("The image is incomplete. Send the whole output of `docker save` or `podman save`.")
        raise refusal("unreadable-file", message) from error
    sizes = _plain_sizes(archive, layers, most_bytes)
    config_name = f"{sha256(own_config).hexdigest()}.json"
    layer_names = [f"{number}.tar" for number in range(len(layers))]
    manifest = [{"Config": config_name, "RepoTags": [f"{image_name(name)}:latest"], "Layers": layer_names}]
    with tempfile.TemporaryFile() as said:
        loader = engine.start("load", "--quiet", stdin=subprocess.PIPE, stdout=said)
        with suppress(BrokenPipeError), loader, tarfile.open(fileobj=loader.stdin, mode="w|") as copy:
            for path, data in ((config_name, own_config), ("manifest.json", json.dumps(manifest).encode())):
                _add(copy, path, io.BytesIO(data), len(data))
            # The engine gets the very bytes that were measured, and need know no compression.
            for path, layer, size in zip(layer_names, layers, sizes, strict=True):
                _add(copy, path, decompressed(_open(archive, layer)), size)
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


def _add(archive: tarfile.TarFile, path: str, content: IO[bytes], size: int) -> None:
    member = tarfile.TarInfo(path)
    member.size = size
    archive.addfile(member, content)


def _contents(archive: tarfile.TarFile, files: Files) -> tuple[dict[str, Any], list[tarfile.TarInfo]]:
    """An image's configuration and layers, from docker's format or the OCI's."""

    def read(path: str) -> Any:
        return json.loads(_open(archive, files[path]).read(LONGEST_READ))

    if "manifest.json" in files:
        image = _only(read("manifest.json"))
        return read(image["Config"]), [files[path] for path in image["Layers"]]
    # An index may lead to another, such as that of an image's platforms.
    manifest = read("index.json")
    for _ in range(DEEPEST_INDEX):
        if "manifests" in manifest:
            manifest = read(_only(_candidates(manifest["manifests"], files)))
    return read(_blob(manifest["config"])), [files[_blob(layer)] for layer in manifest["layers"]]


def _blob(descriptor: dict[str, Any]) -> str:
    return f"blobs/{descriptor['digest'].replace(':', '/')}"


def _candidates(descriptors: list[dict[str, Any]], files: Files) -> list[str]:
    """The blobs of an index that may be the image: no attestation, and if possible this machine's."""
    saved = {
        _blob(it): it.get("platform", {}).get("architecture") for it in descriptors if _blob(it) in files
    }
    machine = platform.machine().lower()
    ours = [blob for blob in saved if saved[blob] == ARCHITECTURES.get(machine, machine)]
    return ours or [blob for blob in saved if saved[blob] != "unknown"]


def _only(images: list[Image]) -> Image:
    if len(images) > 1:
        message = phrase("The archive holds {count} images. Save one alone.", count=len(images))
        raise refusal("no-system", message)
    return images[0]


def _rewritten(config: dict[str, Any], name: str, is_base: bool) -> bytes:
    given = config.get("config") or {}
    if not (is_base or given.get("Entrypoint") or given.get("Cmd")):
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


def _plain_sizes(archive: tarfile.TarFile, layers: list[tarfile.TarInfo], most_bytes: int) -> list[int]:
    """Each layer's length once decompressed. Its files count against the limit too, since some are sparse."""
    sizes: list[int] = []
    used = 0
    for layer in layers:
        plain = decompressed(_open(archive, layer))
        with open_tar(plain, most_bytes) as files:
            for member in members(files):
                used += member.size + BLOCK_BYTES
                if used > most_bytes:
                    raise too_large(most_bytes)
        while Bounded(plain, most_bytes).read(COPY_BYTES):
            pass
        sizes.append(plain.tell())
        if sum(sizes) > most_bytes:
            raise too_large(most_bytes)
    return sizes
