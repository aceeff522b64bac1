from dataclasses import replace
from fractions import Fraction
from math import sqrt

import numpy as np
import pytest

from scoring.counts import figures, ranks
from scoring.figures import FIGURES
from scoring.statistics import (
    compare,
    correction,
    detectable_difference,
    gather,
    holm,
    randomization,
    samples,
)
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
    monkeypatch.setattr(samples, "BLOCK_DRAWS", 33)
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
    close = [FIGURES["f1"].of_totals(10**17, 1, 0), FIGURES["f1"].of_totals(10**17 + 1, 1, 0)]
    assert float(close[0]) == float(close[1])
    assert ranks([*close, close[0], Fraction(0)]) == [2, 1, 2, 4]


def test_macro_f1_is_the_harmonic_mean_of_the_means():
    found = figures(np.array([[1, 0, 3], [1, 1, 0], [0, 0, 0]]))
    assert [found["macro_precision"], found["macro_recall"]] == pytest.approx([1 / 2, 5 / 12])
    assert found["macro_f1"] == pytest.approx(5 / 11)
    assert set(figures(np.zeros((2, 3), dtype=int)).values()) == {0}


def test_halves_are_ranked_and_shuffled_as_their_doubles_are():
    doubled = random_runs(3, 30)
    for run in doubled:
        run[:, 1:] = 2 * run[:, 1:] + run[:, :1] % 2  # each side has whole spans
    halves = compare([run / 2 for run in doubled], shuffles=999, units=np.arange(30) // 2)
    assert halves.as_json("abc") == compare(doubled, shuffles=999, units=np.arange(30) // 2).as_json("abc")
    assert [FIGURES[name].of_totals(0.5, 1.5, 2.5) for name in ("precision", "recall", "f1")] == [
        Fraction(1, 4),
        Fraction(1, 6),
        Fraction(1, 5),
    ]


@pytest.mark.parametrize(
    ("rank_on", "other", "expected"), [("recall", 1, [1, 3, 1]), ("precision", 2, [3, 1, 2])]
)
def test_ranks_and_intervals_follow_the_figure_that_ranks(rank_on, other, expected):
    noise = random_runs(1, 50, most=3)[0] * [1, 0, 0]
    runs = [noise + row for row in ([8, 20, 1], [5, 0, 4], [8, 3, 1])]
    found, on_f1 = compare(runs, shuffles=99, rank_on=rank_on), compare(runs, shuffles=99)
    assert (found.ranks, on_f1.ranks) == (expected, [3, 2, 1])
    assert found.rank_intervals.tolist() == [[rank, rank] for rank in expected]
    assert found.f1_intervals.tolist() == on_f1.f1_intervals.tolist()
    # Either figure is the F1 of counts in which both kinds of error are its own.
    as_f1 = compare([run[:, [0, 3 - other, 3 - other]] for run in runs], shuffles=99)
    assert (found.values, found.intervals.tolist()) == (as_f1.f1, as_f1.f1_intervals.tolist())
    assert found.ranked_p_values.tolist() == as_f1.ranked_p_values.tolist()
    first = found.as_json("abc")["runs"][0]
    assert (first[rank_on], first[f"{rank_on}_interval"]) == (found.values[0], found.intervals[0].tolist())


def ladder(runs, documents=40):
    """Runs from good to bad, of which neighbours are alike and the ends far apart."""
    found = np.random.default_rng(0).binomial(20, np.linspace(0.99, 0.3, runs)[:, None], (runs, documents))
    return list(np.stack([found, (20 - found) // 2, 20 - found], axis=2))


def test_holm_draws_more_shuffles_where_it_could_not_decide():
    runs = ladder(46)
    plain = compare(runs)
    before = plain.p_values.copy()
    corrected = plain.with_holm()
    assert (corrected.pairs, corrected.holm_shuffles, corrected.undecided.any()) == (1035, 19_999, False)
    assert corrected.p_values[0, -1].tolist() == pytest.approx([1035 / 20_000] * 3)
    assert corrected.p_values[20, 21, 2] == 1
    assert plain.p_values.tolist() == before.tolist()

    upper = np.triu_indices(46, k=1)
    refined = np.where(before <= 10 / 10_000, compare(runs, shuffles=19_999).p_values, before)
    assert corrected.p_values[upper][:, 2].tolist() == holm(refined[upper][:, 2]).tolist()
    assert corrected.with_holm().p_values.tolist() == corrected.p_values.tolist()
    assert compare(runs[:45]).with_holm().holm_shuffles == 9999


def test_past_the_cap_or_without_counts_holm_says_that_it_cannot_tell(monkeypatch):
    runs = [*ladder(2), ladder(2)[0]]
    plain = compare(runs, shuffles=99, alpha=0.01)
    assert plain.with_holm().p_values[0, 1, 2] == pytest.approx(3 / 10_000)
    rebuilt = replace(plain, samples=None).with_holm()
    monkeypatch.setattr(correction, "MAX_HOLM_SHUFFLES", 999)
    for corrected in (rebuilt, plain.with_holm()):
        told = [pair.get("undecided") for pair in corrected.as_json("abc")["pairs"]]
        assert told == [["precision", "recall", "f1"], None, ["precision", "recall", "f1"]]


def simulated_pair(chance, documents, gap):
    """Two runs on documents of uneven size and difficulty. The second finds each span with less chance."""
    spans, ease = chance.integers(5, 40, documents), chance.uniform(0.7, 0.95, documents)
    found = [chance.binomial(spans, ease - loss) for loss in (0, gap)]
    return [np.column_stack([tp, chance.poisson(0.1 * spans), spans - tp]) for tp in found]


@pytest.mark.parametrize("times", [1, 4])
def test_the_detectable_difference_is_found_four_times_in_five(times):
    chance = np.random.default_rng(times)
    estimates = [detectable_difference(simulated_pair(chance, 60, 0)) for _ in range(40)]
    difference = np.mean([dict(estimate.by_size)[60 * times] for estimate in estimates])

    def true_f1(recall):
        return 2 * recall / (1 + recall + 0.1)

    gap = min(
        np.arange(0, 0.1, 1e-4), key=lambda gap: abs(true_f1(0.825) - true_f1(0.825 - gap) - difference)
    )
    trials = [np.array(simulated_pair(chance, 60 * times, gap)) for _ in range(400)]
    found = [
        randomization.p_values(gather(list(pair)), 499, seed)[0, 1, 2] < 0.1
        for seed, pair in enumerate(trials)
    ]
    assert np.mean(found) == pytest.approx(0.8, abs=0.07)


def test_no_difference_is_detectable_without_two_runs_that_vary():
    run = random_runs(1, 20)[0]
    assert [detectable_difference(runs) for runs in ([], [run], [run, run], random_runs(2, 1))] == [None] * 4
    runs = random_runs(4, 20)
    assert detectable_difference([*runs, runs[0]]) == detectable_difference(runs[::-1])
    assert detectable_difference(runs, units=np.arange(20) // 2).units == 10
