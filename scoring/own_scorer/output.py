"""What a scorer wrote: its figures, the tallies behind them, or its refusal."""

from __future__ import annotations

import io
import json
import math
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..figures import outside_figure
from ..findings import phrase, refusal
from ..readers.report import clean
from ..readers.text import decode_lines
from ..tally import Tally
from .tallies import read_tallies

SCORES_JSON, SCORES_TEXT, TALLIES, REFUSAL = "scores.json", "scores.txt", "tallies.csv", "refusal.txt"
LONGEST_REFUSAL, LONGEST_NAME = 2000, 100
# A figure may be rounded or cut after six decimals.
TOLERANCE = 1e-6


class ScorerFailed(Exception):
    """The scorer is at fault, not the run. The message may quote the gold, so it is for organizers."""


@dataclass(frozen=True)
class Scores:
    """A scorer's finite figures, and by figure the tallies, each with its own documents' names."""

    figures: dict[str, float]
    tallies: dict[str, Tally]


def read_scores(output: bytes, required: Iterable[str] = ()) -> Scores:
    """The scores in the zip of a scorer's output. Raises `Refused` for its refusal, and `ScorerFailed`."""
    files = _texts(output)
    if REFUSAL in files:
        text = files[REFUSAL].strip()[:LONGEST_REFUSAL].replace("\0", "")
        raise refusal("scorer-refused", text or phrase("The track's scorer cannot score this run."))
    written = _written_scores(files)
    figures = {name: value for name in written if (value := _finite(name, written[name])) is not None}
    for name in required:
        if name in written and name not in figures:
            message = phrase(
                "The scorer gave “{name}” as {value}, which is no finite number.",
                name=name,
                value=clean(repr(written[name])),
            )
            raise ScorerFailed(message)
        if name not in figures:
            names = clean(", ".join(figures)) or "–"
            raise ScorerFailed(
                phrase("The scorer gave no figure “{name}”. It gave: {names}.", name=name, names=names)
            )
    if not figures:
        raise ScorerFailed(phrase("The scorer gave no figure that is a finite number."))
    try:
        tallies = read_tallies(files[TALLIES]) if TALLIES in files else {}
    except ValueError as error:
        raise ScorerFailed(*error.args) from None
    for name, tally in tallies.items():
        _check_adds_up(name, tally, figures)
    return Scores(figures, tallies)


def _texts(output: bytes) -> dict[str, str]:
    if not output:
        return {}
    with zipfile.ZipFile(io.BytesIO(output)) as archive:
        names = {SCORES_JSON, SCORES_TEXT, TALLIES, REFUSAL}.intersection(archive.namelist())
        return {name: decode_lines(archive.read(name)) for name in names}


def _written_scores(files: Mapping[str, str]) -> dict[str, Any]:
    if SCORES_JSON in files:
        try:
            scores = json.loads(files[SCORES_JSON])
        except (ValueError, RecursionError):
            scores = None
        if not isinstance(scores, dict):
            raise ScorerFailed(phrase("The scorer's scores.json is no JSON object of names and numbers."))
        return scores
    if SCORES_TEXT not in files:
        raise ScorerFailed(phrase("The scorer wrote neither scores.json nor scores.txt into /app/output."))
    # Not as YAML: CodaLab's scorers also write `name:0.5`, which that takes for one word.
    lines = (line.rpartition(":") for line in files[SCORES_TEXT].splitlines())
    return {name.strip().strip("\"'"): value.strip() for name, _, value in lines}


def _finite(name: str, value: Any) -> float | None:
    if isinstance(value, bool) or not (name.isprintable() and 0 < len(name) <= LONGEST_NAME):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _check_adds_up(name: str, tally: Tally, figures: Mapping[str, float]) -> None:
    if name not in figures:
        message = phrase("tallies.csv has the figure “{name}”, which the scores lack.", name=clean(name))
        raise ScorerFailed(message)
    tallied = outside_figure(name, tally).of(tally)
    if abs(tallied - figures[name]) > TOLERANCE:
        message = phrase(
            "The scorer gave “{name}” as {given:.6f}, but its tallies give {tallied:.6f}.",
            name=name,
            given=figures[name],
            tallied=tallied,
        )
        raise ScorerFailed(message)
