"""Comparing runs: paired tests over all pairs, rank ranges, and the items on which two runs differ."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Unpack

import msgspec
import numpy as np

from evalkit.errors import UsageError, unknown
from evalkit.kinds.items import AnyItems
from evalkit.metrics.base import Array
from evalkit.metrics.resample import PERMUTATIONS, paired_p_values
from evalkit.scoring.evaluator import Evaluator
from evalkit.scoring.result import marks
from evalkit.scoring.score import Scorer, ScorerOptions
from evalkit.submissions.match import Matched
from evalkit.submissions.read import RunLike
from evalkit.tasks.definition import Task

LEVEL = 0.05


class Standing(msgspec.Struct, frozen=True):
    """A run's place. `rank_range` is 1 + its significant losses to N - its significant wins."""

    run: str
    value: float
    interval: tuple[float, float] | None
    rank: int
    rank_range: tuple[int, int]
    marks: list[str] = []


class Pair(msgspec.Struct, frozen=True):
    """`difference` is a minus b. `p_value` is corrected for all the pairs of the comparison."""

    a: str
    b: str
    difference: float
    p_value: float


class Difference(msgspec.Struct, frozen=True):
    """An item that two runs answer differently. `better` is a, b or neither."""

    id: str
    gold: str
    a: str
    b: str
    better: str


class Comparison(msgspec.Struct, frozen=True):
    task: str
    metric: str
    signature: str
    runs: list[Standing]
    pairs: list[Pair]
    differences: list[Difference] | None = None  # for exactly two runs
    notices: list[str] = []
    format: int = 1


def compare(
    runs: Sequence[RunLike] | Mapping[str, RunLike],
    task: str | Task | None = None,
    *,
    metric: str | None = None,
    permutations: int = PERMUTATIONS,
    **options: Unpack[ScorerOptions],
) -> list[Comparison]:
    """A comparison for each task that two or more of the runs are for."""
    if metric:
        options["metrics"] = [metric]
    scorer = Scorer(task, **options)
    named_runs = list(runs.items()) if isinstance(runs, Mapping) else [("", run) for run in runs]
    by_items: dict[AnyItems, dict[str, Matched]] = defaultdict(dict)
    for number, (name, run) in enumerate(named_runs, 1):
        for matched in scorer.matches(run):
            label = name or matched.run
            if label in by_items[matched.items]:
                label = f"{label} ({number})"
            by_items[matched.items][label] = matched
    comparisons = [_comparison(scorer, named, metric, permutations) for named in by_items.values() if len(named) > 1]
    if not comparisons:
        raise UsageError("To compare, give two or more runs for the same task.")
    return comparisons


def _comparison(scorer: Scorer, named: dict[str, Matched], metric: str | None, permutations: int) -> Comparison:
    names, matches = list(named), list(named.values())
    evaluator = scorer.evaluator(matches[0].items)
    metric = metric or evaluator.items.primary
    outcomes = [evaluator.outcomes(matched) for matched in matches]
    results = [evaluator.result(matched, one) for matched, one in zip(matches, outcomes, strict=True)]
    usable = [name for name in evaluator.ranking_metrics if results[0].metrics[name] is not None]
    if metric not in usable:
        raise unknown("ranking metric", metric, usable)
    values = [float(result.metrics[metric] or 0) for result in results]
    ranges, p_values = rank_ranges(evaluator, metric, outcomes, values, permutations, scorer.seed)
    ranks = ranks_of(values, evaluator.metrics[metric].better)
    standings = [
        Standing(name, value, result.intervals.get(metric), rank, bounds, marks(result.info))
        for name, value, result, rank, bounds in zip(names, values, results, ranks, ranges, strict=True)
    ]
    pairs = [
        Pair(names[a], names[b], values[a] - values[b], float(p_values[a, b]))
        for a, b in combinations(range(len(names)), 2)
    ]
    differences = _differences(matches, outcomes) if len(matches) == 2 else None
    notices = list(dict.fromkeys(notice for result in results for notice in result.notices))
    return Comparison(
        results[0].task,
        metric,
        results[0].signature,
        sorted(standings, key=lambda s: s.rank),
        pairs,
        differences,
        notices,
    )


def ranks_of(values: Sequence[float], better: int) -> list[int]:
    """Equal values share a rank."""
    return [1 + sum(better * (other - value) > 1e-9 for other in values) for value in values]


def rank_ranges(
    evaluator: Evaluator,
    metric: str,
    outcomes: Sequence[object],
    values: list[float],
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> tuple[list[tuple[int, int]], Array]:
    """Each run's range of ranks, and the matrix of corrected p-values."""
    definition = evaluator.metrics[metric]
    sums = (evaluator.block_sums(metric, one) for one in outcomes)
    p_values = paired_p_values(definition.value, sums, permutations, seed, items=len(evaluator.items.ids))
    beats = (definition.better * np.subtract.outer(values, values) > 0) & (p_values <= LEVEL)
    return list(zip((1 + beats.sum(0)).tolist(), (len(values) - beats.sum(1)).tolist(), strict=True)), p_values


def _differences(matches: list[Matched], outcomes: list[object]) -> list[Difference]:
    items = matches[0].items
    first, second = (items.verdicts(matched.values, one) for matched, one in zip(matches, outcomes, strict=True))
    differences = []
    for key, a, b in zip(items.ids, first, second, strict=True):
        if a.prediction != b.prediction:
            better = "a" if a.loss < b.loss else "b" if b.loss < a.loss else "neither"
            differences.append(Difference(key, a.gold, a.prediction, b.prediction, better))
    return differences
