"""A page of a historian's documents, with what the model found marked in the text."""

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from evalkit.files.pages import render_page
from evalkit.files.source import PathLike
from evalkit.files.write import write_file

if TYPE_CHECKING:
    from evalkit.findings.apply import Findings

Mark = tuple[int, int, str]


def write_page(findings: "Findings", path: PathLike) -> None:
    documents = []
    for number, (document, row) in enumerate(zip(findings.documents, findings.rows, strict=True)):
        cells = dict(zip(findings.header, row, strict=True))
        if findings.extractions:
            found = findings.extractions[number]
            marks = [(span.start, span.end, name) for name, one in found.items() for span in one.spans]
            facts = [(name, cells[name], cells[f"{name}_confidence"]) for name, one in found.items() if one.spans]
        else:
            cues = [r"\W+".join(map(re.escape, cue.split())) for cue in str(cells["words"] or "").split(" | ") if cue]
            marks = [(*match.span(), "") for cue in cues for match in re.finditer(rf"\b{cue}\b", document.text)]
            facts = (
                [("year", cells["year"], ""), ("80% range", f"{cells['earliest']} to {cells['latest']}", "")]
                if cells["year"]
                else []
            )
        documents.append({"id": document.id, "facts": facts, "pieces": _pieces(document.text, marks)})
    write_file(path, render_page("findings.html", title="What the model found", findings=findings, documents=documents))


def _pieces(text: str, marks: list[Mark]) -> list[tuple[str, bool, list[str]]]:
    """The text cut at each end of each mark, as marks may overlap: (words, whether marked, labels that end here)."""
    cuts = sorted({0, len(text), *(edge for start, end, _ in marks for edge in (start, end))})
    return [
        (
            text[a:b],
            any(start <= a and b <= end for start, end, _ in marks),
            [name for _, end, name in marks if end == b and name],
        )
        for a, b in pairwise(cuts)
    ]
