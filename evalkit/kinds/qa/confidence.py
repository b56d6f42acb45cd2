"""Whether an extractor's confidences hold: judging them on labelled documents, and calibrating them."""

from collections.abc import Sequence

from evalkit.kinds.qa.extraction import Extraction
from evalkit.metrics.calibration import Calibration, Judged, fit_curves
from evalkit.metrics.normalise import normalise
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document

ENOUGH = 40  # values found in held-out documents; from fewer, a curve would be a guess


def none_key(attribute: str) -> str:
    """The curve for the confidence that an attribute has no value."""
    return f"{attribute}:none"


def judge(
    task: Task, documents: Sequence[Document], found: Sequence[dict[str, Extraction]]
) -> tuple[list[Judged], list[Judged]]:
    """The values that have a confidence, and the claims that there is none.

    A value is right where it equals a gold one, under the task's normaliser.
    """
    values, nones = [], []
    for document, extractions in zip(documents, found, strict=True):
        for attribute, (spans, none) in extractions.items():
            gold = (document.answers or {}).get(attribute)
            if gold is None:
                continue
            if not spans and none is not None:
                nones.append(Judged(none_key(attribute), none, not gold))
            texts = [document.text[span.start : span.end] for span in spans] + [span.text for span in gold]
            words = normalise(texts, task.definition.normaliser, task.language)
            for span, own in zip(spans, words, strict=False):
                if span.confidence is not None:
                    values.append(Judged(attribute, span.confidence, own in words[len(spans) :]))
    return values, nones


def calibration_of(
    task: Task, documents: Sequence[Document], found: Sequence[dict[str, Extraction]]
) -> Calibration | None:
    values, nones = judge(task, documents, found)
    if len(values) < ENOUGH:
        return None
    attributes = list(task.questions)
    curves = fit_curves(values, attributes)
    if len(nones) >= ENOUGH:
        curves |= fit_curves(nones, list(map(none_key, attributes)))
    return Calibration(len(documents), curves)


def calibrated(attribute: str, extraction: Extraction, calibration: Calibration) -> Extraction:
    """A confidence that has no curve is left out, so that all that remain are probabilities."""

    def probability(key: str, score: float | None) -> float | None:
        return calibration.curves[key].at(score) if score is not None and key in calibration.curves else None

    spans = tuple(span._replace(confidence=probability(attribute, span.confidence)) for span in extraction.spans)
    return Extraction(spans, probability(none_key(attribute), extraction.no_answer_probability))
