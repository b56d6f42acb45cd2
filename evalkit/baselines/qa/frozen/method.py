"""Training the tagger, and reading texts with it."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from evalkit.baselines.method import Extractor, Job
from evalkit.baselines.neural import runtime
from evalkit.baselines.neural.loop import Count, Fraction, LoopSettings, checkpoints, fit, schedule
from evalkit.baselines.qa.decision import Options, best_threshold, decide, lean_for
from evalkit.baselines.qa.extractor import check_known
from evalkit.baselines.qa.frozen.encoder import FrozenEncoder
from evalkit.baselines.qa.frozen.network import Passage, Tagger
from evalkit.baselines.qa.frozen.passages import gold_tags, joined, passages_of
from evalkit.baselines.qa.frozen.spans import likely_spans
from evalkit.baselines.qa.frozen.words import Words
from evalkit.errors import UsageError
from evalkit.kinds.qa.extraction import Extraction
from evalkit.notices import progress

TEXTS_AT_ONCE = 100


class Settings(LoopSettings, frozen=True, kw_only=True):
    layers: Count = 8  # of the encoder, from the bottom
    int8: bool = True  # on a CPU without bf16
    width: Count = 96  # of each direction of the LSTMs
    dropout: Fraction = 0.25
    word_dropout: Fraction = 0.1
    longest_answer: Count = 30  # words and marks
    threshold: float = 0.0  # the log-odds that a span must pass
    lean: float = 0.0  # log-odds towards answering, divided by the root of the training size
    lean_on_dev: bool = True  # where there is a dev set, it decides the lean


class FrozenExtractor(Extractor):
    def __init__(self, job: Job[Settings], attributes: list[str], lean: float) -> None:
        self.settings = settings = job.settings
        self.attributes = attributes
        self.lean = lean
        self.device = runtime.pick_device(job.device)
        self.encoder = FrozenEncoder(job.model, settings.layers, self.device, settings.int8)
        self.device_name = self.encoder.device_name
        torch.manual_seed(job.seed)
        tagger = Tagger(
            self.encoder.width, len(attributes), 2 * settings.width, settings.dropout, settings.word_dropout
        )
        self.head = tagger.to(self.device).eval()

    def encoded(self, texts: Sequence[str], label: str) -> Iterator[tuple[Words, torch.Tensor]]:
        for first in progress(range(0, len(texts), TEXTS_AT_ONCE), label, unit="batch"):
            part = [Words(text) for text in texts[first : first + TEXTS_AT_ONCE]]
            yield from zip(part, self.encoder.encode(part), strict=True)

    def extract(self, texts: Sequence[str], questions: dict[str, str]) -> list[dict[str, Extraction]]:
        check_known(questions, self.attributes)
        threshold = self.settings.threshold - self.lean
        return [
            {name: decide(text, options[name], threshold) for name in questions}
            for text, options in zip(texts, self.options(texts), strict=True)
        ]

    def options(self, texts: Sequence[str]) -> Iterator[Options]:
        """The likely spans of each text."""
        for words, vectors in self.encoded(texts, "Reading"):
            passages = passages_of(words, vectors)
            if not passages:
                yield {name: [] for name in self.attributes}
                continue
            with torch.no_grad():
                logits = joined([self.head([passage])[0].cpu() for passage in passages])
            spans = likely_spans(logits, words, self.settings.longest_answer)
            yield dict(zip(self.attributes, spans, strict=True))

    def save(self, folder: Path) -> None:
        self.encoder.save(folder / "encoder")
        weights = {name: one.cpu().clone() for name, one in self.head.state_dict().items()}
        save_file(weights, folder / "weights.safetensors")
        layout = {"attributes": self.attributes, "lean": self.lean}
        (folder / "heads.json").write_text(json.dumps(layout), encoding="utf-8")


def train(job: Job[Settings]) -> FrozenExtractor:
    settings = job.settings
    extractor = FrozenExtractor(job, list(job.task.questions), lean_for(settings.lean, len(job.train)))
    passages: list[Passage] = []
    encoded = extractor.encoded([document.text for document in job.train], "Encoding")
    with runtime.memory_guard("a smaller --train-size"):
        for document, (words, vectors) in zip(job.train, encoded, strict=True):
            passages += passages_of(words, vectors, gold_tags(document, words, extractor.attributes))
    if not passages:
        raise UsageError(f"The training documents of {job.task.name} have no text to learn from.")
    steps = [[batch] for batch in schedule(passages, settings.batch, settings.epochs, settings.min_steps, job.seed)]
    with checkpoints(job) as folder:
        fit(extractor.head, [extractor.head.loss], steps, settings, job.seed, folder / "training.pt")
    if settings.lean_on_dev and job.dev:
        options = list(extractor.options([document.text for document in job.dev]))
        extractor.lean = -best_threshold(job.task, job.dev, options)
    return extractor


def load(folder: Path, job: Job[Settings]) -> FrozenExtractor:
    layout = json.loads((folder / "heads.json").read_text(encoding="utf-8"))
    extractor = FrozenExtractor(job, layout["attributes"], layout["lean"])
    extractor.head.load_state_dict(load_file(folder / "weights.safetensors"))
    return extractor
