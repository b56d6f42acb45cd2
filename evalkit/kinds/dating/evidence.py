"""What a model says of a text's date."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable


class Parallel(NamedTuple):
    """A dated training text that is like the one in question.

    `excerpt` is empty unless the model keeps its texts. A text dated only by a `period` has its middle as its `year`.
    """

    id: str
    year: int
    excerpt: str = ""
    period: tuple[int, int] | None = None


class Evidence(NamedTuple):
    """A text's year, the range that should hold it four times in five, and what points there.

    `distribution` has (year, probability) at even steps. `is_unusual` flags a text unlike all the training texts.
    """

    year: int
    earliest: int
    latest: int
    words: list[str]
    distribution: list[tuple[int, float]]
    nearest: list[Parallel]
    is_unusual: bool


@runtime_checkable
class GivesEvidence(Protocol):
    def date(self, texts: Sequence[str]) -> list[Evidence]: ...
