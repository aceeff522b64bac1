"""The systems' stay at a hospital. All that they write goes into one folder, which never leaves."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..disclosure import told_cause
from ..findings import Finding, Refused, refusal
from ..profile import Profile
from ..readers import Limits, read_texts
from ..readers.limits import MAX_IMAGE_BYTES
from ..sandbox import (
    Engine,
    Outcome,
    check_output,
    installed,
    installed_base,
    leftovers,
    remove_traces,
    run_system,
)
from .pack import IMAGE, TRIAL, Pack, system_path

ABOUT, ENDING, OUTPUT = "visit.json", "ending.json", "output.zip"


class Ending(NamedTuple):
    """How a system's containers ended. `failure` is blank where the system ran on the notes to its end."""

    failure: str = ""
    seconds: float | None = None
    memory_mb: int | None = None


@dataclass(frozen=True)
class Stay:
    pack: Pack
    profile: Profile
    notes: Mapping[str, str]
    folder: Path
    limits: Limits

    def folder_of(self, number: int) -> Path:
        return self.folder / f"system-{number}"

    def ending_of(self, number: int) -> Ending | None:
        file = self.folder_of(number) / ENDING
        return Ending(**json.loads(file.read_bytes())) if file.exists() else None

    def keep_findings(self, number: int, stage: str, *findings: Finding) -> None:
        listed = json.dumps([finding.as_json() for finding in findings], indent=2)
        _write(self.folder_of(number) / f"{stage}-findings.json", listed.encode())

    @contextmanager
    def held(self) -> Iterator[None]:
        """Hold the folder against a second visit. It must be new, or of this pack and these notes."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        notes = hashlib.sha256(json.dumps(self.notes).encode()).hexdigest()
        about, is_new = json.dumps({"pack": self.pack.sha256, "notes": notes}), not any(self.folder.iterdir())
        if is_new:
            (self.folder / ABOUT).write_text(about)
        if not (self.folder / ABOUT).exists() or (self.folder / ABOUT).read_text() != about:
            message = (
                "This folder is not of this pack and these notes. Remove it, or name another with --work."
            )
            raise refusal("other-visit", message, str(self.folder))
        with (self.folder / ABOUT).open() as lock:
            if sys.platform != "win32":
                import fcntl

                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    message = "Another `spanboard visit run` is at work in this folder."
                    raise refusal("visit-running", message, str(self.folder)) from None
            yield

    def run_systems(self, engine: Engine, tell: Callable[[int, str], None]) -> None:
        """Run each system that has not ended yet, and `tell` each step. Raises `EngineError`."""
        prefix = container_prefix(self.folder)
        name = f"{prefix}{uuid.uuid4().hex[:8]}"
        base_name, image = f"{name}-base", ""

        def remove_leftovers() -> None:
            # A base image sorts after the container that runs in it.
            for left in sorted(leftovers(engine, prefix)):
                remove_traces(engine, left)

        remove_leftovers()
        with ExitStack() as cleanup:
            # Again at the end, since a killed visit's engine may still have been creating a container.
            cleanup.callback(remove_leftovers)
            for number in self.pack.manifest.numbers:
                if self.ending_of(number):
                    tell(number, "ran before")
                    continue
                if not image and IMAGE in self.pack.manifest.files:
                    with self.pack.open(IMAGE) as saved:
                        image = cleanup.enter_context(
                            installed_base(engine, saved, base_name, MAX_IMAGE_BYTES)
                        )
                self.folder_of(number).mkdir(exist_ok=True)
                ending = self._run(engine, number, name, image, tell)
                # Written last: a system with this file is never run again.
                _write(self.folder_of(number) / ENDING, json.dumps(ending._asdict()).encode())
                tell(number, ending.failure or f"done in {ending.seconds:,.0f} s")

    def _run(
        self, engine: Engine, number: int, name: str, image: str, tell: Callable[[int, str], None]
    ) -> Ending:
        manifest, limits = self.pack.manifest, self.limits
        with self.pack.open(TRIAL) as file:
            trial = read_texts(file, limits=limits)
        with (
            self.pack.open(system_path(number)) as upload,
            ExitStack() as cleanup,
        ):

            def contain(stage: str, texts: Mapping[str, str]) -> Outcome:
                tell(number, f"running on the {stage} ({len(texts):,} texts)")
                outcome = run_system(engine, system, texts, manifest.caps)
                _write(self.folder_of(number) / f"{stage}.log", outcome.log.encode())
                return outcome

            try:
                system = cleanup.enter_context(
                    installed(engine, upload, name, image, limits, MAX_IMAGE_BYTES)
                )
                outcome, force = contain("trial", trial), number in manifest.forced
                check_output(outcome, self.profile, trial, manifest.folder or None, limits, force=force)
            except Refused as refused:
                self.keep_findings(number, "trial", *refused.errors, *refused.warnings)
                return Ending("trial-failed")
            outcome = contain("notes", self.notes)
        self.keep_findings(number, "notes", *filter(None, [outcome.failure]), *outcome.warnings)
        _write(self.folder_of(number) / OUTPUT, outcome.output)
        failure = told_cause(outcome.failure.code) if outcome.failure else ""
        return Ending(failure, outcome.seconds, outcome.memory_mb)


def container_prefix(folder: Path) -> str:
    """The start of a stay's container names, by which what a killed one left is found again."""
    return f"spanboard-visit-{hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]}-"


def _write(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, also where the power fails."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
