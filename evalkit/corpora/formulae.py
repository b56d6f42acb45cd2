"""Telling reprints from records that only share a formula, as the entries of a register do.

The formula is the words that most texts of a cluster have, and the rest are a text's particulars. A reprint has the
same particulars, but for slips. Another record has other names, numbers or dates in the same places.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from statistics import median

from rapidfuzz import process
from rapidfuzz.distance import LCSseq, Levenshtein

from evalkit.corpora.minhash import nearest

FEWEST = 9  # texts, from which a formula can be told
PLACES = 3  # records differ in so many places,
CHANGED = 0.2  # or in this share of their words
TOLERANCE = 6  # of so many particulars, a reprint may get one wrong
SAMPLE = 50  # pairs, by which a cluster is judged
MARKS = 7  # the longest words of a formula, by which it is first sought
RUN, CANDIDATES = 3, 2  # by which reprints are sought among the particulars

_WORD = re.compile(r"[^\W_]+")


class Records:
    """The texts of one cluster of near-duplicates, as words."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._words = [_WORD.findall(text.casefold()) for text in texts]
        counts = Counter(chain.from_iterable(map(set, self._words)))
        self._common = sorted(word for word, count in counts.items() if 2 * count > len(self._words))
        self._marks = sorted(self._common, key=len)[-MARKS:]
        self._formula = {word for word in counts if _is_slip_of(word, self._common)}
        self._particulars = [[word for word in words if word not in self._formula] for words in self._words]

    def adopt(self, text: str) -> bool:
        """Take in a text if it has the formula. Among many records, a reprint may not have met its like."""
        folded = text.casefold()
        if sum(mark in folded for mark in self._marks) < 2:
            return False
        words = _WORD.findall(folded)
        if 2 * len(set(words).intersection(self._common)) <= len(self._common):
            return False
        self._formula.update(word for word in words if _is_slip_of(word, self._common))
        self._words.append(words)
        self._particulars.append([word for word in words if word not in self._formula])
        return True

    def are_formulaic(self) -> bool:
        """Whether they are mostly distinct records, and not one text that was printed again and again."""
        half = len(self._words) // 2
        places, shares = [], []
        for first in range(0, half, max(half // SAMPLE, 1)):
            changes = list(self._changes(first, first + half))
            places.append(len(changes))
            shares.append(sum(changes) / max(len(self._words[first]), 1))
        return median(places) >= PLACES or median(shares) >= CHANGED

    def reprints(self, known: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        """The pairs that are one record: among the `known` near-duplicates, and among texts with like particulars."""
        particulars = [" ".join(words).ljust(RUN) for words in self._particulars]
        for pair in chain(known, nearest(particulars, RUN, CANDIDATES)):
            if self._are_one(*pair):
                yield pair

    def _are_one(self, first: int, second: int) -> bool:
        fewer, more = sorted((self._particulars[first], self._particulars[second]), key=len)
        allowed = len(fewer) // TOLERANCE
        for changed in self._changes(first, second):
            allowed -= changed
            if allowed < 0:
                return False
        return 2 * self._lacking(fewer, more) <= len(fewer) if fewer else not more  # a blank form is nobody's reprint

    def _changes(self, first: int, second: int) -> Iterator[int]:
        """For each place where one text has other particulars than the other, how many."""
        left, right = self._words[first], self._words[second]
        left_end = right_end = 0
        for block in LCSseq.editops(left, right).as_matching_blocks():
            ours, theirs = left[left_end : block.a], right[right_end : block.b]
            left_end, right_end = block.a + block.size, block.b + block.size
            if ours and theirs and not _is_slip("".join(ours), "".join(theirs)):
                changed = min(self._lacking(ours, theirs), self._lacking(theirs, ours))
                if changed:
                    yield changed

    def _lacking(self, words: Sequence[str], others: Sequence[str]) -> int:
        particulars = [word for word in words if word not in self._formula]
        return sum(not _is_slip_of(word, others) for word in particulars)


def _is_slip_of(word: str, others: Sequence[str]) -> bool:
    nearest = process.extractOne(word, others, scorer=Levenshtein.distance)
    return nearest is not None and _is_slip(word, nearest[0])


def _is_slip(first: str, second: str) -> bool:
    """Whether one may be a misreading of the other. A figure may be read as a letter, but two numbers are two."""
    if Levenshtein.distance(first, second) > max(len(first) // 3, len(second) // 3, 1):
        return False
    if first.isdigit() and second.isdigit():
        return first == second
    replaced = [edit for edit in Levenshtein.editops(first, second) if edit.tag == "replace"]
    return not any(first[edit.src_pos].isdigit() and second[edit.dest_pos].isdigit() for edit in replaced)
