"""Place the tokens of a CoNLL file in the released texts: by their position, or by searching one text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from ...findings import Example, phrase
from ...spans import Integers
from ..collector import BATCH, Collector, Malformed
from ..mentions import skip_blanks
from ..names import composed, decomposed
from ..report import EXAMPLES, clean, excerpt
from .conll_tokens import Tokens, token_starts

# How BERT, SentencePiece and byte-level tokenizers mark their pieces.
PIECE_MARK = re.compile(r"^(##|▁|Ġ)")


class Places(NamedTuple):
    """Each token's start and end on a line that holds the texts end to end.

    `firsts` has the first token of each text, `origins` its start, and `breaks` the tokens that start afresh.
    """

    start: Integers
    end: Integers
    firsts: Integers
    origins: Integers
    breaks: Integers


def align_by_position(tokens: Tokens, documents: Sequence[str], collector: Collector) -> Places:
    """Take the tokens for those of the documents, whose texts are tokens joined by spaces."""
    texts = [collector.texts[name] for name in documents]
    released = " ".join(texts)
    is_same = released == tokens.text
    starts = tokens.starts if is_same else token_starts(released)
    sizes = np.fromiter(map(len, texts), dtype=np.int64, count=len(texts)) + 1
    origins = np.cumsum(sizes) - sizes
    firsts = np.searchsorted(starts, origins)
    differences = iter(()) if is_same else _differences(tokens, released, starts)
    shown = list(islice(differences, EXAMPLES))
    if len(tokens.starts) != len(starts):
        raise _misaligned(tokens, released, starts, shown[0][0] if shown else None)
    differing = len(shown) + sum(1 for _ in differences)
    if shown:
        message = phrase(
            "The token “{token}” is “{found}” in the released file. Tags are scored by their position: "
            "check that no token was dropped, added or moved.",
            token=excerpt(shown[0][1]),
            found=excerpt(shown[0][2]),
        )
        examples = (
            Example(
                clean(collector.file),
                int(tokens.lines[at]),
                documents[int(np.searchsorted(firsts, at, side="right")) - 1],
                mention=excerpt(ours),
                found=excerpt(theirs),
            )
            for at, ours, theirs in shown
        )
        collector.report.add("text-mismatch", message, examples, differing)
    collector.checks.count_tokens(len(tokens.lines), differing)
    # Where each document is a sentence, the run's own blank lines add nothing.
    breaks = firsts if documents[0].startswith("sentence") else np.concatenate([firsts, tokens.sentences])
    return Places(starts[:-1], starts[1:] - 1, firsts, origins, breaks)


def _differences(tokens: Tokens, released: str, starts: Integers) -> Iterator[tuple[int, str, str]]:
    """The position of each token that is not the released one, with both spellings."""
    shared = min(len(tokens.starts), len(starts)) - 1
    for first in range(0, shared, BATCH):
        stop = min(first + BATCH, shared)
        ours = tokens.text[tokens.starts[first] : tokens.starts[stop] - 1]
        theirs = released[starts[first] : starts[stop] - 1]
        if ours != theirs:
            pairs = zip(count(first), ours.split(" "), theirs.split(" "))
            yield from (
                each for each in pairs if each[1] != each[2] and composed(each[1]) != composed(each[2])
            )


def _misaligned(tokens: Tokens, released: str, starts: Integers, at: int | None) -> Malformed:
    size, expected = len(tokens.lines), len(starts) - 1
    at = min(size, expected) if at is None else at

    def word(text: str, starts: Integers) -> str:
        if at + 1 >= len(starts):
            return phrase("the end of the file")
        return f"“{excerpt(text[starts[at] : starts[at + 1] - 1])}”"

    message = phrase(
        "This file has {count} tokens, and the released file {expected:,}. They first differ here, where "
        "{token} stands for {found}. Give each released token one line, without splitting or dropping any.",
        count=f"{size:,}" if tokens.is_whole else phrase("at least {count:,}", count=size),
        expected=expected,
        token=word(tokens.text, tokens.starts),
        found=word(released, starts),
    )
    return Malformed(
        message, int(tokens.lines[at] if at < size else tokens.lines.max(initial=0) + 1), "misaligned"
    )


def _find(word: str, text: str, position: int) -> tuple[int, int] | None:
    """A token's offsets: where the last one ended if it is there, else at its next whole occurrence."""
    if word.isspace():
        return position, position + text.startswith(word, position)
    start = skip_blanks(text, position)
    if text.startswith(word, start):
        return start, start + len(word)
    bare = PIECE_MARK.sub("", word)
    for spelling in (bare, composed(bare), decomposed(bare)):
        if text.startswith(spelling, start):
            return start, start + len(spelling)
    while (start := text.find(word, start + 1)) > 0:
        if not (word[0].isalnum() and text[start - 1].isalnum()):
            return start, start + len(word)
    return None


def align_by_search(tokens: Tokens, document: str, collector: Collector) -> Places:
    """Find the tokens, in order, in the text of one document."""
    text, position = collector.texts[document], 0
    offsets, jumps = [], []
    for word, line in zip(tokens.text.split(" "), tokens.lines.tolist(), strict=False):
        # Nearly every word stands right here, or after one space.
        at = position + text.startswith(" ", position)
        if text.startswith(word, at) and word[0].isalnum():
            offsets.append((at, position := at + len(word)))
            continue
        found = _find(word, text, position)
        if not found or any(map(str.isalnum, text[position : found[0]])):
            jumps.append((line, excerpt(word), excerpt(text[position : position + 30].strip())))
        if not found:
            message = phrase(
                "From the token “{token}” on, the tokens are not in the text of {document}, which goes on "
                "“{found}”. Write each token as the text has it, in order.",
                token=jumps[0][1],
                document=clean(document),
                found=jumps[0][2],
            )
            raise Malformed(message, jumps[0][0], "misaligned")
        offsets.append(found)
        position = found[1]
    if jumps:
        message = phrase(
            "The token “{token}” was found only after passing over “{found}”. "
            "Give every word of the text a line, so that no token is taken for a later one.",
            token=jumps[0][1],
            found=jumps[0][2],
        )
        examples = (
            Example(clean(collector.file), line, clean(document), mention=word, found=passed)
            for line, word, passed in jumps
        )
        collector.report.add("text-mismatch", message, examples, len(jumps))
    collector.checks.count_tokens(len(offsets), len(jumps))
    start, end = np.array(offsets, dtype=np.int64).reshape(-1, 2).T
    first = np.zeros(1, dtype=np.int64)
    return Places(start, end, first, first, tokens.sentences)
