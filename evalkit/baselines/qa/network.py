"""What a network must do to serve as an extractor, and the scoring of spans that the networks share."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Protocol

import msgspec
import torch

from evalkit.baselines.neural.loop import Count, LoopSettings, Rate
from evalkit.baselines.neural.runtime import padded
from evalkit.baselines.qa.windows import Window

NEVER = -1e4  # the score of what cannot be an answer; finite, so that gradients stay numbers
CANDIDATES = 24  # for each window and attribute

Overlap = Annotated[int, msgspec.Meta(ge=0)]
Candidate = tuple[float, int, int]  # the log-odds against no answer, the first token, and the last
Candidates = list[list[list[Candidate]]]  # for each window, for each attribute


class TuningSettings(LoopSettings, frozen=True, kw_only=True):
    """What every fine-tuned extractor reads."""

    head_rate: Rate | None = None  # for what is not pretrained
    length: Count = 256
    overlap: Overlap = 64
    longest_answer: Count = 30  # tokens
    threshold: float = 0.0  # the log-odds by which a span must beat "no answer"
    freeze_embeddings: bool = False
    attention_dropout: bool = True
    semi: Literal["none", "pretrain", "joint", "tri"] = "none"
    unlabelled_size: Count | None = None
    pretrain_epochs: Count = 5
    rounds: Count = 1  # of tri-training


class Reading(Protocol):
    """The settings by which an extractor reads, whether it is trained or not."""

    @property
    def length(self) -> int: ...
    @property
    def overlap(self) -> int: ...
    @property
    def longest_answer(self) -> int: ...
    @property
    def threshold(self) -> float: ...


class Network(torch.nn.Module):
    """`body` is the pretrained model. `attributes` is None for a network that reads the question."""

    attributes: list[str] | None = None
    margin = float("inf")  # how far below the best span another may score and still be listed

    def __init__(self, body: Any, settings: Reading) -> None:
        super().__init__()
        self.body = body
        self.settings = settings

    def loss(self, windows: list[Window]) -> torch.Tensor:
        raise NotImplementedError

    def candidates(self, windows: list[Window]) -> Candidates:
        raise NotImplementedError

    def layout(self) -> dict[str, Any]:
        """The arguments, after the body and the settings, that build this network again."""
        return {}


def span_scores(start: torch.Tensor, end: torch.Tensor, windows: Sequence[Window], longest: int) -> torch.Tensor:
    """[window, attribute, first, length - 1], from the scores [window, attribute, token] of starts and ends."""
    opens = padded([window.framed(window.tokens.opens) for window in windows], 0, start.device)
    closes = padded([window.framed(window.tokens.closes) for window in windows], 0, start.device)
    start = start.masked_fill(opens[:, None] == 0, NEVER)
    end = end.masked_fill(closes[:, None] == 0, NEVER)
    return start[..., None] + torch.nn.functional.pad(end, (0, longest - 1), value=NEVER).unfold(-1, longest, 1)


def best_spans(scores: torch.Tensor) -> Candidates:
    """The best end for each start, and of those spans the best few."""
    by_start, extra = scores.max(-1)
    best, firsts = by_start.topk(min(CANDIDATES, by_start.shape[-1]))
    lasts = firsts + extra.gather(-1, firsts)
    found: Candidates = []
    for window in zip(best.tolist(), firsts.tolist(), lasts.tolist(), strict=True):
        by_attribute = [zip(*attribute, strict=True) for attribute in zip(*window, strict=True)]
        found.append([[span for span in spans if span[0] > NEVER / 2] for spans in by_attribute])
    return found
