"""The tokenizer and the sentence splitter."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

# Scripts that put no space between words get a token for each character.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
# Combining accents and Indic vowel signs, which `\w` leaves out.
MARKS = "\u0300-\u036f\u0900-\u0963"
LETTER = rf"[^\W\d_{UNSPACED}]"
TOKEN = re.compile(rf"{LETTER}+(?:[{MARKS}]+{LETTER}*)*|\d+|[^\s\ufeff\x00-\x1f\ud800-\udfff]")

# Bounds the memory that one unbroken line takes in the CRF.
LONGEST_SENTENCE = 1000


def tokenize(text: str) -> tuple[list[int], list[int]]:
    """The starts and the ends of runs of letters, runs of digits and single signs."""
    starts, ends = [], []
    for match in TOKEN.finditer(text):
        start, end = match.span()
        starts.append(start)
        word = match[0]
        if len(word) > 2 and not word[1:].islower():
            for seam in _seams(word):
                ends.append(start + seam)
                starts.append(start + seam)
        ends.append(end)
    return starts, ends


def _seams(word: str) -> Iterator[int]:
    """Where words were run together: `SmithAge`, `DRSmith`."""
    for index in range(1, len(word)):
        if word[index].isupper():
            rest = word[index + 1 : index + 3]
            if not word[index - 1].isupper() or (len(rest) == 2 and rest.isalpha() and rest == rest.lower()):
                yield index


@lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """A word without its case and accents."""
    letters = unicodedata.normalize("NFD", word.lower())
    return "".join(letter for letter in letters if not unicodedata.combining(letter)) or word


def sentences(words: list[str], gaps: list[str]) -> Iterator[range]:
    """Sentences as ranges of tokens. A doubtful full stop (`Dr.`) ends none, since no span crosses one."""
    ends = [index for index in range(1, len(words)) if _starts_sentence(words, gaps, index)]
    for first, last in pairwise([0, *ends, len(words)]):
        for start in range(first, last, LONGEST_SENTENCE):
            yield range(start, min(start + LONGEST_SENTENCE, last))


def _starts_sentence(words: list[str], gaps: list[str], index: int) -> bool:
    if gaps[index] == "line":
        is_wrapped = words[index - 1].isalnum() and words[index][0].islower()
        return not is_wrapped
    if index < 2 or words[index - 1] != "." or gaps[index] == "none":
        return False
    before = words[index - 2]
    return words[index][0].isupper() and len(before) > 4 and before.islower()
