"""Finding a catalogue value or a generated answer in a text."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from evalkit.tasks.document import Span

_WORD = re.compile(r"[^\W_](?:[^\W_]|[\u0300-\u036f])*")
_QUALIFIER = re.compile(r"\([^()]*\)")


class Aligner:
    """Searches one text for whole words, ignoring case, spacing and punctuation."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.words = list(_WORD.finditer(text))
        folded = [word[0].casefold() for word in self.words]
        self._squashed = "".join(folded)
        self._bounds = [0, *accumulate(map(len, folded))]

    def occurrences(self, value: str) -> list[tuple[int, int]]:
        """The start and end of every place where the value stands."""
        wanted = "".join(_WORD.findall(value)).casefold()
        found, at = [], self._squashed.find(wanted) if wanted else -1
        while at >= 0:
            first, last = bisect_right(self._bounds, at) - 1, bisect_right(self._bounds, at + len(wanted)) - 1
            if self._bounds[first] == at and self._bounds[last] == at + len(wanted):
                found.append((self.words[first].start(), self.words[last - 1].end()))
            at = self._squashed.find(wanted, at + 1)
        return found

    def find(self, value: str) -> Span | None:
        """The value's first place, as it is or without qualifiers in parentheses; a verbatim one is preferred."""
        value = value.strip()
        places = self.occurrences(value) or self.occurrences(_QUALIFIER.sub(" ", value))
        lead = first.start() if (first := _WORD.search(value)) else 0
        for start, _ in places:
            if start >= lead and self.text.startswith(value, start - lead):
                return Span(value, start - lead)
        if not places:
            return None
        start, end = places[0]
        start -= self.text[start - 1 : start] == "[" and "]" in self.text[start:end]
        end += self.text[end : end + 1] == "]" and "[" in self.text[start:end]
        return Span(self.text[start:end], start)

    def find_all(self, values: list[str]) -> tuple[Span, ...] | None:
        """An attribute's gold: empty where it has no value, and None where none of its values is found."""
        values = [value for value in values if value.strip()]
        spans = tuple(dict.fromkeys(filter(None, map(self.find, values))))
        return None if values and not spans else spans

    @cached_property
    def _tokens(self) -> list[re.Match[str]]:
        return list(re.finditer(r"\S+", self.text))

    def find_fuzzy(self, value: str, least_words: int = 0) -> Span | None:
        """The most similar run of k to k + 5 words, with a similarity of 0.5 or more (Borenstein et al., A.2.1).

        k is the value's length in words, or `least_words` if that is more.
        """
        from rapidfuzz import fuzz, process, utils

        tokens = self._tokens
        shortest = min(max(len(value.split()), least_words, 1), len(tokens))
        places = [
            (a.start(), b.end())
            for k in range(shortest, shortest + 6)
            for a, b in zip(tokens, tokens[k - 1 :], strict=False)
        ]
        runs = [self.text[start:end] for start, end in places]
        best = process.extractOne(value, runs, scorer=fuzz.ratio, processor=utils.default_process, score_cutoff=50)
        if best is None or not _WORD.search(value):
            return None
        return Span(best[0].rstrip(".,;:") or best[0], places[best[2]][0])
