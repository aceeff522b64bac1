"""Storing and fetching the tallies behind results, and the documents that those of one gold share."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice

import numpy as np
from django.utils.translation import gettext as _

from competitions.domain.gold import load_gold
from competitions.models import GoldVersion
from core.errors import Denied
from scoring.findings import Refused
from scoring.own_scorer import aligned
from scoring.tally import Documents, Tally

from ..models import Result, StoredDocuments, StoredTally

# Well below any database's limit on a query's parameters.
IDS_IN_A_QUERY = 900


def store_tallies(result_id: int, tallies: Mapping[str, Tally], of_a_scorer: Collection[str] = ()) -> None:
    """Store a result's tallies by measure, in place of any that it has. A scorer's keep their documents."""
    rows = [
        StoredTally(
            result_id=result_id,
            measure=name,
            arrays=it.to_bytes(),
            documents=it.documents.names if name in of_a_scorer else None,
        )
        for name, it in tallies.items()
    ]
    StoredTally.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["result", "measure"], update_fields=["arrays"]
    )


def tallies_of(result: Result) -> dict[str, Tally]:
    """A result's stored tallies, by measure. Raises `ValueError` if one is damaged."""
    return {
        name: Tally.from_bytes(arrays) for name, arrays in result.tallies.values_list("measure", "arrays")
    }


def tallies_under(measure: str, result_ids: Sequence[int], documents: Documents | None = None) -> list[Tally]:
    """The tally of each of these results under one measure. A scorer's come over all their documents."""
    tallies: dict[int, Tally] = {}
    ids, have_own_documents = iter(result_ids), False
    while batch := list(islice(ids, IDS_IN_A_QUERY)):
        stored = StoredTally.objects.filter(result__in=batch, measure=measure)
        for pk, arrays, names in stored.values_list("result", "arrays", "documents").iterator(chunk_size=50):
            tallies[pk] = Tally.from_bytes(arrays, Documents(len(names), names) if names else documents)
            have_own_documents |= bool(names)
    found = [tallies[pk] for pk in result_ids]
    return aligned(found) if have_own_documents else found


def agrees(stored: Tally, fresh: Tally) -> bool:
    """Whether a fresh count gives a stored tally again. It may add labels to one that has none."""
    return stored == fresh or (stored.label is None and np.array_equal(stored.counts, fresh.counts))


def keep_documents(version: GoldVersion) -> None:
    """Store a gold's documents, unless they are stored. For workers, as it may read the gold."""
    if version.is_read and not StoredDocuments.objects.filter(gold=version).exists():
        scorer = load_gold(version).scorer
        row = StoredDocuments(gold=version, names=list(scorer.documents), patients=scorer.patients.tolist())
        StoredDocuments.objects.bulk_create([row], ignore_conflicts=True)


def documents_of(version: GoldVersion) -> Documents:
    """The names and patients of a gold's documents. For workers, as earlier releases did not store them."""
    try:
        keep_documents(version)
    except Refused as refused:
        message = _(
            "This release cannot read the gold of %(phase)s, which statistics by patient or across tracks "
            "need. %(cause)s"
        )
        raise Denied("unreadable-gold", message % {"phase": version.phase.title, "cause": refused}) from None
    stored = StoredDocuments.objects.get(gold=version)
    return Documents(len(stored.names), stored.names, np.array(stored.patients, dtype=np.int64))
