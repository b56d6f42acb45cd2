"""A model at work on a historian's own documents."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack, get_args

import msgspec

from evalkit.corpora.account import Account, Causes, Place
from evalkit.corpora.batches import sized_batches
from evalkit.corpora.layout import Layout, LayoutOptions
from evalkit.corpora.user_files import DocumentsLike, iter_documents, name_of
from evalkit.errors import DataError, Fault, FileError, quoted, unknown
from evalkit.files.outputs import write_output
from evalkit.files.render import Cell
from evalkit.files.source import PathLike
from evalkit.files.write_table import TABLE_SUFFIXES, check_suffix, write_table
from evalkit.findings.header import Header
from evalkit.findings.hers import HerColumns
from evalkit.findings.models import ModelOptions, ready_model
from evalkit.findings.spool import Held, Progress, Spool
from evalkit.findings.table import FoundTable, Order
from evalkit.kinds.checks import CHECKED, CHECKED_DATE, own_check, unclear
from evalkit.kinds.columns import AnyColumns
from evalkit.notices import notify, progress
from evalkit.tasks.definition import Task
from evalkit.tasks.registry import TasksDir
from evalkit.tasks.submission import SettingsTable

if TYPE_CHECKING:
    from pandas import DataFrame

SUFFIXES = (*TABLE_SUFFIXES, ".html")
BATCH = 200_000  # characters, after which the work is kept


@dataclass(frozen=True)
class Findings:
    """The user's table, with the model's columns added. `header`, `rows` and `to_frame` keep the input's order."""

    table: FoundTable
    made_by: str
    warning: str
    _progress: Progress

    def __len__(self) -> int:
        return self.table.spool.count

    @property
    def header(self) -> list[str]:
        return self.table.header()

    @property
    def rows(self) -> list[list[Cell]]:
        return list(self.table.rows("input"))

    def to_frame(self, *, long: bool = False) -> "DataFrame":
        """With `long`, there is a row for each value."""
        import pandas

        header, rows = self.stream(long=long, order="input")
        frame = pandas.DataFrame(rows, columns=header)
        self.finish()
        return frame

    def stream(self, *, long: bool = False, order: Order = "check") -> tuple[list[str], Iterator[list[Cell]]]:
        """The header, and the rows one at a time. By default, the documents that are best checked first come first."""
        if order not in get_args(Order):
            raise unknown("order", order, get_args(Order))
        if long:
            return self.table.long_header(), self.table.long_rows(order)
        return self.table.header(), self.table.rows(order)

    def write(self, *paths: PathLike, long: bool = False, order: Order = "check") -> None:
        """Write the table as .csv, .tsv, .xlsx or .jsonl, and the review page as .html."""
        self.stream(long=long, order=order)  # refuses a wrong call before anything is written
        for path in paths:
            if check_suffix(path, SUFFIXES) == ".html":
                from evalkit.findings.page import review_page

                write_output(path, review_page(self.table, self.made_by, self.warning))
            else:
                write_table(path, *self.stream(long=long, order=order))
        self.finish()

    def finish(self) -> None:
        """Drop what was kept in the cache in case of a kill."""
        self._progress.discard()


def predict(
    model: PathLike,
    documents: DocumentsLike,
    *,
    task: str | Task | None = None,
    questions: Mapping[str, str] | None = None,
    language: str = "en",
    pretrained: str | None = None,
    settings: SettingsTable | None = None,
    device: str = "auto",
    tasks_dir: TasksDir = None,
    **layout: Unpack[LayoutOptions],
) -> Findings:
    """`model` is a saved model's folder, a recipe to train on `task`, or one that needs only `questions`.

    What was checked in a table of an earlier round is kept. After a kill, the same call goes on where it was.
    """
    options = ModelOptions(task=task, questions=questions, language=language, pretrained=pretrained)
    options |= {"settings": settings or {}, "device": device, "tasks_dir": tasks_dir}
    spool = Spool()
    try:
        hers = _hold(documents, Layout(**layout), spool)
        ready = ready_model(model, options)
        header = Header.of(hers.titles(), ready.columns.parts())
        _refuse_unclear_checks(name_of(documents), spool, header)
        kept = Progress(ready.key)
        _find(spool, ready.columns, header, kept)
    except sqlite3.Error as error:
        raise DataError(f"The documents cannot be kept in the temporary folder: {error}; make room there.") from None
    notify(f"About the model: {ready.columns.caveat()}")
    return Findings(FoundTable(spool, ready.columns, header, hers), ready.made_by, ready.warning, kept)


def _hold(source: DocumentsLike, layout: Layout, spool: Spool) -> HerColumns:
    """Read every document before the model is loaded."""
    account = Account()
    hers = HerColumns(layout)
    for document in progress(iter_documents(source, layout, account), "Reading", unit=" documents", delay=0.5):
        spool.hold(document.id, document.text, hers.cells(document))
        if not document.text.strip():
            account.problems.add("No text, so the model's cells are empty", document.place())
    account.report(name_of(source))
    return hers


def _refuse_unclear_checks(name: str, spool: Spool, header: Header) -> None:
    """A row that she has marked "done" must not pass for unchecked."""
    names = [CHECKED, *map(own_check, (*header.parts, *header.others))]
    faults = []
    for held in spool.held() if CHECKED in header.earlier else ():
        cells = header.earlier_row(held.columns, held.text).cells
        if cause := unclear(*(cells.get(one, "") for one in names)):
            faults.append(Fault(name, None, f"in the row of {quoted(held.id)}, {cause}"))
    if faults:
        raise FileError(faults)


def _find(spool: Spool, columns: AnyColumns, header: Header, kept: Progress) -> None:
    lost = Causes()
    with progress(None, "Predicting", total=spool.count, unit=" documents") as bar:
        for batch in sized_batches(spool.held(), lambda held: len(held.text) + 100, BATCH):
            found = _findings([held.text for held in batch if held.text.strip()], columns, kept)
            for held in batch:
                for value in _settle(held, found.get(held.text), spool, columns, header):
                    lost.add("Not in its text, so left out of the new table", Place(held.id, None, quoted(value)))
            bar.update(len(batch))
    spool.put_in_order()
    for line in lost.lines("", shown=20):
        notify(line)


def _settle(held: Held, found: bytes | None, spool: Spool, columns: AnyColumns, header: Header) -> Sequence[str]:
    """Join a document's finding with the user's earlier work. Returns those of her values that are lost."""
    earlier = header.earlier_row(held.columns, held.text)
    others = earlier.checked.intersection(header.others)
    if found is None:
        cells = {name: cell for name, cell in earlier.cells.items() if name == CHECKED_DATE}
        spool.settle(held.position, b"", cells | header.check_cells(others, False), -1)
        return ()
    kept = columns.with_checks(msgspec.json.decode(found, type=columns.finding_type), held.text, earlier)
    columns.note(held.text, kept.finding)
    cells = header.check_cells(kept.checked | others, kept.is_started)
    spool.settle(held.position, msgspec.json.encode(kept.finding), cells, columns.doubt(kept.finding))
    return kept.lost


def _findings(texts: list[str], columns: AnyColumns, kept: Progress) -> dict[str, bytes]:
    """Each text's finding as JSON: from before a kill, or made now."""
    known = kept.known(texts)
    new = [text for text in dict.fromkeys(texts) if text not in known]
    made = [msgspec.json.encode(finding) for finding in columns.find(new)] if new else []
    kept.keep(new, made)
    return known | dict(zip(new, made, strict=True))
