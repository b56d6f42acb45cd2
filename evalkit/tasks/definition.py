"""The file `tasks.toml`, which defines a corpus and the tasks on it, and the `Task` that code works with."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from evalkit.errors import UsageError, unknown
from evalkit.places import bundled
from evalkit.tasks.document import GoldField
from evalkit.tasks.scale import Scale

DEFINITION = "tasks.toml"
CARD = "README.md"
TEACHING = ("train", "dev")  # the splits whose gold participants get
UNLABELLED = "unlabelled"  # the split of the documents that have no gold yet

Normaliser = Literal["squad", "historical"]
Name = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*$", max_length=80)]


class Part(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A file of documents that serves as a split. One that users bring has no digest, and says how to bring it."""

    documents: int | None = None
    sha256: str | None = None
    missing: str | None = None


class TaskDefinition(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One task. `splits` maps each split to a part; `number` is the task's number in official run names."""

    kind: Name
    version: Name
    title: str
    language: str
    primary: str
    splits: dict[Name, Name]
    normaliser: Normaliser = "squad"
    years: tuple[int, int] | None = None
    step: Annotated[int, msgspec.Meta(ge=1)] = 1
    periods: dict[str, tuple[int, int]] | None = None
    many: tuple[str, ...] = ()  # the attributes that can have several distinct values
    labels: tuple[str, ...] = ()  # the classes of a kind that a plug-in adds
    number: int | None = None
    same_genre: str | None = None  # the task that this one is the cross-genre twin of
    shares: dict[str, float] | None = None  # how `data import` splits the data that users bring
    gold: tuple[GoldField, ...] = ()  # what it reads of the gold that the corpus's tasks share; all, if this is empty
    questions: dict[str, dict[str, str]] = {}  # its own, in place of the corpus's

    def __post_init__(self) -> None:
        if self.years and self.periods:
            raise ValueError("a task has either `years` or `periods`")
        spans = sorted(self.periods.values()) if self.periods else [self.years or (0, 0)]
        if any(a > b for a, b in spans) or any(a[1] >= b[0] for a, b in pairwise(spans)):
            raise ValueError("years must run forwards, and periods must not overlap")


class Corpus(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    """A corpus and its tasks. With a `reader` its parts are made from `sources`; without, they are in `splits/`."""

    format: int
    title: str
    licence: str
    citation: str = ""
    warning: str = ""
    reader: Annotated[str, msgspec.Meta(pattern=r"^[a-z_]+$")] | None = None
    sources: dict[str, str] = {}
    questions: dict[str, dict[str, str]] = {}  # language -> attribute -> question
    aliases: dict[str, str] = {}  # other names of attributes in users' files
    public: tuple[Name, ...] = ()  # the parts that are released with their gold, besides those for train and dev
    public_columns: tuple[str, ...] = ()  # the metadata that is released
    parts: dict[Name, Part]
    tasks: dict[Name, TaskDefinition]

    def __post_init__(self) -> None:
        for name, task in self.tasks.items():
            if absent := set(task.splits.values()) - set(self.parts):
                raise ValueError(f"{name} uses the part {min(absent)}, which is not under `parts`")

    def is_public(self, part: str) -> bool:
        """Whether a part is released with its gold. One that any task holds out is not, unless `public` names it."""
        if part in self.public:
            return True
        uses = [split for task in self.tasks.values() for split, used in task.splits.items() if used == part]
        held_out = [split for split in uses if split not in TEACHING and not split.startswith("train-")]
        return not held_out and any(split in TEACHING for split in uses)


@dataclass(frozen=True)
class Task:
    """A task: dating, with a `scale` of labels, or attribute QA, with a question for each attribute."""

    name: str
    definition: TaskDefinition = field(repr=False, hash=False)
    corpus: Corpus = field(repr=False, hash=False)
    folder: Path = field(repr=False)

    @property
    def kind(self) -> str:
        return self.definition.kind

    @property
    def language(self) -> str:
        return self.definition.language

    @property
    def questions(self) -> dict[str, str]:
        return self.definition.questions.get(self.language) or self.corpus.questions.get(self.language, {})

    @cached_property
    def scale(self) -> Scale | None:
        if self.definition.periods:
            return Scale.of_periods(self.definition.periods)
        return Scale.of_slices(*self.definition.years, self.definition.step) if self.definition.years else None

    @property
    def dating_scale(self) -> Scale:
        if (scale := self.scale) is None:
            raise UsageError(f"{self.name} dates nothing: its definition has neither `years` nor `periods`.")
        return scale

    @property
    def is_built_in(self) -> bool:
        return self.folder.resolve().is_relative_to(bundled("data_cards").resolve())

    @property
    def card(self) -> str:
        path = self.folder / CARD
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""

    def part(self, split: str) -> str:
        if split not in self.definition.splits:
            raise unknown(f"{self.name} split", split, self.definition.splits)
        return self.definition.splits[split]

    def is_public(self, split: str) -> bool:
        """Whether participants have the split's gold while a campaign runs. Anyone can fetch a built-in task's."""
        return self.is_built_in or self.corpus.is_public(self.part(split))

    def siblings(self) -> list["Task"]:
        """Every task on the same corpus, this one included."""
        return [Task(name, definition, self.corpus, self.folder) for name, definition in self.corpus.tasks.items()]
