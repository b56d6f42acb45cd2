"""Texts that seem to come from one source, such as the passages of a book, where nobody has said which do.

Such texts have the same date, and share rare words, above all names, that texts of other dates lack. The entries of a
diary are not like that: each is about as close to the next year's as to its own.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from evalkit.tasks.document import Document

Numbers = NDArray[np.intp]
Values = NDArray[np.float32]

CHARACTERS = 3000  # read of each text
KEYWORDS = 64
COMMONEST = 100  # clusters; a word in more links none, which keeps the time linear
MARGIN = 1.5  # how many times closer to its own date a cluster must be than to any other
SHARE_OF_PERIOD = 0.25  # at most: a whole period has words of its own, but is no source
ROUNDS = 6
ROWS_AT_ONCE = 2000

_WORD = re.compile(r"\w\w+")


def with_sources(documents: Sequence[Document]) -> list[Document]:
    """The documents, with a `group` for those that have none and seem to share a source. It is the least of its ids."""
    loose = [n for n, document in enumerate(documents) if not document.group and document.years]
    members: dict[int, list[int]] = defaultdict(list)
    for n, source in zip(loose, find_sources([documents[n] for n in loose]), strict=True):
        members[source].append(n)
    grouped = list(documents)
    for positions in members.values():
        if len(positions) > 1:
            name = min(documents[n].id for n in positions)
            for n in positions:
                grouped[n] = replace(documents[n], group=name)
    return grouped


def find_sources(documents: Sequence[Document]) -> list[int]:
    """For each dated document, a number that it shares with the others of its source."""
    codes = {years: code for code, years in enumerate(dict.fromkeys(document.years for document in documents))}
    source_of = np.arange(len(documents))
    if not 1 < len(codes) < len(documents):  # with one date there is nothing to be closer than
        return list(range(len(documents)))
    dates = np.array([codes[document.years] for document in documents])
    counts = _word_counts([document.text for document in documents])
    is_period = np.array([years is not None and years[0] < years[1] for years in codes])
    largest = np.bincount(dates) * np.where(is_period, SHARE_OF_PERIOD, 1)
    for _ in range(ROUNDS):
        joined = _joined(_keyword_vectors(counts), dates, _margins(source_of))
        is_too_large = np.bincount(joined[source_of])[joined] > largest[dates]
        joined = np.unique(np.where(is_too_large, -1 - np.arange(len(joined)), joined), return_inverse=True)[1]
        if joined.max() + 1 == len(dates):
            break
        counts = sparse.csr_array((np.ones(len(joined), np.float32), (joined, np.arange(len(joined))))) @ counts
        dates = dates[np.unique(joined, return_index=True)[1]]
        source_of = joined[source_of]
    sources: list[int] = source_of.tolist()
    return sources


def strongest(matrix: sparse.csr_array, most: int) -> sparse.csr_array:
    """A copy with only the `most` largest values of each row. Of equal values, those of the first columns stay."""
    kept = matrix.sorted_indices()
    for row in np.flatnonzero(np.diff(kept.indptr) > most):
        values = kept.data[kept.indptr[row] : kept.indptr[row + 1]]
        values[np.argsort(-values, kind="stable")[most:]] = 0
    kept.eliminate_zeros()
    return kept


def _word_counts(texts: Sequence[str]) -> sparse.csr_array:
    numbers: dict[str, int] = defaultdict(count().__next__)
    rows = [np.fromiter(map(numbers.__getitem__, _WORD.findall(text, 0, CHARACTERS)), np.int32) for text in texts]
    columns = np.concatenate(rows)
    pointers = np.cumsum([0, *map(len, rows)])
    counts = sparse.csr_array((np.ones(len(columns), np.float32), columns, pointers), (len(texts), len(numbers)))
    counts.sum_duplicates()
    return counts


def _keyword_vectors(counts: sparse.csr_array) -> sparse.csr_array:
    """Unit vectors of each cluster's most telling words, among those that another cluster has too."""
    frequency = np.bincount(counts.indices, minlength=counts.shape[1])
    idf = np.log(counts.shape[0] / np.maximum(frequency, 1)) * (frequency > 1) * (frequency <= COMMONEST)
    vectors = counts.copy()
    vectors.data = ((1 + np.log(vectors.data)) * idf[vectors.indices]).astype(np.float32)
    vectors.eliminate_zeros()
    vectors = strongest(vectors, KEYWORDS)
    vectors.data /= np.repeat(np.sqrt(vectors.power(2).sum(1)), np.diff(vectors.indptr))
    return vectors


def _margins(source_of: Numbers) -> Values:
    """Where most texts have found a source, a cluster far smaller than the usual is a stray part of one."""
    sizes = np.bincount(source_of)
    is_stray = sizes <= np.median(sizes[source_of]) / 2
    return np.where(is_stray, 0, MARGIN).astype(np.float32)


def _joined(vectors: sparse.csr_array, dates: Numbers, margins: Values) -> Numbers:
    """Each cluster's new number, once it has joined its nearest of the same date, if that is near enough."""
    links = np.hstack(list(_links(vectors, dates, margins)))
    graph = sparse.coo_array((np.ones(links.shape[1]), (links[0], links[1])), shape=(len(dates), len(dates)))
    numbers: Numbers = connected_components(graph, directed=False)[1]
    return numbers


def _links(vectors: sparse.csr_array, dates: Numbers, margins: Values) -> Iterator[Numbers]:
    by_word = vectors.T.tocsr()
    for first in range(0, len(dates), ROWS_AT_ONCE):
        pairs = (vectors[first : first + ROWS_AT_ONCE] @ by_word).tocoo()
        rows, others, closeness = pairs.row + first, pairs.col, pairs.data
        is_other_date = dates[rows] != dates[others]
        is_candidate = ~is_other_date & (rows != others)
        rival = np.zeros(len(dates), np.float32)
        np.maximum.at(rival, rows[is_other_date], closeness[is_other_date])
        best = np.zeros(len(dates), np.float32)
        np.maximum.at(best, rows[is_candidate], closeness[is_candidate])
        is_link = is_candidate & (closeness == best[rows]) & (closeness > (margins * rival)[rows])
        yield np.array([rows[is_link], others[is_link]])
