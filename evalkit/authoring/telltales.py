"""Whether the values of an id or a column give gold away: by spelling it, or by following it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from evalkit.tasks.document import hashed

FEWEST = 3  # fewer hits than this beyond chance may be a coincidence
AGREEMENT = 0.7  # Cohen's kappa between neighbours, from which a column stands in for the gold
SHIFTS = 5  # how many wrong pairings measure chance
STARTS = 4

_WORD = re.compile(r"\d+|[^\W\d_]+")
_COMPACT_DATE = re.compile(r"(?<!\d)(\d{4})(?:0\d|1[0-2])(?:[0-3]\d)?(?!\d)")


class Sample(NamedTuple):
    """A document's public value, and the class of its gold."""

    value: str
    rough_gold: str


def spelling_out(values: Sequence[str], clues: Sequence[Sequence[str]]) -> list[int]:
    """The positions at which a value holds one of its document's clues, if that is so more often than by chance."""
    phrases = [_phrase(value) + "".join(f"{year} " for year in _COMPACT_DATE.findall(value)) for value in values]
    wanted = [[phrase for clue in own if (phrase := _phrase(clue)).strip()] for own in clues]

    def hits(shift: int) -> list[int]:
        return [n for n, phrase in enumerate(phrases) if any(clue in phrase for clue in wanted[n - shift])]

    found = hits(0)
    if not found:
        return []
    shifts = range(1, min(SHIFTS + 1, len(values)))
    chance = sum(len(hits(shift)) for shift in shifts) / max(len(shifts), 1)
    least = max(min(FEWEST, len(values)), 3 * sqrt(chance * (1 - chance / len(values))))
    return found if len(found) - chance >= least else []


def follows(hidden: Sequence[Sample], public: Sequence[Sample]) -> bool:
    """Whether hidden documents nearly always share their class with their neighbours in the order of their values.

    That order is tried from each of the first few words or numbers of a value on.
    """
    samples = [*hidden, *public]
    classes = [sample.rough_gold for sample in samples]
    words = [_natural(sample.value) for sample in samples]
    shuffled = sorted(range(len(samples)), key=lambda n: hashed(str(n)))
    for start in range(min(max(map(len, words), default=0), STARTS)):
        order = sorted(shuffled, key=lambda n: words[n][start:])
        pairs = [(a, b) for a, b in pairwise(order) if min(a, b) < len(hidden)]
        if _agree([(classes[a], classes[b]) for a, b in pairs]):
            return True
    return False


def _agree(pairs: Sequence[tuple[str, str]]) -> bool:
    counts = Counter(one for pair in pairs for one in pair)
    if len(counts) < 2:
        return False
    chance = sum((count / counts.total()) ** 2 for count in counts.values())
    beyond = sum(first == second for first, second in pairs) / len(pairs) - chance
    return beyond > 4 * sqrt(chance * (1 - chance) / len(pairs)) and beyond >= AGREEMENT * (1 - chance)


def _phrase(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _natural(value: str) -> list[str]:
    """So that page 9 comes before page 10."""
    return [word.zfill(20) if word.isdigit() else word for word in _WORD.findall(value.casefold())]
