"""Dates in other tools' formats."""

import csv
import io
from collections import Counter
from collections.abc import Sequence

from evalkit.kinds.dating.items import DatingItems
from evalkit.kinds.dating.labels import dated
from evalkit.kinds.exports import Exports, JsonObject, typed_result
from evalkit.kinds.items import AnyItems
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.scale import Scale
from evalkit.tasks.submission import Prediction

_BARS = 20


class DatingExports(Exports):
    def gold_table(self, task: Task, documents: Sequence[Document]) -> str:
        """DaDoEval's form: no header, and no text. It is a scorer's file, so a label such as -400--351 is unguarded."""
        scales = list(dict.fromkeys(one.scale for one in task.siblings() if one.scale and not one.scale.is_years))
        table = io.StringIO()
        writer = csv.writer(table, delimiter="\t", lineterminator="\n")
        writer.writerows([d.id, *_labels(d.years, scales)] for d in documents if d.years)
        return table.getvalue()

    def predicted(self, items: AnyItems, values: Sequence[object], given: Sequence[Prediction]) -> list[Document]:
        assert isinstance(items, DatingItems)
        documents = []
        for document, code in zip(items.documents, values, strict=True):
            years = items.scale.span(code) if isinstance(code, int) else None
            documents.append(dated(document, years))
        return documents

    def in_words(self, document: Document) -> str:
        return " to ".join(map(str, dict.fromkeys(document.years or ())))

    def tally(self, documents: Sequence[Document]) -> dict[str, int]:
        """A histogram of the years; a range counts at its middle."""
        years = [sum(document.years) // 2 for document in documents if document.years]
        if not years:
            return {}
        width = next(n for n in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000) if max(years) - min(years) < _BARS * n)
        counts = Counter(year // width * width for year in years)
        starts = range(min(counts), max(counts) + 1, width)
        return {f"{start}-{start + width - 1}" if width > 1 else str(start): counts[start] for start in starts}

    def label_studio_controls(self, task: Task) -> str:
        return '<TextArea name="date" toName="text" editable="true" maxSubmissions="1"/>'

    def label_studio_results(self, document: Document) -> list[JsonObject]:
        return [typed_result("date", self.in_words(document))]


def _labels(years: tuple[int, int], scales: list[Scale]) -> list[str | int]:
    """The year, and the label at each of the corpus's coarser granularities."""
    labels = [scale.label(code) for scale in scales if (code := scale.code_of_years(years)) is not None]
    if years[0] == years[1]:
        return [years[0], *labels]
    return labels or [f"{years[0]}-{years[1]}"]
