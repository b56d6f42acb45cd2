"""The tagger that reads the frozen encoder's vectors: two bidirectional LSTMs, and three tags for each attribute."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from evalkit.baselines.neural.runtime import padded
from evalkit.baselines.qa.frozen.words import BUCKETS, GAPS, spelling

TAGS = 3  # a word starts a value, ends one, lies in one
SPELLING_WIDTH = 48
UNLIKELY = -5.0  # a tag's log-odds before training, so that the first steps are not spent on learning "no answer"
UNKNOWN = -1  # in place of a tag, where the attribute has no gold


@dataclass(frozen=True, slots=True)
class Passage:
    """A run of words. In training, `tags` is [word, attribute, tag]."""

    forms: list[str]
    gaps: NDArray[np.int64]
    vectors: torch.Tensor
    tags: torch.Tensor | None = None

    def __len__(self) -> int:
        return len(self.forms)


class BothWays(nn.Module):
    """A bidirectional LSTM that padding does not reach. Packed sequences would do that too, but not in oneDNN."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(inputs, width // 2, batch_first=True)
        self.back = nn.LSTM(inputs, width // 2, batch_first=True)

    def forward(self, states: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        count, longest = states.shape[:2]
        mirror = (lengths[:, None] - 1 - torch.arange(longest, device=states.device)) % longest
        mirror = (mirror + longest * torch.arange(count, device=states.device)[:, None]).flatten()

        def mirrored(rows: torch.Tensor) -> torch.Tensor:
            return rows.flatten(0, 1).index_select(0, mirror).view(rows.shape)

        return torch.cat([self.onward(states)[0], mirrored(self.back(mirrored(states))[0])], -1)


class Tagger(nn.Module):
    def __init__(self, inputs: int, attributes: int, width: int, dropout: float, word_dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.word_dropout = word_dropout
        self.project = nn.Linear(inputs, width // 2)
        self.letters = nn.EmbeddingBag(BUCKETS, SPELLING_WIDTH, mode="sum")
        self.gaps = nn.Embedding(GAPS, SPELLING_WIDTH)
        self.lower = BothWays(width // 2 + SPELLING_WIDTH, width)
        self.elsewhere = nn.Linear(width, width, bias=False)
        self.upper = BothWays(width, width)
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
        self.tags = nn.Linear(width, attributes * TAGS)
        nn.init.normal_(self.letters.weight, std=0.02)
        nn.init.normal_(self.gaps.weight, std=0.3)
        nn.init.zeros_(self.elsewhere.weight)
        nn.init.constant_(self.tags.bias, UNLIKELY)

    def forward(self, passages: list[Passage]) -> torch.Tensor:
        """Log-odds, as [passage, word, attribute, tag]."""
        device = self.tags.weight.device
        lengths = torch.tensor([len(passage) for passage in passages], device=device)
        with torch.autocast(device.type, enabled=False):
            lower = self.norms[0](self.lower(self._embedded(passages), lengths))
            lower = self._thinned(lower + self.elsewhere(_repeats(passages, device) @ lower))
            upper = self.norms[1](self.upper(lower, lengths))
            logits: torch.Tensor = self.tags(self._thinned(upper) + 0.5 * lower)
        return logits.unflatten(-1, (-1, TAGS))

    def loss(self, passages: list[Passage]) -> torch.Tensor:
        """Each tag is a decision of its own, so an attribute with many values weighs more than one with none."""
        logits = self(passages)
        tags = [passage.tags for passage in passages if passage.tags is not None]
        wanted = pad_sequence(tags, batch_first=True, padding_value=UNKNOWN).to(logits)
        total = nn.functional.binary_cross_entropy_with_logits(
            logits, wanted.clamp(min=0), weight=(wanted != UNKNOWN).float(), reduction="sum"
        )
        return total / len(passages)

    def _embedded(self, passages: list[Passage]) -> torch.Tensor:
        device = self.tags.weight.device
        vectors = pad_sequence([passage.vectors for passage in passages], batch_first=True).to(device).float()
        numbers: dict[str, int] = {}
        rows = [[numbers.setdefault(form, len(numbers)) for form in passage.forms] for passage in passages]
        bags = [spelling(form) for form in numbers]
        sizes = np.array([len(bag) for bag in bags])
        letters = self.letters(
            torch.from_numpy(np.concatenate(bags)).to(device), torch.from_numpy(sizes.cumsum() - sizes).to(device)
        )
        spelt = nn.functional.embedding(padded(rows, 0, device), letters)
        gaps = self.gaps(padded([passage.gaps for passage in passages], 0, device))
        meaning = self.project(self._thinned(vectors))
        return torch.cat([self._hidden(meaning), self._thinned(self._hidden(spelt)) + gaps], -1)

    def _thinned(self, states: torch.Tensor) -> torch.Tensor:
        """Dropout of the same channels all along a passage."""
        kept = nn.functional.dropout(torch.ones_like(states[:, :1]), self.dropout, self.training)
        return states * kept

    def _hidden(self, states: torch.Tensor) -> torch.Tensor:
        """Dropout of whole words, so that it learns their surroundings, and not the training set's names."""
        kept = nn.functional.dropout(torch.ones_like(states[..., :1]), self.word_dropout, self.training)
        return states * kept


def _repeats(passages: list[Passage], device: torch.device) -> torch.Tensor:
    """[passage, word, word]: weights that average a word's other places, one of which may tell a name's role."""
    numbers: dict[str, int] = {}
    rows = [[numbers.setdefault(form.casefold(), len(numbers)) for form in passage.forms] for passage in passages]
    words = padded(rows, -1, device)
    is_same = (words[:, :, None] == words[:, None]).float()
    is_same.diagonal(dim1=1, dim2=2).zero_()
    return is_same / is_same.sum(-1, keepdim=True).clamp(min=1)
