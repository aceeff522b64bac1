"""Parse the lines of a CoNLL file, and turn BIO, IOB1, BIOES and BILOU tags into spans."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress, count

import numpy as np

from ..collector import MOST_FAULTS_IN_A_FILE

DOCSTART = "-DOCSTART-"
# The label of a bare B or I.
UNTYPED = "ENTITY"
TAG = re.compile(r"([BIMESLU])(?:-(\S.*))?", re.I)
COMMENT = re.compile(r"# ?\w+ = ")
HEADER = re.compile(r"(tokens?|words?|text|form)\s.*(tag|label|ner|pred|bio|iob)", re.I)
# Other white space may be part of a token, above all in a file whose encoding was garbled.
WORD = re.compile(r"[^ \t]+")
CONTINUING, CLOSING = "IMEL", "ELSU"


@dataclass
class Tokens:
    """`sentences` and `sections` list the tokens that come after a blank line and after `-DOCSTART-`."""

    words: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    sentences: list[int] = field(default_factory=list)
    sections: list[int] = field(default_factory=list)
    # The number and content of the first lines that have no tag.
    untagged: list[tuple[int, str]] = field(default_factory=list)


@lru_cache(maxsize=1024)
def parse_tag(tag: str) -> tuple[str, str] | None:
    """A tag's prefix and label. Of tags joined by commas, the first counts."""
    tag = tag.partition(",")[0].strip()
    if tag in ("O", "o"):
        return "O", ""
    match = TAG.fullmatch(tag)
    return (match[1].upper(), match[2] or UNTYPED) if match else None


def spans_of_tags(tags: Sequence[str], breaks: Container[int] = ()) -> list[tuple[int, int, str]]:
    """Each span's first token, the token after its last, and its label. Raises `ValueError` for a bad tag.

    A tag that continues nothing begins a span, and so does one at a position in `breaks`.
    """
    spans: list[tuple[int, int, str]] = []
    open_at, open_label = -1, ""
    for at, tag in enumerate(tags):
        if tag == "O":
            continue
        if not (parsed := parse_tag(tag)):
            raise ValueError(f"{tag!r} is not a tag such as O, B-LABEL or I-LABEL.")
        prefix, label = parsed
        if prefix == "O":
            continue
        if prefix in CONTINUING and at == open_at and label.upper() == open_label and at not in breaks:
            spans[-1] = spans[-1][0], at + 1, label
        else:
            spans.append((at, at + 1, label))
        open_at, open_label = -1 if prefix in CLOSING else at + 1, label.upper()
    return spans


def is_comment(line: str) -> bool:
    """A lone # and a hashtag are tokens."""
    if not line.startswith("#"):
        return False
    if len(words := line.split()) == 1:
        return line.startswith("###MEDLINE:")  # How JNLPBA heads an abstract.
    return bool(COMMENT.match(line)) or ((len(words) > 2 or words[0] == "#") and not parse_tag(words[-1]))


def parse_tokens(content: str) -> Tokens:
    lines = content.split("\n")
    return (
        DOCSTART not in content and "\xa0" not in content and _parse_even(content, lines)
    ) or _parse_lines(lines)


def _parse_even(content: str, lines: list[str]) -> Tokens | None:
    """The quick way, for a file in which every line has the same number of columns and nothing else."""
    numbers, cells = list(compress(count(1), map(str.strip, lines))), content.split()
    width = len(lines[numbers[0] - 1].split()) if numbers else 0
    if width < 2 or len(cells) != width * len(numbers) or (width > 2 and cells[0].isdecimal()):
        return None
    tags = cells[width - 1 :: width]
    if not all(map(parse_tag, set(tags))):
        return None
    return Tokens(cells[::width], tags, numbers, (np.flatnonzero(np.diff(numbers) > 1) + 1).tolist())


def _parse_lines(lines: list[str]) -> Tokens:
    tokens = Tokens()
    sample = [line for line in lines[:400] if line.strip() and not is_comment(line) and DOCSTART not in line]
    # Between tabs a token may hold spaces, unless most seem to: then the spaces separate columns too.
    by_tabs = 2 * sum(1 for line in sample if re.match(r"[^ \t]*\t", line)) > len(sample)
    # CoNLL-U and GermEval number the tokens in the first column.
    column = int(len(sample) > 1 and all(re.match(r"[-.0-9]+\s+\S+\s+\S", line) for line in sample))
    for number, line in enumerate(lines, 1):
        words = WORD.findall(line)
        if not words or words[0] == DOCSTART:
            tokens.sentences.append(len(tokens.words))
            if words:
                tokens.sections.append(len(tokens.words))
            continue
        cells = line.rstrip(" \t").split("\t") if by_tabs and "\t" in line else words
        tag = next((each for each in (words[-1], cells[-1]) if parse_tag(each)), None)
        if len(words) == 1 and tag and line[0] in " \t":
            continue  # Its token is white space, which no text keeps.
        if is_comment(line) or (not tag and not tokens.words and HEADER.match(line)):
            continue
        if not tag or len(words) == 1:
            tag = "O"
            if len(tokens.untagged) < MOST_FAULTS_IN_A_FILE:
                tokens.untagged.append((number, line))
        pieces = WORD.findall(cells[min(column, len(cells) - 1)]) or words[:1]
        tokens.words += pieces
        tokens.lines += [number] * len(pieces)
        tokens.tags += _spread(tag, len(pieces))
    return tokens


def _spread(tag: str, pieces: int) -> list[str]:
    """A token with spaces in it counts as several, since a text cannot show where it ends."""
    prefix, label = parse_tag(tag) or ("O", "")
    if pieces == 1 or prefix == "O":
        return [tag] * pieces
    first, last = "I" if prefix in CONTINUING else "B", "E" if prefix in CLOSING else "I"
    return [f"{each}-{label}" for each in (first, *"I" * (pieces - 2), last)]
