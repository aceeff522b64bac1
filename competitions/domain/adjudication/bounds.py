"""Corrected bounds, which an adjudicator gives as the words that a span should cover."""

import re

from django.utils.translation import gettext as _

from core.errors import Denied
from scoring.contents import Mark, fragments_of, mark_of
from scoring.structure import span_key

# Parts a span's fragments.
GAP = "…"
# How far from a span its corrected words are sought.
REACH = 300


def words_of(text: str, span: Mark) -> str:
    return f" {GAP} ".join(" ".join(text[start:end].split()) for start, end in fragments_of(span))


def corrected_span(text: str, span: Mark, words: str, label: str) -> Mark:
    """The span that covers the words where they stand nearest to `span`."""
    if words.split() == words_of(text, span).split():
        return span._replace(label=label)
    parts = [part for part in words.split(GAP) if part.strip()] if words.strip() not in text else [words]
    if not words.strip(f"{GAP} "):
        raise Denied("no-words", _("Give the words that the span should cover, or untick it."), status=400)
    joined = span_key([_nearest(text, span, part) for part in parts], 0, text)
    return mark_of(joined.fragments or [joined[:2]], label)


def _nearest(text: str, span: Mark, words: str) -> tuple[int, int]:
    pattern = re.compile(r"(?=({}))".format(r"\s+".join(map(re.escape, words.split()))))
    found = [match.span(1) for match in pattern.finditer(text, max(span.start - REACH, 0), span.end + REACH)]
    if not found:
        message = _(
            "“%(words)s” does not stand near this place. Give the words exactly as the text has them."
        )
        raise Denied("no-words", message % {"words": words.strip()}, status=400)
    return min(found, key=lambda each: abs(each[0] - span.start) + abs(each[1] - span.end))
