"""An extractor's columns: for each attribute its values, their offsets and their confidences."""

from collections import Counter
from collections.abc import Iterable, Sequence

from evalkit.corpora.values import ValueFinder
from evalkit.files.render import Cell
from evalkit.kinds.columns import SEPARATOR, Earlier, Kept, ModelColumns
from evalkit.kinds.qa.cells import folded, is_changed, locate_with_offsets
from evalkit.kinds.qa.confidence import calibrated, calibration_of
from evalkit.kinds.qa.extraction import Extraction, Extracts, Found
from evalkit.kinds.qa.numbers import asks_for_a_number, number_in
from evalkit.metrics.calibration import Calibration
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, Span

CONTEXT = 60  # characters on each side of a value

Extractions = dict[str, Extraction]


class QaColumns(ModelColumns[Extractions]):
    finding_type = Extractions
    script = "review/qa.js"

    def __init__(self, model: Extracts, task: Task, calibration: Calibration | None) -> None:
        self.model = model
        self.task = task
        self.calibration = calibration
        self._values: Counter[str] = Counter()
        self._numbers: Counter[str] = Counter()

    def find(self, texts: Sequence[str]) -> list[Extractions]:
        found = self.model.extract(texts, self.task.questions)
        if not (calibration := self.calibration):
            return found
        return [{name: calibrated(name, one, calibration) for name, one in row.items()} for row in found]

    def calibrate(self, held_out: Sequence[Document]) -> Calibration | None:
        found = self.model.extract([document.text for document in held_out], self.task.questions)
        return calibration_of(self.task, held_out, found)

    def doubt(self, finding: Extractions) -> float:
        """The number of answers that are expected to be wrong."""
        return sum(1 - confidence for extraction in finding.values() for confidence in _confidences(extraction))

    def with_checks(self, finding: Extractions, text: str, earlier: Earlier) -> Kept[Extractions]:
        """What she has changed is kept even where she has not checked the row."""
        cells = earlier.cells
        finder = ValueFinder(text)
        hers: Extractions = {}
        lost: list[str] = []
        for name in finding:
            if name not in cells:
                continue
            offsets = cells.get(f"{name}_offsets", "")
            located = locate_with_offsets(finder, cells[name], offsets)
            lost += located.lost
            is_unscored = not cells.get(f"{name}_confidence") and not cells.get(f"{name}_score")
            is_hers = name in earlier.checked or (earlier.is_started and is_unscored)
            if located.gold is not None and (is_hers or is_changed(located, text, offsets)):
                hers[name] = Extraction(tuple(map(_found, located.spans)))
        checked = earlier.checked & hers.keys()
        return Kept(finding | hers, checked, bool(lost or hers.keys() - checked), lost)

    def note(self, text: str, finding: Extractions) -> None:
        for name, extraction in finding.items():
            for span in extraction.spans:
                words = text[span.start : span.end]
                self._values[name] += 1
                self._numbers[name] += len(words.split()) <= 2 and number_in(words, self.task.language) is not None

    def parts(self) -> dict[str, list[str]]:
        parts = {}
        for name in self.task.questions:
            numbers = [f"{name}_number"] if self._has_room_for_numbers(name) else []
            parts[name] = [name, *numbers, f"{name}_offsets", f"{name}_confidence", f"{name}_score"]
        return parts

    def names(self) -> list[str]:
        names = []
        for name in self.task.questions:
            numbers = [f"{name}_number"] if self._is_numeric(name) else []
            names += [name, *numbers, f"{name}_offsets", f"{name}_{self._certainty}"]
        return names

    def cells(self, text: str, finding: Extractions) -> dict[str, Cell]:
        """With no value, the confidence is that there is none."""
        cells: dict[str, Cell] = {}
        for name, extraction in finding.items():
            values = [folded(text[span.start : span.end]) for span in extraction.spans]
            cells[name] = SEPARATOR.join(values)
            if self._is_numeric(name):
                cells[f"{name}_number"] = _joined(number_in(value, self.task.language) for value in values)
            # A spreadsheet would make a date of 3-12.
            cells[f"{name}_offsets"] = SEPARATOR.join(f"[{span.start}, {span.end})" for span in extraction.spans)
            cells[f"{name}_{self._certainty}"] = SEPARATOR.join(f"{one:.2f}" for one in _confidences(extraction))
        return cells

    def long_names(self) -> list[str]:
        return ["attribute", "value", "number", "start", "end", self._certainty, "context"]

    def long_cells(self, text: str, finding: Extractions) -> list[dict[str, Cell]]:
        rows: list[dict[str, Cell]] = []
        for name, extraction in finding.items():
            for start, end, confidence in extraction.spans:
                value = folded(text[start:end])
                row: dict[str, Cell] = {"attribute": name, "value": value, "start": start, "end": end}
                row["number"] = number_in(value, self.task.language) if self._is_numeric(name) else None
                row[self._certainty] = None if confidence is None else round(confidence, 2)
                row["context"] = folded(text[max(start - CONTEXT, 0) : end + CONTEXT])
                rows.append(row)
        return rows

    def caveat(self) -> str:
        if not self.calibration:
            return "Its scores rank its answers, and are not probabilities: there was too little to calibrate them on."
        return (
            f"Its confidences are calibrated on {self.calibration.documents:,} held-out documents of "
            f"{self.task.name}, and hold for texts like those."
        )

    def page_settings(self) -> dict[str, object]:
        return {"questions": self.task.questions, "certainty": self._certainty}

    @property
    def _certainty(self) -> str:
        return "confidence" if self.calibration else "score"

    def _is_numeric(self, name: str) -> bool:
        is_mostly = 2 * self._numbers[name] > self._values[name]
        return self._has_room_for_numbers(name) and (is_mostly or asks_for_a_number(name, self.task.questions[name]))

    def _has_room_for_numbers(self, name: str) -> bool:
        """`house` and `house_number` may both be attributes."""
        return f"{name}_number" not in self.task.questions


def _found(span: Span) -> Found:
    start = span.start or 0
    return Found(start, start + len(span.text))


def _confidences(extraction: Extraction) -> list[float]:
    given = [span.confidence for span in extraction.spans] or [extraction.no_answer_probability]
    return [confidence for confidence in given if confidence is not None]


def _joined(numbers: Iterable[int | float | None]) -> Cell:
    """One number stays a number, for a spreadsheet to sum."""
    found = list(numbers)
    if len(found) > 1 and any(number is not None for number in found):
        return SEPARATOR.join("?" if number is None else str(number) for number in found)
    return found[0] if found else None
