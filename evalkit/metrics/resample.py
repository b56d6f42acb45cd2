"""Intervals and paired tests, as docs/uncertainty.md describes them. Both work on sums of statistics, never on items.

Both rest on one measure of noise: cut some of the groups into two sides, score the test set without each side in turn,
and see how far apart the two scores lie. That asks nothing of a metric but its value, so it serves a median too.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from hashlib import shake_128
from typing import NamedTuple

import numpy as np

from evalkit.metrics.base import AnyMetric, Array

RESAMPLES = 1000
PERMUTATIONS = 10_000
MOST_BLOCKS = 1500
FEW_GROUPS = 20

MOST_SECTIONS = 4
SMALLEST_SECTION = 10  # blocks
MOST_AXES = 200  # of a rotation; past this, Student's t is as good as normal
CELLS = 1 << 17  # numbers worked on at once, which bounds memory and stays in the processor's cache
WIDEST_STRETCH = 2.0  # in log odds
WIDEST_STRETCH_OF_FEW = 4.0  # a few groups may all be easy ones; only where a bound stops the far end
CLOSE_TO_BOUND = 0.25  # about the share of the way to the nearer bound that an interval reaches

Value = Callable[[Array], Array]


class Wobble(NamedTuple):
    """A score, and how it moves from one cut to the next. The length of `gaps` as a vector is its standard error."""

    estimate: float
    gaps: Array


class _Section(NamedTuple):
    """Some of the blocks, and the ways to cut them in two."""

    blocks: Array
    cuts: Array  # [cut, block]: 1 on one side, 0 on the other


class Blocks:
    """The units of resampling: the groups or, past `MOST_BLOCKS` of them, random bundles of whole groups.

    Bundles of independent groups are independent, so they estimate the same variance at a bounded cost.
    """

    def __init__(self, groups: Sequence[str], resamples: int = RESAMPLES, seed: int = 0) -> None:
        numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
        self.groups = len(numbers)
        self.count = min(self.groups, MOST_BLOCKS)
        block_of_group = _random(f"blocks {seed}", self.groups, "<u8").argsort() % self.count
        self.of_item = block_of_group[[numbers[group] for group in groups]]
        self._resamples = resamples
        self._seed = seed

    def interval(self, metric: AnyMetric, sums: Array) -> tuple[float, float] | None:
        """A 95% interval, from each block's sums, for the mean score on test sets of this size and kind."""
        if self.count < 2:
            return None
        estimate, gaps = _wobble(metric.value, sums, _sections(self.count, 1, self._resamples, self._seed))
        if not math.isfinite(estimate) or np.isnan(gaps).all():
            return None
        lowest, highest = metric.bounds
        reach = student_t(self.count - 1) * math.sqrt(np.nansum(gaps**2))
        down, up = self._stretched(reach, estimate - lowest, highest - estimate)
        low = max(estimate - down, lowest)
        high = min(estimate + up, highest)
        return round(float(low), 6), round(float(high), 6)  # the last digits depend on the BLAS

    def _stretched(self, reach: float, below: float, above: float) -> tuple[float, float]:
        """How far an interval reaches down and up, given the room below and above the score.

        Near a bound, a test set that looks easy also looks steady, so the reach is laid out in log odds.
        """
        if math.isinf(min(below, above)):
            return reach, reach
        if min(below, above) < 1e-12:
            if math.isfinite(below + above):  # all right or all wrong: Clopper and Pearson's interval
                reach = max(reach, (below + above) * (1 - 0.025 ** (1 / len(self.of_item))))
            return reach, reach
        stretch = reach * (1 / below + 1 / above)
        is_few = self.count < FEW_GROUPS
        widest = WIDEST_STRETCH_OF_FEW if is_few and math.isfinite(below + above) else WIDEST_STRETCH
        odds = math.exp(min(stretch, widest))
        down = (odds - 1) / (1 / above + odds / below)
        up = (odds - 1) / (1 / below + odds / above)
        is_close = reach * abs(1 / below - 1 / above) > CLOSE_TO_BOUND
        if is_close and not is_few and stretch <= widest:
            return down, up
        return max(down, reach), max(up, reach)  # too little speaks for drawing the nearer end in


def wobble(value: Value, sums: Array, seed: int = 0) -> Wobble:
    """What the paired tests need of a run, from its [block, column] sums. It does not depend on the other runs."""
    return _wobble(value, sums, _test_sections(len(sums), seed))


