"""Finding a value from a user's table in its text."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from unicodedata import normalize

from evalkit.corpora.align import Aligner
from evalkit.tasks.document import Span

_QUALIFIER = re.compile(r"\([^()]*\)")
_THOUSANDS = re.compile(r"(?<=\d)[,. '\xa0\u202f](?=\d{3}(?!\d))")
_FLOAT = re.compile(r"-?[0-9]{1,15}(\.0+|(\.[0-9]+)?[eE]\+?[0-9][0-9]?)")
_LETTER = r"[^\W_\u2e80-\ud7ff]|[\u0300-\u036f]"  # but for those of East Asia, where words have no spaces between them
_IN_A_WORD = re.compile(rf"(?<={_LETTER})(?={_LETTER})|(?<=\d)(?=[.,]\d)|(?<=\d[.,])(?=\d)")
_CLUSTER = re.compile(r".[\u0300-\u036f]*", re.DOTALL)


class ValueFinder:
    """As `Aligner`, but accents may be composed or not, and a number must be the same number: 25.0 is 25, not 250."""

    def __init__(self, text: str) -> None:
        self.text = text

    def find(self, value: str, near: int | None = None) -> Span | None:
        """The value as it stands or else as it is meant, at the place nearest to `near`, or at the first."""
        value = value.strip()
        if not value:
            return None
        for places in self._searches(value):
            whole = (place for place in places if not any(_IN_A_WORD.match(self.text, edge) for edge in place))
            best = next(whole, None) if near is None else min(whole, key=lambda p: abs(p[0] - near), default=None)
            if best:
                return self._span(*best)
        return None

    def _searches(self, value: str) -> Iterator[Iterator[tuple[int, int]]]:
        yield _places(value, self.text)
        if len(self._lowered) == len(self.text):  # a catalogue in capitals then needs no search word by word
            yield _places(value.lower(), self._lowered)
        yield self._loose(value)
        typed = normalize("NFKC", value)
        if _FLOAT.fullmatch(typed) and float(typed).is_integer():  # as pandas saves a column of numbers with a gap
            typed = str(int(float(typed)))
        if typed != value:
            yield self._loose(typed)
        if "(" in value:
            yield self._loose(_QUALIFIER.sub(" ", value))

    def _loose(self, value: str) -> Iterator[tuple[int, int]]:
        value = normalize("NFC", value)
        if not all(word in self._letters for word in re.findall(r"[^\W_]+", value.casefold())[:2]):
            return  # most values of a column that is no attribute end here, before the text is cut into words
        numbers = _numbers(value)
        for start, end in self._aligner.occurrences(value):
            if _numbers(self._composed[start:end]) == numbers:
                yield (self._offsets[start], self._offsets[end]) if self._composed != self.text else (start, end)

    def _span(self, start: int, end: int) -> Span:
        """An editor's bracket that opens or closes at the edge belongs to the value."""
        words = self.text[start:end]
        if self.text[start - 1 : start] == "[" and words.count("]") > words.count("["):
            start -= 1
        if self.text[end : end + 1] == "]" and words.count("[") > words.count("]"):
            end += 1
        return Span(self.text[start:end], start)

    @cached_property
    def _lowered(self) -> str:
        return self.text.lower()

    @cached_property
    def _composed(self) -> str:
        if normalize("NFC", self.text) == self.text:
            return self.text
        return "".join(normalize("NFC", cluster) for cluster in _CLUSTER.findall(self.text))

    @cached_property
    def _offsets(self) -> list[int]:
        """For each offset into the composed text, that into the text."""
        clusters = _CLUSTER.findall(self.text)
        starts = accumulate(map(len, clusters), initial=0)
        offsets = [start for start, one in zip(starts, clusters, strict=False) for _ in normalize("NFC", one)]
        return [*offsets, len(self.text)]

    @cached_property
    def _letters(self) -> str:
        return re.sub(r"[\W_]+", "", self._composed.casefold().replace(" ", ""))  # far fewer matches

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self._composed)


def _places(words: str, text: str) -> Iterator[tuple[int, int]]:
    start = text.find(words)
    while start >= 0:
        yield start, start + len(words)
        start = text.find(words, start + 1)


def _numbers(words: str) -> list[str]:
    return re.findall(r"\d+", _THOUSANDS.sub("", words))
