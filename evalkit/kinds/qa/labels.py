"""From a user's columns, or an annotation tool's marks, to the spans that answer each question."""

from collections import Counter
from collections.abc import Iterator, Mapping

import msgspec

from evalkit.corpora.user_files import Collection, SourceDocument
from evalkit.corpora.values import ValueFinder
from evalkit.errors import Fault, FileError, some
from evalkit.files.cells import cell_text, key_of
from evalkit.kinds.checks import attribute_columns, checked_column, is_no, is_part_checked, own_check, unclear
from evalkit.kinds.labels import NoLabels, field_text, group_of, headers_by_key, with_text
from evalkit.kinds.qa.cells import NO_GOLD, Located, locate_cell, locate_list, locate_with_offsets, together
from evalkit.kinds.qa.cells import is_in_place as is_in_place
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, Span

WITHOUT_GOLD = "without_gold"  # the column of the kit's exports that lists a document's attributes without gold

_ENDINGS = ("", "_offsets", "_confidence", "_score", "_number", "_checked")  # of an attribute in a model's table
_DATES = ("year", "date", "earliest", "latest")

Found = dict[str, Located] | None  # a document's, by attribute; None where nobody has labelled it


def attribute_names(task: Task) -> dict[str, str]:
    """Every name by which a user's file may call one of the task's attributes."""
    asked = {key_of(question): name for each in task.corpus.questions.values() for name, question in each.items()}
    return asked | task.corpus.aliases | {key_of(name): name for name in task.questions}


def answered_documents(
    collection: Collection, attributes: Mapping[str, str] | None = None, *, keep_unanswered: bool = False
) -> list[Document]:
    """`attributes` maps each accepted name to its attribute. Without it, every column with a value in the text is one.

    An empty cell is "no answer". A value that is not in the text leaves its question without gold.
    """
    entries = with_text(collection)
    if attributes is None:
        _refuse_one_offs(collection)
    source = _Labels(collection, attributes)
    located = [source.of(entry) for entry in entries]
    if source.faults:
        raise FileError(source.faults)
    kept = _kept(located, source, keeps_all=attributes is not None or keep_unanswered)
    unused = sorted(source.unused | {name for found in located for name in found or () if name not in kept})
    if not any(one.spans for found in located for name, one in (found or {}).items() if name in kept):
        raise NoLabels.at(collection.name, None, _nothing_found(located, unused if attributes else []))
    if unused:
        collection.account.remark(f"Not used as attributes: {some(unused, 20)}.")
    collection.label_columns |= source.headers_of(kept)
    collection.roles.pop("year", None)
    return [
        Document(entry.id, entry.text, group=group_of(entry), answers=_gold(entry, found, kept, collection))
        for entry, found in zip(entries, located, strict=True)
    ]


