"""From dated documents to a task."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from evalkit.corpora.splits import Splits
from evalkit.corpora.user_files import Collection
from evalkit.errors import FileError, UsageError, some
from evalkit.kinds.authoring import Authoring, Flaw, Labelled, Request
from evalkit.kinds.dating.labels import dated_documents
from evalkit.tasks.definition import UNLABELLED, Task, TaskDefinition
from evalkit.tasks.document import Document, hashed
from evalkit.tasks.scale import Scale

ROUGH_CLASSES = 5
TRIAL = 5000  # documents, on which a large corpus is tried for sources first


class DatingAuthoring(Authoring):
    reads = ("step", "periods")

    def label(self, collection: Collection, request: Request) -> Labelled:
        """By years, by slices of `step` years, or by `periods`."""
        periods = dict(request.periods or {})
        step = request.step
        if periods and step != 1:
            raise UsageError("Give --slices or --period, not both.")
        if step < 1:
            raise UsageError("--slices takes a number of years, from 1.")
        documents = dated_documents(collection, Scale.of_periods(periods) if periods else None)
        if periods:
            return Labelled(documents, {"periods": periods, "primary": "macro_f1"})
        primary = "macro_f1" if step > 1 else "date_error"
        return Labelled(documents, {"years": _whole_slices(documents, 0, step), "step": step, "primary": primary})

    def label_for(self, task: Task, collection: Collection) -> list[Document]:
        return dated_documents(collection, task.dating_scale)

    def widened(self, definition: TaskDefinition, labelled: Labelled) -> dict[str, object]:
        if definition.years is None:
            return {}
        first, last = _whole_slices(labelled.documents, definition.years[0], definition.step)
        return {"years": (min(first, definition.years[0]), max(last, definition.years[1]))}

    def asks(self, task: Task) -> str:
        labels = task.dating_scale.labels
        return f"Date each document: {labels[0]} to {labels[-1]}."

    def sources(self, documents: list[Document]) -> list[Document]:
        """Passages of one book in train and in test flatter a dater. A few stray links are no cause to regroup."""
        from evalkit.corpora.sources import with_sources

        trial = _some_dates(documents)
        found = with_sources(trial)
        if 2 * sum(document.group is not None for document in found) <= len(found):
            return documents
        return found if trial is documents else with_sources(documents)

    def can_score(self, task: Task, document: Document) -> bool:
        """A document dated across two labels can teach, but cannot be scored."""
        return _code(task, document) is not None

    def check_gold(self, task: Task, documents: Sequence[Document], source: str) -> None:
        years = {document.year for document in documents if document.year is not None}
        if outside := sorted(year for year in years if task.dating_scale.code_of_years((year, year)) is None):
            raise FileError.at(source, None, f"the years {some(outside)} are in no period; widen --period")

    def flaws(self, task: Task, splits: Splits) -> Iterator[Flaw]:
        scale = task.dating_scale
        training = [document for name in splits if name.startswith("train") for document in splits[name]]
        taught = {document.years for document in training if document.years}
        for name, documents in splits.items():
            if name.startswith("train") or name == UNLABELLED:
                continue
            codes = {document.id: _code(task, document) for document in documents if document.years}
            if unfit := [key for key, code in codes.items() if code is None]:
                cause = f"{len(unfit):,} documents of {name} have dates that fit no one label, and are not scored"
                yield Flaw(len(unfit) == len(codes), f"{cause} ({some(unfit)})")
            used = sorted({code for code in codes.values() if code is not None})
            if absent := [scale.label(code) for code in used if not _overlaps(scale.span(code), taught)]:
                yield Flaw(False, f"{len(absent):,} classes of {name} are absent from train ({some(absent)})")

    def clues(self, task: Task, document: Document) -> list[str]:
        clues = [str(year) for year in document.years or ()]
        if (code := _code(task, document)) is not None:
            clues.append(str(task.dating_scale.label(code)))
        return clues

    def rough_gold(self, task: Task, document: Document) -> str | None:
        """Neighbouring labels are joined, since a near miss is worth much in dating."""
        code = _code(task, document)
        return None if code is None else str(code * ROUGH_CLASSES // len(task.dating_scale.labels))

    def tells(self, task: Task, hidden: Document, public: Document) -> bool:
        return hidden.years is not None and public.years is not None

    def legend(self, task: Task) -> tuple[list[str], list[list[str | int]]]:
        scale = task.dating_scale
        rows: list[list[str | int]] = [[label, *span] for label, span in zip(scale.labels, scale.spans, strict=True)]
        if not task.definition.periods and len(rows) > 4:
            rows[2:-1] = [["...", "", ""]]
        return ["label", "first", "last"], rows


def _code(task: Task, document: Document) -> int | None:
    years = document.years
    return None if years is None else task.dating_scale.code_of_years(years)


def _whole_slices(documents: Sequence[Document], start: int, step: int) -> tuple[int, int]:
    """The first and last year of the slices that hold the documents, where a slice begins at `start`."""
    years = [year for document in documents for year in document.years or ()]
    first = min(years) - (min(years) - start) % step
    last = max(years) - (max(years) - start) % step + step - 1
    return first, last


def _overlaps(span: tuple[int, int], others: set[tuple[int, int]]) -> bool:
    return any(first <= span[1] and span[0] <= last for first, last in others)


def _some_dates(documents: list[Document]) -> list[Document]:
    """All the documents of a few dates, since those of one source share theirs."""
    if len(documents) <= 2 * TRIAL:
        return documents
    by_date = defaultdict(list)
    for document in documents:
        by_date[str(document.years)].append(document)
    chosen: list[Document] = []
    for date in sorted(by_date, key=hashed):
        chosen += by_date[date][: TRIAL // 2]
        if len(chosen) >= TRIAL:
            break
    return chosen
