"""Near-duplicates: texts that share most of their runs of letters and digits, whatever the case and punctuation.

MinHash proposes pairs, and the exact Jaccard similarity decides. A cluster that proves to be distinct records in one
formula is then taken apart, down to the reprints among them.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from evalkit.corpora.formulae import FEWEST, Records
from evalkit.corpora.minhash import Components, Runs, distinct_runs, links

# (shortest text, longest text, length of a run, least Jaccard similarity). One slip spoils a large share of a short
# text's long runs, and long texts share short runs by chance. The bands overlap, so that no pair falls between them.
BANDS = ((0, 240, 5, 0.6), (120, float("inf"), 10, 0.35))
MARGIN = 0.12  # by how much a sketch may fall short of the similarity
CROWDED = 50  # records of one formula, among which MinHash may miss a reprint

Link = tuple[int, int]

_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())
_MARKS = re.compile(r"\W+")


def clusters(texts: Sequence[str], *, formulae: bool = True) -> list[int]:
    """For each text, a number that it shares with its near-duplicates, and with theirs.

    Without `formulae`, records that share a formula are near-duplicates too.
    """
    squashed = [_squashed(text) for text in texts]
    distinct = sorted(set(squashed))
    found = [link for band in BANDS for link in _near_duplicates(distinct, *band)]
    if formulae and len(found) + 1 >= FEWEST:
        spelling: dict[str, str] = {}
        for key, text in zip(squashed, texts, strict=True):
            spelling[key] = min(text, spelling.get(key, text))
        found = list(_reprints([spelling[key] for key in distinct], found))
    roots = dict(zip(distinct, _roots(len(distinct), found), strict=True))
    return [roots[text] for text in squashed]


def _squashed(text: str) -> str:
    """Its letters and digits. Deleting bytes first leaves the slower pattern little to do."""
    folded = unicodedata.normalize("NFKD", text).casefold()
    kept = folded.encode(errors="ignore").translate(None, _ASCII_MARKS).decode()
    return kept if kept.isascii() else _MARKS.sub("", kept)


def _near_duplicates(texts: list[str], shortest: int, longest: float, length: int, least: float) -> Iterator[Link]:
    members = [n for n, text in enumerate(texts) if max(shortest, length) <= len(text) <= longest]

    @lru_cache(maxsize=20_000)
    def runs(member: int) -> Runs:
        return distinct_runs(texts[members[member]], length)

    def are_alike(first: int, second: int) -> bool:
        both = np.sort(np.concatenate((runs(first), runs(second))))
        shared = int(np.count_nonzero(both[1:] == both[:-1]))
        return shared >= least * (len(both) - shared)

    for first, second in links([texts[n] for n in members], length, least - MARGIN, are_alike):
        yield members[first], members[second]


def _roots(size: int, found: Sequence[Link]) -> list[int]:
    components = Components(size)
    for link in found:
        components.join(*link)
    roots: list[int] = components.roots().tolist()
    return roots


def _reprints(texts: list[str], found: list[Link]) -> Iterator[Link]:
    """The links, with those of each formulaic cluster replaced by the links between its reprints."""
    roots = _roots(len(texts), found)
    by_cluster: dict[int, list[Link]] = defaultdict(list)
    for link in found:
        by_cluster[roots[link[0]]].append(link)
    formulaic = []
    for own in by_cluster.values():
        members = sorted({member for link in own for member in link})
        if len(members) >= FEWEST and (records := Records(texts[n] for n in members)).are_formulaic():
            formulaic.append((records, members, own))
        else:
            yield from own
    loose = set(range(len(texts))).difference(*(members for _, members, _ in formulaic))
    for records, members, own in formulaic:
        if len(members) >= CROWDED:
            members += [n for n in sorted(loose) if records.adopt(texts[n])]
            loose.difference_update(members)
        position = {member: n for n, member in enumerate(members)}
        for first, second in records.reprints((position[a], position[b]) for a, b in own):
            yield members[first], members[second]
