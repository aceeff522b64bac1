"""One run of a system over a set of texts, in a container with no network and within its caps."""

from __future__ import annotations

import io
import json
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from ..findings import Finding, phrase
from .cgroup import Counters
from .code import ENTRY
from .engine import Engine, EngineError
from .output import TooMuchOutput, entries, pack_output
from .system import System
from .workspace import new_folder, remove_container, remove_folder

NOBODY = 65534
FIRST_LOOK_SECONDS = 0.05
LONGEST_LOOK_SECONDS = 0.5
# Podman ends a container this long after its time, should its runner have died.
SPARE_SECONDS = 30
KILLED = 137
MB = 1 << 20


@dataclass(frozen=True)
class Caps:
    seconds: int = 3600
    memory_mb: int = 4096
    cpus: float = 2
    gpus: int = 0
    processes: int = 512
    scratch_mb: int = 1024
    output_mb: int = 100
    output_files: int = 100_000
    log_mb: int = 1


@dataclass(frozen=True)
class Outcome:
    # Why it gave no output. None where it ended well.
    failure: Finding | None
    seconds: float
    memory_mb: int | None
    log: str
    # A zip of /output, or nothing where that holds no file.
    output: bytes = b""
    warnings: tuple[Finding, ...] = ()


def run_container(
    engine: Engine,
    system: System,
    texts: Mapping[str, str],
    caps: Caps,
    look: Callable[[], None] = lambda: None,
) -> Outcome:
    """`look` is called while the system runs, and may raise to stop it."""
    inputs, outputs = new_folder(system.name), new_folder(system.name, in_memory=True)
    try:
        for name, text in texts.items():
            file = inputs / f"{name}.txt".replace("/", "_")
            file.write_bytes(text.encode(errors="surrogatepass"))
            file.chmod(0o644)
        try:
            container = engine.call("create", *_options(engine, system, caps, inputs, outputs))
            watch = _Watch(engine, container, caps, outputs, system.code is not None)
            cause = watch.until_it_ends(look)
        finally:
            remove_container(engine, system.name)
        output, skipped = io.BytesIO(), []
        try:
            skipped = [] if cause else pack_output(outputs, output, caps.output_mb * MB, caps.output_files)
        except TooMuchOutput:
            cause = "output-limit"
        peak = watch.counters and watch.counters.peak_bytes
        return Outcome(
            Finding(cause, _explanation(cause, caps, watch.status)) if cause else None,
            watch.seconds,
            math.ceil(peak / MB) if peak else None,
            watch.log[: caps.log_mb * MB].decode(errors="replace").replace("\0", "\ufffd"),
            output.getvalue(),
            _skipped_files(skipped),
        )
    finally:
        remove_folder(inputs.parent)
        remove_folder(outputs.parent)


def _options(engine: Engine, system: System, caps: Caps, inputs: Path, outputs: Path) -> list[str]:
    mounts = {"/input:ro": inputs, "/output:rw": outputs} | (
        {"/system:ro": system.code} if system.code else {}
    )
    options = [
        *("--name", system.name, "--hostname=system", "--pull=never", "--log-driver=none", "--network=none"),
        *("--cap-drop=ALL", "--security-opt=no-new-privileges", "--read-only", "--no-healthcheck"),
        *(
            f"--memory={caps.memory_mb}m",
            f"--memory-swap={caps.memory_mb}m",
            f"--pids-limit={caps.processes}",
        ),
        f"--cpus={min(caps.cpus, os.cpu_count() or 1)}",
        f"--tmpfs=/tmp:rw,exec,mode=1777,size={caps.scratch_mb}m",
        *(f"--volume={source}:{target}" for target, source in mounts.items()),
        *("--env=inputDataset=/input", "--env=outputDir=/output", "--env=HOME=/tmp"),
        *_user(engine),
        *_ulimits(),
    ]
    if engine.is_podman:
        options += [
            "--http-proxy=false",
            "--image-volume=ignore",
            f"--timeout={caps.seconds + SPARE_SECONDS}",
        ]
        options += [f"--device=nvidia.com/gpu={number}" for number in range(caps.gpus)]
    else:
        options += [f"--runtime={engine.runtime}"] if engine.runtime else []
        options += [f"--gpus={caps.gpus}"] if caps.gpus else []
    if system.code:
        return [*options, "--workdir=/system", "--entrypoint=/bin/sh", system.image_id, ENTRY]
    return [*options, system.image_id]


def _user(engine: Engine) -> list[str]:
    """Never root. Our own user where we are not root, so that we can read and remove the output."""
    if sys.platform != "linux" or os.getuid() == 0:
        return [f"--user={NOBODY}:{NOBODY}"]
    return [f"--user={os.getuid()}:{os.getgid()}", *(["--userns=keep-id"] if engine.is_podman else [])]


