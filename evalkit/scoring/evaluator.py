"""An evaluator: bound once to the gold of a split, it scores any number of runs."""

import math
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from evalkit.errors import DataError, UsageError, unknown
from evalkit.metrics.base import VERSION, Array
from evalkit.metrics.dating import class_counts, class_scores, dating_outcomes
from evalkit.metrics.qa import Answers, best_threshold
from evalkit.metrics.resample import FEW_GROUPS, RESAMPLES, Blocks
from evalkit.scoring.result import Breakdown, Result, metrics_of, ranking_metrics
from evalkit.submissions.items import Items
from evalkit.submissions.match import Matched
from evalkit.tasks.definition import Kind

BREAKDOWNS = ("attribute", "class", "length")
LENGTH_BINS = 4


class Evaluator:
    def __init__(self, items: Items, resamples: int = RESAMPLES, seed: int = 0) -> None:
        if not items.has_gold:
            fix = "Check the run with `evalkit validate`, or score a run for dev with --split dev"
            raise DataError(f"This copy of {items.name} has no gold for {items.split}. {fix}.")
        self.items, self.blocks = items, Blocks(items.groups, resamples, seed)
        kind: Kind = "dating" if items.scale else "qa"
        self.metrics, self.ranking_metrics = metrics_of(kind, items.normaliser), ranking_metrics(kind, items.normaliser)
        self._answers = Answers(items.answers or (), items.normaliser, items.language)
        if items.primary not in self.ranking_metrics:
            raise unknown(f"metric that can rank {items.name},", items.primary, self.ranking_metrics)

    def outcomes(self, matched: Matched) -> Any:
        if self.items.scale:
            return dating_outcomes(self.items.scale, self.items.years or (), matched.values)
        return self._answers.outcomes(matched.values)

    def block_sums(self, metric: str, outcomes: Any) -> Array:
        return self.metrics[metric].statistics(outcomes).sums(self.blocks.of_item, self.blocks.count)

    def result(
        self, matched: Matched, outcomes: Any = None, *, by: Collection[str] = (), threshold: float | None = None
    ) -> Result:
        items, outcomes = self.items, self.outcomes(matched) if outcomes is None else outcomes
        extra = {} if items.scale else self._official_extras(matched, outcomes)
        if threshold is not None:
            outcomes = self._abstaining(matched, outcomes, threshold)
        metrics, intervals = {}, {}
        for name in sorted(self.metrics, key=lambda name: name != items.primary):
            sums = self.block_sums(name, outcomes)
            metrics[name] = _number(self.metrics[name].value(sums.sum(0)))
            if interval := self.blocks.interval(self.metrics[name], sums):
                intervals[name] = interval
        notices = list(matched.notices)
        if self.blocks.groups < FEW_GROUPS:
            notices.append(
                f"{items.name} has only {self.blocks.groups} independent groups in {items.split}, so its intervals are "
                "rough."
            )
        signature = {"task": items.name, "version": items.version, "split": items.split, "gold": items.digest[:12]}
        signature |= {} if items.scale else {"normaliser": items.normaliser, "language": items.language}
        signature |= {"metrics": str(VERSION)} | ({"allow-missing": "yes"} if matched.missing else {})
        signature |= {} if threshold is None else {"na-prob-thresh": str(threshold)}
        always = ["class"] if items.scale else ["attribute"] if items.attributes else []
        return Result(
            task=items.name, version=items.version, split=items.split, n=len(items.ids), primary=items.primary,
            metrics=metrics | extra, intervals=intervals, signature="|".join(map(":".join, signature.items())),
            run=matched.run, groups=self.blocks.groups, missing=matched.missing, notices=notices, info=matched.info,
            breakdowns={name: self._breakdown(name, outcomes) for name in dict.fromkeys([*always, *by])},
            confusion=self._confusion(outcomes) if items.scale else None,
        )  # fmt: skip

    def _official_extras(self, matched: Matched, outcomes: Any) -> dict[str, float | None]:
        total, answerable = len(outcomes.has_answer), int(outcomes.has_answer.sum())
        extras: dict[str, float | None] = {
            "total": total,
            "HasAns_total": answerable,
            "NoAns_total": total - answerable,
        }
        if matched.probabilities and not matched.missing:
            probabilities, order = np.array(matched.probabilities).T
            is_answered = np.array(list(map(bool, matched.values)))
            for name in ("exact", "f1"):
                best = best_threshold(getattr(outcomes, name), outcomes.has_answer, is_answered, probabilities, order)
                extras[f"best_{name}"], extras[f"best_{name}_thresh"] = best
        return extras

    def _abstaining(self, matched: Matched, outcomes: Any, threshold: float) -> Any:
        if not matched.probabilities:
            raise UsageError(
                "A no-answer threshold needs probabilities: give --na-prob-file, or no_answer_probability in the run."
            )
        abstains = (np.array(matched.probabilities)[:, 0] > threshold) & np.array(
            [v is not None for v in matched.values]
        )
        return outcomes._replace(
            **{n: np.where(abstains, ~outcomes.has_answer, getattr(outcomes, n)) for n in ("exact", "f1", "other_f1")}
        )

    def _breakdown(self, by: str, outcomes: Any) -> Breakdown:
        items = self.items
        if by == "class" and items.scale:
            sums = class_counts(outcomes).sums(np.zeros(len(items.ids), dtype=int), 1)[0]
            _, gold, predicted = np.split(sums, 3)
            errors = self._by_bin(np.searchsorted(outcomes.codes, outcomes.gold), ["date_error"], outcomes, len(gold))
            return {
                str(items.scale.label(code)): row | {"predicted": int(count), "precision": p, "recall": r, "f1": f}
                for code, row, count, p, r, f in zip(
                    outcomes.codes.tolist(), errors, predicted, *(s.tolist() for s in class_scores(sums)), strict=True
                )
                if row["n"] or count
            }
        if by == "attribute" and items.attributes:
            numbers = {
                name: n
                for n, name in enumerate(
                    dict.fromkeys([*(items.task.questions if items.task else ()), *items.attributes])
                )
            }
            names, bins = list(numbers), np.array(list(map(numbers.__getitem__, items.attributes)))
        elif by == "length" and any(items.texts):
            names, bins = self._length_bins
        else:
            raise UsageError(
                f"{items.name} has no breakdown by {by}: "
                "class is for dating, attribute for a QA task, and length needs texts."
            )
        shown = (
            ["macro_f1", "accuracy", "date_error"]
            if items.scale
            else ["f1", "exact", "HasAns_f1", "NoAns_f1", "empty_f1"]
        )
        return {
            name: row
            for name, row in zip(names, self._by_bin(bins, shown, outcomes, len(names)), strict=True)
            if row["n"]
        }

    def _by_bin(self, bins: Array, metrics: list[str], outcomes: Any, count: int) -> list[dict[str, float | None]]:
        columns = {
            name: self.metrics[name].value(self.metrics[name].statistics(outcomes).sums(bins, count))
            for name in metrics
        }
        sizes = np.bincount(bins, minlength=count).tolist()
        return [
            {"n": size} | {name: _number(column[n]) for name, column in columns.items()} for n, size in enumerate(sizes)
        ]

    @cached_property
    def _length_bins(self) -> tuple[list[str], Array]:
        """Quartiles of the documents' lengths in words."""
        words = {text: len(text.split()) for text in set(self.items.texts)}
        lengths, ordered = np.array([words[text] for text in self.items.texts]), sorted(words.values())
        firsts = sorted({ordered[n * len(ordered) // LENGTH_BINS] for n in range(LENGTH_BINS)})
        names = [
            f"{first}-{stop - 1} words" for first, stop in zip(firsts, [*firsts[1:], ordered[-1] + 1], strict=True)
        ]
        return names, np.searchsorted(firsts, lengths, "right") - 1

    def _confusion(self, outcomes: Any) -> dict[str, dict[str, int]]:
        label = self.items.scale.label  # type: ignore[union-attr]
        pairs = Counter(
            zip(outcomes.gold[outcomes.is_given].tolist(), outcomes.predicted[outcomes.is_given].tolist(), strict=True)
        )
        matrix: dict[str, dict[str, int]] = {}
        for (gold, predicted), count in sorted(pairs.items()):
            matrix.setdefault(str(label(gold)), {})[str(label(predicted))] = count
        return matrix


def _number(value: Any) -> float | None:
    return None if math.isnan(value) else float(value)
