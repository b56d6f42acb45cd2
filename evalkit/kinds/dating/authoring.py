"""From dated documents to a task."""

from collections.abc import Iterator

from evalkit.corpora.splits import Splits
from evalkit.corpora.user_files import Collection
from evalkit.errors import FileError, some
from evalkit.kinds.authoring import Authoring, Flaw, Labelled, Request
from evalkit.kinds.dating.labels import dated_documents
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.scale import Scale

ROUGH_CLASSES = 5


class DatingAuthoring(Authoring):
    def label(self, collection: Collection, request: Request) -> Labelled:
        """By years, by slices of `step` years, or by `periods`."""
        periods = dict(request.periods or {})
        documents = dated_documents(collection, Scale.of_periods(periods) if periods else None)
        if periods:
            return Labelled(documents, {"periods": periods, "primary": "macro_f1"})
        years = [year for document in documents for year in document.years or ()]
        first = min(years) - min(years) % request.step
        primary = "macro_f1" if request.step > 1 else "date_error"
        return Labelled(documents, {"years": (first, max(years)), "step": request.step, "primary": primary})

    def asks(self, task: Task) -> str:
        labels = task.dating_scale.labels
        return f"Date each document: {labels[0]} to {labels[-1]}."

    def clues(self, task: Task, document: Document) -> list[str]:
        if document.years is None:
            return []
        clues = [str(year) for year in document.years]
        if (code := task.dating_scale.code_of_years(document.years)) is not None:
            clues.append(str(task.dating_scale.label(code)))
        return clues

    def rough_gold(self, task: Task, document: Document) -> str | None:
        """Neighbouring labels are joined, since a near miss is worth much in dating."""
        scale = task.dating_scale
        if document.years is None or (code := scale.code_of_years(document.years)) is None:
            return None
        return str(code * ROUGH_CLASSES // len(scale.labels))

    def tells(self, task: Task, hidden: Document, public: Document) -> bool:
        return hidden.years is not None and public.years is not None

    def legend(self, task: Task) -> tuple[list[str], list[list[str | int]]]:
        scale = task.dating_scale
        rows: list[list[str | int]] = [[label, *span] for label, span in zip(scale.labels, scale.spans, strict=True)]
        if not task.definition.periods and len(rows) > 4:
            rows[2:-1] = [["...", "", ""]]
        return ["label", "first", "last"], rows

    def scorable(self, task: Task, splits: Splits, source: str) -> Splits:
        """A document dated across two labels can teach, but cannot be scored."""
        scale = task.dating_scale
        years = {document.year for split in splits.values() for document in split if document.year is not None}
        if outside := sorted(year for year in years if scale.code_of_years((year, year)) is None):
            raise FileError.at(source, None, f"the years {some(outside)} are in no period; widen --period")
        return {
            name: [d for d in split if name == "train" or scale.code_of_years(d.years or (0, 0)) is not None]
            for name, split in splits.items()
        }

    def flaws(self, task: Task, splits: Splits) -> Iterator[Flaw]:
        scale = task.dating_scale
        taught = {
            document.years
            for name, documents in splits.items()
            if name.startswith("train")
            for document in documents
            if document.years
        }
        for name, documents in splits.items():
            if name.startswith("train") or not any(document.has_gold for document in documents):
                continue
            codes = {
                document.id: scale.code_of_years(document.years) if document.years else None for document in documents
            }
            if unfit := [key for key, code in codes.items() if code is None]:
                yield Flaw(True, f"{len(unfit):,} documents of {name} have dates that fit no one label ({some(unfit)})")
            used = sorted({code for code in codes.values() if code is not None})
            if absent := [
                scale.label(code)
                for code in used
                if not any(a <= scale.span(code)[1] and scale.span(code)[0] <= b for a, b in taught)
            ]:
                yield Flaw(False, f"{len(absent):,} classes of {name} are absent from train ({some(absent)})")
