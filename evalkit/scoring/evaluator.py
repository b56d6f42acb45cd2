"""An evaluator: bound once to the gold of a split, it scores any number of runs."""

from collections.abc import Collection

import numpy as np

from evalkit.errors import DataError, UsageError
from evalkit.kinds.items import AnyItems
from evalkit.kinds.registry import check_ranks, kind_metrics
from evalkit.metrics.base import VERSION, Array
from evalkit.metrics.breakdown import Breakdown, by_bin, defined
from evalkit.metrics.resample import FEW_GROUPS, RESAMPLES, Blocks
from evalkit.scoring.breakdowns import bins_by
from evalkit.scoring.result import Result
from evalkit.submissions.match import Matched


class Evaluator:
    """`metrics` names those of plug-ins to add. A run's outcomes are what its kind's metrics read."""

    def __init__(
        self, items: AnyItems, resamples: int = RESAMPLES, seed: int = 0, metrics: Collection[str] = ()
    ) -> None:
        if not items.has_gold:
            fix = "Check the run with `evalkit validate`, or score a run for dev with --split dev"
            raise DataError(f"This copy of {items.name} has no gold for {items.split}. {fix}.")
        self.items = items
        self.blocks = Blocks(items.groups, resamples, seed)
        kind = items.origin.kind
        known = kind_metrics(kind, [items.primary, *metrics])
        check_ranks(items.primary, known)
        added = [name for name in known if name not in kind.metrics]
        self.metrics = {name: known[name] for name in [items.primary, *items.shown_metrics(), *added, *metrics]}
        self.ranking_metrics = [name for name, metric in self.metrics.items() if metric.better]
        self._bins: dict[str, tuple[list[str], Array]] = {}

    def outcomes(self, matched: Matched) -> object:
        return self.items.outcomes(matched.values)

    def block_sums(self, metric: str, outcomes: object) -> Array:
        return self.metrics[metric].statistics(outcomes).sums(self.blocks.of_item, self.blocks.count)

    def result(
        self,
        matched: Matched,
        outcomes: object = None,
        *,
        by: Collection[str] = (),
        threshold: float | None = None,
        only_primary_interval: bool = False,
    ) -> Result:
        items = self.items
        if outcomes is None:
            outcomes = self.outcomes(matched)
        extras = items.extras(matched.values, outcomes, matched.probabilities)
        if threshold is not None:
            outcomes = items.abstaining(outcomes, self.abstains(matched, threshold))
        metrics, intervals = self._figures(outcomes, [items.primary] if only_primary_interval else self.metrics)
        return Result(
            task=items.name,
            kind=items.origin.kind.name,
            version=items.version,
            split=items.split,
            n=len(items.ids),
            primary=items.primary,
            metrics=metrics | extras,
            intervals=intervals,
            signature=self._signature(matched, threshold),
            run=matched.run,
            groups=self.blocks.groups,
            missing=matched.missing,
            breakdowns=self._breakdowns(outcomes, by),
            confusion=items.confusion(outcomes),
            notices=matched.notices + self._notices(),
            info=matched.info,
        )

    def abstains(self, matched: Matched, threshold: float) -> Array:
        """Where the probability of no answer is over the threshold."""
        if matched.probabilities is None:
            raise UsageError(
                "A no-answer threshold needs probabilities: give --na-prob-file, or no_answer_probability in the run."
            )
        is_given = np.array([value is not None for value in matched.values])
        return np.asarray((matched.probabilities[:, 0] > threshold) & is_given)

    def _figures(
        self, outcomes: object, with_interval: Collection[str]
    ) -> tuple[dict[str, float | None], dict[str, tuple[float, float]]]:
        values, intervals = {}, {}
        for name, metric in self.metrics.items():
            sums = self.block_sums(name, outcomes)
            values[name] = defined(metric.value(sums.sum(0)))
            if name in with_interval and (interval := self.blocks.interval(metric, sums)):
                intervals[name] = interval
        return values, intervals

    def _notices(self) -> list[str]:
        if self.blocks.groups >= FEW_GROUPS:
            return []
        few = f"{self.items.name} has only {self.blocks.groups} independent groups in {self.items.split}"
        return [f"{few}, so its intervals are wide."]

    def _signature(self, matched: Matched, threshold: float | None) -> str:
        items = self.items
        parts = {"task": items.name, "version": items.version, "split": items.split, "gold": items.digest[:12]}
        parts |= items.signature()
        parts["metrics"] = str(VERSION)
        if matched.missing:
            parts["allow-missing"] = "yes"
        if threshold is not None:
            parts["na-prob-thresh"] = str(threshold)
        return "|".join(f"{name}:{value}" for name, value in parts.items())

    def _breakdowns(self, outcomes: object, by: Collection[str]) -> dict[str, Breakdown]:
        breakdowns = self.items.breakdowns(outcomes)
        own = list(breakdowns)
        metrics = {name: self.metrics[name] for name in self.items.breakdown_metrics()}
        if self.items.primary not in metrics:
            metrics[self.items.primary] = self.metrics[self.items.primary]
        for name in by:
            if name not in own:
                if name not in self._bins:
                    self._bins[name] = bins_by(name, self.items, own)
                breakdowns[name] = by_bin(metrics, outcomes, *self._bins[name])
        return breakdowns
