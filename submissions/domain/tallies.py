"""Storing and fetching the tallies behind results. They all list the gold's documents in one order."""

import io
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from competitions.domain.gold import load_gold
from competitions.models import GoldVersion
from scoring.spans import Counts, Integers

from ..models import Result, StoredPatients, StoredTally

# Well below any database's limit on a query's parameters.
IDS_IN_A_QUERY = 900


def pack_tally(tally: Counts) -> bytes:
    packed = io.BytesIO()
    np.savez_compressed(packed, counts=tally)
    return packed.getvalue()


def unpack_tally(packed: bytes | memoryview) -> Counts:
    with np.load(io.BytesIO(packed)) as archive:
        counts: Counts = archive["counts"]
    return counts


def store_tallies(result_id: int, tallies: Mapping[str, Counts]) -> None:
    """Store a result's tallies by measure, in place of any that it has for those measures."""
    rows = [
        StoredTally(result_id=result_id, measure=name, arrays=pack_tally(it)) for name, it in tallies.items()
    ]
    StoredTally.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["result", "measure"], update_fields=["arrays"]
    )


def tallies_of(result: Result) -> dict[str, Counts]:
    """A result's stored tallies, by measure."""
    return {name: unpack_tally(arrays) for name, arrays in result.tallies.values_list("measure", "arrays")}


def tallies_under(measure: str, result_ids: Sequence[int]) -> list[Counts]:
    """The tally of each of these results under one measure."""
    tallies, ids = {}, iter(result_ids)
    while batch := list(islice(ids, IDS_IN_A_QUERY)):
        stored = StoredTally.objects.filter(result__in=batch, measure=measure).values_list("result", "arrays")
        tallies |= {pk: unpack_tally(arrays) for pk, arrays in stored.iterator(chunk_size=50)}
    return [tallies[pk] for pk in result_ids]


def keep_patients(version: GoldVersion) -> None:
    """Store the patients of a gold's documents, unless they are stored. For workers: it may read the gold."""
    if not StoredPatients.objects.filter(gold=version).exists():
        patients = StoredPatients(gold=version, numbers=load_gold(version).scorer.patients.tolist())
        StoredPatients.objects.bulk_create([patients], ignore_conflicts=True)


def patients_of(version: GoldVersion) -> Integers:
    """Each document's patient, as a number."""
    keep_patients(version)
    return np.array(StoredPatients.objects.get(gold=version).numbers, dtype=np.int64)
