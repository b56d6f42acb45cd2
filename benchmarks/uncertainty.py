"""Do the intervals cover, and do the tests keep their level? Simulated on the shapes of four real test sets.

A simulated test set draws as many groups as the real one has, from the real ones. The true value is the score on a
very large one.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from timing import show

import evalkit
from evalkit.metrics import dating, qa
from evalkit.metrics.resample import Blocks, paired_p_values
from evalkit.scoring.evaluator import Evaluator

TRIALS, BOARDS = 2000, 1000
SKILL = {"dadoeval-1a": 0.9, "dadoeval-3b": 0.15, "adverts-en": 0.8, "wills-nl": 0.7}  # the share that is right
random = np.random.RandomState(0)


def systems(evaluator: Evaluator, groups: int, count: int) -> Iterator[Any]:
    """Each group's sums, for equally good systems on one new test set. Groups differ in difficulty."""
    items, metric = evaluator.items, evaluator.metrics[evaluator.items.primary]
    drawn = [members[n] for n in random.randint(len(members), size=groups)]
    chosen, group_of = np.concatenate(drawn), np.repeat(np.arange(groups), list(map(len, drawn)))
    ease = random.beta(10 * SKILL[items.name], 10 * (1 - SKILL[items.name]), groups)[group_of]
    for _ in range(count):
        is_right = random.rand(len(chosen)) < ease
        if items.scale:
            labels = np.arange(len(items.scale.labels))
            off = random.choice([-1, 1], len(chosen)) * random.geometric(min(0.7, 10 / len(labels)), len(chosen))
            predicted = np.where(is_right, gold[chosen], (gold[chosen] + off) % len(labels))
            outcomes: Any = dating.Outcomes(gold[chosen], predicted, np.ones(len(chosen), bool), off, labels, labels)
        else:
            outcomes = qa.Outcomes(
                *[np.where(is_right, 1, random.rand(len(chosen)) * (random.rand(len(chosen)) < 0.3))] * 5
            )
        yield metric.statistics(outcomes).sums(group_of, groups)


rows = []
for task in SKILL:
    scorer = evalkit.Scorer()
    evaluator = scorer.evaluator(items := scorer.validator.items(task))
    members = [np.flatnonzero(evaluator.blocks.of_item == n) for n in range(evaluator.blocks.count)]
    gold = np.array([items.scale.code_of_years(years) for years in items.years] if items.scale else [])
    metric, size = evaluator.metrics[items.primary], len(members)
    truth = metric.value(sum(next(systems(evaluator, size, 1)).sum(0) for _ in range(TRIALS)))
    blocks, covered, by_percentiles = Blocks(list(map(str, range(size)))), 0, 0
    for _ in range(TRIALS):
        sums = next(systems(evaluator, size, 1))
        low, high = blocks.interval(metric, sums)
        covered += low <= truth <= high
        low, high = np.percentile(metric.value(blocks._weights @ sums), [2.5, 97.5])
        by_percentiles += low <= truth <= high
    alarms = [
        np.mean(
            [
                paired_p_values(metric.value, list(systems(evaluator, size, runs)), 1000, seed).min() <= 0.05
                for seed in range(BOARDS)
            ]
        )
        for runs in (2, 5)
    ]
    rows.append([task, size, *(f"{share:.1%}" for share in (covered / TRIALS, by_percentiles / TRIALS, *alarms))])
show(["shape", "groups", "covered", "by percentiles", "false alarms, 2 runs", "any false alarm, 5 runs"], rows)
