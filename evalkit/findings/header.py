"""How a model's columns join a user's, and how those of an earlier round are found again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalkit.files.tables import key_of
from evalkit.kinds.labels import is_yes

PREFIX = "predicted_"
ORDER = "check_order"
CHECKED = "checked"


@dataclass(frozen=True)
class Header:
    """`hers` are the user's columns, and `earlier` those of the model in a table that comes round again.

    `titles` has the title of each column that may be added, by its plain name.
    """

    hers: list[str]
    earlier: dict[str, str]
    titles: dict[str, str]

    @classmethod
    def of(cls, given: Sequence[str], names: Sequence[str]) -> "Header":
        """The model's `names` take the prefix, all together, where the user has a column of such a name."""
        earlier = _earlier(given, names)
        hers = [title for title in given if title not in earlier.values()]
        taken = set(map(key_of, hers))
        predictions = [name for name in names if not name.startswith(f"{CHECKED}_")]
        prefix = ""
        while any(prefix + name in taken for name in predictions):
            prefix += PREFIX
        titles = {name: prefix + name if name in predictions else name for name in names}
        titles |= {name: PREFIX + name if name in taken else name for name in (ORDER, CHECKED)}
        return cls(hers, earlier, titles)

    def earlier_cells(self, columns: Mapping[str, str | None]) -> dict[str, str]:
        """By plain name. `checked` is there only if it says yes."""
        cells = {name: columns.get(title) or "" for name, title in self.earlier.items()}
        if not is_yes(cells.get(CHECKED, "")):
            cells.pop(CHECKED, None)
        return cells


def _earlier(given: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    by_key = {key_of(title): title for title in given}
    found = {name: by_key[name] for name in names if name.startswith(f"{CHECKED}_") and name in by_key}
    if ORDER not in by_key:
        return found
    prefix = PREFIX if any(PREFIX + name in by_key for name in names) else ""
    found |= {name: by_key[prefix + name] for name in names if prefix + name in by_key}
    for name in (ORDER, CHECKED):
        if title := by_key.get(PREFIX + name) or by_key.get(name):
            found[name] = title
    return found
