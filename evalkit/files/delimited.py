"""The rows of CSV and TSV, read a line at a time."""

import csv
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from evalkit.errors import FileError
from evalkit.files.cells import Row, shape_of
from evalkit.files.source import MAX_LINE

_SAMPLE = 300  # lines, from which the separator is chosen
_FIX = 'put a cell that holds quotes in double quotes and write each inner " twice'


def delimited_rows(name: str, lines: Iterable[str]) -> Iterator[Row]:
    """The rows that are not empty. `lines` keep their line ends.

    Many programs write TSV without quoting, so a tab-separated line that is a whole row as it stands keeps a stray
    quote as text. In CSV, a stray quote is refused.
    """
    csv.field_size_limit(MAX_LINE)
    rest = iter(lines)
    ahead = deque(islice(rest, _SAMPLE))
    mark = max("\t;,", key=lambda mark: _fit(ahead, mark))
    number, width = 1, 0
    while line := (ahead.popleft() if ahead else next(rest, "")):
        taken = [line]
        cells = _quoted(name, number, _more(taken, ahead, rest), taken, mark, width) if '"' in line else None
        if cells is None:
            cells = _split(line, mark)
            while len(taken) > 1:
                ahead.appendleft(taken.pop())
        if any(map(str.strip, cells)):
            width = len(cells)
            yield Row(number, cells)
        number += len(taken)


def _split(line: str, mark: str) -> list[str]:
    return line.rstrip("\r\n").split(mark)


def _more(taken: list[str], ahead: deque[str], rest: Iterator[str]) -> Iterator[str]:
    """The lines that follow, each added to `taken`, so that they can be read again."""
    while line := (ahead.popleft() if ahead else next(rest, "")):
        taken.append(line)
        yield line


def _quoted(name: str, number: int, more: Iterator[str], taken: list[str], mark: str, width: int) -> list[str] | None:
    """The cells of a row that has quotes, or None where those are plain text."""
    first = taken[0]
    try:
        cells = next(csv.reader(chain([first], more), delimiter=mark, strict=True))
    except csv.Error as error:
        if mark == "\t" and _are_whole_rows(taken[:2], width or first.count("\t") + 1) and _is_ended(taken):
            return None
        raise FileError.at(name, number, f"a quoted cell is cut off or badly closed ({error}); {_FIX}") from None
    if len(taken) == 1:
        return cells
    if mark == "\t" and _are_whole_rows(taken, width or first.count("\t") + 1):
        return None
    if _swallows_rows(cells, taken, mark):
        last = number + len(taken) - 1
        raise FileError.at(name, number, f"a stray quote joins the rows on lines {number} to {last} into one; {_FIX}")
    return cells


def _is_ended(taken: list[str]) -> bool:
    """False for a last line that breaks off inside its quotes."""
    return len(taken) > 1 or taken[0].endswith(("\n", "\r")) or taken[0].count('"') % 2 == 0


def _are_whole_rows(lines: list[str], width: int) -> bool:
    rows = [_split(line, "\t") for line in lines if line.strip()]
    return width > 1 and all(len(cells) == width and cells[0].strip() for cells in rows)


def _swallows_rows(cells: list[str], lines: list[str], mark: str) -> bool:
    """Whether each line of a cell over several lines has the row's other cells around it, one of them with digits."""
    place = next(n for n, cell in enumerate(cells) if "\n" in cell or "\r" in cell)
    before = list(map(shape_of, cells[:place]))
    after = list(map(shape_of, cells[place + 1 :]))
    if not any("9" in shape for shape in before + after):
        return False
    for line in filter(str.strip, lines):
        shapes = list(map(shape_of, _split(line, mark)))
        if len(shapes) < len(cells) or shapes[:place] != before or shapes[len(shapes) - len(after) :] != after:
            return False
    return True


def _fit(lines: Iterable[str], mark: str) -> int:
    """How many of the lines this separator cuts into rows with the same number of cells."""
    covered: Counter[int] = Counter()
    reader = csv.reader(lines, delimiter=mark)
    done = 0
    with suppress(csv.Error):
        for cells in reader:
            if len(cells) > 1:
                covered[0 if mark == "\t" else len(cells)] += reader.line_num - done  # a tab is seldom there by chance
            done = reader.line_num
    return max(covered.values(), default=0)
