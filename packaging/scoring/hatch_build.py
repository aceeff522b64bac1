"""Assembles `spanboard_scoring` from the repository's scoring/, baselines/ and cli/."""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = "spanboard_scoring"
PARTS = {"scoring": PACKAGE, "baselines": f"{PACKAGE}.baselines", "cli": f"{PACKAGE}.cli"}
FROM_IMPORT = re.compile(rf"^([ \t]*from )({'|'.join(PARTS)})(?=[. ][\w. ]*import\b)", re.MULTILINE)
PLAIN_IMPORT = re.compile(rf"^[ \t]*import ({'|'.join(PARTS)})\b", re.MULTILINE)


def assemble(repository: Path, target: Path) -> None:
    for part, package in PARTS.items():
        left_out = shutil.ignore_patterns("__pycache__", ".*", *(["server"] if part == "cli" else []))
        shutil.copytree(repository / part, target.joinpath(*package.split(".")), ignore=left_out)
    for module in target.rglob("*.py"):
        source = module.read_text(encoding="utf-8")
        if PLAIN_IMPORT.search(source):
            raise ValueError(
                f"{module.relative_to(target)} must import our own parts with `from … import …`."
            )
        module.write_bytes(FROM_IMPORT.sub(lambda found: found[1] + PARTS[found[2]], source).encode())


class AssembleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise ValueError("This package is a copy, so it cannot be editable. Install it without -e.")
        self.scratch = tempfile.TemporaryDirectory()
        if not (Path(self.root) / PACKAGE).is_dir():  # a source distribution holds it ready
            assemble(Path(self.root).resolve().parents[1], Path(self.scratch.name))
            build_data["force_include"][str(Path(self.scratch.name) / PACKAGE)] = PACKAGE

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
