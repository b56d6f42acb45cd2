"""The type of each error in a QA run."""

from collections import defaultdict
from collections.abc import Sequence

from evalkit.kinds.items import Verdict
from evalkit.kinds.qa.answers import Answers, Words, word_f1
from evalkit.kinds.qa.metrics import QaOutcomes
from evalkit.kinds.qa.predictions import Predicted
from evalkit.metrics.base import divide

SAME_VALUE = 0.5  # the word F1 from which a wrong answer is taken for another attribute's value


def qa_verdicts(
    answers: Answers, owners: Sequence[str], values: Sequence[Predicted | None], outcomes: QaOutcomes
) -> list[Verdict]:
    """`owners` has each question's document. The loss is 1 minus the F1 of the question's values, as sets."""
    given = [value if isinstance(value, tuple) else (value or "",) for value in values]
    words = answers.words(text for texts in (*given, *answers.gold) for text in texts)
    in_document: dict[str, list[Words]] = defaultdict(list)
    for owner, gold in zip(owners, answers.gold, strict=True):
        in_document[owner] += [words[text] for text in gold]
    losses = 1 - divide(2 * outcomes.matched, outcomes.predicted_values + outcomes.gold_values, 1.0)
    verdicts = []
    for n, loss in enumerate(losses.tolist()):
        if values[n] is None:
            loss, error = 1.0, "missing"
        elif loss < 1e-9:
            loss, error = 0.0, ""
        else:
            error = _error(outcomes, n, [words[text] for text in given[n]], in_document[owners[n]])
        verdicts.append(Verdict(" | ".join(dict.fromkeys(answers.gold[n])), " | ".join(given[n]), loss, error))
    return verdicts


def _error(outcomes: QaOutcomes, n: int, predicted: list[Words], in_document: list[Words]) -> str:
    surplus = outcomes.predicted_values[n] - outcomes.gold_values[n]
    shares_words = outcomes.matched[n] > 0
    if not shares_words and any(word_f1(one, value) >= SAME_VALUE for one in predicted for value in in_document):
        return "another attribute's value"
    if not shares_words and outcomes.predicted_values[n] and outcomes.gold_values[n]:
        return "wrong span"
    if surplus:
        return "spurious" if surplus > 0 else "missed"
    return "wrong span" if outcomes.matched[n] <= outcomes.gold_values[n] - 1 else "boundary"
