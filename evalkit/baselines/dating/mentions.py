"""What the years that a text mentions say about the year in which it was written."""

import re
from collections.abc import Sequence

import numpy as np

from evalkit.baselines.dating.ngrams import Array

FEATURES = 6

_MENTION = re.compile(r"(?<![\w$£])(?<!\d[.,])(?:1\d|20)\d\d(?!\w|[.,]\d)")


def mentioned_years(text: str, years: Array) -> list[int]:
    """A number later than any possible year of writing is taken for a quantity."""
    return [year for year in map(int, _MENTION.findall(text)) if years[0] - 30 <= year <= years[-1] + 1]


def mention_features(texts: Sequence[str], years: Array) -> Array:
    """[text, year, feature], all 0 for a text that mentions none. Their weights are learnt."""
    features = np.zeros((len(texts), len(years), FEATURES), dtype=np.float32)
    for row, text in zip(features, texts, strict=True):
        if mentioned := mentioned_years(text, years):
            lags = years[:, None] - np.unique(mentioned)
            lag, nearness = lags[:, -1], np.exp(-np.abs(lags - 0.5) / 2).sum(1)
            after = [(lag >= 0) * np.exp(-np.abs(lag) / reach) for reach in (1, 5, 25)]
            row[:] = np.stack([lag == -1, lag < -1, *after, np.log1p(nearness)], axis=1)
    return features


def mention_odds(texts: Sequence[str], years: Array) -> Array:
    """[text, year]: a fixed rule, for where the labels are too rough to learn one from.

    A text is seldom older than the latest year that it names, and is often of that year or the next.
    """
    odds = np.ones((len(texts), len(years)), dtype=np.float32)
    for row, text in zip(odds, texts, strict=True):
        if mentioned := mentioned_years(text, years):
            lag = years - max(mentioned)
            row[:] = np.select([lag < -1, lag == -1], [0.1, 2], 1 + 10 * np.exp(-np.abs(lag) / 1.5))
    return odds
