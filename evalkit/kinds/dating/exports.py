"""Dates in other tools' formats."""

from collections.abc import Sequence

from evalkit.files.render import Cell, render
from evalkit.kinds.exports import Exports
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document


class DatingExports(Exports):
    def gold_table(self, task: Task, documents: Sequence[Document]) -> str:
        """DaDoEval's form: no header, and no text."""
        return render([], [_labels(task, document) for document in documents], "tsv")


def _labels(task: Task, document: Document) -> list[Cell]:
    """The id, the year, and the label at each of the corpus's coarser granularities."""
    years, scales = (
        document.years or (0, 0),
        dict.fromkeys(t.scale for t in task.siblings() if t.scale and not t.scale.is_years),
    )
    labels = [scale.label(code) for scale in scales if scale and (code := scale.code_of_years(years)) is not None]
    dated: list[Cell] = [document.year] if document.year is not None else [] if labels else [f"{years[0]}-{years[1]}"]
    return [document.id, *dated, *labels]
