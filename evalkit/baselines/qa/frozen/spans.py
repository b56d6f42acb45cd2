"""From the tags of words to scored spans."""

import torch
from torch.nn.functional import logsigmoid, pad

from evalkit.baselines.qa.decision import THRESHOLDS, Scored
from evalkit.baselines.qa.frozen.words import Words
from evalkit.baselines.qa.network import NEVER


def likely_spans(logits: torch.Tensor, words: Words, longest: int) -> list[list[Scored]]:
    """For each attribute, the best span from each likely start. `logits` is [word, attribute, tag]."""
    found = []
    for tags in logits.unbind(1):
        best, extra = _log_probabilities(tags, longest).max(-1)
        odds = best.double().exp().logit(eps=1e-9)
        firsts = torch.nonzero(odds >= odds.max().clamp(max=min(THRESHOLDS)))[:, 0]
        starts = words.starts[firsts.numpy()].tolist()
        ends = words.ends[(firsts + extra[firsts]).numpy()].tolist()
        found.append(list(map(Scored, odds[firsts].tolist(), starts, ends)))
    return found


def _log_probabilities(tags: torch.Tensor, longest: int) -> torch.Tensor:
    """[first word, length - 1]: a geometric mean of a span's start, its end and, twice over, its words' mean.

    A second start inside it counts against it, which parts the names of a list.
    """

    def ahead(values: torch.Tensor, fill: float) -> torch.Tensor:
        return pad(values, (0, longest - 1), value=fill).unfold(0, longest, 1)

    start, end, inside = tags.unbind(1)
    bounds = logsigmoid(start)[:, None] + ahead(logsigmoid(end), NEVER)
    no_start = logsigmoid(-start)
    unbroken = ahead(no_start, 0).cumsum(-1) - no_start[:, None]
    mean_inside = ahead(inside.sigmoid(), 0).cumsum(-1) / torch.arange(1, longest + 1)
    return (bounds + unbroken + 2 * mean_inside.clamp(min=1e-9).log()) / 4
