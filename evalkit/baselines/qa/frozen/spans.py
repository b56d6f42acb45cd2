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
    """[first word, length - 1]: the mean of three views of a span, which are its start, its end and its weakest word.

    A second start inside it counts against it, which parts the names of a list.
    """

    def ahead(values: torch.Tensor) -> torch.Tensor:
        return pad(values, (0, longest - 1), value=NEVER).unfold(0, longest, 1)

    start, end, inside = logsigmoid(tags).unbind(1)
    no_start = logsigmoid(-tags[:, 0])
    unbroken = ahead(no_start).cumsum(-1) - no_start[:, None]
    return (start[:, None] + ahead(end) + ahead(inside).cummin(-1).values + unbroken) / 3
