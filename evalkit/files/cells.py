"""The rows and cells of a table, whatever file holds it."""

import re
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple


class Row(NamedTuple):
    line: int
    cells: list[str]


def key_of(name: object) -> str:
    """A column's name in the one spelling that code uses: `Given name` is `given_name`."""
    return _key(str(name))


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    from unicodedata import normalize

    return re.sub(r"[\W_]+", "_", normalize("NFKC", name).casefold()).strip("_")


def cell_text(value: object) -> str:
    """A typed cell as the text that a person sees in it."""
    if isinstance(value, str):
        return value
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def list_in_cell(cell: str) -> list[str] | None:
    """The words in `['a', 'b']`, as pandas saves a list in a table; None for any other cell."""
    if not cell.startswith("[") or not re.fullmatch(r"""\[\s*(["'].*["']\s*)?\]""", cell, re.DOTALL):
        return None
    import warnings
    from ast import literal_eval

    try:
        with warnings.catch_warnings(action="ignore"):  # about a backslash in the words
            values = literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return values if isinstance(values, list) and all(isinstance(value, str) for value in values) else None


def shape_of(cell: str) -> str:
    """What the cells of one column tend to share: `HL 12` and `HL 7` are both `a 9`."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell.strip()))
