"""The training dates as targets: each date, a year or a range, is a smooth curve, and a few components describe all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalkit.baselines.dating.arrays import Array, shares, unit_rows
from evalkit.baselines.dating.mentions import mention_odds
from evalkit.baselines.dating.timeline import Timeline

FINE_COMPONENTS = 12


class Targets(NamedTuple):
    allowed: Array  # [text, step]
    prior: Array
    stretches: Array  # for each step, which of the stretches between the dates' boundaries it is in
    basis: Array  # [step, component]
    values: Array  # [text, component]
    rarity: Array  # [text]: a weight, so that rare dates count about as much as common ones
    fine_basis: Array
    fine_values: Array  # where in its range a text stands


def targets_of(
    ranges: Array, mentions: Sequence[Array], timeline: Timeline, smoothing: float, components: int
) -> Targets:
    allowed = timeline.allowed(ranges)
    flat = shares(allowed)
    kernel = timeline.kernel(smoothing)
    curves = unit_rows(flat @ kernel)
    basis = _components(curves[np.unique(ranges, axis=0, return_index=True)[1]], components)
    rarity = 1 / (curves @ curves.sum(0))
    prior = flat.mean(0) @ kernel @ kernel + 1e-3 / timeline.steps
    # Inside a range, the years that a text mentions are the only teacher. For an exact year this is 0.
    sharpened = shares(allowed * mention_odds(mentions, timeline)) - flat
    fine_basis = _components(sharpened, FINE_COMPONENTS)
    return Targets(
        allowed=allowed,
        prior=prior / prior.sum(),
        stretches=_stretches(timeline.step_of(ranges), allowed),
        basis=basis,
        values=curves @ basis,
        rarity=(rarity / rarity.mean()).clip(0.2, 5),
        fine_basis=fine_basis,
        fine_values=sharpened @ fine_basis,
    )


def _stretches(ends: Array, allowed: Array) -> Array:
    is_start = ~allowed[ends[:, 0] < ends[:, 1]].any(0)  # a step in no range stands alone
    is_start |= np.isin(np.arange(allowed.shape[1]), [ends[:, 0], ends[:, 1] + 1])
    stretches: Array = np.cumsum(is_start) - 1
    return stretches


def _components(rows: Array, most: int) -> Array:
    """[step, component]: the main directions of these curves."""
    sizes, directions = np.linalg.eigh(rows.T @ rows)
    main: Array = directions[:, sizes > 1e-6][:, ::-1][:, :most]
    return main
