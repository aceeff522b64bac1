"""Parse hand-written TOML files however they were saved, and find the line of a key."""

from __future__ import annotations

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from .findings import phrase, refusal
from .readers.text import decode_lines

KeyPath = tuple[str | int, ...]

TOKEN = r"""(?sx)
    \#[^\n]*
  | "{3}(?:\\.|[^\\])*?"{3,5} | '{3}.*?'{3,5} | "(?:\\.|[^"\\])*" | '[^']*'
  | [\[\]{}=,.\n]
  | [^\s\[\]{}=,.\#"']+
"""


def decode_toml(data: bytes | str) -> str:
    """The text with plain line ends and no byte-order mark."""
    return decode_lines(data if isinstance(data, bytes) else data.encode(errors="replace"))


def parse_toml(data: bytes | str, file: str | None = None) -> dict[str, Any]:
    source = decode_toml(data)
    try:
        return tomllib.loads(source)
    except RecursionError:
        raise refusal("malformed", phrase("This TOML is nested too deeply."), file) from None
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        numbered = re.match(r"line (\d+)", place)
        line = int(numbered[1]) if numbered else source.rstrip("\n").count("\n") + 1
        if "\\" in source.split("\n")[line - 1]:
            fix = phrase("Put a value with backslashes in 'single quotes'.")
        else:
            fix = phrase("Check the quotes, commas and brackets on this line and the one before.")
        message = phrase("This is not valid TOML: {cause}. {fix}", cause=cause, fix=fix)
        raise refusal("malformed", message, file, line) from None


def line_of(source: str, path: Sequence[str | int]) -> int | None:
    """The line of a key such as ("phases", 1, "gold"), or else of the nearest table that should hold it."""
    lines = _key_lines(decode_toml(source))
    prefixes = (tuple(path[:length]) for length in range(len(path), 0, -1))
    return next((lines[prefix] for prefix in prefixes if prefix in lines), None)


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` most likely misspells."""
    import difflib

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    matches = difflib.get_close_matches(word[:200].lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def _key_lines(source: str) -> dict[KeyPath, int]:
    """Where each key and array item first appears. tomllib keeps no positions, so follow the tokens."""
    lines: dict[KeyPath, int] = {}
    table_counts: Counter[KeyPath] = Counter()
    table: KeyPath = ()
    value: KeyPath | None = None  # whose value is being read; None while a key is
    enclosing: list[tuple[str, KeyPath]] = []  # open arrays and inline tables
    key: list[str] = []
    header_brackets = 0
    line = 1

    def note(path: KeyPath) -> None:
        for length in range(1, len(path) + 1):
            lines.setdefault(path[:length], line)

    for token in re.findall(TOKEN, source):
        if token == "\n":
            if header_brackets:
                table = _table_path(key, header_brackets > 1, table_counts)
                note(table)
            if not enclosing:
                value, key, header_brackets = None, [], 0
        elif token in ("]", "}"):
            value = enclosing.pop()[1] if enclosing else value
        elif token == "," and enclosing and value:
            last = value[-1]
            value = (*value[:-1], last + 1) if enclosing[-1][0] == "[" and isinstance(last, int) else None
        elif token == "." or token.startswith("#"):
            pass
        elif value is not None:
            note(value)
            if token in ("[", "{"):
                enclosing.append((token, value))
                value = (*value, 0) if token == "[" else None
        elif token == "[":
            header_brackets += 1
        elif token == "=":
            value, key = (*(enclosing[-1][1] if enclosing else table), *key), []
            note(value)
        else:
            key.append(token.strip("\"'"))
        line += token.count("\n")
    return lines


def _table_path(header: list[str], is_array: bool, table_counts: Counter[KeyPath]) -> KeyPath:
    path: KeyPath = ()
    for position, name in enumerate(header, 1):
        path = (*path, name)
        if is_array and position == len(header):
            table_counts[path] += 1
        if table_counts[path]:
            path = (*path, table_counts[path] - 1)
    return path
