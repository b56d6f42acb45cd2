"""The documents to date: reading a predicted label, and judging it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalkit.errors import some
from evalkit.kinds.dating.metrics import (
    DATING_METRICS,
    DatingOutcomes,
    class_counts,
    class_scores,
    dating_outcomes,
)
from evalkit.kinds.dating.periods import by_period
from evalkit.kinds.items import Confusion, Items, Refused, Verdict
from evalkit.metrics.breakdown import Breakdown, by_bin
from evalkit.tasks.scale import Scale
from evalkit.tasks.submission import ABSENT, Columns, Prediction


@dataclass(frozen=True, eq=False, repr=False)
class DatingItems(Items[tuple[int, int], int, DatingOutcomes]):
    """The gold is each document's first and last possible year. A value is a label's code on the `scale`."""

    scale: Scale

    def parse(self, prediction: Prediction, position: int) -> int:
        value = prediction.value
        if type(value) not in (str, int):
            return self._code(value)
        if value not in self._known_codes:
            self._known_codes[value] = self._code(value)
        return self._known_codes[value]

    @cached_property
    def _known_codes(self) -> dict[object, int]:
        return {}

    def _code(self, value: object) -> int:
        if value is ABSENT:
            raise Refused('the record has no "prediction"')
        if isinstance(value, Columns):
            return self._code_in_row(value)
        if isinstance(value, list | tuple):
            raise Refused(f"the prediction is a list ({some(value)}), but {self.name} takes one label for a document")
        if (code := self.scale.code(value)) is None:
            raise Refused(self.scale.refusal(value, self.name))
        return code

    def _code_in_row(self, cells: Columns) -> int:
        if len(cells) > 3:
            raise Refused("the row has more than four columns; give it a header that names `id` and `prediction`")
        codes = {code for cell in cells if (code := self.scale.code(cell)) is not None}
        if len(codes) > 1:
            raise Refused(f"{some(cells)} could each be the prediction; keep one, or give it the header `prediction`")
        if not codes:
            raise Refused(self.scale.refusal("\t".join(cells).strip(), self.name))
        return codes.pop()

    def may_answer(self, predictions: Sequence[Prediction]) -> bool:
        """Whether any of the run's first rows has a label of this scale."""
        for prediction in predictions[:50]:
            cells = prediction.value if isinstance(prediction.value, Columns) else [prediction.value]
            if any(self.scale.code(cell) is not None for cell in cells):
                return True
        return False

    def outcomes(self, values: Sequence[int | None]) -> DatingOutcomes:
        return dating_outcomes(self.scale, self.gold or (), values)

    def verdicts(self, values: Sequence[int | None], outcomes: DatingOutcomes) -> list[Verdict]:
        """The loss is the error in years."""
        verdicts = []
        for gold, code, years in zip(outcomes.gold.tolist(), values, outcomes.error.tolist(), strict=True):
            if code is None:
                verdicts.append(Verdict(self._label(gold), "", abs(years), "missing"))
            else:
                error = "" if code == gold else "too late" if code > gold else "too early"
                verdicts.append(Verdict(self._label(gold), self._label(code), abs(years), error))
        return verdicts

    def breakdown_metrics(self) -> Sequence[str]:
        return ("macro_f1", "accuracy", "date_error")

    def breakdowns(self, outcomes: DatingOutcomes) -> dict[str, Breakdown]:
        labels = [self._label(code) for code in outcomes.codes.tolist()]
        bins = np.searchsorted(outcomes.codes, outcomes.gold)
        errors = by_bin({"date_error": DATING_METRICS["date_error"]}, outcomes, labels, bins)
        sums = class_counts(outcomes).sums(np.zeros_like(bins), 1)[0]
        predicted = np.split(sums, 3)[2].tolist()
        precision, recall, f1 = (scores.tolist() for scores in class_scores(sums))
        classes: Breakdown = {}
        for n, label in enumerate(labels):
            if label in errors or predicted[n]:
                scores = {"predicted": int(predicted[n]), "precision": precision[n], "recall": recall[n], "f1": f1[n]}
                classes[label] = errors.get(label, {"n": 0, "date_error": None}) | scores
        return {"class": classes}

    def site_breakdowns(self, outcomes: DatingOutcomes, is_gold_hidden: bool) -> dict[str, Breakdown]:
        periods = by_period(self.scale, outcomes, is_gold_hidden)
        return {"period": periods} if periods else {}

    def confusion(self, outcomes: DatingOutcomes) -> Confusion:
        given = outcomes.is_given
        pairs = Counter(zip(outcomes.gold[given].tolist(), outcomes.predicted[given].tolist(), strict=True))
        matrix: Confusion = {}
        for (gold, predicted), count in sorted(pairs.items()):
            matrix.setdefault(self._label(gold), {})[self._label(predicted)] = count
        return matrix

    def gold_content(self) -> list[object]:
        return [self.gold, None, self.scale]  # laid out as in released signatures

    def _label(self, code: int) -> str:
        return str(self.scale.label(code))
