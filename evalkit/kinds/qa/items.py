"""The questions to answer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalkit.errors import quoted
from evalkit.kinds.items import Items, Verdict
from evalkit.kinds.qa.answers import Answers
from evalkit.kinds.qa.metrics import QA_METRICS, QaOutcomes, best_threshold
from evalkit.kinds.qa.predictions import Predicted, predicted_answer
from evalkit.kinds.qa.verdicts import qa_verdicts
from evalkit.metrics.base import Array
from evalkit.metrics.breakdown import Breakdown, by_bin, numbered
from evalkit.tasks.definition import Normaliser
from evalkit.tasks.submission import Prediction

_MEANT_AS_NO_ANSWER = (
    "unanswerable", "no answer", "noanswer", "no_answer", "none", "null", "n/a", "na", "nan", "unknown", "[cls]", "<s>",
)  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class QaItems(Items[tuple[str, ...], Predicted, QaOutcomes]):
    """The gold is each question's answers. The questions of a gold file have no `attributes`."""

    attributes: Sequence[str] = ()
    many: frozenset[str] = frozenset()
    normaliser: Normaliser = "squad"
    language: str = "en"

    can_abstain = True

    def parse(self, prediction: Prediction, position: int) -> Predicted:
        """Against a gold file, text is text to the letter, as it is to the official script."""
        value = prediction.value
        if type(value) is str and prediction.start is None and not (value.startswith("[") and self.task):
            return value
        return predicted_answer(prediction, self.documents[position].text, lists_in_cells=self.task is not None)

    def notices(self, values: Sequence[Predicted | None]) -> list[str]:
        short = Counter(value for value in values if value and len(value) < 20)
        return [
            f'{count:,} predictions are {quoted(answer)}, which counts as an answer. To abstain, predict "" or null.'
            for answer, count in short.most_common(2)
            if isinstance(answer, str) and count > 1 and answer.lower().strip(" .") in _MEANT_AS_NO_ANSWER
        ]

    @cached_property
    def _answers(self) -> Answers:
        gold = self.gold or ()
        several = [n for n, attribute in enumerate(self.attributes) if attribute in self.many and len(gold[n]) > 1]
        return Answers(gold, self.normaliser, self.language, frozenset(several))

    def outcomes(self, values: Sequence[Predicted | None]) -> QaOutcomes:
        return self._answers.outcomes(values)

    def verdicts(self, values: Sequence[Predicted | None], outcomes: QaOutcomes) -> list[Verdict]:
        return qa_verdicts(self._answers, [document.id for document in self.documents], values, outcomes)

    def shown_metrics(self) -> list[str]:
        return [name for name in QA_METRICS if name != f"f1_{self.normaliser}"]  # that one is `f1` itself

    def breakdown_metrics(self) -> Sequence[str]:
        return ["f1", "exact", "HasAns_f1", "NoAns_f1", "empty_f1", *(["set_f1"] if self.many else [])]

    def breakdowns(self, outcomes: QaOutcomes) -> dict[str, Breakdown]:
        if not self.task:
            return {}
        metrics = {name: QA_METRICS[name] for name in self.breakdown_metrics()}
        return {"attribute": by_bin(metrics, outcomes, list(self.task.questions), self._attribute_numbers)}

    def open_bins(self) -> tuple[str, list[str], Array] | None:
        return ("attribute", list(self.task.questions), self._attribute_numbers) if self.task else None

    @cached_property
    def _attribute_numbers(self) -> Array:
        return numbered(self.attributes, list(self.task.questions) if self.task else [])

    def extras(
        self, values: Sequence[Predicted | None], outcomes: QaOutcomes, probabilities: Array | None
    ) -> dict[str, float | None]:
        """What the official script prints beside the metrics."""
        answerable = int(outcomes.has_answer.sum())
        extras: dict[str, float | None] = {
            "total": len(values),
            "HasAns_total": answerable,
            "NoAns_total": len(values) - answerable,
        }
        if probabilities is not None and None not in values:
            is_answered = np.array(list(map(bool, values)))
            for name, scores in (("exact", outcomes.exact), ("f1", outcomes.f1)):
                best = best_threshold(scores, outcomes.has_answer, is_answered, *probabilities.T)
                extras[f"best_{name}"], extras[f"best_{name}_thresh"] = best
        return extras

    def abstaining(self, outcomes: QaOutcomes, abstains: Array) -> QaOutcomes:
        def scored(scores: Array) -> Array:
            return np.where(abstains, ~outcomes.has_answer, scores)

        return outcomes._replace(
            exact=scored(outcomes.exact),
            f1=scored(outcomes.f1),
            f1_squad=scored(outcomes.f1_squad),
            f1_historical=scored(outcomes.f1_historical),
            matched=outcomes.matched * ~abstains,
            predicted_values=outcomes.predicted_values * ~abstains,
        )

    def signature(self) -> dict[str, str]:
        return {"normaliser": self.normaliser, "language": self.language}

    def gold_content(self) -> list[object]:
        return [None, self.gold, None]  # laid out as in released signatures
