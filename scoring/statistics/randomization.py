"""Approximate randomization for all pairs of runs at once.

In a shuffle, each run of a pair keeps the statistics of some units, and gives the rest to the other.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..figures import MICRO, TINY, Numbers
from ..spans import Integers
from .samples import ROUNDING, Floats, Sample

# For one run and some earlier ones, as (rivals, figures): in how many shuffles they differ as they really do.
Judge = Callable[[int, range], Integers]

SINGLE_ROUNDING = 3e-7  # more than single precision can be off in a difference of two fractions
STEP_CELLS = 1 << 16  # keeps the inner loop's arrays in the processor's own cache
LABEL_STEP_CELLS = 1 << 18  # for a figure by label, whose function is dearer to call
TILE_RUNS = 64  # the rivals that meet every later run in turn, while their sums are in the shared cache
MAX_THREADS = 2
THREADS_FROM_RUNS = 40  # with fewer runs, threads cost more than they save


def p_values(samples: Mapping[str, Sample], shuffles: int, seed: int) -> Floats:
    """A symmetric (runs, runs, figures) array, for the samples that `gather` gives."""
    return (extreme_shuffles(samples, range(shuffles), seed) + 1) / (shuffles + 1)


def extreme_shuffles(samples: Mapping[str, Sample], shuffles: range, seed: int) -> Integers:
    """For each pair and figure, how many of these shuffles of the seed differ as much as the runs do."""
    tests = [(sample, _judge_any) for sample in samples.values()]
    if tuple(samples)[:3] == MICRO:
        tests[:3] = [(samples["f1"], _judge_micro)]
    return np.dstack([_count(sample, judge, shuffles, seed) for sample, judge in tests])


def _count(sample: Sample, judge: Callable[[Sample, Numbers], Judge], shuffles: range, seed: int) -> Integers:
    runs, units, block = sample.runs, sample.units, sample.block_draws
    as_extreme = np.zeros((runs, runs, len(MICRO) if judge is _judge_micro else 1), dtype=np.int64)
    tasks = [
        (run, range(first, min(first + TILE_RUNS, run)))
        for first in range(0, runs, TILE_RUNS)
        for run in range(first + 1, runs)
    ]
    generator = np.random.PCG64(seed).advance(shuffles.start * _words(units))
    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
        each = pool.map if runs >= THREADS_FROM_RUNS else map
        for done in shuffles[::block] if tasks else ():
            swaps = _coin_flips(generator, min(block, shuffles.stop - done), units).T
            counted = each(judge(sample, swaps), *zip(*tasks, strict=True))
            for (run, rivals), found in zip(tasks, counted, strict=True):
                as_extreme[run, rivals.start : rivals.stop] += found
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


def _judge_any(sample: Sample, swaps: Numbers) -> Judge:
    """The test of any figure, through its own function."""
    given, observed = sample.sums(swaps), sample.value(sample.totals)[:, 0]
    # What all runs share stays as it is in every shuffle.
    kept = [
        (total[:, :1] if is_shared else total).astype(part.dtype) - (0 if is_shared else part)
        for total, part, is_shared in zip(sample.totals, given, sample.is_shared, strict=True)
    ]
    columns = list(zip(kept, given, sample.is_shared, strict=True))
    step = max(1, min(STEP_CELLS, LABEL_STEP_CELLS // max(1, *map(len, given))) // swaps.shape[1])

    def quickly(keeper: slice, giver: slice) -> Numbers:
        return sample.value([own if same else own[:, keeper] + got[:, giver] for own, got, same in columns])

    def precisely(keeper: Integers | int, giver: Integers | int, shuffle: Integers) -> Numbers:
        sums = [
            own[:, 0] if same else own[:, keeper, shuffle].astype(np.float64) + got[:, giver, shuffle]
            for own, got, same in columns
        ]
        return sample.value([column.astype(np.float64, copy=False) for column in sums])

    def judge(run: int, rivals: range) -> Integers:
        size = np.maximum(np.maximum(np.abs(observed[rivals]), abs(observed[run])), 1)[:, None]
        threshold = np.abs(observed[rivals, None] - observed[run]) - ROUNDING * size
        excess, own = np.empty((len(rivals), swaps.shape[1])), slice(run, run + 1)
        for first in range(0, len(rivals), step):
            some = rivals[first : first + step]
            others = slice(some.start, some.stop)
            excess[first : first + step] = np.abs(quickly(own, others) - quickly(others, own))
        excess -= threshold

        # The few shuffles that are too close to call are worked out again in double precision.
        margin = np.where(threshold > 0, SINGLE_ROUNDING * sample.width * size, 0)
        place, shuffle = np.divmod(np.flatnonzero(np.abs(excess) < margin), swaps.shape[1])
        rival = place + rivals.start
        difference = np.abs(precisely(run, rival, shuffle) - precisely(rival, run, shuffle))
        excess[place, shuffle] = difference - threshold[place, 0]
        return np.count_nonzero(excess >= 0, axis=1, keepdims=True)

    return judge


def _judge_micro(sample: Sample, swaps: Numbers) -> Judge:
    """The test of P, R and F1 together, which share their sums and need no array to be made."""
    given, totals = _fraction_parts(sample.sums(swaps)), _fraction_parts(sample.totals)
    kept = totals.astype(given.dtype) - given
    np.maximum(kept[:, 1:], TINY, out=kept[:, 1:])
    return partial(_count_micro, _fractions(totals), kept, given)


def _fraction_parts(sums: list[Numbers]) -> Numbers:
    """Sums of TP, FP and FN as (runs, 4, draws): TP, then its denominators in P, R and F1."""
    tp, fp, fn = (column[0] for column in sums)
    return np.stack([tp, tp + fp, tp + fn, tp + (fp + fn) / 2], axis=1)


def _fractions(parts: Floats) -> Floats:
    """P, R and F1 from parts along axis 1."""
    return parts[:, :1] / np.maximum(parts[:, 1:], TINY)


def _count_micro(observed: Floats, kept: Numbers, given: Numbers, run: int, rivals: range) -> Integers:
    threshold = np.abs(observed[rivals] - observed[run]) - ROUNDING
    margin = np.where(threshold > 0, SINGLE_ROUNDING, 0)
    low, high = (threshold - margin).astype(kept.dtype), (threshold + margin).astype(kept.dtype)
    perhaps, surely = np.empty((2, len(rivals), 3, kept.shape[2]), dtype=bool)
    step = min(max(1, STEP_CELLS // kept[0].size), len(rivals))
    workspace = np.empty((2, step, *kept.shape[1:]), dtype=kept.dtype)
    kept_by_rivals, given_by_rivals = kept[rivals.start : rivals.stop], given[rivals.start : rivals.stop]
    for first in range(0, len(rivals), step):
        some = slice(first, min(first + step, len(rivals)))
        both = workspace[:, : some.stop - first]
        np.add(kept[run], given_by_rivals[some], out=both[0])
        np.add(kept_by_rivals[some], given[run], out=both[1])
        own, other = np.divide(both[:, :, :1], both[:, :, 1:], out=both[:, :, 1:])
        difference = np.abs(np.subtract(own, other, out=own), out=own)
        np.greater_equal(difference, low[some], out=perhaps[some])
        np.greater_equal(difference, high[some], out=surely[some])

    # The few shuffles that are too close to call are worked out again in double precision.
    rival, figure, shuffle = np.unravel_index(np.flatnonzero(perhaps ^ surely), surely.shape)
    own = _fractions(kept[run, :, shuffle].astype(np.float64) + given_by_rivals[rival, :, shuffle])
    other = _fractions(kept_by_rivals[rival, :, shuffle].astype(np.float64) + given[run, :, shuffle])
    difference = np.abs(own - other)[np.arange(len(figure)), figure]
    surely[rival, figure, shuffle] = difference >= threshold[rival, figure, 0]
    found = [np.count_nonzero(row) for rows in surely for row in rows]  # quicker than with `axis`
    return np.array(found, dtype=np.int64).reshape(len(rivals), 3)
