"""Do the intervals cover, do the tests keep their level, and what can they find? Simulated on every built-in test set.

For each shape, strength and model of noise, runs are simulated on a large pool of groups that copy the real ones' sizes
and gold. A trial draws a test set of the real number of groups from that pool. An interval covers if it holds the mean
score over such test sets.
"""

import argparse
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from timing import show

import evalkit
from evalkit.kinds.dating.metrics import DatingOutcomes
from evalkit.kinds.registry import task_metrics
from evalkit.metrics.base import AnyMetric, Array
from evalkit.metrics.resample import FEW_GROUPS, MOST_AXES, Blocks, Wobble, fingerprint, p_values_of, student_t, wobble
from evalkit.tasks.registry import built_in_tasks
from evalkit.tasks.scale import Scale

TASKS = [task.name for task in built_in_tasks() if not task.corpus.parts[task.part("test")].missing]
NOISES = ("even", "hard groups", "uneven runs", "heavy tails")
INTERVALS = 10  # for each board that is simulated, and each on a test set of its own
EQUAL_RUNS = 5  # and one more, which is better
LEAD = 0.5  # of the better run, in the log odds of being right


class Shape(NamedTuple):
    name: str
    metric: AnyMetric
    members: list[Array]  # each group's items
    scale: Scale | None
    gold: Array  # each item's label, for dating
    years: Array
    keeps_sizes: bool = False  # every test set has one copy of each real group

    @property
    def skills(self) -> tuple[float, float, float]:
        """The chance of being right, for a weak, a middling and a strong run."""
        if self.scale is None:
            return 0.2, 0.7, 0.96
        return (0.3, 0.6, 0.9) if len(self.scale.labels) < 20 else (0.05, 0.3, 0.7)


class Tally(NamedTuple):
    """The shares of trials."""

    covered: float
    false_alarms: float
    any_false_alarm: float
    power: float


def shapes(name: str) -> Iterator[Shape]:
    task, _, metric = name.partition(":")
    items = evalkit.Scorer().validator.items(task)
    blocks = Blocks(items.groups)
    members = [np.flatnonzero(blocks.of_item == block) for block in range(blocks.count)]
    scale = getattr(items, "scale", None)
    spans = items.gold if scale else []
    gold = np.array([scale.code_of_years(span) for span in spans])
    metrics = task_metrics(items.task)
    shape = Shape(name, metrics[metric or items.primary], members, scale, gold, np.array([span[0] for span in spans]))
    yield shape
    if blocks.count < FEW_GROUPS:
        yield shape._replace(name=f"{name}, same sizes", keeps_sizes=True)


def chances(noise: str, skill: float, groups: int, random: np.random.RandomState) -> Array:
    """[run, group]: the chance that an item is right. The last run is the better one."""
    size = (EQUAL_RUNS + 1, groups)
    odds = np.full(size, np.log(skill / (1 - skill)))
    if noise == "hard groups":
        ease = random.beta(10 * skill, 10 * (1 - skill), groups).clip(1e-9, 1 - 1e-9)
        odds[:] = np.log(ease / (1 - ease))
    elif noise == "uneven runs":
        odds += random.normal(0, 0.5, groups) + random.normal(0, 0.5, size)
    elif noise == "heavy tails":
        odds += 0.4 * random.standard_t(4, size)
    odds[-1] += LEAD
    return 1 / (1 + np.exp(-odds.clip(-30, 30)))


def qa_pool(shape: Shape, copied: Array, chance: Array, random: np.random.RandomState) -> Array:
    """[run, group, column]. Three wrong answers in ten earn half the credit, and each question has one value."""
    sizes = np.array([len(shape.members[group]) for group in copied])
    right = random.binomial(sizes, chance)
    credit = right + random.binomial(sizes - right, 0.3) / 2
    return np.stack(np.broadcast_arrays(credit, sizes, sizes), -1)


def wrong_labels(noise: str, gold: Array, group_of: Array, labels: int, random: np.random.RandomState) -> Array:
    """Near misses: a group's all on one side for uneven runs, and with heavy tails one in five the commonest label."""
    side = random.choice([-1, 1], len(gold))
    if noise == "uneven runs":
        side = side[group_of]
    off = side * random.geometric(min(0.7, 10 / labels), len(gold))
    is_outside = (gold + off < 0) | (gold + off >= labels)
    wrong = np.where(is_outside, gold - off, gold + off).clip(0, labels - 1)
    if noise == "heavy tails":
        wrong[random.rand(len(gold)) < 0.2] = np.bincount(gold).argmax()
    return wrong