def _ulimits() -> list[str]:
    """Left alone, podman asks for more than it may have. A core dump would put the texts on the host."""
    most = {"nofile": 65536, "nproc": 16384, "core": 0}
    if sys.platform == "linux":
        import resource

        for name, limit in (("nofile", resource.RLIMIT_NOFILE), ("nproc", resource.RLIMIT_NPROC)):
            if (hard := resource.getrlimit(limit)[1]) != resource.RLIM_INFINITY:
                most[name] = min(most[name], hard)
    return [f"--ulimit={name}={value}:{value}" for name, value in most.items()]


@dataclass
class _Watch:
    engine: Engine
    container: str
    caps: Caps
    outputs: Path
    is_code: bool
    log: bytes = b""
    seconds: float = 0
    status: int = 0
    counters: Counters | None = None

    def until_it_ends(self, look: Callable[[], None]) -> str:
        """Gives the cause of its failure, if any. A container that overruns a cap is left to be removed."""
        began, pause = time.monotonic(), FIRST_LOOK_SECONDS
        # Podman leaves a file named oom in its working directory.
        client = self.engine.start("start", "--attach", self.container, cwd=self.outputs.parent)
        reader = threading.Thread(target=self._read_log, args=(cast(IO[bytes], client.stdout),), daemon=True)
        reader.start()
        try:
            while True:
                reader.join(pause)
                self.seconds, pause = time.monotonic() - began, min(pause * 1.2, LONGEST_LOOK_SECONDS)
                if cause := self._overrun():
                    return cause
                if not reader.is_alive():
                    return self._cause_of_exit(client.wait())
                look()
        finally:
            client.kill()
            client.wait()
            reader.join(1)

    def _read_log(self, stream: IO[bytes]) -> None:
        with stream:
            while len(self.log) <= self.caps.log_mb * MB and (chunk := os.read(stream.fileno(), 1 << 16)):
                self.log += chunk

    def _state(self) -> dict[str, Any]:
        return dict(json.loads(self.engine.call("inspect", "--format", "{{json .State}}", self.container)))

    def _overrun(self) -> str:
        if self.counters is None and (process_id := self._state()["Pid"]):
            self.counters = Counters(self.container, process_id)
        if self.counters:
            self.counters.read()
            if self.counters.was_refused_a_process:
                return "process-limit"
        if len(self.log) > self.caps.log_mb * MB:
            return "log-limit"
        try:
            for _ in entries(self.outputs, self.caps.output_mb * MB, self.caps.output_files):
                pass
        except TooMuchOutput:
            return "output-limit"
        return "time-limit" if self.seconds > self.caps.seconds else ""

    def _cause_of_exit(self, status: int) -> str:
        self.status = status
        state = self._state()
        if status < 0 or state["Running"]:
            raise EngineError("The engine's client ended before its container.")
        # Code starts from the organizers' image and our command, so a failed start is not its doing.
        if self.is_code and state["Status"] == "created":
            raise EngineError(self.log.decode(errors="replace").strip()[-500:])
        if not status:
            return ""
        if state["OOMKilled"] or status == KILLED:
            return "memory-limit"
        # The kernel keeps no count of these two once the container has ended, so its last words must tell.
        last_words = self.log[-2000:]
        if b"No space left on device" in last_words:
            return "scratch-limit"
        return "process-limit" if b"Resource temporarily unavailable" in last_words else "system-failed"


def _explanation(cause: str, caps: Caps, status: int) -> str:
    return {
        "time-limit": phrase("The system was stopped after {limit:,} s, its time limit.", limit=caps.seconds),
        "memory-limit": phrase(
            "The system needed more than its {limit:,} MB of memory.", limit=caps.memory_mb
        ),
        "process-limit": phrase(
            "The system started more than {limit} processes and threads.", limit=caps.processes
        ),
        "scratch-limit": phrase("The system filled /tmp, which holds {limit:,} MB.", limit=caps.scratch_mb),
        "output-limit": phrase(
            "The system's output is over {limit} MB or {files:,} files, or is nested too deeply.",
            limit=caps.output_mb,
            files=caps.output_files,
        ),
        "log-limit": phrase("The system printed more than {limit} MB. Make it quieter.", limit=caps.log_mb),
        "system-failed": phrase(
            "The system ended with exit status {status}. Its log may say why.", status=status
        ),
    }[cause]


def _skipped_files(names: list[str]) -> tuple[Finding, ...]:
    message = phrase("A link or special file in /output was skipped. Write ordinary files.")
    return (Finding("skipped-file", message, names[0][:200], count=len(names)),) if names else ()
