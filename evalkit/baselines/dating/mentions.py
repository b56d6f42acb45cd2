"""What the years that a text mentions say about the year in which it was written."""

import re
from collections.abc import Sequence

import numpy as np

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.timeline import Timeline

FEATURES = 6

# The digits come first and what precedes them is checked after, since that searches several times as fast.
_MENTION = re.compile(r"[12](?:(?<=1)\d|0)\d\d(?<![\w$£]....)(?<!\d[.,]....)(?!\w|[.,]\d)")


def mentioned_years(text: str, timeline: Timeline) -> Array:
    """In order, once each. A number later than any possible year of writing is taken for a quantity."""
    years = {year for year in map(int, _MENTION.findall(text)) if timeline.first - 30 <= year <= timeline.last + 1}
    return np.array(sorted(years), dtype=np.int64)


def mention_features(mentions: Sequence[Array], timeline: Timeline) -> Array:
    """[text, step, feature], all 0 for a text that mentions no year. Their weights are learnt."""
    features = np.zeros((len(mentions), timeline.steps, FEATURES), dtype=np.float32)
    for row, years in zip(features, mentions, strict=True):
        if len(years):
            lags = np.arange(timeline.steps)[:, None] - timeline.step_of(years)
            lag = lags[:, -1]
            nearness = np.exp(-np.abs(lags - 0.5) / 2).sum(1)
            after = [(lag >= 0) * np.exp(-np.abs(lag) / reach) for reach in (1, 5, 25)]
            row[:] = np.stack([lag == -1, lag < -1, *after, np.log1p(nearness)], axis=1)
    return features


def mention_odds(mentions: Sequence[Array], timeline: Timeline) -> Array:
    """[text, step]: a fixed rule, for where the labels are too rough to learn one from.

    A text is seldom older than the latest year that it names, and is often of that year or the next.
    """
    odds = np.ones((len(mentions), timeline.steps), dtype=np.float32)
    for row, years in zip(odds, mentions, strict=True):
        if len(years):
            lag = np.arange(timeline.steps) - timeline.step_of(years)[-1]
            row[:] = np.select([lag < -1, lag == -1], [0.1, 2], 1 + 10 * np.exp(-np.abs(lag) / 1.5))
    return odds
