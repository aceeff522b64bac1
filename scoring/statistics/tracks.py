"""A ranking by the mean of several tracks' figures, with its intervals and p-values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..figures import Figure
from ..spans import Integers
from ..tally import Documents, Tally
from .comparison import Comparison, check_settings, comparison_of
from .samples import Sample, as_figure, checked_tallies, term_of

MEAN = "mean"


class TrackTallies(NamedTuple):
    """One track: each team's tally, or None where it has no run, and the figure that ranks there."""

    tallies: Sequence[Tally | None]
    rank_on: str | Figure = "f1"


def compare_across(
    tracks: Sequence[TrackTallies],
    *,
    shuffles: int = 9999,
    alpha: float = 0.1,
    seed: int = 0,
    by_patient: bool = False,
) -> Comparison:
    """Compare teams, given in the same order for every track, by the mean of their figures.

    A team gets 0 in a track that it lacks. Documents of one name are swapped and resampled together.
    """
    check_settings(alpha, shuffles, seed)
    if len({len(track.tallies) for track in tracks}) != 1:
        raise ValueError("Each track needs a tally, or None, for each of the same teams.")
    figures = [as_figure(track.rank_on) for track in tracks]
    if any(figure.lower_is_better for figure in figures):
        raise ValueError("A mean across tracks needs figures for which higher is better.")
    means = [
        sum((figure.exact(tally) for figure, tally in zip(figures, team, strict=True) if tally), Fraction(0))
        / len(tracks)
        for team in zip(*(track.tallies for track in tracks), strict=True)
    ]
    samples = gather_across(tracks, by_patient) if means else {}
    return comparison_of(samples, (MEAN,), {MEAN: means}, MEAN, shuffles, alpha, seed)


def gather_across(tracks: Sequence[TrackTallies], by_patient: bool = False) -> dict[str, Sample]:
    """What `compare_across` tests, as `gather` gives it: one sample, with a term for each track."""
    present = [checked_tallies([t for t in track.tallies if t], None, track.rank_on) for track in tracks]
    documents = [tallies[0].documents if tallies else Documents(0, ()) for tallies in present]
    units, strata = _shared_units(documents, by_patient)
    terms = []
    for track, tallies, unit in zip(tracks, present, units, strict=True):
        # In a track without any run, all teams have 0 under whichever figure.
        figure = as_figure(track.rank_on if tallies else "f1")
        nothing = _without_a_run(figure, tallies[0] if tallies else Tally.from_counts(np.zeros((0, 3))))
        statistics = [figure.statistics(tally) if tally else nothing for tally in track.tallies]
        terms.append(term_of(figure, statistics, unit, sum(strata)))
    return {MEAN: Sample(terms, strata)}


def _without_a_run(figure: Figure, other: Tally) -> Tally:
    """The statistics of a team that misses all the gold of another's tally, with 0 for each document."""
    columns = {name: other[name] * (name == "weight") for name in other.columns}
    if "fn" in columns:
        columns["fn"] = other["tp"] + other["fn"]
    missed = figure.statistics(replace(other, columns=columns))
    return replace(missed, columns={name: missed[name] * (name != "value") for name in missed.columns})


def _shared_units(tracks: Sequence[Documents], by_patient: bool) -> tuple[list[Integers], list[int]]:
    """The unit of each track's documents, and the sizes of the strata: units that have the same tracks."""
    numbers: dict[str, int] = {}
    places = []
    for documents in tracks:
        if documents.names is None:
            raise ValueError("A ranking across tracks needs tallies with their documents' names.")
        places.append(
            np.array([numbers.setdefault(n, len(numbers)) for n in documents.names], dtype=np.int64)
        )
    leader, before = np.arange(len(numbers)), None
    while by_patient and not np.array_equal(leader, before):  # type: ignore[arg-type]
        before = leader.copy()
        for documents, place in zip(tracks, places, strict=True):
            if documents.patients is not None:
                lowest = np.full(documents.patients.max(initial=0) + 1, len(numbers))
                np.minimum.at(lowest, documents.patients, leader[place])
                leader[place] = lowest[documents.patients]
    leaders, unit = np.unique(leader, return_inverse=True)
    is_in = np.zeros((len(leaders), len(tracks)), dtype=bool)
    for track, place in enumerate(places):
        is_in[unit[place], track] = True
    _, stratum, sizes = np.unique(is_in, axis=0, return_inverse=True, return_counts=True)
    position = np.argsort(np.argsort(stratum.ravel(), kind="stable"))
    return [position[unit[place]] for place in places], sizes.tolist() or [0]
