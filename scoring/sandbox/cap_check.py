"""The check, from inside a container, that an engine applies its caps.

Rootless podman without a user session takes the options and ignores them. The check's image is made of this
machine's own shell, since a team's image could lie and an organizer's may have no shell.
"""

from __future__ import annotations

import io
import re
import subprocess
import sys
import tarfile
import time
from dataclasses import replace

from .engine import Engine, EngineError
from .options import MB, Caps, Container, engine_options
from .workspace import image_name

SHELL = "/bin/sh"
PROBE_CAPS = Caps(seconds=60, memory_mb=64, cpus=0.5, processes=37)
# For each cap: the first word of its file, and that file under cgroups version 2 and version 1.
CAP_FILES = {
    "memory": (PROBE_CAPS.memory_mb * MB, "memory.max", "memory/memory.limit_in_bytes"),
    "CPU": (int(PROBE_CAPS.cpus * 100_000), "cpu.max", "cpu/cpu.cfs_quota_us"),
    "processes": (PROBE_CAPS.processes, "pids.max", "pids/pids.max"),
}
# A container that shares the host's view of the cgroups finds its own by /proc/self/cgroup.
SHOW_FILES = """
while IFS=: read -r number _ path; do [ "$number" = 0 ] && own=$path; done < /proc/self/cgroup
for name; do
    for file in "/sys/fs/cgroup/$name" "/sys/fs/cgroup$own/$name"; do
        [ -r "$file" ] && read -r value _ < "$file" && echo "$name=$value"
    done
done
true
"""
# A session can end under a running site, so a pass is trusted for this long only.
TRUSTED_SECONDS = 600

_passed_at: dict[Engine, float] = {}


def ignored_caps(engine: Engine, name: str) -> list[str]:
    """The caps that the engine takes and does not apply. `name` is an execution's that has no container."""
    # Off Linux the engine has a virtual machine of its own, in which our shell cannot run.
    if sys.platform != "linux" or time.monotonic() - _passed_at.get(engine, -1e9) < TRUSTED_SECONDS:
        return []
    # gVisor shows a container cgroups of its own making, so the engine's default runtime is asked.
    shown = _cap_files(replace(engine, runtime="") if "runsc" in engine.runtime else engine, name)
    ignored = [
        cap for cap, (value, *files) in CAP_FILES.items() if not {f"{file}={value}" for file in files} & shown
    ]
    if not ignored:
        _passed_at[engine] = time.monotonic()
    return ignored


def require_caps(engine: Engine, name: str) -> None:
    if ignored := ignored_caps(engine, name):
        raise EngineError(
            f"{engine.program} does not apply its caps on {', '.join(ignored)}, so nothing is run. Rootless, "
            "it needs cgroups version 2, lingering and delegation: see the guide to sealed phases."
        )


def _cap_files(engine: Engine, name: str) -> set[str]:
    image = image_name(f"{name}.caps")
    files = [file for _, *files in CAP_FILES.values() for file in files]
    probe = Container(name, image, (SHELL, "-c", SHOW_FILES, SHELL, *files))
    engine.call("import", "-", image, given=_shell_layer())
    try:
        return set(engine.call("run", "--rm", *engine_options(engine, probe, PROBE_CAPS, None)).split())
    finally:
        engine.call("rmi", "--force", image)


def _shell_layer() -> bytes:
    """A tar of this machine's shell, with the libraries that it loads."""
    libraries = subprocess.run(["ldd", SHELL], capture_output=True, text=True, check=False).stdout
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w", dereference=True) as archive:
        for path in {SHELL, *re.findall(r"(/\S+) \(0x", libraries)}:
            archive.add(path)
    return layer.getvalue()
