"""Make a run's annotations cost the same time in a background text as in a gold text.

Only the gold's texts are scored. A team that watched the clock could otherwise pack work into one text, and
so learn whether it is gold.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from .annotations import pieces
from .contents import annotations_of, contents_by_document
from .findings import phrase, refusal
from .readers.report import excerpt
from .scorer import Scorer
from .spans import Annotations, Corpus

# A text may have this many spans, fragments and relations, and one more for each of its characters.
SPARE_SPANS = 1000


class Background:
    """The released texts that `scorer` does not score."""

    def __init__(self, scorer: Scorer, released: Mapping[str, str]) -> None:
        self._scorer, self._released = scorer, released
        self._texts = {name: text for name, text in released.items() if name not in scorer.corpus.texts}

    def check_crowding(self, run: Annotations) -> None:
        """Refuse a run that has too many spans in one text, whether that is gold or background.

        Matching takes a little longer in one text than in another, and the cap keeps that too short to time.
        """
        if not self._texts:
            return
        rows = [pieces(run)[0], *([] if run.relations is None else [run.relations.head])]
        counts = np.bincount(run.document[np.concatenate(rows)])
        for number in np.flatnonzero(counts > SPARE_SPANS).tolist():
            name = run.documents[number]
            if counts[number] > (limit := SPARE_SPANS + len(self._released[name])):
                message = phrase(
                    "The run has {count:,} spans, fragments and relations in {document}, and the limit for a "
                    "text of its length is {limit:,}. Send what the system chose, not all it considered.",
                    count=int(counts[number]),
                    document=excerpt(name),
                    limit=limit,
                )
                raise refusal("limit-exceeded", message)

    def count_in_vain(self, run: Annotations, measures: Sequence[str]) -> None:
        """Score the run's background texts as its gold texts are scored, and drop the result."""
        if self._texts:
            self._decoy.score(run, measures)

    @cached_property
    def _decoy(self) -> Scorer:
        """A scorer in which each background text borrows the annotations of a gold text of similar length."""
        gold, profile = self._scorer.corpus, self._scorer.profile
        contents = contents_by_document(gold.spans, profile)
        lenders, borrowers = (_by_length(texts) for texts in (gold.texts, self._texts))
        borrowed = {
            name: contents[lenders[rank * len(lenders) // len(borrowers)]]
            for rank, name in enumerate(borrowers)
        }
        corpus = Corpus(dict(sorted(self._texts.items())), annotations_of(borrowed, profile))
        return Scorer(corpus, profile, dict.fromkeys(self._texts, 1))


def _by_length(texts: Mapping[str, str]) -> list[str]:
    return sorted(texts, key=lambda name: len(texts[name]))
