"""Intervals and paired tests, against scipy and small simulations. benchmarks/uncertainty.py has the large ones."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats

from evalkit.kinds.dating.metrics import DATING_METRICS, dating_outcomes
from evalkit.metrics.base import Metric, mean_of, ratio
from evalkit.metrics.resample import Blocks, margin, paired_p_values, student_t
from evalkit.tasks.scale import Scale

ACCURACY = DATING_METRICS["accuracy"]
DIRECTORIES = np.array([1584, 1842, 6498, 7458])


def means(values, sizes=1.0):
    return np.stack([values, np.broadcast_to(sizes, len(values))], 1).astype(float)


def singles(count, **options):
    return Blocks([str(n) for n in range(count)], **options)


def dating_sums(metric, gold, predicted, blocks):
    outcomes = dating_outcomes(Scale.of_slices(0, 2999), [(year, year) for year in gold], list(predicted))
    return metric.statistics(outcomes).sums(blocks.of_item, blocks.count)


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 6, 19, 99, 1499])
def test_student_t(freedom):
    assert student_t(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=2e-3)


@pytest.mark.parametrize(("groups", "copies", "slack"), [(7, 3, 1e-3), (200, 10, 0.01), (6000, 1, 0.08)])
def test_the_interval_of_a_mean_is_students_over_groups(groups, copies, slack):
    values = np.random.RandomState(1).rand(groups)
    blocks = Blocks(np.repeat(np.arange(groups), copies).tolist())
    sums = means(np.bincount(blocks.of_item, np.repeat(values, copies)), np.bincount(blocks.of_item))
    low, high = blocks.interval(DATING_METRICS["date_bias"], sums)
    expected = 2 * stats.t.ppf(0.975, groups - 1) * stats.sem(values) * margin(groups)
    assert high - low == pytest.approx(expected, rel=slack)


def test_a_metric_that_is_a_total_gets_the_interval_of_a_total():
    values = np.random.RandomState(1).rand(50)
    total = Metric("A total", mean_of, lambda sums: sums[..., 0], (-np.inf, np.inf))
    low, high = singles(50).interval(total, means(values))
    assert high - low == pytest.approx(2 * 2.01 * 50 * stats.sem(values) * margin(50), rel=0.02)


@pytest.mark.parametrize("right", [0, 3, 50, 97, 100])
def test_the_interval_of_a_share_is_near_the_exact_one(right):
    exact = stats.binomtest(right, 100).proportion_ci()
    assert singles(100).interval(ACCURACY, means(np.arange(100) < right)) == pytest.approx(exact, abs=0.01)


def test_resamples_and_seed_take_effect_and_repeat():
    sums = means(np.random.RandomState(1).rand(900))
    found = [singles(900, **options).interval(ACCURACY, sums) for options in ({}, {}, {"seed": 1}, {"resamples": 100})]
    assert found[0] == found[1] and len(set(found)) == 3


@pytest.mark.parametrize(("name", "right"), [("macro_f1", 0.3), ("median_date_error", 0.0)])
def test_intervals_cover_with_rare_labels_and_for_a_median(name, right):
    random, metric, blocks = np.random.RandomState(4), DATING_METRICS[name], singles(100, resamples=200)
    values, intervals = [], []
    for _ in range(250):
        gold = random.randint(100, 150, 100)
        predicted = np.where(random.rand(100) < right, gold, random.randint(100, 150, 100))
        sums = dating_sums(metric, gold, predicted, blocks)
        values.append(metric.value(sums.sum(0)))
        intervals.append(blocks.interval(metric, sums))
    assert 0.91 <= np.mean([low <= np.mean(values) <= high for low, high in intervals]) <= 0.985


def test_one_group_has_no_interval_and_no_difference():
    assert Blocks(["a", "a"]).interval(ACCURACY, means([1], 2)) is None
    assert (paired_p_values(ratio, [means([2], 2), means([0], 2)]) == 1).all()


@pytest.mark.parametrize("groups", [2, 4, 7, 30, 400])
def test_one_pair_gets_the_p_value_of_the_paired_t_test(groups):
    differences = stats.zscore(np.random.RandomState(2).rand(groups), ddof=1)
    differences += student_t(groups - 1) * margin(groups) / groups**0.5
    other = np.random.RandomState(3).rand(groups)
    assert paired_p_values(ratio, [means(other + differences), means(other)])[0, 1] == pytest.approx(0.05, abs=0.012)


def test_four_groups_tell_a_strong_run_from_a_weak_one_but_not_from_its_copy():
    strong = means(DIRECTORIES * [0.97, 0.93, 0.96, 0.98], DIRECTORIES)
    weak = means(DIRECTORIES * [0.25, 0.15, 0.2, 0.22], DIRECTORIES)
    p_values = paired_p_values(ratio, [strong, weak, strong.copy()])
    assert p_values[0, 1] < 0.01
    assert p_values[0, 2] == p_values[0, 0] == 1


@pytest.mark.parametrize("items", [1, 4, 5, 6])
def test_runs_that_differ_on_a_few_items_get_no_less_than_the_sign_test(items):
    runs = [means(np.arange(500) < 300), means(np.arange(500) < 300 + items)]
    assert paired_p_values(ratio, runs)[0, 1] == pytest.approx(stats.binomtest(items, items).pvalue)


def test_three_items_show_nothing():
    assert paired_p_values(ratio, [means(np.ones(3)), means(np.zeros(3))], items=3)[0, 1] == 0.25


def test_a_metric_whose_blocks_all_look_alike_is_still_tested():
    def one_hot(is_right):
        return np.stack([is_right, ~is_right], 1).astype(float)

    runs = [one_hot(np.arange(100) < 90), one_hot(np.arange(100) < 40)]
    assert paired_p_values(lambda sums: sums[..., 0] / sums.sum(-1), runs)[0, 1] < 0.001


@pytest.mark.parametrize(("sizes", "runs"), [(DIRECTORIES, 20), (np.ones(80, int), 5)])
def test_equally_good_runs_are_seldom_called_different_however_many(sizes, runs):
    random = np.random.RandomState(3)
    boards = ([means(random.binomial(sizes, 0.7), sizes) for _ in range(runs)] for _ in range(300))
    assert 0.005 < np.mean([paired_p_values(ratio, board, 1000).min() <= 0.05 for board in boards]) <= 0.07


def test_the_order_of_the_runs_changes_nothing():
    runs = [means(row) for row in np.random.RandomState(5).rand(6, 60) + np.linspace(0, 0.2, 6)[:, None]]
    assert (paired_p_values(ratio, runs) == paired_p_values(ratio, runs[::-1])[::-1, ::-1]).all()


def test_thousands_of_labels_take_little_memory():
    metric, blocks = DATING_METRICS["macro_f1"], singles(300)
    sums = dating_sums(metric, range(300), range(1000, 1300), blocks)
    sums = np.repeat(sums, 3, axis=1)
    tracemalloc.start()
    blocks.interval(metric, sums)
    paired_p_values(metric.value, (sums for _ in range(3)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 64 << 20
