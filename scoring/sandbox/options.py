"""What a container runs and within which caps, and the engine's options that say so."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .engine import Engine

NOBODY = 65534
# Podman ends a container this long after its time, should its runner have died.
SPARE_SECONDS = 30
MB = 1 << 20
# Without these, libraries size their thread pools by the host's cores, and overrun the cap on threads.
THREAD_COUNTS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS"),
    *("RAYON_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "LOKY_MAX_CPU_COUNT", "PYTHON_CPU_COUNT", "GOMAXPROCS"),
)
# Docker's client fills each of these that is not set from its config.json, password and all.
PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy")


@dataclass(frozen=True)
class Caps:
    seconds: int = 3600
    memory_mb: int = 4096
    cpus: float = 2
    gpus: int = 0
    processes: int = 512
    # The size of /tmp, and of /dev/shm.
    scratch_mb: int = 1024
    output_mb: int = 100
    output_files: int = 100_000
    log_mb: int = 1


@dataclass(frozen=True)
class Container:
    """A command in an image, with the folders that it reads and the one that it writes."""

    # The execution's name, which the container and its folders bear.
    name: str
    image_id: str
    # Without a command, the image's own entry point starts.
    command: tuple[str, ...] = ()
    working_folder: str = ""
    # Read-only, by their paths in the container. Make them with `new_folder`: SELinux relabels them.
    mounts: Mapping[str, Path] = field(default_factory=dict)
    output_folder: str = "/output"
    environment: Mapping[str, str] = field(default_factory=dict)
    # The mounts that are not read-only after all. No cap holds there, so they are for organizers' programs.
    writable: tuple[str, ...] = ()


def engine_options(engine: Engine, container: Container, caps: Caps, outputs: Path | None) -> list[str]:
    """The arguments of the engine's `create` or `run`. `outputs` is mounted as the output folder."""
    cpus = min(caps.cpus, os.cpu_count() or 1)
    options = [
        *("--name", container.name, "--hostname=system", "--pull=never", "--log-driver=none"),
        *("--network=none", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--read-only"),
        *("--no-healthcheck", f"--memory={caps.memory_mb}m", f"--memory-swap={caps.memory_mb}m"),
        *(f"--pids-limit={caps.processes}", f"--cpus={cpus}", f"--shm-size={caps.scratch_mb}m"),
        f"--tmpfs=/tmp:rw,exec,mode=1777,size={caps.scratch_mb}m",
        # Z gives a folder this container's own SELinux label, and is ignored without SELinux.
        *(
            f"--volume={source}:{target}:{'rw' if target in container.writable else 'ro'},Z"
            for target, source in container.mounts.items()
        ),
        *([f"--volume={outputs}:{container.output_folder}:rw,Z"] if outputs else []),
        *(f"--env={name}={value}" for name, value in _environment(container, cpus).items()),
        *([f"--workdir={container.working_folder}"] if container.working_folder else []),
        *(f"--entrypoint={program}" for program in container.command[:1]),
        *_user_options(engine),
        *_ulimit_options(),
    ]
    if engine.is_podman:
        options += ["--http-proxy=false", "--image-volume=ignore"]
        options += [f"--timeout={caps.seconds + SPARE_SECONDS}"]
        options += [f"--device=nvidia.com/gpu={number}" for number in range(caps.gpus)]
    else:
        options += [f"--env={name}=" for proxy in PROXIES for name in (proxy, proxy.upper())]
        options += [f"--runtime={engine.runtime}"] if engine.runtime else []
        options += [f"--gpus={caps.gpus}"] if caps.gpus else []
    return [*options, container.image_id, *container.command[1:]]


def _environment(container: Container, cpus: float) -> dict[str, str]:
    return {
        "HOME": "/tmp",
        # The user has no line in the image's /etc/passwd, so programs that want its name look here.
        "USER": "system",
        # A stopped program never flushes what it printed.
        "PYTHONUNBUFFERED": "1",
        **dict.fromkeys(THREAD_COUNTS, str(math.ceil(cpus))),
        **container.environment,
    }


def _user_options(engine: Engine) -> list[str]:
    """The options for a container's user: never root, and else our own, so that the output is ours."""
    if sys.platform != "linux" or os.getuid() == 0:
        return [f"--user={NOBODY}:{NOBODY}"]
    return [f"--user={os.getuid()}:{os.getgid()}", *(["--userns=keep-id"] if engine.is_podman else [])]


def _ulimit_options() -> list[str]:
    """Ulimits within our own, which podman would exceed. A core dump would put the texts on the host."""
    most = {"nofile": 65536, "nproc": 16384, "core": 0}
    if sys.platform == "linux":
        import resource

        for name, limit in (("nofile", resource.RLIMIT_NOFILE), ("nproc", resource.RLIMIT_NPROC)):
            if (hard := resource.getrlimit(limit)[1]) != resource.RLIM_INFINITY:
                most[name] = min(most[name], hard)
    return [f"--ulimit={name}={value}:{value}" for name, value in most.items()]
