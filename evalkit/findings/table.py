"""A user's table, with what a model found."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import msgspec

from evalkit.files.render import Cell
from evalkit.files.tables import key_of
from evalkit.findings.header import Header, free_prefix
from evalkit.findings.hers import HerColumns
from evalkit.findings.spool import Held, Settled, Spool
from evalkit.kinds.checks import CHECKED, ORDER, own_check
from evalkit.kinds.columns import AnyColumns

Order = Literal["check", "input"]


@dataclass(frozen=True)
class FoundTable:
    spool: Spool
    columns: AnyColumns
    layout: Header
    her_columns: HerColumns

    @cached_property
    def text_column(self) -> str:
        return self.her_columns.column_of("text")

    def header(self) -> list[str]:
        return self.layout.hers + [self.layout.titles[name] for name in self._names()]

    def rows(self, order: Order) -> Iterator[list[Cell]]:
        for _, row in self.documents(order):
            yield row

    def documents(self, order: Order) -> Iterator[tuple[Settled, list[Cell]]]:
        names = self._names()
        for one in self.spool.settled(in_check_order=order == "check"):
            cells = self.columns.cells(one.held.text, self._finding(one)) if one.finding else {}
            cells[ORDER] = one.check_order
            cells |= one.checks
            yield one, [*self._her_cells(one.held, self.layout.hers), *map(cells.get, names)]

    def long_header(self) -> list[str]:
        """Her columns but the text, and then the model's."""
        taken = list(map(key_of, self._beside_text()))
        return self._beside_text() + [free_prefix([name], taken) + name for name in self.columns.long_names()]

    def long_rows(self, order: Order) -> Iterator[list[Cell]]:
        hers, names = self._beside_text(), self.columns.long_names()
        for one in self.spool.settled(in_check_order=order == "check"):
            for cells in self.columns.long_cells(one.held.text, self._finding(one)) if one.finding else ():
                yield [*self._her_cells(one.held, hers), *map(cells.get, names)]

    def _names(self) -> list[str]:
        own = [own_check(part) for part in (*self.layout.others, *self.layout.parts)]
        return [*self.columns.names(), *filter(self.spool.check_names.__contains__, own), ORDER, CHECKED]

    def _beside_text(self) -> list[str]:
        return [title for title in self.layout.hers if title != self.text_column]

    def _finding(self, one: Settled) -> object:
        return msgspec.json.decode(one.finding, type=self.columns.finding_type)

    def _her_cells(self, held: Held, titles: list[str]) -> list[Cell]:
        given = {self._id_column: held.id, self.text_column: None} | held.columns | self._constants
        cells = [given.get(title, "") for title in titles]
        return [held.text if cell is None else cell for cell in cells]

    @cached_property
    def _id_column(self) -> str:
        return self.her_columns.column_of("id")

    @cached_property
    def _constants(self) -> dict[str, str]:
        return self.her_columns.constants()
