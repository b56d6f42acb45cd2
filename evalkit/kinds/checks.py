"""In a model's table: which columns are a model's, and which of their cells a person has checked.

A part is what is checked as one: an attribute, or the year. A table may have parts from several models.
"""

import re
from collections.abc import Collection

from evalkit.errors import quoted

PREFIX = "predicted_"
ORDER = "check_order"
CHECKED = "checked"
CHECKED_DATE = "checked_date"
STARTED = "started"  # under `checked`, in a row that has been changed and not checked
YEAR = "year"

_PREFIXES = re.compile(f"^({PREFIX})+")
_YES = {"yes", "y", "true", "1", "x", "ja", "oui", "si", "sì", "waar", "wahr", "vrai", "vero"}
_NO = {"", "no", "n", "false", "0", "nee", "nein", "non", "onwaar", "falsch", "faux", "falso", STARTED}


def is_yes(cell: str) -> bool:
    """As people type it, and as spreadsheets in five languages show a ticked box."""
    return cell.strip().casefold() in _YES


def is_no(cell: str) -> bool:
    return cell.strip().casefold() in _NO


def unclear(*cells: str) -> str | None:
    """The fault, if one of these cells of checks says neither yes nor no."""
    for cell in cells:
        if not is_yes(cell) and not is_no(cell):
            return f"{quoted(cell)} under checked is not yes or no"
    return None


def is_part_checked(own: str, row: str) -> bool:
    """A part's own cell, under `NAME_checked`, overrules the row's."""
    return is_yes(own.strip() or row)


def own_check(key: str) -> str:
    return f"{key}_{CHECKED}"


def plain(key: str) -> str:
    return _PREFIXES.sub("", key)


def newest(name: str, keys: Collection[str]) -> str | None:
    """A model's column has more prefixes than any other of its name."""
    return max((key for key in keys if plain(key) == name), key=len, default=None)


def checked_column(keys: Collection[str]) -> str | None:
    """The column of a model's table that says whether a person has checked the row."""
    return newest(CHECKED, keys)


def attribute_columns(keys: Collection[str]) -> dict[str, str]:
    """The key of each attribute's column, which has one of offsets beside it."""
    marked = [key for key in keys if f"{key}_offsets" in keys]
    return {plain(key): key for key in marked if key == newest(plain(key), marked)}


def year_column(keys: Collection[str]) -> str | None:
    """The key of the column with a dater's years, also where some of its other columns have been deleted."""
    key = newest(YEAR, [key for key in keys if f"{key}_offsets" not in keys])
    if key is None or (key == YEAR and not _is_a_daters(keys)):
        return None
    return key


def checked_date_column(keys: Collection[str]) -> str | None:
    """In a table that no dater has seen, "Checked date" is the user's own: the day on which she proofread, say."""
    key = newest(CHECKED_DATE, keys)
    return key if key != CHECKED_DATE or year_column(keys) or _has_only_a_daters_order(keys) else None


def _is_a_daters(keys: Collection[str]) -> bool:
    has_evidence = "unusual" in keys or "nearest" in keys
    if newest(CHECKED_DATE, keys):
        return has_evidence or "earliest" in keys or _has_only_a_daters_order(keys)
    return has_evidence and (ORDER in keys or CHECKED in keys)


def _has_only_a_daters_order(keys: Collection[str]) -> bool:
    return ORDER in keys and not attribute_columns(keys)
