"""Our extractor: one encoder pass for a text, and a head for each attribute."""

from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import softplus
from transformers import AutoModel

from evalkit.baselines.method import Job
from evalkit.baselines.neural.loop import Fraction
from evalkit.baselines.neural.runtime import padded
from evalkit.baselines.qa.decision import best_threshold, lean_for
from evalkit.baselines.qa.extractor import NeuralExtractor, load_body, load_extractor
from evalkit.baselines.qa.network import NEVER, Candidates, Network, TuningSettings, best_spans, span_scores
from evalkit.baselines.qa.training import train_extractor
from evalkit.baselines.qa.windows import SHAPES, Window, window_inputs

UNLIKELY = -6.0  # a span's log-odds before training: there are some thousand wrong ones to a right one


class Settings(TuningSettings, frozen=True, kw_only=True):
    word_dropout: Fraction = 0.0
    lean: float = 0.0  # log-odds towards answering, divided by the root of the training size
    lean_on_dev: bool = False  # where there is a dev set, it decides the lean


class OnePass(Network):
    """A span's log-odds is the sum of scores for its start, its end, each token in it, and the window as a whole.

    The tokens' scores keep a span from running from one name in a list to the end of the next.
    """

    def __init__(self, body: Any, settings: Settings, attributes: list[str], lean: float) -> None:
        super().__init__(body, settings)
        self.attributes = attributes
        self.lean = lean
        self.word_dropout = settings.word_dropout
        self.head_shapes = torch.nn.Embedding(SHAPES, body.get_input_embeddings().embedding_dim)
        self.head = torch.nn.Linear(body.config.hidden_size, 4 * len(attributes))
        for weights in (self.head_shapes.weight, self.head.weight, self.head.bias):
            torch.nn.init.zeros_(weights)

    def layout(self) -> dict[str, Any]:
        return {"attributes": self.attributes, "lean": self.lean}

    def scores(self, windows: list[Window]) -> torch.Tensor:
        inputs = window_inputs(windows, self.body.config, self.body.device)
        shapes = padded([window.framed(window.tokens.shapes) for window in windows], 0, self.body.device)
        words = self.body.get_input_embeddings()(inputs.pop("input_ids"))
        if self.training:  # hiding words makes it learn their surroundings, and not the training set's names by heart
            is_kept = torch.rand(shapes.shape, device=shapes.device) >= self.word_dropout
            words = words * (is_kept | (shapes == 0))[..., None]
        embedded = words + 0.2 * self.head_shapes(shapes)
        hidden = self.body(inputs_embeds=embedded, **inputs).last_hidden_state
        start, end, inside, whole = self.head(hidden).float().transpose(1, 2).chunk(4, dim=1)
        inside = inside - 0.5
        so_far = inside.cumsum(-1)
        start = start - (so_far - inside) + whole[..., :1] + UNLIKELY
        return span_scores(start, end + so_far, windows, self.settings.longest_answer)

    def candidates(self, windows: list[Window]) -> Candidates:
        return best_spans(self.scores(windows) + self.lean)

    def loss(self, windows: list[Window]) -> torch.Tensor:
        """Each value, at any of its places, must beat every wrong span and "no answer"; wrong spans must lose to it."""
        scores = self.scores(windows)
        longest = scores.shape[-1]
        device = scores.device
        scores = scores.flatten(2).flatten(0, 1)
        gold = [values for window in windows for values in window.gold]
        values = [(row, value, 1 / len(found)) for row, found in enumerate(gold) if found for value in found]
        has_gold = torch.tensor([found is not None for found in gold], device=device)
        if not values:
            return softplus(scores.logsumexp(-1))[has_gold].mean()
        rows = torch.tensor([row for row, _, _ in values], device=device)
        positions = [[first * longest + last - first for first, last in value] for _, value, _ in values]
        places = padded(positions, 0, device)
        right = scores[rows[:, None], places].logsumexp(-1)  # padding points at the frame, which is never an answer
        wrong = scores.index_put((rows[:, None], places), scores.new_tensor(NEVER)).logsumexp(-1)
        shares = scores.new_tensor([share for _, _, share in values])
        ranking = softplus(softplus(wrong[rows]) - right)
        return ((shares * ranking).sum() + softplus(wrong)[has_gold].sum()) / has_gold.sum()


def train(job: Job[Settings]) -> NeuralExtractor:
    extractor = train_extractor(job, _build, every_occurrence=True)
    if job.settings.lean_on_dev and job.dev and isinstance(extractor.network, OnePass):
        options = extractor.options([document.text for document in job.dev], job.task.questions)
        extractor.network.lean -= best_threshold(job.task, job.dev, options)
    return extractor


def _build(job: Job[Settings]) -> OnePass:
    lean = lean_for(job.settings.lean, len(job.train))
    return OnePass(load_body(AutoModel, job), job.settings, list(job.task.questions), lean)


def load(folder: Path, job: Job[Settings]) -> NeuralExtractor:
    return load_extractor(OnePass, load_body(AutoModel, job), folder, job)
