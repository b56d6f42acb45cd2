"""A network with its tokeniser: from texts to windows, and from the windows' scores to spans."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoTokenizer

from evalkit.baselines.method import BaseSettings, Extractor, Job
from evalkit.baselines.neural import int8, runtime
from evalkit.baselines.qa.decision import Options, Scored, decide
from evalkit.baselines.qa.network import Candidates, Network, TuningSettings
from evalkit.baselines.qa.windows import Frame, Window, cut, frame_of, split_numbers, tokenise
from evalkit.errors import UsageError, some
from evalkit.kinds.qa.extraction import Extraction

TEXTS_AT_ONCE = 2000  # bounds the memory of a prediction
HOPELESS = 8.0  # log-odds below the threshold, at which a span is not kept


def load_body(kind: Any, job: Job[TuningSettings]) -> Any:
    config = runtime.pretrained(AutoConfig, job.model)
    for name in ("attention_probs_dropout_prob", "attention_dropout"):
        if hasattr(config, name) and not job.settings.attention_dropout:
            setattr(config, name, 0.0)  # it alone keeps a CPU from the fused attention kernel
    body = runtime.pretrained(kind, job.model, config=config, dtype=torch.float32)
    body.get_input_embeddings().requires_grad_(not job.settings.freeze_embeddings)
    return body


class NeuralExtractor(Extractor):
    """`splits_numbers` is false only for a saved model that learnt from a tokeniser that joins `12.`."""

    def __init__(self, network: Network, job: Job[BaseSettings], splits_numbers: bool = True) -> None:
        self.device = runtime.pick_device(job.device)
        self.device_name = runtime.device_name(self.device)
        self.tokenizer = runtime.pretrained(AutoTokenizer, job.model)
        self.settings = network.settings
        self.splits_numbers = splits_numbers
        if splits_numbers:
            split_numbers(self.tokenizer)
        with runtime.memory_guard():
            network.to(self.device).eval()
        self.network = network
        self.body = network.body  # in full precision, as it is saved

    def use_int8(self) -> None:
        """Where that is faster. The network can then no longer be trained."""
        if int8.suits(self.device):
            self.network.body = int8.quantised(self.body, self.tokenizer)
            self.device_name = int8.DEVICE_NAME

    def windows(self, texts: Sequence[str], questions: dict[str, str] | None) -> list[Window]:
        """The windows that answer the questions: a set for each question, or one set for all. None gives bare text."""
        known = self.network.attributes
        frames: list[tuple[Frame, Sequence[str]]] = [(frame_of(self.tokenizer), known or ())]
        if known is not None:
            check_known(questions or (), known)
        elif questions is not None:
            frames = [(frame_of(self.tokenizer, question), [name]) for name, question in questions.items()]
        length = min(self.settings.length, runtime.longest_input(self.tokenizer, self.body.config))
        return cut(tokenise(self.tokenizer, texts), frames, length, self.settings.overlap)

    def extract(self, texts: Sequence[str], questions: dict[str, str]) -> list[dict[str, Extraction]]:
        threshold = self.settings.threshold
        rows = []
        for first in range(0, len(texts), TEXTS_AT_ONCE):
            part = texts[first : first + TEXTS_AT_ONCE]
            for text, options in zip(part, self.options(part, questions), strict=True):
                rows.append({name: decide(text, options[name], threshold, self.network.margin) for name in questions})
        return rows

    def options(self, texts: Sequence[str], questions: dict[str, str]) -> list[Options]:
        """The likely spans of each text, from all its windows."""
        windows = self.windows(texts, questions)
        batches = runtime.length_batches(list(map(len, windows)), self.device, runtime.batch_tokens(self.device))
        floor = self.settings.threshold - HOPELESS
        found: list[Options] = [defaultdict(list) for _ in texts]
        for position, by_attribute in runtime.infer(self._candidates, windows, batches, "Reading"):
            window = windows[position]
            for attribute, spans in zip(window.attributes, by_attribute, strict=True):
                found[window.document][attribute] += [
                    Scored(score, *window.characters(first, last))
                    for rank, (score, first, last) in enumerate(spans)
                    if rank == 0 or score > floor
                ]
        return found

    def _candidates(self, windows: list[Window]) -> Candidates:
        with runtime.computing(self.device):
            return self.network.candidates(windows)

    def save(self, folder: Path) -> None:
        self.body.save_pretrained(folder / "encoder")
        self.tokenizer.save_pretrained(folder / "encoder")
        state = self.network.state_dict()
        heads = {name: weights.cpu() for name, weights in state.items() if not name.startswith("body.")}
        save_file(heads, folder / "weights.safetensors")
        layout = self.network.layout() | {"splits_numbers": self.splits_numbers}
        (folder / "heads.json").write_text(json.dumps(layout), encoding="utf-8")


def check_known(asked: Iterable[str], known: Sequence[str]) -> None:
    if untrained := [name for name in asked if name not in known]:
        raise UsageError(f"This model has no head for {some(untrained)}; qa-finetune can be asked new questions.")


def load_extractor(build: Callable[..., Network], body: Any, folder: Path, job: Job[BaseSettings]) -> NeuralExtractor:
    """`build` takes the body, the settings, and what the network gave as its `layout`."""
    layout = json.loads((folder / "heads.json").read_text(encoding="utf-8"))
    splits_numbers = layout.pop("splits_numbers", False)
    network = build(body, job.settings, **layout)
    network.load_state_dict(body.state_dict(prefix="body.") | load_file(folder / "weights.safetensors"))
    return NeuralExtractor(network, job, splits_numbers)
