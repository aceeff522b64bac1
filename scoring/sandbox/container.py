"""One run of a container, with no network and within its caps."""

from __future__ import annotations

import io
import json
import math
import os
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, cast

from ..findings import Finding, phrase
from .cap_check import require_caps
from .cgroup import Counters
from .engine import Engine, EngineError, NeverStarted
from .options import MB, Caps, Container, engine_options
from .output import TooMuchOutput, entries, pack_output
from .workspace import new_folder, remove_container, remove_folder

FIRST_LOOK_SECONDS = 0.05
LONGEST_LOOK_SECONDS = 0.5
# Rootless podman copies the whole image as it creates the first container from it.
CREATE_SECONDS = 1800
KILLED = 137
# A log that is too long keeps its first bytes, and for the rest its end, where a traceback stands.
LOG_START_BYTES = 1 << 16
CUT = b"\n[The middle of this log is cut.]\n"
# How runc, crun and podman say that an image's own entry point or working directory is unusable.
BAD_ENTRY_POINT = re.compile(r'exec: \\?"|executable file .*not found|open executable|chdir|workdir ')


@dataclass(frozen=True)
class Outcome:
    # Why the container gave no output. None where it ended well.
    failure: Finding | None
    seconds: float
    memory_mb: int | None
    log: str
    # A zip of the output folder, or nothing where that holds no file.
    output: bytes = b""
    warnings: tuple[Finding, ...] = ()
    # How much it printed, before the log was cut.
    log_bytes: int = 0


def run_container(
    engine: Engine, container: Container, caps: Caps, look: Callable[[], None] = lambda: None
) -> Outcome:
    """Run a container to its end. `look` is called meanwhile, and may raise to stop it.

    Raises `EngineError` for what is not the program's doing, and `NeverStarted` if it did not run at all.
    """
    outputs = new_folder(container.name, in_memory=True)
    try:
        try:
            container_id = _create(engine, container, caps, outputs)
            watch = _Watch(engine, container_id, caps, outputs, bool(container.command))
            cause = watch.until_it_ends(look)
        finally:
            remove_container(engine, container.name)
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
            watch.log.decode(errors="replace").replace("\0", "\ufffd"),
            output.getvalue(),
            _skipped_files(skipped) + _cut_log(watch.log_bytes, caps),
            watch.log_bytes,
        )
    finally:
        remove_folder(outputs.parent)


def _create(engine: Engine, container: Container, caps: Caps, outputs: Path) -> str:
    try:
        if not engine.may_ignore_caps:
            require_caps(engine, container.name)
        return engine.call(
            "create", *engine_options(engine, container, caps, outputs), seconds=CREATE_SECONDS
        )
    except EngineError as error:
        raise NeverStarted(str(error)) from error


@dataclass
class _Watch:
    engine: Engine
    container: str
    caps: Caps
    outputs: Path
    has_our_command: bool
    log: bytearray = field(default_factory=bytearray)
    log_bytes: int = 0
    seconds: float = 0
    status: int = 0
    counters: Counters | None = None

    def until_it_ends(self, look: Callable[[], None]) -> str:
        """Start the container, and give the cause of its failure, if any. After an overrun it runs on."""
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
        most = self.caps.log_mb * MB
        with stream:
            while chunk := os.read(stream.fileno(), 1 << 16):
                self.log += chunk
                self.log_bytes += len(chunk)
                if len(self.log) > most:
                    self.log[LOG_START_BYTES : LOG_START_BYTES + len(CUT) + len(self.log) - most] = CUT

    def _state(self) -> dict[str, Any]:
        return dict(json.loads(self.engine.call("inspect", "--format", "{{json .State}}", self.container)))

    def _overrun(self) -> str:
        if self.counters is None and (process_id := self._state()["Pid"]):
            self.counters = Counters(self.container, process_id)
        if self.counters:
            self.counters.read()
            if self.counters.was_refused_a_process:
                return "process-limit"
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
        if state["Status"] == "created":
            complaint = self.log.decode(errors="replace").strip()
            if self.has_our_command or not BAD_ENTRY_POINT.search(complaint):
                raise NeverStarted(f"The container did not start: {complaint[-500:]}")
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
        "scratch-limit": phrase(
            "The system filled /tmp or /dev/shm, which hold {limit:,} MB each.", limit=caps.scratch_mb
        ),
        "output-limit": phrase(
            "The system's output is over {limit} MB or {files:,} files, or is nested too deeply.",
            limit=caps.output_mb,
            files=caps.output_files,
        ),
        "system-failed": phrase(
            "The system ended with exit status {status}. Its log may say why.", status=status
        ),
    }[cause]


def _cut_log(printed: int, caps: Caps) -> tuple[Finding, ...]:
    message = phrase("The log is over {limit} MB, so its middle was cut.", limit=caps.log_mb)
    return (Finding("log-cut", message),) if printed > caps.log_mb * MB else ()


def _skipped_files(names: list[str]) -> tuple[Finding, ...]:
    message = phrase("A link or special file in /output was skipped. Write ordinary files.")
    return (Finding("skipped-file", message, names[0][:200], count=len(names)),) if names else ()
