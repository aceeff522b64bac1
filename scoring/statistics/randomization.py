"""Approximate randomization for all pairs of runs at once."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..spans import Counts, Integers

Floats = NDArray[np.float64]

ROUNDING = 1e-12
SINGLE_ROUNDING = 3e-7  # more than single precision can be off in a difference of two fractions
# Stands in for a zero denominator, whose TP is zero too. It vanishes when added to any other count.
TINY = 1e-30
BLOCK_CELLS = 1 << 20  # of a matrix of shuffles or resamples, so that memory stays flat
BLOCK_SHUFFLES = 3400
BLOCK_RIVALS = 4  # with BLOCK_SHUFFLES, keeps the inner loop's arrays in the processor's cache
MAX_THREADS = 2
THREADS_FROM_RUNS = 40  # with fewer runs, threads cost more than they save


def fraction_parts(counts: Counts) -> Floats:
    """(runs, units, 3) counts as (runs, 4, units): TP, then its denominators in P, R and F1.

    All four add up over units, and sums of halves are exact in floating point, in any order.
    """
    tp, fp, fn = counts.transpose(2, 0, 1)
    return np.stack([tp, tp + fp, tp + fn, tp + (fp + fn) / 2], axis=1)


def fractions(parts: Floats) -> Floats:
    """P, R and F1 from parts along axis 1."""
    return parts[:, :1] / np.maximum(parts[:, 1:], TINY)


def p_values(counts: Counts, shuffles: int, seed: int) -> Floats:
    """A symmetric (runs, runs, 3) array for P, R and F1."""
    return (extreme_shuffles(counts, range(shuffles), seed) + 1) / (shuffles + 1)


def extreme_shuffles(counts: Counts, shuffles: range, seed: int) -> Integers:
    """For each pair and figure, how many of these shuffles of the seed differ as much as the runs do."""
    parts = fraction_parts(counts)
    runs, _, units = parts.shape
    totals = parts.sum(axis=2, keepdims=True)
    observed = fractions(totals)
    # Single precision is twice as quick, and holds sums of halves exactly below 2**23.
    rows = parts.reshape(runs * 4, units).astype(np.float32 if totals.max(initial=0) < 2**23 else np.float64)
    as_extreme = np.zeros((runs, runs, 3), dtype=np.int64)
    generator = np.random.PCG64(seed).advance(shuffles.start * _words(units))
    block = max(1, min(BLOCK_SHUFFLES, BLOCK_CELLS // max(units, runs, 1)))
    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
        each = pool.map if runs >= THREADS_FROM_RUNS else map
        for done in shuffles[::block]:
            swaps = _coin_flips(generator, min(block, shuffles.stop - done), units).astype(rows.dtype)
            given = (rows @ swaps.T).reshape(runs, 4, len(swaps))
            kept = totals.astype(rows.dtype) - given
            np.maximum(kept[:, 1:], TINY, out=kept[:, 1:])
            for run, found in enumerate(each(partial(_count_extreme, observed, kept, given), range(runs))):
                as_extreme[run, :run] += found
    as_extreme = as_extreme + as_extreme.transpose(1, 0, 2)
    as_extreme[np.diag_indices(runs)] = len(shuffles)
    return as_extreme


def _words(units: int) -> int:
    """How many random 64-bit words a shuffle takes."""
    return units // 64 + 1


def _coin_flips(generator: np.random.PCG64, shuffles: int, units: int) -> NDArray[np.uint8]:
    """Raw bits, in whole words for each shuffle: neither the block size nor numpy's version changes them."""
    words = generator.random_raw((shuffles, _words(units))).astype("<u8")
    return np.unpackbits(words.view(np.uint8), axis=1, count=units)


def _count_extreme(observed: Floats, kept: NDArray[Any], given: NDArray[Any], run: int) -> Integers:
    """For each earlier run, in how many shuffles it differs from `run` at least as much as it really does.

    In a shuffle, each run keeps some of its counts and gives the rest to the other.
    """
    threshold = np.abs(observed[:run] - observed[run]) - ROUNDING
    margin = np.where(threshold > 0, SINGLE_ROUNDING, 0)
    low, high = (threshold - margin).astype(kept.dtype), (threshold + margin).astype(kept.dtype)
    perhaps, surely = np.empty((2, run, 3, kept.shape[2]), dtype=bool)
    workspace = np.empty((2, BLOCK_RIVALS, *kept.shape[1:]), dtype=kept.dtype)
    for first in range(0, run, BLOCK_RIVALS):
        rivals = slice(first, min(first + BLOCK_RIVALS, run))
        both = workspace[:, : rivals.stop - first]
        np.add(kept[run], given[rivals], out=both[0])
        np.add(kept[rivals], given[run], out=both[1])
        own, other = np.divide(both[:, :, :1], both[:, :, 1:], out=both[:, :, 1:])
        difference = np.abs(np.subtract(own, other, out=own), out=own)
        np.greater_equal(difference, low[rivals], out=perhaps[rivals])
        np.greater_equal(difference, high[rivals], out=surely[rivals])

    # The few shuffles that are too close to call are worked out again in double precision.
    rival, figure, shuffle = np.unravel_index(np.flatnonzero(perhaps ^ surely), surely.shape)
    own = fractions(kept[run, :, shuffle].astype(np.float64) + given[rival, :, shuffle])
    other = fractions(kept[rival, :, shuffle].astype(np.float64) + given[run, :, shuffle])
    difference = np.abs(own - other)[np.arange(len(figure)), figure]
    surely[rival, figure, shuffle] = difference >= threshold[rival, figure, 0]
    found = [np.count_nonzero(row) for rows in surely for row in rows]  # quicker than with `axis`
    return np.array(found, dtype=np.int64).reshape(run, 3)