def dating_pool(shape: Shape, copied: Array, chance: Array, noise: str, random: np.random.RandomState) -> Array:
    chosen = np.concatenate([shape.members[group] for group in copied])
    group_of = np.repeat(np.arange(len(copied)), [len(shape.members[group]) for group in copied])
    gold, years = shape.gold[chosen], shape.years[chosen]
    labels = len(shape.scale.labels)
    columns = (np.arange(labels), np.arange(shape.scale.last - shape.scale.first + 1))
    pool = []
    for run in chance:
        is_right = random.rand(len(gold)) < run[group_of]
        predicted = np.where(is_right, gold, wrong_labels(noise, gold, group_of, labels, random))
        first, last = np.array(shape.scale.spans)[predicted].T
        error = np.maximum(first - years, 0) + np.minimum(last - years, 0)
        outcomes = DatingOutcomes(gold, predicted, np.ones(len(gold), bool), error, *columns)
        pool.append(shape.metric.statistics(outcomes).sums(group_of, len(copied)).astype(np.float32))
    return np.array(pool)


def differ(one: Wobble, other: Wobble, groups: int) -> bool:
    """The paired t-test, which is what the rotations come to for a single pair, at a fraction of their cost."""
    error = np.sqrt(np.nansum((one.gaps - other.gaps) ** 2))
    return abs(one.estimate - other.estimate) > student_t(min(groups, MOST_AXES) - 1) * error + 1e-9


def test_set(shape: Shape, pool: Array, random: np.random.RandomState) -> Array:
    """Positions in the pool."""
    groups = len(shape.members)
    real = np.arange(groups) if shape.keeps_sizes else random.randint(groups, size=groups)
    return real + groups * random.randint(pool.shape[1] // groups, size=groups)


def coverage(shape: Shape, pool: Array, trials: int, random: np.random.RandomState) -> float:
    blocks = Blocks([str(group) for group, items in enumerate(shape.members) for _ in items])
    estimates, intervals = [], []
    for _ in range(trials):
        sums = pool[random.randint(EQUAL_RUNS, size=blocks.count), test_set(shape, pool, random)].astype(float)
        estimates.append(shape.metric.value(sums.sum(0)))
        intervals.append(blocks.interval(shape.metric, sums))
    low, high = np.array(intervals).T
    target = np.mean(estimates)
    return np.mean((low <= target) & (target <= high))


def simulate(shape: Shape, skill: float, noise: str, trials: int, random: np.random.RandomState) -> Tally:
    groups = len(shape.members)
    copies = max(20, 4000 // groups)
    copied = np.tile(np.arange(groups), copies)
    chance = chances(noise, skill, len(copied), random)
    pool = dating_pool(shape, copied, chance, noise, random) if shape.scale else qa_pool(shape, copied, chance, random)
    covered = coverage(shape, pool, INTERVALS * trials, random)
    alarms, any_alarms, found = [], [], []
    for _ in range(trials):
        drawn = test_set(shape, pool, random)
        # The equal runs trade places at random in every group, so that the pool favours none of them.
        runs = [pool[run, drawn].astype(float) for run in random.rand(EQUAL_RUNS, groups).argsort(0)]
        scores = [wobble(shape.metric.value, run) for run in runs]
        better = wobble(shape.metric.value, pool[EQUAL_RUNS, drawn].astype(float))
        alarms += [differ(one, other, groups) for one, other in combinations(scores, 2)]
        found += [differ(score, better, groups) for score in scores]
        any_alarms.append(p_values_of(scores, np.array([fingerprint(run) for run in runs])).min() <= 0.05)
    return Tally(covered, np.mean(alarms), np.mean(any_alarms), np.mean(found))


def percent(*shares: float) -> str:
    return "–".join(f"{100 * share:.1f}" for share in shares)


def summary(shape: Shape, cells: Array) -> list[object]:
    """`cells` is [strength, noise, the fields of Tally]."""
    covered, alarms, any_alarms, power = np.moveaxis(cells, -1, 0)
    by_strength = [f"{percent(row.mean())} ({percent(row.min(), row.max())})" for row in covered]
    levels = [percent(alarms.mean()), percent(alarms.mean(0).max()), percent(any_alarms.mean())]
    return [shape.name, len(shape.members), *by_strength, *levels, " / ".join(f"{100 * p:.0f}" for p in power.mean(1))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS, help="TASK, or TASK:METRIC for another than its primary one")
    parser.add_argument(
        "--trials", type=int, default=100, help="boards for each cell; three times as many with few groups"
    )
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    rows = []
    for shape in (shape for name in given.tasks for shape in shapes(name)):
        random = np.random.RandomState([given.seed, *shape.name.encode()])
        trials = given.trials * (3 if len(shape.members) < FEW_GROUPS else 1)
        cells = [[simulate(shape, skill, noise, trials, random) for noise in NOISES] for skill in shape.skills]
        rows.append(summary(shape, np.array(cells)))
    strengths = ["covered: weak", "middling", "strong"]
    show(["shape", "groups", *strengths, "false alarms", "at worst", "any of 5 runs", "power"], rows)
