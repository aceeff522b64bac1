from fractions import Fraction
from math import sqrt

import numpy as np
import pytest

from scoring.counts import exact_f1, figures, ranks
from scoring.statistics import compare, holm, randomization
from tests import naive_scoring as naive


def random_runs(runs, documents, seed=0, most=6):
    return list(np.random.default_rng(seed).integers(most, size=(runs, documents, 3)))


@pytest.mark.parametrize("seed", range(4))
def test_p_values_agree_with_full_enumeration(seed):
    runs = random_runs(3, 10, seed, most=2 + 2 * seed)
    runs[2][1:] = 0  # some shuffles then have a zero denominator
    runs[1][0] = 0
    shuffles = 40_000
    found = compare(runs, shuffles=shuffles, seed=seed).p_values
    for a, b in [(0, 1), (0, 2), (1, 2)]:
        for estimate, p in zip(
            found[a, b], naive.exact_p_values(runs[a].tolist(), runs[b].tolist()), strict=True
        ):
            assert abs(estimate - p) <= 5 * sqrt(p * (1 - p) / shuffles) + 2 / shuffles


@pytest.mark.parametrize("scale", [1, 40_000, 10**9])
def test_each_shuffle_is_judged_as_in_double_precision(scale):
    """Large counts with small differences put many shuffles within single precision's rounding."""
    first, second = (run + scale * random_runs(1, 20, seed=9)[0] for run in random_runs(2, 20, most=3))
    swaps = randomization._coin_flips(np.random.PCG64(0), 300, 20).astype(bool)[:, :, None]

    def difference(one, other):
        return np.abs(np.subtract(naive.micro(one.tolist()), naive.micro(other.tolist())))

    shuffled = [difference(np.where(swap, second, first), np.where(swap, first, second)) for swap in swaps]
    as_extreme = (np.array(shuffled) >= difference(first, second) - 1e-12).sum(axis=0)
    assert compare([first, second], shuffles=300).p_values[0, 1].tolist() == ((as_extreme + 1) / 301).tolist()


def test_identical_runs_get_one_and_far_apart_runs_the_least_p():
    good, bad = np.tile([9, 1, 1], (60, 1)), np.tile([1, 9, 9], (60, 1))
    found = compare([good, bad, good], shuffles=99)
    assert found.p_values[0, 2].tolist() == [1, 1, 1]
    assert found.p_values[1, 0].tolist() == [0.01, 0.01, 0.01]
    assert found.ranks == [1, 3, 1]
    assert found.rank_intervals.tolist() == [[1, 1], [3, 3], [1, 1]]
    assert found.f1_intervals.tolist() == [[0.9, 0.9], [0.1, 0.1], [0.9, 0.9]]


def test_a_pair_depends_on_the_seed_and_not_on_other_runs_order_or_blocks(monkeypatch):
    runs = random_runs(randomization.THREADS_FROM_RUNS, 70)
    among_many = compare(runs, shuffles=500, seed=7)
    alone = compare([runs[30], runs[2]], shuffles=500, seed=7)
    assert among_many.p_values[2, 30].tolist() == alone.p_values[0, 1].tolist()
    assert among_many.f1_intervals[30].tolist() == alone.f1_intervals[0].tolist()
    assert compare(runs[:3], shuffles=500, seed=8).p_values.tolist() != among_many.p_values[:3, :3].tolist()
    monkeypatch.setattr(randomization, "BLOCK_SHUFFLES", 33)
    assert compare([runs[2], runs[30]], shuffles=500, seed=7).p_values.tolist() == alone.p_values.tolist()


def test_patients_are_swapped_and_resampled_whole():
    runs = random_runs(2, 12)
    by_patient = compare(runs, shuffles=999, units=np.arange(12) % 4)
    summed = compare([run.reshape(3, 4, 3).sum(axis=0) for run in runs], shuffles=999)
    assert by_patient.as_json("ab") == summed.as_json("ab")
    assert by_patient.as_json("ab") != compare(runs, shuffles=999).as_json("ab")


def test_intervals_agree_with_a_plain_bootstrap():
    runs = np.array(random_runs(4, 40))
    runs[0, :, 0] += 4
    runs[3, :, 1] += 9
    drawn = np.random.default_rng(5).integers(40, size=(20_000, 40))
    tp, fp, fn = runs[:, drawn].sum(axis=2).transpose(2, 0, 1)
    expected = np.percentile(2 * tp / (2 * tp + fp + fn), [2.5, 97.5], axis=1).T
    found = compare(list(runs), shuffles=1)
    assert found.f1_intervals == pytest.approx(expected, abs=0.004)
    assert found.rank_intervals.tolist() == [[1, 1], [2, 3], [2, 3], [4, 4]]


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6, 0.7])) == pytest.approx([0.12, 0.05, 0.12, 1, 1])
    plain = compare(random_runs(3, 30), shuffles=999)
    pairs = ([1, 2, 2], [0, 0, 1], 1)
    assert plain.with_holm().p_values[pairs].tolist() == holm(plain.p_values[pairs]).tolist()


@pytest.mark.parametrize("runs", [0, 1])
def test_too_few_runs_for_a_pair(runs):
    found = compare(random_runs(runs, 5), shuffles=9).with_holm().as_json(["a"] * runs)
    assert (len(found["runs"]), found["pairs"]) == (runs, [])


def test_runs_over_different_documents_are_refused():
    with pytest.raises(ValueError, match="same documents"):
        compare([*random_runs(1, 5), *random_runs(1, 6)])


def test_ranks_tell_apart_fractions_that_floats_cannot():
    close = [exact_f1(10**17, 1, 0), exact_f1(10**17 + 1, 1, 0)]
    assert float(close[0]) == float(close[1])
    assert ranks([*close, close[0], Fraction(0)]) == [2, 1, 2, 4]


def test_macro_f1_is_the_harmonic_mean_of_the_means():
    found = figures(np.array([[1, 0, 3], [1, 1, 0], [0, 0, 0]]))
    assert [found["macro_precision"], found["macro_recall"]] == pytest.approx([1 / 2, 5 / 12])
    assert found["macro_f1"] == pytest.approx(5 / 11)
    assert set(figures(np.zeros((2, 3), dtype=int)).values()) == {0}
