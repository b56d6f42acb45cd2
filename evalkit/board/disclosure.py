"""What a site may show of a run while the gold is hidden. docs/boards.md gives the reason for each rule.

The runs may be public. So a figure is an equation in the gold, and two figures that rest on nearly the same predictions
are an equation in one item's gold.
"""

import re
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from msgspec.structs import replace

from evalkit.errors import Fault
from evalkit.kinds.items import AnyItems
from evalkit.metrics.base import Array
from evalkit.metrics.breakdown import Breakdown, by_bin
from evalkit.scoring.evaluator import Evaluator
from evalkit.scoring.result import Result

FEWEST_DIFFERENCES = 3  # between the predictions behind any two figures that differ
SMALLEST_BIN = 20


class Guard:
    """Watches the figures of one hidden split. Runs are shown to it in the order in which they were added."""

    def __init__(self, items: AnyItems) -> None:
        self._items = items
        self._by, self._names, bins = items.open_bins() or ("", [""], np.zeros(len(items.ids), int))
        self._bins = bins
        self._order = np.argsort(bins, kind="stable")
        self._sizes = np.bincount(bins, minlength=len(self._names))
        self._edges = np.concatenate([[0], self._sizes.cumsum()]).tolist()
        self._hashes: dict[object, int] = {}
        self._shown = np.empty((16, len(bins)), "<u4")  # the first `_count` rows are runs with figures of their own
        self._count = 0

    def steadied(self, values: list[object]) -> tuple[list[object], int]:
        """A run that all but makes one guess throughout becomes that guess. Also gives how many items that changed."""
        guess, times = Counter(values).most_common(1)[0]
        others = len(values) - times
        if 0 < others < min(FEWEST_DIFFERENCES, times):
            return [guess] * len(values), others
        return values, 0

    def hashed(self, values: Sequence[object]) -> Array:
        """A number for each prediction, bin by bin. The gold is the hash's key, so no run can aim at a collision."""
        key = self._items.digest.encode()
        for value in set(values).difference(self._hashes):
            self._hashes[value] = int.from_bytes(blake2b(repr(value).encode(), digest_size=4, key=key).digest())
        return np.array(list(map(self._hashes.__getitem__, values)), "<u4")[self._order]

    def breakdowns(self, evaluator: Evaluator, outcomes: object) -> dict[str, Breakdown]:
        """The primary metric in each open bin. `admit` says which of the rows may be shown."""
        if not self._by:
            return {}
        primary = self._items.primary
        return {self._by: by_bin({primary: evaluator.metrics[primary]}, outcomes, self._names, self._bins)}

    def admit(self, predictions: bytes) -> tuple[int | None, int, set[str]]:
        """The number of the admitted run that this one nearly copies, and on how many items they differ.

        A run that copies none is admitted, and gets the names of the bins whose rows it may not show.
        """
        run = np.frombuffer(predictions, "<u4")
        differences = self._differences(run)
        totals = differences.sum(1)
        if self._count and totals.min() < FEWEST_DIFFERENCES:
            return int(totals.argmin()), int(totals.min()), set()
        if self._count == len(self._shown):
            self._shown = np.concatenate([self._shown, self._shown])
        self._shown[self._count] = run
        self._count += 1
        return None, 0, self._withheld(np.vstack([differences, self._off_constant(run)])) if self._by else set()

    def public(self, result: Result, digits: int, withheld: set[str]) -> Result:
        """The primary metric alone, to the digits that are shown, and no digest of the gold."""
        primary = result.primary
        intervals = {}
        if primary in result.intervals:
            low, high = result.intervals[primary]
            intervals[primary] = (round(low, digits), round(high, digits))
        breakdowns = dict(result.breakdowns)
        rows = {name: row for name, row in breakdowns.pop(self._by, {}).items() if name not in withheld}
        if rows:
            coarse = max(digits - 2, 0)
            breakdowns[self._by] = {name: row | {primary: _rounded(row[primary], coarse)} for name, row in rows.items()}
        return replace(
            result,
            metrics={primary: _rounded(result.metrics[primary], digits)},
            intervals=intervals,
            breakdowns=breakdowns,
            confusion=None,
            signature=re.sub(r"\|gold:\w+", "|gold:hidden", result.signature),
        )

    def _differences(self, run: Array) -> Array:
        """[admitted run, bin]: on how many items their predictions differ."""
        differs = self._shown[: self._count] != run
        spans = zip(self._edges, self._edges[1:], strict=False)
        columns = [np.bitwise_count(np.packbits(differs[:, start:stop], 1)).sum(1, int) for start, stop in spans]
        return np.stack(columns, 1)

    def _off_constant(self, run: Array) -> list[int]:
        """For each bin, how many predictions are not its commonest one."""
        bins = np.split(run, self._edges[1:-1])
        return [len(one) - int(np.unique(one, return_counts=True)[1].max(initial=0)) for one in bins]

    def _withheld(self, differences: Array) -> set[str]:
        """The bins that are too small, or too like another run's. The total less the shown bins gives their sum, so
        more are withheld until that sum is safe too."""

        def is_safe(chosen: Array | int) -> bool:
            counts = differences[:, chosen].reshape(len(differences), -1).sum(1)
            is_near = (counts > 0) & (counts < FEWEST_DIFFERENCES)
            return bool(self._sizes[chosen].sum() >= SMALLEST_BIN and not is_near.any())

        withheld = np.array([size > 0 and not is_safe(n) for n, size in enumerate(self._sizes)])
        while withheld.any() and not withheld.all() and not is_safe(withheld):
            withheld[withheld.argmin()] = True
        return {name for name, is_withheld in zip(self._names, withheld, strict=True) if is_withheld}


def public_reason(faults: Sequence[Fault], *, quotes_words: bool) -> str:
    """The first fault. What it quotes may be a document's text or, since ids are named in the order of the private
    split, tell of hidden gold. Only a single word is ever quoted, and that only if `quotes_words`."""

    def shown(quote: re.Match[str]) -> str:
        return quote[0] if quotes_words and " " not in quote[0] else '"…"'

    reason = re.sub(r'"(?:[^"\\]|\\.)*("|$)', shown, str(faults[0]))
    reason = reason.partition(", or give --allow-missing")[0]  # which no board takes
    return reason + (f" (and {len(faults) - 1:,} more)" if len(faults) > 1 else "")


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits) + 0.0
