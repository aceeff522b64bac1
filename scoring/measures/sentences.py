"""An estimate of a text's sentences, for leak where the organizers give no counts."""

from __future__ import annotations

import re

# A sentence runs from a letter or digit to the end of its line, or to a stop before a capital.
SENTENCE_BREAK = re.compile(r"[\r\n]\s*|[.!?] +(?=[A-ZÀ-ÖØ-Þ¿¡])")


def estimate_sentences(text: str) -> int:
    return sum(any(map(str.isalnum, piece)) for piece in SENTENCE_BREAK.split(text))
