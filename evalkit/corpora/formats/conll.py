"""CoNLL and IOB: a token and its tags on each line, and an empty line after each sentence."""

import re
from collections.abc import Iterable, Iterator

from evalkit.corpora.account import Place
from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.iob import TAG, Token, not_a_tag, tagged_text
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.errors import FileError, UsageError
from evalkit.files.cells import Row

NAME = "CoNLL"

_SUFFIXES = (".conll", ".iob", ".iob2", ".bio")
_NEW_DOCUMENT = re.compile(r"-DOCSTART-|#\s*newdoc\b")
_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}


def recognises(file: InputFile) -> bool:
    if file.suffix in _SUFFIXES:
        return True
    lines = re.split(r"[\r\n]+", file.opening[:8000])[:200]
    rows = [_cells(line) for line in lines if line.strip() and not line.startswith("#")]
    if len(rows) < 2 or any(cell.count(" ") > 3 for cells in rows for cell in cells):
        return False
    tags = [cells[column] for column in _tag_columns(rows) for cells in rows if column < len(cells)]
    return "O" in tags and (len(rows) > 20 or len(set(tags)) > 1)


def read(file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    """`-DOCSTART-` or `# newdoc` opens a document. In a file without either, each sentence is one."""
    lines = list(file.lines())
    rows = [_cells(line) for line in lines if line.strip() and not line.startswith(("#", "-DOCSTART-"))]
    column = _tag_column(file.name, rows, intake.layout.tag_column)
    is_numbered = column > 1 and all(cells[0].isdecimal() for cells in rows[1:])
    if len(rows) > 2000 and all(map(str.strip, lines[:-5])):
        cause = "No empty line or -DOCSTART- parts the file's tokens, so it is one document"
        intake.account.problems.add(cause, Place(file.name))
    for sentences in _documents(lines, column):
        tokens = []
        for sentence in sentences:
            for line, cells in sentence:
                tag = cells[column] if column < len(cells) else ""
                if TAG.fullmatch(tag):
                    tokens.append(Token(cells[is_numbered], tag))
                elif line > 1 or len(cells) <= column:  # the first line may be a header
                    intake.fault(file.name, line, not_a_tag(tag))
            if tokens:
                tokens[-1] = tokens[-1]._replace(after="\n")
        if tokens:
            key = intake.count()
            text, spans = tagged_text(tokens)
            yield SourceDocument(file.name, sentences[0][0].line, key, text, {}, {"id": key, "text": text}, spans)


def _cells(line: str) -> list[str]:
    if "\t" in line:
        return [cell.strip(" \r\n") for cell in line.split("\t")]
    return [cell for cell in line.rstrip("\r\n").split(" ") if cell]  # a no-break space may be a token


def _tag_columns(rows: list[list[str]]) -> list[int]:
    """The columns in which nearly all rows have a tag. One row may be a header, or cut off."""
    columns = []
    for column in range(1, min(max(map(len, rows), default=0), 30)):
        tagged = sum(column < len(cells) and bool(TAG.fullmatch(cells[column])) for cells in rows)
        if tagged >= max(0.9 * len(rows) - 1, len(rows) / 2):
            columns.append(column)
    return columns


def _tag_column(name: str, rows: list[list[str]], chosen: str | None) -> int:
    """The first column of tags that marks something, and not phrases: later ones hold nested names."""
    if chosen is not None:
        if not re.fullmatch(r"\d{1,3}", chosen) or int(chosen) < 2:
            raise UsageError("For CoNLL, --tag-column takes a column's number, such as 4.")
        return int(chosen) - 1
    columns = _tag_columns(rows[:5000])
    if not columns:
        raise FileError.at(name, None, "no column holds IOB tags such as O, B-PER and I-PER")
    for column in columns:
        labels = {cells[column][2:] for cells in rows if column < len(cells) and TAG.fullmatch(cells[column])} - {""}
        if labels and not {"NP", "VP"} <= labels and not labels <= _CHUNKS:
            return column
    return columns[-1]


def _documents(lines: list[str], column: int) -> Iterable[list[list[Row]]]:
    """Each document's sentences."""
    by_sentence = not any(map(_NEW_DOCUMENT.match, lines))
    documents: list[list[list[Row]]] = [[[]]]
    for number, line in enumerate(lines, 1):
        cells = _cells(line)
        is_empty = not line.strip()
        if _NEW_DOCUMENT.match(line) or (is_empty and by_sentence):
            documents.append([[]])
        elif is_empty:
            documents[-1].append([])
        elif not line.startswith("#") or (column < len(cells) and TAG.fullmatch(cells[column])):
            documents[-1][-1].append(Row(number, cells))
    return ([sentence for sentence in sentences if sentence] for sentences in documents)
