"""What a run must answer: the items of one split, with their gold where this copy has it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256

import msgspec

from evalkit.errors import DataError
from evalkit.tasks.definition import Normaliser, Task
from evalkit.tasks.document import Document, question_id
from evalkit.tasks.scale import Scale


@dataclass(frozen=True)
class Items:
    """Parallel lists, an entry for each document (dating) or question (QA)."""

    name: str
    version: str
    split: str
    primary: str
    ids: list[str] = field(repr=False)
    texts: list[str] = field(repr=False)
    groups: list[str] = field(repr=False)
    scale: Scale | None = field(default=None, repr=False)
    years: list[tuple[int, int]] | None = field(default=None, repr=False)
    answers: list[tuple[str, ...]] | None = field(default=None, repr=False)
    attributes: list[str] | None = field(default=None, repr=False)
    passed_over: frozenset[str] = field(default=frozenset(), repr=False)  # questions that are asked and have no gold
    language: str = "en"
    normaliser: Normaliser = "squad"
    task: Task | None = field(default=None, repr=False)

    @property
    def has_gold(self) -> bool:
        return self.years is not None or self.answers is not None

    @cached_property
    def positions(self) -> dict[str, int]:
        return {key: position for position, key in enumerate(self.ids)}

    @cached_property
    def digest(self) -> str:
        return sha256(msgspec.msgpack.encode([self.ids, self.groups, self.years, self.answers, self.scale])).hexdigest()


def task_items(task: Task, split: str, documents: Sequence[Document]) -> Items:
    has_gold, scale = any(document.has_gold for document in documents), task.scale
    years = answers = attributes = None
    passed_over: list[str] = []
    if scale:
        rows, ids = documents, [document.id for document in documents]
        if has_gold:
            years = [found for d in documents if (found := d.years) and scale.code_of_years(found) is not None]
            if len(years) < len(documents):
                raise DataError(
                    f"{task.name} cannot be scored on {split}: the years of some documents there fit no one label."
                )
    else:
        asked = [(d, name, not has_gold or name in (d.answers or ())) for d in documents for name in task.questions]
        passed_over = [question_id(d.id, name) for d, name, is_scored in asked if not is_scored]
        pairs = [(d, name) for d, name, is_scored in asked if is_scored]
        rows, ids, attributes = (
            [d for d, _ in pairs],
            [question_id(d.id, name) for d, name in pairs],
            [n for _, n in pairs],
        )
        if has_gold:
            answers = [tuple([span.text for span in d.answers[name]]) for d, name in pairs if d.answers]
    definition = task.definition
    return Items(
        task.name,
        definition.version,
        split,
        definition.primary,
        ids,
        [d.text for d in rows],
        [d.group_key for d in rows],
        scale,
        years,
        answers,
        attributes,
        frozenset(passed_over),
        task.language,
        definition.normaliser,
        task,
    )
