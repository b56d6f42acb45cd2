"""Massidda's DaDoEval system: self-attention over frozen sentence embeddings, joined to a bag of entities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sklearn.feature_extraction.text import CountVectorizer
from torch import nn

from evalkit.baselines.dating.classifier import training_codes
from evalkit.baselines.dating.embeddings import sentence_embeddings
from evalkit.baselines.method import Dater, Job
from evalkit.baselines.neural import runtime
from evalkit.baselines.neural.loop import Count, LoopSettings, checkpoints, fit, schedule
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
    dropout: float


@dataclass
class Example:
    embeddings: Any
    entities: Any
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
        device = self.outputs[0].weight.device
        embeddings = (
            nn.utils.rnn.pad_sequence([torch.tensor(e.embeddings) for e in examples], batch_first=True)
            .to(device)
            .float()
        )
        mask = runtime.padded([[1] * len(example) for example in examples], 0, device)
        attended = (self.attention(embeddings, src_key_padding_mask=mask == 0) * mask[..., None]).sum(1) / mask.sum(
            1, keepdim=True
        )
        bags = torch.tensor(np.concatenate([example.entities.toarray() for example in examples]), device=device)
        hidden, logits = torch.cat([attended, bags], 1), []
        for layer, output in zip(self.layers, self.outputs, strict=True):
            hidden = layer(hidden)
            logits.append(output(hidden).float())
        return logits

    def loss(self, examples: list[Example]) -> torch.Tensor:
        logits = self(examples)
        targets = torch.tensor([example.targets for example in examples], device=logits[0].device).T
        return sum(
            nn.functional.cross_entropy(*pair, reduction="sum") for pair in zip(logits, targets, strict=True)
        ) / len(examples)


class SbertEntities(Dater):
    def __init__(self, job: Job) -> None:
        self.job, self.device = job, runtime.pick_device(job.device)
        self.device_name, settings = runtime.device_name(self.device), job.settings
        training_codes(job)
        scales = sorted(
            {task.scale for task in job.task.siblings() if task.scale},
            key=lambda scale: (len(scale.labels), scale.labels),
        )
        codes = {scale: [scale.code_of_years(document.years or (0, 0)) for document in job.train] for scale in scales}
        self.scales = [
            scale for scale in scales if None not in codes[scale]
        ]  # periods alone teach only the head for periods
        self.bag = CountVectorizer(analyzer=_entities, max_features=settings.entities, binary=True, dtype=np.float32)
        texts = [document.text for document in job.train]
        examples = self._examples(texts, self.bag.fit_transform(texts))
        for example, *targets in zip(examples, *(codes[scale] for scale in self.scales), strict=True):
            example.targets = targets
        torch.manual_seed(job.seed)
        self.network = Network(examples[0].embeddings.shape[1], len(self.bag.vocabulary_), self.scales, settings).to(
            self.device
        )
        steps = [[batch] for batch in schedule(examples, settings.batch, settings.epochs, settings.min_steps, job.seed)]
        with checkpoints(job) as folder:
            fit(self.network, [self.network.loss], steps, settings, job.seed, folder / "training.pt")

    def _examples(self, texts: Sequence[str], bags: Any) -> list[Example]:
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
        examples, head = self._examples(texts, self.bag.transform(texts)), self.scales.index(task.dating_scale)
        with torch.no_grad():
            return [
                code
                for n in range(0, len(texts), 64)
                for code in self.network(examples[n : n + 64])[head].argmax(1).tolist()
            ]


def _entities(text: str) -> list[str]:
    return [
        "",
        *(name for sentence in sentences(text) for name in names(sentence)),
    ]  # "" keeps the bag from being empty


def train(job: Job) -> SbertEntities:
    return SbertEntities(job)
