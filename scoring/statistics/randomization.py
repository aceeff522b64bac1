"""Approximate randomization for all pairs of runs at once."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..spans import Integers

Floats = NDArray[np.float64]

ROUNDING = 1e-12
BLOCK_CELLS = 1 << 20  # of a matrix of shuffles or resamples, so that memory stays flat
BLOCK_SHUFFLES = 2048
BLOCK_RIVALS = 8  # with BLOCK_SHUFFLES, keeps the inner loop's arrays in the processor's cache
MAX_THREADS = 4
THREADS_FROM_RUNS = 40  # with fewer runs, threads cost more than they save


def fraction_parts(counts: Integers) -> Floats:
    """(runs, units, 3) counts as (runs, 4, units): TP, then its denominators in P, R and F1.

    All four add up over units, and sums of halves are exact in floating point, in any order.
    """
    tp, fp, fn = counts.transpose(2, 0, 1)
    return np.stack([tp, tp + fp, tp + fn, tp + (fp + fn) / 2], axis=1)


def fractions(parts: Floats) -> Floats:
    """P, R and F1 from parts along axis 1, which are overwritten. A zero denominator has a zero TP."""
    denominators = parts[:, 1:]
    np.maximum(denominators, 0.5, out=denominators)
    quotients: Floats = np.divide(parts[:, :1], denominators, out=denominators)
    return quotients


def p_values(counts: Integers, shuffles: int, seed: int) -> Floats:
    """A symmetric (runs, runs, 3) array for P, R and F1."""
    parts = fraction_parts(counts)
    runs, _, units = parts.shape
    totals = parts.sum(axis=2, keepdims=True)
    as_extreme = np.zeros((runs, runs, 3), dtype=np.int64)
    generator = np.random.PCG64(seed)
    block = max(1, min(BLOCK_SHUFFLES, BLOCK_CELLS // max(units, 1)))
    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
        each = pool.map if runs >= THREADS_FROM_RUNS else map
        for done in range(0, shuffles, block):
            swaps = _coin_flips(generator, min(block, shuffles - done), units)
            swapped = (parts.reshape(runs * 4, units) @ swaps.T).reshape(runs, 4, len(swaps))
            for run, found in enumerate(each(partial(_count_extreme, totals, swapped), range(runs))):
                as_extreme[run, :run] += found
    as_extreme = as_extreme + as_extreme.transpose(1, 0, 2)
    as_extreme[np.diag_indices(runs)] = shuffles
    return (as_extreme + 1) / (shuffles + 1)


def _coin_flips(generator: np.random.PCG64, shuffles: int, units: int) -> Floats:
    """Raw bits, in whole words for each shuffle: neither the block size nor numpy's version changes them."""
    words = generator.random_raw((shuffles, units // 64 + 1)).astype("<u8")
    return np.unpackbits(words.view(np.uint8), axis=1, count=units).astype(np.float64)


def _count_extreme(totals: Floats, swapped: Floats, run: int) -> Integers:
    """For each earlier run, in how many shuffles it differs from `run` at least as much as it really does."""
    observed = fractions(totals[: run + 1].copy())
    threshold = np.abs(observed[:run] - observed[run]) - ROUNDING
    kept = totals[run] - swapped[run]
    found = np.zeros((run, 3), dtype=np.int64)
    for first in range(0, run, BLOCK_RIVALS):
        rivals = slice(first, min(first + BLOCK_RIVALS, run))
        own = kept + swapped[rivals]
        other = (totals[run] + totals[rivals]) - own
        difference = fractions(own)
        difference -= fractions(other)
        found[rivals] = np.count_nonzero(np.abs(difference, out=difference) >= threshold[rivals], axis=2)
    return found
