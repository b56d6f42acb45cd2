"""Pairs of texts that probably share many of their runs of characters, in time linear in the corpus.

The hashes are fixed arithmetic, so that splits do not depend on a library's random numbers.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from evalkit.corpora.batches import sized_batches
from evalkit.notices import progress
from evalkit.tasks.document import hashed

Runs = NDArray[np.uint32]
Numbers = NDArray[np.intp]

TABLES, ROWS, NEIGHBOURS = 64, 3, 8
MOST_RUNS = 20_000  # of one text, in its sketch
BUDGET = 30_000_000  # characters; beyond them, sketches are made of a sample of the runs
SAMPLED = 80  # the runs of a middling text that such a sample keeps
BATCH = 1 << 15  # characters that are hashed at once, within the processor's cache

_BASE = 0x9E3779B97F4A7C15
_MULTIPLIERS = np.array([int(hashed(str(n))[:8], 16) | 1 for n in range(TABLES * ROWS)], dtype=np.uint32)


class Components:
    """Sets of numbers that can be joined. Each is known by its least member."""

    def __init__(self, size: int) -> None:
        self._parent = np.arange(size)

    def root(self, node: int) -> int:
        parent = self._parent
        while parent[node] != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return int(node)

    def join(self, first: int, second: int) -> None:
        low, high = sorted((self.root(first), self.root(second)))
        self._parent[high] = low

    def roots(self) -> Numbers:
        while not np.array_equal(above := self._parent[self._parent], self._parent):
            self._parent = above
        return self._parent


def distinct_runs(text: str, length: int) -> Runs:
    runs = np.sort(_runs(text, length))
    is_new = np.ones(len(runs), dtype=bool)
    is_new[1:] = runs[1:] != runs[:-1]
    return runs[is_new]


def links(
    texts: Sequence[str], length: int, least: float, are_alike: Callable[[int, int], bool]
) -> Iterator[tuple[int, int]]:
    """Enough pairs to connect all those that `are_alike`, among pairs that seem to share the `least` of their runs."""
    if len(texts) < 2:
        return
    sketches = _sketches(texts, length)
    joined = Components(len(texts))
    tried = set()
    for first, second in _neighbours(sketches):
        roots = joined.roots()
        are_apart = roots[first] != roots[second]
        first, second = first[are_apart], second[are_apart]
        seem_alike = _agreement(sketches, first, second) >= least
        for pair in zip(first[seem_alike].tolist(), second[seem_alike].tolist(), strict=True):
            if pair in tried or joined.root(pair[0]) == joined.root(pair[1]):
                continue
            tried.add(pair)
            if are_alike(*pair):
                joined.join(*pair)
                yield pair


def nearest(texts: Sequence[str], length: int, most: int) -> list[tuple[int, int]]:
    """Each text with the few others that seem to share most of its runs, however little that is."""
    sketches = _sketches(texts, length)
    best = np.full((len(texts), most), -1)  # the agreement in thousandths, times the count, plus the other's position
    for first, second in _neighbours(sketches):
        ranks = (_agreement(sketches, first, second) * 1000).astype(np.intp) * len(texts)
        for own, other in ((first, second), (second, first)):
            keys = ranks + other
            is_better = keys > best[own, 0]
            own, keys = own[is_better], keys[is_better]
            is_new = (best[own] != keys[:, None]).all(axis=1)
            best[own[is_new], 0] = keys[is_new]
            best[own] = np.sort(best[own], axis=1)
    pairs = {(own, key % len(texts)) for own, keys in enumerate(best.tolist()) for key in keys if key >= 0}
    return sorted({(min(pair), max(pair)) for pair in pairs})


def _agreement(sketches: Runs, first: Numbers, second: Numbers) -> NDArray[np.float64]:
    shares: NDArray[np.float64] = np.count_nonzero(sketches[first] == sketches[second], axis=1) / sketches.shape[1]
    return shares


@cache
def _powers(size: int) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Of the base and of its inverse, modulo 2**64, from the first power on."""
    return np.full(size, _BASE, np.uint64).cumprod(), np.full(size, pow(_BASE, -1, 1 << 64), np.uint64).cumprod()


def _runs(text: str, length: int) -> Runs:
    """The polynomial hash of the run at each position, as a difference of two running sums."""
    codes = np.frombuffer(text.encode("utf-32-le"), dtype="<u4")
    powers, inverses = _powers(1 << max(len(codes), BATCH).bit_length())
    sums = np.zeros(len(codes) + 1, np.uint64)
    np.cumsum(codes * inverses[: len(codes)], out=sums[1:])
    mixed = (sums[length:] - sums[:-length]) * powers[length : len(codes) + 1]
    return (mixed >> np.uint64(32)).astype(np.uint32)


def _sketches(texts: Sequence[str], length: int) -> Runs:
    """For each text and multiplier, the least product with one of its runs."""
    sizes = np.array([len(text) for text in texts])
    share = min(SAMPLED / float(np.median(sizes)), 1) if sizes.sum() > BUDGET else 1
    highest = np.uint32(share * 0xFFFFFFFF)
    sketches = np.empty((len(texts), len(_MULTIPLIERS)), np.uint32)
    rows = iter(sketches)
    for batch in sized_batches(progress(texts, "Comparing", unit=" texts", delay=0.5), len, BATCH):
        runs = _runs("".join(batch), length)
        start = 0
        for text in batch:
            own = runs[start : start + len(text) - length + 1]
            start += len(text)
            if len(own) > MOST_RUNS:
                own = distinct_runs(text, length)[:MOST_RUNS]
            sample = own[own <= highest] if share < 1 else own
            np.multiply.outer(sample if len(sample) else own, _MULTIPLIERS).min(axis=0, out=next(rows))
    return sketches


def _neighbours(sketches: Runs) -> Iterator[tuple[Numbers, Numbers]]:
    """Texts that agree on all the rows of a table. Where many do, each is paired with the next few."""
    bits = np.uint64(len(sketches).bit_length())
    positions = np.arange(len(sketches), dtype=np.uint64)
    for table in np.split(np.ascontiguousarray(sketches.T), TABLES):
        keys = np.zeros(len(sketches), np.uint64)
        for row in table:
            keys = (keys + row) * np.uint64(_BASE)
        packed = np.sort(keys >> bits << bits | positions)
        keys = packed >> bits
        order = (packed - (keys << bits)).astype(np.intp)
        for distance in range(1, NEIGHBOURS + 1):
            same = np.flatnonzero(keys[:-distance] == keys[distance:])
            if not len(same):
                break
            yield order[same], order[same + distance]
