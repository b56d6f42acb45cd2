"""A user's own columns, in a form that reads back with no option."""

from dataclasses import dataclass, field

from evalkit.corpora.formats.records import NAMED_IN, own_layout
from evalkit.corpora.layout import Layout
from evalkit.corpora.user_files import SourceDocument
from evalkit.files.tables import key_of


@dataclass
class HerColumns:
    """`given` has each column's title by its key, so that `Date` on one sheet is `date` on the next."""

    layout: Layout
    given: dict[str, str] = field(default_factory=dict)

    def cells(self, document: SourceDocument) -> dict[str, str | None]:
        """By title. None stands for the text."""
        if not self.given:
            self.layout = own_layout(document.columns, self.layout)
        cells: dict[str, str | None] = {}
        for name, cell in document.columns.items():
            title = self._title(name)
            while title in cells:  # JSON may have both `Note` and `note`
                title = self._title(f"{title} (2)")
            cells[title] = None if cell == document.text else cell
        return cells

    def column_of(self, role: str) -> str:
        """The title of the column of ids or of texts, which is added where she has none."""
        return self._found(role, self.layout) or self._found(role, Layout()) or role

    def constants(self) -> dict[str, str]:
        """The columns that name her column of ids or of texts, where no reader would find it."""
        unusual = [role for role in NAMED_IN if self.column_of(role) != (self._found(role, Layout()) or role)]
        return {NAMED_IN[role]: self.column_of(role) for role in unusual}

    def titles(self) -> list[str]:
        added = [self.column_of("id"), self.column_of("text"), *self.constants()]
        return list(dict.fromkeys([*self.given.values(), *added]))

    def _title(self, name: str) -> str:
        return self.given.setdefault(key_of(name) or name, name)

    def _found(self, role: str, layout: Layout) -> str | None:
        return next((self.given[key] for key in layout.names(role) if key in self.given), None)
