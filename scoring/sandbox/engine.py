"""Calls to the container engine's own command line, podman or docker."""

from __future__ import annotations

import os
import subprocess
from dataclasses import dataclass
from typing import Any

# The engine gets these variables alone, so that it has no secret of the site to pass on.
PASSED_ON = (
    *("PATH", "HOME", "USER", "TMP", "TEMP", "XDG_", "DBUS_", "DOCKER_", "CONTAINER_", "CONTAINERS_"),
    *("SYSTEMROOT", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA"),
)
CALL_SECONDS = 300


class EngineError(Exception):
    """The engine is missing, or failed at something that no system has a say in."""


class NeverStarted(EngineError):
    """A container did not start, so its program has seen nothing."""


@dataclass(frozen=True)
class Engine:
    program: str = "podman"
    # Such as runc or runsc. Blank leaves it to the engine.
    runtime: str = ""
    # For one's own system on one's own machine: containers run even where the caps do not hold.
    may_ignore_caps: bool = False

    @property
    def is_podman(self) -> bool:
        return self.program == "podman"

    def start(self, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
        """Start a command of the engine. Unless told otherwise, its errors join its output."""
        runtime = ["--runtime", self.runtime] if self.is_podman and self.runtime else []
        environment = {name: value for name, value in os.environ.items() if name.startswith(PASSED_ON)}
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        } | options
        try:
            return subprocess.Popen([self.program, *runtime, *arguments], env=environment, **options)
        except OSError as error:
            raise EngineError(f"{self.program} cannot be started: {error.strerror}.") from error

    def call(self, *arguments: str, given: bytes = b"", seconds: float | None = None) -> str:
        """Run a command of the engine with `given` as its input, and give its output."""
        with self.start(*arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                answer, complaint = process.communicate(given, seconds or CALL_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                raise EngineError(f"`{self.program} {arguments[0]}` did not answer.") from None
        if process.returncode:
            cause = complaint.decode(errors="replace").strip()[-500:]
            raise EngineError(f"`{self.program} {arguments[0]}` failed: {cause}")
        return answer.decode(errors="replace").strip()

    def image_id(self, name: str) -> str:
        """The id of an image that is on this machine. Nothing is ever pulled."""
        return self.call("image", "inspect", "--format", "{{.Id}}", "--", name)

    def containers(self) -> list[str]:
        return self.call("ps", "--all", "--format", "{{.Names}}").split()

    def images(self) -> list[str]:
        return self.call("images", "--format", "{{.Repository}}").split()
