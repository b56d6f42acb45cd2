"""From a chain's likely spans to an attribute's distinct values, each with a raw confidence."""

from collections.abc import Sequence

import numpy as np

from evalkit.baselines.qa.crf_chain import Candidates
from evalkit.baselines.qa.crf_features import WORD, TokenStream, folded
from evalkit.kinds.qa.extraction import Found


def ranked_values(candidates: Candidates, tokens: TokenStream, texts: Sequence[str]) -> list[list[Found]]:
    """For each text, its distinct values, the most confident first."""
    rows: list[list[Found]] = [[] for _ in texts]
    reach = np.maximum.accumulate(candidates.last)
    cuts = np.flatnonzero(candidates.first[1:] > reach[:-1]) + 1
    spans = list(zip(*(column.tolist() for column in candidates), strict=True))
    for begin, stop in zip([0, *cuts], [*cuts, len(spans)], strict=True):
        for first, last, confidence in _best_spans(spans[begin:stop]):
            rows[tokens.text[first]].append(Found(int(tokens.start[first]), int(tokens.end[last]), confidence))
    return [_distinct(row, text) for row, text in zip(rows, texts, strict=True)]


def _best_spans(spans: list[tuple[int, int, float]]) -> list[tuple[int, int, float]]:
    """Spans that do not overlap. Each has as its confidence the F1 that it can expect, since a near miss earns part."""
    chosen = []
    spans = sorted(spans, key=lambda span: -span[2])
    while spans:
        first, last, _ = spans[0]
        expected, apart = 0.0, []
        for other in spans:
            shared = min(last, other[1]) - max(first, other[0]) + 1
            if shared > 0:
                expected += other[2] * 2 * shared / (last - first + other[1] - other[0] + 2)
            else:
                apart.append(other)
        chosen.append((first, last, min(expected, 1.0)))
        spans = apart
    return chosen


def _distinct(mentions: list[Found], text: str) -> list[Found]:
    """Each value once, at its best mention. Its other mentions add to its confidence."""
    values: dict[tuple[str, ...], Found] = {}
    for mention in sorted(mentions, key=confidence_of, reverse=True):
        key = words_of(text[mention.start : mention.end])
        if key in values:
            doubt = (1 - confidence_of(values[key])) * (1 - confidence_of(mention))
            values[key] = values[key]._replace(confidence=1 - doubt)
        elif key:
            values[key] = mention
    return sorted(values.values(), key=confidence_of, reverse=True)


def words_of(value: str) -> tuple[str, ...]:
    return tuple(WORD.findall(folded(value)))


def confidence_of(value: Found) -> float:
    return value.confidence or 0.0
