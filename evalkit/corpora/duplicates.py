"""Near-duplicates: texts that share most of their runs of letters and digits, whatever the case and punctuation.

MinHash proposes pairs, in time linear in the corpus, and the exact Jaccard similarity decides. The hashes are fixed
arithmetic, so that splits do not depend on a library's random numbers.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from evalkit.tasks.document import hashed

# (shortest text, longest text, length of a run, least Jaccard similarity). One slip spoils a large share of a short
# text's long runs, and long texts share short runs by chance. The bands overlap, so that no pair falls between them.
BANDS = ((0, 240, 5, 0.6), (120, float("inf"), 10, 0.35))
TABLES, ROWS, NEIGHBOURS = 64, 3, 8

_MULTIPLIERS = np.array([int(hashed(str(n))[:8], 16) | 1 for n in range(TABLES * ROWS)], dtype=np.uint32)


def clusters(texts: Sequence[str]) -> list[int]:
    """For each text, a number that it shares with its near-duplicates, and with theirs."""
    squashed = [re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", text).casefold()) for text in texts]
    distinct = sorted(set(squashed))
    parent = list(range(len(distinct)))

    def root(node: int) -> int:
        while parent[node] != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    for shortest, longest, length, threshold in BANDS:
        members = [n for n, text in enumerate(distinct) if max(shortest, length) <= len(text) <= longest]
        runs = [_runs(distinct[n], length) for n in members]
        for a, b in _candidates(runs, threshold):
            first, second = root(members[a]), root(members[b])
            if first != second:
                shared = len(np.intersect1d(runs[a], runs[b], assume_unique=True))
                if shared >= threshold * (len(runs[a]) + len(runs[b]) - shared):
                    parent[max(first, second)] = min(first, second)
    roots = {text: root(n) for n, text in enumerate(distinct)}
    return [roots[text] for text in squashed]


def _runs(text: str, length: int) -> NDArray[np.uint32]:
    codes = np.frombuffer(text.encode("utf-32-le"), dtype="<u4").astype(np.uint64)
    mixed = np.zeros(len(codes) - length + 1, dtype=np.uint64)
    for offset in range(length):
        mixed = (mixed + codes[offset : offset + len(mixed)]) * np.uint64(0x9E3779B97F4A7C15)
    runs = np.sort((mixed >> np.uint64(32)).astype(np.uint32))
    return runs[np.r_[True, runs[1:] != runs[:-1]]]


def _candidates(runs: list[NDArray[np.uint32]], threshold: float) -> Iterator[tuple[int, int]]:
    if len(runs) < 2:
        return
    sketches = np.array([(_MULTIPLIERS[:, None] * run[:20_000]).min(axis=1) for run in runs])
    found = []
    for table in np.split(sketches, TABLES, axis=1):
        order = np.lexsort(table.T)
        for distance in range(1, NEIGHBOURS + 1):
            a, b = order[:-distance], order[distance:]
            same = (table[a] == table[b]).all(axis=1)
            a, b = a[same], b[same]
            alike = (sketches[a] == sketches[b]).mean(axis=1) >= threshold - 0.12
            found.append(a[alike] * len(runs) + b[alike])
    for pair in np.unique(np.concatenate(found)).tolist():
        yield divmod(pair, len(runs))