class _Labels:
    """Where a collection has its answers: in marks, under `answers`, in a model's table, or in any column."""

    def __init__(self, collection: Collection, attributes: Mapping[str, str] | None) -> None:
        self.attributes = attributes
        self.headers = headers_by_key(collection)
        self.marked = sorted({label for entry in collection.entries for label in entry.spans or ()})
        self.has_answers = any(isinstance(entry.fields.get("answers"), dict) for entry in collection.entries)
        self.with_offsets = attribute_columns(self.headers)
        self.checked = checked_column(self.headers)
        roles = {key_of(collection.roles.get(role, "")) for role in ("group", "split")} - set(attributes or ())
        self.columns = [key for key in self.headers if key not in {*roles, self.checked, WITHOUT_GOLD}]
        self.is_any_column = not (self.marked or self.has_answers or self.with_offsets)
        self.unused: set[str] = set()
        self.faults: list[Fault] = []

    def of(self, entry: SourceDocument) -> Found:
        if not self._is_labelled(entry):
            return None
        found: dict[str, Located] = {}
        try:
            for attribute, one in self._located(entry):
                earlier = found.get(attribute)  # two names may mean one attribute
                found[attribute] = together([earlier, one]) if earlier else one
        except msgspec.ValidationError as error:
            cause = f'an answer is text, or {{"text": ..., "start": ...}}: {error}'
            self.faults.append(Fault(entry.file, entry.line, cause))
        lacking = field_text(entry, WITHOUT_GOLD).split()
        return {name: one for name, one in found.items() if one.spans or name not in lacking}

    def headers_of(self, kept: set[str]) -> set[str]:
        keys = {"answers", self.checked, WITHOUT_GOLD}
        for name, key in self.with_offsets.items():
            if self._attribute(name) in kept:
                keys |= {f"{key}{ending}" for ending in _ENDINGS}
        if self.is_any_column:
            keys |= {key for key in self.columns if self._attribute(key) in kept}
        return {header for key, header in self.headers.items() if key in keys}

    def _checked_attributes(self, entry: SourceDocument) -> dict[str, str]:
        """Of a model's table, each with its column. Without a column of checks, all count."""
        row = field_text(entry, self.checked) if self.checked else "yes"
        own = {name: field_text(entry, own_check(key)) for name, key in self.with_offsets.items()}
        return {name: key for name, key in self.with_offsets.items() if is_part_checked(own[name], row)}

    def _is_labelled(self, entry: SourceDocument) -> bool:
        row = field_text(entry, self.checked) if self.checked else "yes"
        if self.with_offsets:
            own = [field_text(entry, own_check(key)) for key in self.with_offsets.values()]
            if fault := unclear(row, *own):
                self.faults.append(Fault(entry.file, entry.line, fault))
            if not self._checked_attributes(entry):
                return False
        elif is_no(row):
            return False
        if self.marked:
            return entry.spans is not None
        return not self.has_answers or isinstance(entry.fields.get("answers"), dict)

    def _located(self, entry: SourceDocument) -> Iterator[tuple[str, Located]]:
        finder = ValueFinder(entry.text)
        if self.marked:
            for label in self.marked:
                if attribute := self._attribute(label):
                    yield attribute, Located(tuple((entry.spans or {}).get(label, ())))
        elif self.with_offsets:
            for name, key in self._checked_attributes(entry).items():
                if attribute := self._attribute(name):
                    offsets = field_text(entry, f"{key}_offsets")
                    yield attribute, locate_with_offsets(finder, field_text(entry, key), offsets)
        else:
            given = entry.fields["answers"] if self.has_answers else entry.fields
            for name in given if self.has_answers else self.columns:
                attribute = self._attribute(name)
                if attribute and name in given and given[name] != NO_GOLD:
                    yield attribute, self._in_value(finder, given[name])

    def _in_value(self, finder: ValueFinder, value: object) -> Located:
        if isinstance(value, str):
            return locate_cell(finder, value)
        if value is None or value != value:
            return Located()
        if not isinstance(value, list | tuple):
            value = [value if isinstance(value, dict) and "text" in value else cell_text(value)]
        try:
            return locate_list(finder, value)
        except msgspec.ValidationError:
            if self.has_answers or self.attributes is not None:
                raise
            return Located(lost=(str(value),))  # a key with other things in it, such as coordinates

    def _attribute(self, name: str) -> str | None:
        attribute = key_of(name) if self.attributes is None else self.attributes.get(key_of(name))
        if not attribute:
            self.unused.add(name)
        return attribute


def _kept(located: list[Found], source: _Labels, keeps_all: bool) -> set[str]:
    """Without a list of attributes, a column with no value in its text, such as the shelf mark, is none.

    A column of dates is one only if most of its values stand in the texts: a catalogue's year does so now and then.
    """
    found = Counter(name for each in located for name, one in (each or {}).items() if one.spans)
    lost = Counter(name for each in located for name, one in (each or {}).items() if one.gold is None)
    if keeps_all or source.with_offsets:
        return {name for each in located for name in each or ()}
    return {name for name in found if not (source.is_any_column and name in _DATES and lost[name] >= found[name])}


def _gold(
    entry: SourceDocument, found: Found, kept: set[str], collection: Collection
) -> dict[str, tuple[Span, ...]] | None:
    problems = collection.account.problems
    if found is None:
        problems.add("Not labelled or not checked, so kept without gold", entry.place())
        return None
    answers = {}
    for name, one in found.items():
        if name not in kept:
            continue
        if one.gold is None:
            problems.add(f"No value of {name} is in the text, so the question has no gold", entry.place(some(one.lost)))
            continue
        answers[name] = tuple(dict.fromkeys(one.spans))
        if one.lost:
            problems.add(f"A value of {name} is not in the text; the others are gold", entry.place(some(one.lost)))
        if one.moved:
            cause = f"A value of {name} is not at its offset, and is taken where it stands nearest"
            problems.add(cause, entry.place(some(one.moved)))
    return answers


def _nothing_found(located: list[Found], unused: list[str]) -> str:
    if all(found is None for found in located):
        return 'no row is checked; write "yes" under checked in each row that you have corrected or found right'
    hint = f"; its columns {some(unused)} are not attributes of the task" if unused else ""
    return f"no attribute has a value that stands in its text{hint}"


def _refuse_one_offs(collection: Collection) -> None:
    if not collection.questions or len(collection.entries) < 2:
        return
    asked = Counter(name for entry in collection.entries for name in entry.fields.get("answers", ()))
    once = [collection.questions.get(name, name) for name, count in asked.items() if count == 1]
    if 2 * len(once) > len(asked):
        cause = f"{len(once):,} of its {len(asked):,} questions are one-offs, asked of a single text ({some(once, 2)})"
        fix = "choose some with --question, or score runs against this file with `evalkit score --gold`"
        raise FileError.at(collection.name, None, f"{cause}, but a task asks the same ones of every document; {fix}")
