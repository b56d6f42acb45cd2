"""Ranking the scored runs of one task in one phase."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from evalkit.board.scores import Score
from evalkit.board.standings import Order, Placing
from evalkit.metrics.base import Array
from evalkit.metrics.resample import Wobble, p_values_of
from evalkit.scoring.compare import LEVEL
from evalkit.scoring.evaluator import Evaluator

TIE = 1e-9


class Listed(NamedTuple):
    """A row as the site will show it, with the full score that it is ranked by."""

    row: Placing
    score: Score | None = None

    @property
    def value(self) -> float:
        return self.score.result.value if self.score else self.row.value or 0.0


def ranked(listed: list[Listed], better: int, evaluator: Evaluator | None) -> tuple[list[Placing], list[Order]]:
    """The rows, best first, with ranks and the places that late runs would have had; and the order by other metrics."""
    listed = sorted(_numbered(listed), key=lambda one: _position(one, better))
    contenders = [(one.row, one.score) for one in listed if one.row.status == "ranked" and one.score]
    merits = better * np.array([score.result.value for _, score in contenders])
    placed = _placed(contenders, merits) if contenders else {}
    rows = []
    for one in listed:
        row = placed.get(one.row.key, one.row)
        if row.status == "late" and one.score:
            row = replace(row, would_rank=1 + int((merits - better * one.value > TIE).sum()))
        rows.append(row)
    if evaluator is None or len(contenders) < 2:
        return rows, []
    others = [name for name in evaluator.ranking_metrics if name != evaluator.items.primary]
    orders = [_order(contenders, merits, name, evaluator.metrics[name].better) for name in others]
    return rows, [order for order in orders if order]


def _position(one: Listed, better: int) -> tuple[bool, bool, float, bool, str, str]:
    row = one.row
    return row.status == "invalid", row.value is None, -better * one.value, row.status != "ranked", row.label, row.key


def _numbered(listed: list[Listed]) -> list[Listed]:
    """A team's unnamed runs are told apart by the order in which they came."""
    totals = Counter(one.row.team for one in listed if one.row.status != "reported")
    seen: Counter[str] = Counter()
    numbered = []
    for one in listed:
        row = one.row
        seen[row.team] += 1
        if not row.name and row.status != "reported" and totals[row.team] > 1:
            row = replace(row, name=f"run {seen[row.team]}")
        numbered.append(Listed(row, one.score))
    return numbered


def _ranks(merits: Array) -> list[int]:
    """Equal scores share a rank."""
    return list((1 + (np.subtract.outer(merits, merits) > TIE).sum(0)).tolist())


def _placed(contenders: list[tuple[Placing, Score]], merits: Array) -> dict[str, Placing]:
    scores = [score for _, score in contenders]
    wobbles = [Wobble(score.result.value, np.frombuffer(score.gaps, "<f8")) for score in scores]
    blocks = np.array([np.frombuffer(score.blocks, np.float32) for score in scores])
    p_values = p_values_of(wobbles, blocks, items=scores[0].result.n)
    beats = (np.subtract.outer(merits, merits) > 0) & (p_values <= LEVEL)
    keys = [row.key for row, _ in contenders]
    placed = {}
    for n, ((row, _), rank) in enumerate(zip(contenders, _ranks(merits), strict=True)):
        beaten = [keys[other] for other in np.flatnonzero(beats[n]).tolist()]
        bounds = (1 + int(beats[:, n].sum()), len(keys) - len(beaten))
        placed[row.key] = replace(row, rank=rank, rank_range=bounds, beats=beaten)
    return placed


def _order(contenders: list[tuple[Placing, Score]], merits: Array, metric: str, better: int) -> Order | None:
    values = [score.result.metrics[metric] for _, score in contenders]
    if None in values:
        return None
    by_primary = np.array(_ranks(merits))
    by_other = np.array(_ranks(better * np.array(values, float)))
    is_reversed = np.subtract.outer(by_primary, by_primary) * np.subtract.outer(by_other, by_other) < 0
    first = [row.label for (row, _), rank in zip(contenders, by_other, strict=True) if rank == 1]
    return Order(metric, int(is_reversed.sum()) // 2, len(values) * (len(values) - 1) // 2, first)
