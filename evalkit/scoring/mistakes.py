"""Error analysis: the items that a run has not wholly right."""

from typing import NamedTuple

from evalkit.scoring.evaluator import Evaluator
from evalkit.submissions.match import Matched


class Mistake(NamedTuple):
    """`loss` is in years for dating, and from 0 to 1 for QA. `error` is the type of error."""

    id: str
    text: str
    gold: str
    prediction: str
    loss: float
    error: str
    task: str


def mistakes_of(evaluator: Evaluator, matched: Matched, threshold: float | None = None) -> list[Mistake]:
    """The worst first. Over a `threshold` of no-answer probability, a prediction counts as no answer."""
    items = matched.items
    values = matched.values
    if threshold is not None:
        abstains = evaluator.abstains(matched, threshold).tolist()
        values = ["" if silent else value for value, silent in zip(values, abstains, strict=True)]
    verdicts = items.verdicts(values, items.outcomes(values))
    mistakes = [
        Mistake(key, document.text, *verdict, items.name)
        for key, document, verdict in zip(items.ids, items.documents, verdicts, strict=True)
        if verdict.error
    ]
    return sorted(mistakes, key=lambda mistake: -mistake.loss)
