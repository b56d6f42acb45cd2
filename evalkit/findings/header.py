"""How a model's columns join a user's, and how those of an earlier round are found again."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalkit.errors import UsageError, quoted
from evalkit.files.tables import key_of
from evalkit.kinds import checks
from evalkit.kinds.checks import CHECKED, CHECKED_DATE, ORDER, PREFIX, own_check
from evalkit.kinds.columns import Earlier

OTHER = "other "  # before the key of another model's part, which may have the name of one of this model's

Cells = Mapping[str, str | None]


@dataclass(frozen=True)
class Header:
    """`hers` are the user's columns, and `earlier` those of the model in a table that comes round again.

    `titles` has the title of each column that may be added, by its plain name. `parts` are this model's, and `others`
    those of another model, which stay as they are.
    """

    hers: list[str]
    earlier: dict[str, str]
    titles: dict[str, str]
    parts: list[str]
    others: list[str]

    @classmethod
    def of(cls, given: Sequence[str], parts: Mapping[str, Sequence[str]]) -> "Header":
        """The columns of the model's `parts` take the prefix, all together, where the user has one of such a name."""
        names = [name for part, columns in parts.items() for name in (*columns, own_check(part))]
        _refuse_clashes([*names, ORDER, CHECKED])
        by_key = {key_of(title): title for title in given}
        earlier, others = _earlier(by_key, parts)
        hers = [title for title in given if title not in earlier.values()]
        taken = [key_of(title) for title in hers]
        prefix = free_prefix([name for name in names if name != CHECKED_DATE], taken)
        titles = {name: prefix + name for name in names}
        titles |= {name: free_prefix([name], taken) + name for name in (CHECKED_DATE, ORDER, CHECKED)}
        titles |= {own_check(part): own_check(part.removeprefix(OTHER)) for part in others}
        return cls(hers, earlier, titles, list(parts), others)

    def earlier_row(self, columns: Cells, text: str) -> Earlier:
        cells = {name: columns.get(title, "") for name, title in self.earlier.items()}
        filled = {name: text if cell is None else cell for name, cell in cells.items()}
        row = filled.get(CHECKED, "")
        parts = [*self.others, *(part for part in self.parts if part in filled)]
        checked = {part for part in parts if checks.is_part_checked(filled.get(own_check(part), ""), row)}
        return Earlier(filled, checked, row.strip().casefold() == checks.STARTED)

    def check_cells(self, checked: set[str], is_started: bool) -> dict[str, str]:
        """A part gets a cell of its own where the row's does not, or will not, speak for it."""
        cells = {own_check(part): "yes" if part in checked else "no" for part in self.others}
        if checked.issuperset(self.parts):
            return cells | {CHECKED: "yes"}
        cells |= {own_check(part): "yes" for part in self.parts if part in checked}
        return cells | {CHECKED: checks.STARTED if is_started else "no"}


def free_prefix(names: Sequence[str], taken: Sequence[str]) -> str:
    """More prefixes than any taken key of these names has, since readers take the one with most for a model's."""
    used = [key.removesuffix(checks.plain(key)) for key in taken if checks.plain(key) in names]
    return max(used, key=len) + PREFIX if used else ""


def _refuse_clashes(names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise UsageError(f"The table needs the column {quoted(name)} itself; give that attribute another name.")


def _earlier(by_key: dict[str, str], parts: Mapping[str, Sequence[str]]) -> tuple[dict[str, str], list[str]]:
    """The titles of the columns that are written anew, by plain name; and another model's parts."""
    found = list(checks.attribute_columns(by_key).values())
    if year := checks.year_column(by_key):
        found.append(year)
    checked = checks.checked_column(by_key)
    is_a_models = bool(found and checked)
    keys = {}
    if (date := checks.checked_date_column(by_key)) and any(CHECKED_DATE in names for names in parts.values()):
        keys[CHECKED_DATE] = date
    others = []
    for key in found:
        part = checks.plain(key)
        names = parts.get(part, ())
        is_same_kind = (f"{part}_offsets" in names) == (key != year)
        if is_a_models and names and is_same_kind:
            prefix = key.removesuffix(part)
            keys = {name: prefix + name for name in (*names, own_check(part))} | keys
        elif not (names and is_same_kind):
            others.append(OTHER + key)
            keys[own_check(OTHER + key)] = own_check(key)
    if checked and is_a_models:
        keys |= {CHECKED: checked, ORDER: checks.newest(ORDER, by_key) or ORDER}
    return {name: by_key[key] for name, key in keys.items() if key in by_key}, others
