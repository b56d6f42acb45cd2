"""How an input would be read. Nothing is written."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Unpack

from evalkit.corpora.account import Account
from evalkit.corpora.user_files import Collection, DocumentsLike, Layout, LayoutOptions, read_partly
from evalkit.errors import Fault, FileError, printable, quoted
from evalkit.kinds.authoring import Request
from evalkit.kinds.base import Kind
from evalkit.kinds.labels import NoLabels
from evalkit.kinds.registry import BUILT_IN, get_kind
from evalkit.tasks.document import Document

_BAR = 40  # characters


@dataclass(frozen=True)
class LabelPreview:
    """The gold that a task of one kind would get. `absent` says why, where the input has none of that kind."""

    kind: Kind
    documents: list[Document] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    account: Account = field(default_factory=Account)
    faults: list[Fault] = field(default_factory=list)
    absent: str | None = None

    def lines(self, shown: int) -> list[str]:
        if self.absent:
            return [f"As {self.kind.name}: no gold: {self.absent}"]
        exports = self.kind.exports()
        labelled = sum(document.has_gold for document in self.documents)
        source = f", from {', '.join(self.columns)}" if self.columns else ""
        counts = f"{labelled:,} of {len(self.documents):,} documents have gold{source}"
        lines = [f"As {self.kind.name}: {counts if self.documents else 'refused'}"]
        lines += [f"  {one.id}  {exports.in_words(one) or 'no gold'}" for one in self.documents[:shown]]
        if tally := exports.tally(self.documents):
            lines += ["", *_bars(tally)]
        problems = [*self.account.problems.listed(), *self.account.remarks, *map(_refusal, self.faults)]
        return lines + ([""] if problems else []) + [f"  {line}" for line in problems]


@dataclass(frozen=True)
class Preview:
    """`collection` has what could be read, and `faults` what would refuse the input before any labelling."""

    collection: Collection
    faults: list[Fault]
    labels: list[LabelPreview]

    @property
    def is_refused(self) -> bool:
        return bool(self.faults) or any(one.faults for one in self.labels)

    def text(self, shown: int = 3) -> str:
        """For a person to read, with the first `shown` documents."""
        account = self.collection.account
        if not self.collection.headers:
            return "".join(f"{printable(_refusal(fault))}\n" for fault in self.faults)
        roles = {header: role for role, header in self.collection.roles.items() if role != "year"}
        columns = [f"{quoted(h)} ({roles[h]})" if h in roles else quoted(h) for h in self.collection.headers]
        lines = [account.summary(self.collection.name), f"Columns: {', '.join(columns)}", ""]
        for entry in self.collection.entries[:shown]:
            lines.append(f"  {entry.id}  {quoted(entry.text)} ({len(entry.text.split()):,} words)")
        problems = [
            *account.left_out.listed("Left out: "),
            *account.unread.listed("Not read: "),
            *account.problems.listed(),
            *account.remarks,
            *map(_refusal, self.faults),
        ]
        lines += ([""] if problems else []) + [f"  {line}" for line in problems]
        for one in self.labels:
            lines += ["", *one.lines(shown)]
        return "".join(f"{printable(line)}\n" for line in lines)


def preview_data(
    source: DocumentsLike,
    kind: str | None = None,
    *,
    questions: Mapping[str, str] | None = None,
    **layout: Unpack[LayoutOptions],
) -> Preview:
    """What `new_task` would read, as a task of `kind` or of each built-in kind. Faults are listed, and not raised."""
    kinds = [get_kind(kind)] if kind else list(BUILT_IN.values())
    collection, faults = read_partly(source, Layout(**layout))
    try:
        collection.leave_out_empty()
    except FileError as error:
        return Preview(collection, faults or error.faults, [])
    labels = [_labelled(one, collection, Request(questions=questions), is_asked=bool(kind)) for one in kinds]
    return Preview(collection, faults, labels)


def _labelled(kind: Kind, collection: Collection, request: Request, *, is_asked: bool) -> LabelPreview:
    """Rows with faults are set aside, so that the rest can be shown."""
    faults: list[Fault] = []
    entries = collection.entries
    while True:
        account = Account(formats=collection.account.formats)
        own = replace(collection, entries=entries, account=account, roles=dict(collection.roles), label_columns=set())
        try:
            documents = kind.authoring().label(own, request).documents
        except FileError as error:
            if isinstance(error, NoLabels) and not faults and not is_asked:
                return LabelPreview(kind, absent=error.faults[0].message)
            bad = {(fault.file, fault.line) for fault in error.faults}
            rest = [entry for entry in entries if (entry.file, entry.line) not in bad]
            is_last_try = bool(faults) or len(rest) in (0, len(entries))
            faults += [] if faults and isinstance(error, NoLabels) else error.faults
            if is_last_try:
                return LabelPreview(kind, faults=faults)
            entries = rest
        else:
            columns = [quoted(header) for header in collection.headers if header in own.label_columns]
            return LabelPreview(kind, documents, columns, account, faults)


def _refusal(fault: Fault) -> str:
    return f"Refused: {fault}"


def _bars(tally: dict[str, int]) -> list[str]:
    most = max(*tally.values(), 1)
    names, digits = max(map(len, tally)), len(f"{most:,}")
    return [
        f"  {name:<{names}}  {count:>{digits},}  {'#' * -(-_BAR * count // most)}".rstrip()
        for name, count in tally.items()
    ]
