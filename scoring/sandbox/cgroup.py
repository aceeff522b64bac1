"""The kernel's counters for a running container. They are out of sight where the engine is remote."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

ROOT = Path("/sys/fs/cgroup")


class Counters:
    """A container's peak memory, and whether it was refused a process, as of the last `read`."""

    def __init__(self, container_id: str, process_id: int) -> None:
        self.peak_bytes: int | None = None
        self.was_refused_a_process = False
        self._folders: list[Path] = []
        with suppress(OSError):
            for line in Path(f"/proc/{process_id}/cgroup").read_text().splitlines():
                _, controller, path = line.split(":", 2)
                # Version 2 names no controller.
                if container_id in path and controller in ("", "memory", "pids"):
                    self._folders.append(ROOT / controller / path.lstrip("/"))

    def read(self) -> None:
        if peak := self._number("memory.peak") or self._number("memory.max_usage_in_bytes"):
            self.peak_bytes = peak
        self.was_refused_a_process |= bool(self._number("pids.events"))

    def _number(self, name: str) -> int:
        for folder in self._folders:
            with suppress(OSError):
                if found := re.search(r"\d+", (folder / name).read_text()):
                    return int(found[0])
        return 0
