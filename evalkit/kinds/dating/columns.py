"""A dater's columns: the year, its range, and the evidence."""

from collections.abc import Mapping, Sequence

import msgspec

from evalkit.files.render import Cell
from evalkit.kinds.checks import CHECKED_DATE, YEAR
from evalkit.kinds.columns import SEPARATOR, Earlier, Kept, ModelColumns
from evalkit.kinds.dating.evidence import Evidence, GivesEvidence, Parallel
from evalkit.tasks.definition import Task


class Dated(msgspec.Struct, frozen=True):
    """`Evidence` for a table and a page. `curve` has the height of each step from `first` to `last`, up to 99."""

    year: int
    earliest: int
    latest: int
    words: list[str]
    nearest: list[Parallel]
    is_unusual: bool
    first: int
    last: int
    curve: list[int]
    checked_date: str = ""

    @classmethod
    def of(cls, evidence: Evidence, source_ids: Mapping[str, str]) -> "Dated":
        years, shares = zip(*evidence.distribution, strict=True)
        peak = max(shares) or 1
        return cls(
            year=evidence.year,
            earliest=evidence.earliest,
            latest=evidence.latest,
            words=evidence.words,
            nearest=[one._replace(id=source_ids.get(one.id, one.id)) for one in evidence.nearest],
            is_unusual=evidence.is_unusual,
            first=years[0],
            last=years[-1],
            curve=[round(99 * share / peak) for share in shares],
        )


class DatingColumns(ModelColumns[Dated]):
    finding_type = Dated
    script = "review/dating.js"

    def __init__(self, model: GivesEvidence, task: Task) -> None:
        self.model = model
        self.task = task

    def find(self, texts: Sequence[str]) -> list[Dated]:
        return [Dated.of(evidence, self.source_ids) for evidence in self.model.date(texts)]

    def doubt(self, finding: Dated) -> float:
        """The width of the range. Texts that are unlike the training texts come before all others."""
        return finding.latest - finding.earliest + finding.is_unusual * (finding.last - finding.first + 1)

    def with_checks(self, finding: Dated, text: str, earlier: Earlier) -> Kept[Dated]:
        date = earlier.cells.get(CHECKED_DATE, "").strip()
        if not date and YEAR in earlier.checked:
            date = earlier.cells[YEAR].strip()
        return Kept(msgspec.structs.replace(finding, checked_date=date), {YEAR} if date else set())

    def parts(self) -> dict[str, list[str]]:
        return {YEAR: [YEAR, "earliest", "latest", "words", "nearest", "unusual", CHECKED_DATE]}

    def cells(self, text: str, finding: Dated) -> dict[str, Cell]:
        return {
            "year": finding.year,
            "earliest": finding.earliest,
            "latest": finding.latest,
            "words": SEPARATOR.join(finding.words),
            "nearest": SEPARATOR.join(map(_named, finding.nearest)),
            "unusual": "yes" if finding.is_unusual else "no",
            "checked_date": finding.checked_date,
        }

    def caveat(self) -> str:
        scale = self.task.dating_scale
        return (
            f"It knows the years {scale.first} to {scale.last} from {self.task.corpus.title}, "
            "and dates every text within them."
        )


def _named(parallel: Parallel) -> str:
    date = "-".join(map(str, parallel.period)) if parallel.period else parallel.year
    return f"{parallel.id} ({date})"