def _wobble(value: Value, sums: Array, sections: list[_Section]) -> Wobble:
    """A cut that leaves the metric undefined has a gap of NaN."""
    count, width = sums.shape
    total = sums.sum(0)
    step = max(32, CELLS // width)
    gaps, expected = [np.zeros(0)], [np.zeros(0)]
    for section in sections:
        inside = sums[section.blocks]
        outside = total - inside.sum(0)
        for first in range(0, len(section.cuts), step):
            cuts = section.cuts[first : first + step]
            side = cuts @ inside
            without = count - cuts.sum(1)  # the blocks that are left without the side, and without the other side
            without_other = 2 * count - len(inside) - without
            # What is left is scaled to the whole, for a metric that grows with the number of items.
            one = value((outside + side) * (count / without_other)[:, None])
            other = value((total - side) * (count / without)[:, None])
            with np.errstate(invalid="ignore"):
                gaps.append(one - other)
            expected.append(count * len(inside) / (without * without_other))  # a mean's squared gap, per its variance
    found = np.concatenate(gaps)
    is_defined = np.isfinite(found)
    scale = margin(count) / math.sqrt(np.concatenate(expected)[is_defined].sum() or 1)
    return Wobble(float(value(total)), np.where(is_defined, found, np.nan) * scale)


def margin(count: int) -> float:
    """A standard error's factor of safety, for unequal groups and rare labels. benchmarks/uncertainty.py checks it."""
    return 1 + max(0.03, 1 / (3 * count))


def student_t(freedom: int) -> float:
    """The 97.5% point of Student's t, to 0.1% (Abramowitz and Stegun 26.7.5). scipy is too slow to import."""
    if freedom <= 3:
        return (12.706205, 4.302653, 3.182446)[freedom - 1]
    terms = (1.959964, 2.372271, 2.822499, 2.555850, 1.589534)
    return sum(term / freedom**power for power, term in enumerate(terms))


def paired_p_values(
    value: Value, sums: Iterable[Array], permutations: int = PERMUTATIONS, seed: int = 0, items: int | None = None
) -> Array:
    """[run, run]: two-sided p-values of the paired t-test over blocks, corrected for all the pairs together.

    `sums` has each run's [block, column] sums, in columns of its own. It is read once, a run at a time, so a generator
    bounds the memory. `items` is the size of the test set, which limits what a handful of items can show.
    """
    scores, prints = [], []
    for run in sums:
        scores.append(wobble(value, run, seed))
        prints.append(fingerprint(run))
    return p_values_of(scores, np.array(prints), permutations, seed, items)


def fingerprint(sums: Array) -> Array:
    """A number for each block, the same for two runs whose sums there are the same, in whatever columns."""
    return np.asarray(np.einsum("ij,ij->i", sums, sums) + math.pi * sums.sum(1), np.float32)


def p_values_of(
    scores: Sequence[Wobble], prints: Array, permutations: int = PERMUTATIONS, seed: int = 0, items: int | None = None
) -> Array:
    """Max-T (Westfall and Young 1993), with rotations in place of swaps, of which four groups have too few.

    Over the blocks, the differences of two runs form a vector, and t measures its angle to the direction in which all
    blocks agree. Between equally good runs that direction is like any other. So each pair's angle is held against the
    smallest angle that any pair makes with a random direction.
    """
    runs, count = prints.shape
    if runs < 2 or count < 2:
        return np.ones((runs, runs))
    axes = min(count, MOST_AXES)
    estimates = np.array([score.estimate for score in scores])
    gaps = np.nan_to_num(np.array([score.gaps for score in scores]))
    leads = np.nan_to_num(np.abs(np.subtract.outer(estimates, estimates)))
    errors = _distances(gaps - gaps[0])
    lengths = np.sqrt(leads**2 + (axes - 1) * errors**2)
    observed = np.where(leads > 1e-9, leads, 0) / np.maximum(lengths, 1e-300)
    vectors = _as_vectors(np.nan_to_num(estimates), gaps, _test_sections(count, seed), axes)
    largest = np.sort(_largest_cosines(vectors, _directions(axes, permutations, seed)))
    at_least = permutations - np.searchsorted(largest, observed - 1e-6)
    p_values = (1 + at_least) / (1 + permutations)

    # Runs that differ on just k blocks fall all one way by chance once in 2^(k-1) times, whatever t says.
    differing = np.array([(prints != one).sum(1) for one in prints])
    is_sparse = (differing < count) & (observed**2 * axes <= 2 * differing)  # or else the fingerprints missed some
    floor = np.where(is_sparse, np.exp2(1.0 - differing), 0)
    if items is not None:
        floor = np.maximum(floor, 2.0 ** (1 - items))
    return np.asarray(np.maximum(p_values, floor).clip(max=1))


def _as_vectors(estimates: Array, gaps: Array, sections: list[_Section], axes: int) -> Array:
    """[run, axis]: each block's part in each run's score, with the blocks folded onto `axes` axes."""
    gaps = gaps - np.median(gaps, 0)  # only differences count, and small numbers lose less to rounding
    parts = np.empty((len(gaps), sum(len(section.blocks) for section in sections)))
    first = 0
    for blocks, cuts in sections:
        parts[:, blocks] = gaps[:, first : first + len(cuts)] @ (cuts - cuts.mean(1, keepdims=True))
        first += len(cuts)
    folded = np.zeros((len(parts), axes))
    for first in range(0, parts.shape[1], axes):
        piece = parts[:, first : first + axes]
        folded[:, : piece.shape[1]] += piece
    length = math.sqrt((folded**2).sum())
    if length > 1e-12:
        folded *= math.sqrt((axes - 1) * (gaps**2).sum()) / length
    return np.asarray(folded + (estimates - np.median(estimates))[:, None] / math.sqrt(axes))


def _distances(rows: Array) -> Array:
    """[row, row]: Euclidean distances, and 0 where rounding would decide."""
    products = rows @ rows.T
    both = np.add.outer(products.diagonal(), products.diagonal())
    squares = both - 2 * products
    return np.asarray(np.sqrt(np.where(squares > 1e-11 * both + 1e-22, squares, 0)))


def _largest_cosines(vectors: Array, directions: Array) -> Array:
    """For each direction, the largest cosine between it and the difference of any two vectors."""
    distances = _distances(vectors)
    scales = np.divide(1, distances, out=np.zeros_like(distances), where=distances > 0).astype(np.float32)
    largest = np.zeros(len(directions), np.float32)
    step = max(256, CELLS // len(vectors))
    for first in range(0, len(directions), step):
        along = (vectors @ directions[first : first + step].T).astype(np.float32)
        best = largest[first : first + step]
        for run in range(len(vectors) - 1):
            cosines = along[run + 1 :] - along[run]
            cosines *= scales[run, run + 1 :, None]
            np.maximum(best, np.abs(cosines, out=cosines).max(0), out=best)
    return largest


def _test_sections(count: int, seed: int) -> list[_Section]:
    """Without half of the blocks, macro-F1 loses labels and two runs' differences shrink. So a test leaves out less."""
    number = max(1, min(MOST_SECTIONS, count // SMALLEST_SECTION))
    return _sections(count, number, RESAMPLES, seed)


@lru_cache(maxsize=4)
def _sections(count: int, number: int, resamples: int, seed: int) -> list[_Section]:
    """The blocks, dealt into `number` sections. Each cut gives two resamples."""
    shuffled = _random(f"sections {seed}", count, "<u8").argsort()
    bits = max(1, (resamples // number - 1).bit_length() - 1)
    members = [np.sort(shuffled[first::number]) for first in range(number)]
    return [_Section(blocks, _cuts(len(blocks), bits, f"{seed} {n}")) for n, blocks in enumerate(members)]


def _cuts(count: int, bits: int, seed: str) -> Array:
    """Every cut of a few blocks, or else 2^bits rows of a Hadamard matrix.

    There, any two blocks lie together in half of the cuts, as far as there are columns for them, so that the variance
    of a mean hardly depends on the seed.
    """
    if count <= bits + 1:
        rows = np.arange(2 ** (count - 1))
        columns = 2 ** np.arange(count)
        flips = np.zeros(count, np.uint8)
    else:
        rows = np.arange(2**bits)
        columns = _random(f"columns {seed}", max(count, len(rows)), "<u8").argsort()[:count]
        flips = _random(f"flips {seed}", count, "u1")
    cuts = (np.bitwise_count(rows.astype(np.uint32)[:, None] & columns.astype(np.uint32)) + flips) & 1
    sizes = cuts.sum(1)
    return np.asarray(cuts[(sizes > 0) & (sizes < count)], float)


@lru_cache(maxsize=1)
def _directions(axes: int, count: int, seed: int) -> Array:
    """[direction, axis]: random unit vectors."""
    normal = _normal_quantiles()[_random(f"directions {seed}", count * axes, "<u2") >> 4].reshape(count, axes)
    normal /= np.sqrt(np.einsum("ij,ij->i", normal, normal))[:, None]
    return np.asarray(normal)


@lru_cache(maxsize=1)
def _normal_quantiles() -> Array:
    from statistics import NormalDist  # a score without a test does not wait for it

    quantile = NormalDist().inv_cdf
    return np.array([quantile((step + 0.5) / 4096) for step in range(4096)])


def _random(seed: str, count: int, dtype: str) -> Array:
    """Random unsigned integers. A hash's stream is the same on every machine and in every release, as a board needs."""
    return np.frombuffer(shake_128(seed.encode()).digest(count * np.dtype(dtype).itemsize), dtype)
