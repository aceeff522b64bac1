"""Sentences as lists of tags, such as B-PER, I-PER and O, turned into texts and spans."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import chain

import numpy as np

from .annotations import LabelIndex
from .profile import Profile, parse_profile
from .readers.formats.tags import listed_tags, spans_of_tags
from .spans import Annotations

TagLists = Sequence[Sequence[str]]
# Tags come without their words, so each token stands in a text as this.
TOKEN = "x "


def stand_in_texts(sentences: TagLists) -> dict[str, str]:
    """A text for each sentence, under names that sort as the sentences are ordered."""
    digits = len(str(len(sentences)))
    return {f"sentence-{number:0{digits}}": TOKEN * len(tags) for number, tags in enumerate(sentences, 1)}


def profile_of_tags(sentences: TagLists) -> Profile:
    _check_nesting(sentences)
    labels = listed_tags(list(set(chain.from_iterable(sentences)))).labels()
    if not labels:
        raise ValueError("The gold's tags mark no span, so they name no labels. Give a profile.")
    return parse_profile(f'name = "tags"\nlabels = {json.dumps(sorted(labels), ensure_ascii=False)}')


def annotate_tags(sentences: TagLists, profile: Profile, texts: dict[str, str]) -> Annotations:
    """The spans of lists of tags. `texts` are the gold's `stand_in_texts`, whose lengths they must have."""
    _check_nesting(sentences)
    if len(sentences) != len(texts):
        raise ValueError(f"The gold has {len(texts):,} sentences, and the run {len(sentences):,}.")
    lengths = np.fromiter(map(len, sentences), dtype=np.int64)
    expected = np.fromiter(map(len, texts.values()), dtype=np.int64) // len(TOKEN)
    if len(differing := np.flatnonzero(lengths != expected)):
        at = differing[0]
        raise ValueError(f"The sentence at index {at} has {lengths[at]} tags, and the gold's {expected[at]}.")
    origins = np.cumsum(lengths) - lengths
    first, stop, written, labels = spans_of_tags(listed_tags(list(chain.from_iterable(sentences))), origins)
    index = LabelIndex(profile)
    label = np.array([index[each] if each else 0 for each in labels], dtype=np.int64)[written]
    document = np.searchsorted(origins, first, side="right") - 1
    start, end = ((token - origins[document]) * len(TOKEN) for token in (first, stop))
    return Annotations(tuple(texts), tuple(index.labels), document, start, end - 1, label)


def _check_nesting(sentences: TagLists) -> None:
    first_tag = next(chain.from_iterable(sentences), "O")
    if not isinstance(first_tag, str) or (len(sentences) and isinstance(sentences[0], str)):
        raise ValueError('Give a list of tags for each sentence, as in [["B-PER", "O"]], with tags as text.')
