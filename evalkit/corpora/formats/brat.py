"""brat: a text, and beside it the .ann file of its marks."""

from evalkit.corpora.account import Place
from evalkit.corpora.brat import annotation_lines, text_bounds
from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.marks import Mark, marked
from evalkit.corpora.formats.protocol import Intake, SourceDocument

NAME = "brat"


def with_annotations(document: SourceDocument, annotations: InputFile, intake: Intake) -> SourceDocument:
    lines = annotation_lines(annotations.text())
    marks = [Mark(one.type, one.pieces, one.words, one.line) for one in text_bounds(annotations.name, lines)]
    for number, line in enumerate(lines, 1):
        if line.startswith(("A", "M", "R", "E", "N", "*")) and "\t" in line:
            cause = "brat's attributes, relations and events are not read"
            intake.account.problems.add(cause, Place(annotations.name, number))
    return marked(document, marks, intake, annotations.name)
