"""What a model finds in a text."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from evalkit.tasks.document import Document, question_id
from evalkit.tasks.submission import Prediction


class Found(NamedTuple):
    """A span of a text, in code points. `confidence` is None where the model gives none."""

    start: int
    end: int
    confidence: float | None = None


class Extraction(NamedTuple):
    """The confident spans of one attribute in one text, the best first."""

    spans: tuple[Found, ...] = ()
    no_answer_probability: float | None = None


def as_prediction(document: Document, attribute: str, extraction: Extraction, *, is_many: bool) -> Prediction:
    """A run's line: lists for an attribute with several values, and else the best span."""
    prediction = Prediction(question_id(document.id, attribute), "")
    prediction.no_answer_probability = extraction.no_answer_probability
    spans = extraction.spans
    if is_many and len(spans) > 1:
        prediction.value = [document.text[span.start : span.end] for span in spans]
        prediction.start = [span.start for span in spans]
        prediction.end = [span.end for span in spans]
    elif spans:
        prediction.value = document.text[spans[0].start : spans[0].end]
        prediction.start = spans[0].start
        prediction.end = spans[0].end
    return prediction


@runtime_checkable
class Extracts(Protocol):
    def extract(self, texts: Sequence[str], questions: dict[str, str]) -> list[dict[str, Extraction]]: ...
