"""The linear-chain CRF of one attribute. CRFsuite learns its weights, and NumPy applies them.

So a saved model is plain arrays: CRFsuite's own reader, which trusts its input, never sees a file from elsewhere.
It also gives what CRFsuite does not, the probability of a whole span.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pycrfsuite
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evalkit.baselines.qa.crf_features import Indices

Floats = NDArray[np.float64]
Tags = NDArray[np.int8]
Mask = NDArray[np.bool_]

OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(5)
TAGS = 5
UNKNOWN = -1  # the tag of a token that has no gold

LEAST_PROBABILITY = 0.001  # of a span that is worth a look
_UNMARKED_PER_MARKED = 4  # tokens that are sampled, and as many again that are chosen as hard
_LEAST_UNMARKED = 300
_LEAST_OUTSIDE = 4  # the count that a feature needs if it is never in a span
_IMPOSSIBLE = -30.0
_MAY_FOLLOW = np.equal.outer(np.isin(range(TAGS), [BEGIN, INSIDE]), np.isin(range(TAGS), [INSIDE, END]))
_SEQUENCE = 2000  # tokens handed to CRFsuite at once


class Candidates(NamedTuple):
    """Spans, by their first and last tokens."""

    first: Indices
    last: Indices
    probability: Floats


class Lattice(NamedTuple):
    """The scaled forward and backward sums. `alpha * beta` is the probability of each tag at each token."""

    evidence: Floats
    alpha: Floats
    beta: Floats


@dataclass(frozen=True)
class Chain:
    weights: NDArray[np.float32]  # features by tags
    transitions: NDArray[np.float32]  # tags by tags

    def lattice(self, columns: NDArray[np.int32], bounds: Indices) -> Lattice:
        """All texts advance together, a token at a time."""
        steps = np.exp(self.transitions.astype(np.float64))
        evidence = self._evidence(columns)
        evidence[bounds[1:] - 1] = np.eye(TAGS)[OUTSIDE]  # the empty token that ends a text
        lengths = np.diff(bounds)
        starts = bounds[np.argsort(-lengths, kind="stable")]
        running = len(lengths) - np.searchsorted(np.sort(lengths), np.arange(lengths.max()), side="right")
        alpha, beta = np.empty_like(evidence), np.ones_like(evidence)
        for position, count in enumerate(running):
            here = starts[:count] + position
            reached = (alpha[here - 1] @ steps if position else steps[OUTSIDE]) * evidence[here]
            total = reached.sum(axis=1, keepdims=True)
            alpha[here] = reached / total
            evidence[here] /= total
        for position in range(len(running) - 1, 0, -1):
            here = starts[: running[position]] + position
            beta[here - 1] = (evidence[here] * beta[here]) @ steps.T
        return Lattice(evidence, alpha, beta)

    def candidates(self, columns: NDArray[np.int32], bounds: Indices) -> Candidates:
        """Every span that is at all likely, in the order of the texts, with its exact probability."""
        steps = np.exp(self.transitions.astype(np.float64))
        evidence, alpha, beta = self.lattice(columns, bounds)
        first = np.arange(len(alpha))
        found = [Candidates(first, first, alpha[:, SINGLE] * beta[:, SINGLE])]
        last, forward, tag = first, alpha[:, BEGIN], BEGIN
        while (is_open := forward * beta[last, tag] >= LEAST_PROBABILITY).any():
            first, last, forward = first[is_open], last[is_open] + 1, forward[is_open]
            found.append(Candidates(first, last, forward * steps[tag, END] * evidence[last, END] * beta[last, END]))
            forward = forward * steps[tag, INSIDE] * evidence[last, INSIDE]
            tag = INSIDE
        first, last, probability = map(np.concatenate, zip(*found, strict=True))
        kept = np.flatnonzero(probability >= LEAST_PROBABILITY)
        kept = kept[np.argsort(first[kept], kind="stable")]
        return Candidates(first[kept], last[kept], probability[kept])

    def _evidence(self, columns: NDArray[np.int32]) -> Floats:
        rows, width = columns.shape
        offsets = np.arange(rows + 1) * width
        present = csr_array((np.ones(columns.size, np.float32), columns.ravel(), offsets), (rows, len(self.weights)))
        scores: Floats = (present @ self.weights).astype(np.float64)
        scores -= scores.max(axis=1, keepdims=True)
        return np.exp(np.maximum(scores, 2 * _IMPOSSIBLE))


@dataclass(frozen=True)
class Learner:
    """Learns a chain for each attribute from the same tokens."""

    columns: NDArray[np.int32]
    bounds: Indices
    features: int
    l1: float
    l2: float
    iterations: int
    seed: int

    def learn(self, tags: Tags) -> Chain:
        """Most tokens are plainly outside every span, and teach nothing.

        So a rough chain is learnt from the spans and a sample of the rest, and the tokens that mislead it are added.
        """
        is_known, is_marked = tags != UNKNOWN, tags > OUTSIDE
        wanted = _UNMARKED_PER_MARKED * int(is_marked.sum()) + _LEAST_UNMARKED
        if is_known.sum() < 2 * wanted:
            return self._fit(tags, is_known, self.iterations)
        is_sampled = np.random.default_rng(self.seed).random(len(tags)) < wanted / is_known.sum()
        chosen = (is_marked | np.roll(is_marked, 1) | np.roll(is_marked, -1) | is_sampled) & is_known
        _, alpha, beta = self._fit(tags, chosen, self.iterations // 3).lattice(self.columns, self.bounds)
        others = np.flatnonzero(is_known & ~chosen)
        plainness = alpha[others, OUTSIDE] * beta[others, OUTSIDE]
        chosen[others[np.argsort(plainness, kind="stable")[:wanted]]] = True
        return self._fit(tags, chosen, self.iterations)

    def _fit(self, tags: Tags, chosen: Mask, iterations: int) -> Chain:
        parameters = {"c1": self.l1, "c2": self.l2, "max_iterations": iterations, "feature.possible_transitions": True}
        trainer = pycrfsuite.Trainer("lbfgs", parameters, verbose=False)
        columns, tags = self.columns[chosen], tags[chosen]
        is_useful = np.bincount(columns.ravel(), minlength=self.features) >= _LEAST_OUTSIDE
        is_useful[columns[tags > OUTSIDE]] = True
        names = np.empty(self.features, dtype=object)
        names[is_useful] = [b"%d" % number for number in np.flatnonzero(is_useful).tolist()]
        items = [list(filter(None, row)) for row in names[columns].tolist()]
        labels = tags.astype(str).tolist()
        cuts = np.flatnonzero(tags == OUTSIDE)[_SEQUENCE::_SEQUENCE]
        for first, stop in pairwise([0, *cuts, len(tags)]):
            trainer.append(items[first:stop], labels[first:stop])
        weights, transitions = _trained(trainer, self.features)
        transitions[~_MAY_FOLLOW] = _IMPOSSIBLE
        transitions[:, ~np.isin(range(TAGS), [OUTSIDE, *np.unique(tags)])] = _IMPOSSIBLE
        return Chain(weights, transitions)


def _trained(trainer: pycrfsuite.Trainer, features: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The weights and transitions, from CRFsuite's dump. `Tagger.info` reads the same dump, five times as slowly."""
    with TemporaryDirectory() as folder:
        model, dump = Path(folder, "model"), Path(folder, "dump")
        trainer.train(str(model))
        with pycrfsuite.Tagger().open(str(model)) as tagger:
            tagger.dump(str(dump))
        text = dump.read_text()
    tables = np.zeros((features, TAGS), np.float32), np.zeros((TAGS, TAGS), np.float32)
    for number, table in enumerate(tables):
        entries = np.array(re.findall(rf"\({number}\) (\d+) --> (\d): (\S+)", text), dtype=float).reshape(-1, 3)
        table[entries[:, 0].astype(int), entries[:, 1].astype(int)] = entries[:, 2]
    return tables
