"""Massidda's DaDoEval system: self-attention over frozen sentence embeddings, joined to a bag of entities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from torch import nn

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.classifier import training_codes
from evalkit.baselines.dating.embeddings import sentence_embeddings
from evalkit.baselines.method import Dater, Job
from evalkit.baselines.neural import runtime
from evalkit.baselines.neural.loop import Count, Fraction, LoopSettings, checkpoints, fit, schedule
from evalkit.corpora.sentences import names, sentences
from evalkit.errors import UsageError
from evalkit.tasks.definition import Task
from evalkit.tasks.scale import Scale

ANY_SCALE = True


class Settings(LoopSettings, frozen=True, kw_only=True):
    sentences: Count
    sentence_tokens: Count
    entities: Count
    width: Count
    dropout: Fraction


@dataclass
class Example:
    embeddings: Array
    entities: sparse.csr_matrix
    targets: Sequence[int] = ()

    def __len__(self) -> int:
        return len(self.embeddings)


class Network(nn.Module):
    """A layer for each granularity, from coarse to fine, each with a head of its own."""

    def __init__(self, dimension: int, entities: int, scales: list[Scale], settings: Settings) -> None:
        super().__init__()
        width = settings.width
        self.attention = nn.TransformerEncoderLayer(
            dimension, np.gcd(dimension, 4).item(), width, settings.dropout, batch_first=True
        )
        sizes = [dimension + entities, *[width] * (len(scales) - 1)]
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(size, width), nn.ReLU()) for size in sizes
        )
        self.outputs = nn.ModuleList(nn.Linear(width, len(scale.labels)) for scale in scales)

    def forward(self, examples: list[Example]) -> list[torch.Tensor]:
        device = next(self.parameters()).device
        rows = [torch.tensor(example.embeddings) for example in examples]
        embeddings = nn.utils.rnn.pad_sequence(rows, batch_first=True).to(device).float()
        mask = runtime.padded([[1] * len(example) for example in examples], 0, device)
        attended = self.attention(embeddings, src_key_padding_mask=mask == 0)
        pooled = (attended * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        bags = torch.tensor(np.concatenate([example.entities.toarray() for example in examples]), device=device)
        hidden = torch.cat([pooled, bags], 1)
        logits = []
        for layer, output in zip(self.layers, self.outputs, strict=True):
            hidden = layer(hidden)
            logits.append(output(hidden).float())
        return logits

    def loss(self, examples: list[Example]) -> torch.Tensor:
        logits = self(examples)
        targets = torch.tensor([example.targets for example in examples], device=logits[0].device).T
        losses = [nn.functional.cross_entropy(*pair) for pair in zip(logits, targets, strict=True)]
        return torch.stack(losses).sum()


class SbertEntities(Dater):
    def __init__(self, job: Job[Settings]) -> None:
        settings = job.settings
        self.job = job
        self.device = runtime.pick_device(job.device)
        self.device_name = runtime.device_name(self.device)
        training_codes(job)  # refuses dates that are too rough for the task itself
        codes = _codes_by_scale(job)
        self.scales = list(codes)
        self.bag = CountVectorizer(analyzer=_entities, max_features=settings.entities, binary=True, dtype=np.float32)
        texts = [document.text for document in job.train]
        examples = self._examples(texts, self.bag.fit_transform(texts))
        for n, example in enumerate(examples):
            example.targets = [codes[scale][n] for scale in self.scales]
        torch.manual_seed(job.seed)
        self.network = Network(examples[0].embeddings.shape[1], len(self.bag.vocabulary_), self.scales, settings)
        self.network.to(self.device)
        steps = [[batch] for batch in schedule(examples, settings.batch, settings.epochs, settings.min_steps, job.seed)]
        with checkpoints(job) as folder:
            fit(self.network, [self.network.loss], steps, settings, job.seed, folder / "training.pt")

    def _examples(self, texts: Sequence[str], bags: sparse.csr_matrix) -> list[Example]:
        settings = self.job.settings
        embeddings = sentence_embeddings(
            texts, self.job.model, settings.sentences, settings.sentence_tokens, self.device
        )
        return list(map(Example, embeddings, bags))

    def codes(self, task: Task, texts: Sequence[str]) -> Sequence[int]:
        if task.scale not in self.scales:
            raise UsageError(
                f"The training documents are dated too roughly for a head for {task.name}; "
                "ordinal-dater can learn from ranges."
            )
        examples = self._examples(texts, self.bag.transform(texts))
        head = self.scales.index(task.dating_scale)
        codes = []
        with torch.no_grad():
            for first in range(0, len(texts), 64):
                codes += self.network(examples[first : first + 64])[head].argmax(1).tolist()
        return codes


def _codes_by_scale(job: Job[Settings]) -> dict[Scale, list[int]]:
    """The training labels on each of the corpus's scales that the dates are fine enough for, from coarse to fine."""
    scales = {task.scale for task in job.task.siblings() if task.scale}
    by_scale = {}
    for scale in sorted(scales, key=lambda scale: (len(scale.labels), scale.labels)):
        codes = [scale.code_of_years(document.years or (0, 0)) for document in job.train]
        if None not in codes:
            by_scale[scale] = [code or 0 for code in codes]
    return by_scale


def _entities(text: str) -> list[str]:
    """With an empty string, which keeps the bag from being empty."""
    return ["", *(name for sentence in sentences(text) for name in names(sentence))]


def train(job: Job[Settings]) -> SbertEntities:
    return SbertEntities(job)
