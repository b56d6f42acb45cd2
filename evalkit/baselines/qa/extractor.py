"""A network with its tokeniser: from texts to windows, and from the windows' scores to spans."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoTokenizer

from evalkit.baselines.method import Extraction, Extractor, Found, Job
from evalkit.baselines.neural import runtime
from evalkit.baselines.qa.network import Network, Settings
from evalkit.baselines.qa.windows import Window, cut, frame_of, tokenise
from evalkit.errors import UsageError, some
from evalkit.notices import progress

TEXTS_AT_ONCE = 2000  # bounds the memory of a prediction


def load_body(kind: Any, job: Job) -> Any:
    config = runtime.pretrained(AutoConfig, job.model)
    for name in ("attention_probs_dropout_prob", "attention_dropout"):
        if hasattr(config, name) and not job.settings.attention_dropout:
            setattr(config, name, 0.0)  # it alone keeps a CPU from the fused attention kernel
    body = runtime.pretrained(kind, job.model, config=config, dtype=torch.float32)
    body.get_input_embeddings().requires_grad_(not job.settings.freeze_embeddings)
    return body


class NeuralExtractor(Extractor):
    def __init__(self, network: Network, job: Job) -> None:
        self.device = runtime.pick_device(job.device)
        self.device_name = runtime.device_name(self.device)
        self.tokenizer = runtime.pretrained(AutoTokenizer, job.model)
        self.settings: Settings = job.settings
        with runtime.memory_guard():
            self.network = network.to(self.device).eval()

    def windows(self, texts: Sequence[str], questions: dict[str, str] | None) -> list[Window]:
        """The windows that answer the questions: a set for each question, or one set for all. None gives bare text."""
        known = self.network.attributes
        frames: list[tuple[Any, Sequence[str]]] = [(frame_of(self.tokenizer), known or ())]
        if questions is not None and known is None:
            frames = [(frame_of(self.tokenizer, question), [name]) for name, question in questions.items()]
        elif untrained := [name for name in questions or () if name not in (known or ())]:
            raise UsageError(f"This model has no head for {some(untrained)}; qa-finetune can be asked new questions.")
        length = min(self.settings.length, runtime.longest_input(self.tokenizer, self.network.body.config))
        return cut(tokenise(self.tokenizer, texts), frames, length, self.settings.overlap)

    def extract(self, texts: Sequence[str], questions: dict[str, str]) -> list[dict[str, Extraction]]:
        return [
            row
            for n in range(0, len(texts), TEXTS_AT_ONCE)
            for row in self._extract(texts[n : n + TEXTS_AT_ONCE], questions)
        ]

    def _extract(self, texts: Sequence[str], questions: dict[str, str]) -> list[dict[str, Extraction]]:
        windows = self.windows(texts, questions)
        found: dict[tuple[int, str], list[tuple[float, int, int]]] = defaultdict(list)
        with torch.no_grad(), runtime.computing(self.device):
            for positions in progress(
                runtime.length_batches(list(map(len, windows)), self.device), "Reading", unit="batch"
            ):
                batch = [windows[position] for position in positions]
                for window, by_attribute in zip(batch, self.network.candidates(batch), strict=True):
                    tokens, shift = window.tokens, window.shift
                    for attribute, spans in zip(window.attributes, by_attribute, strict=True):
                        found[window.document, attribute] += [
                            (score, int(tokens.starts[first - shift]), int(tokens.ends[last - shift]))
                            for rank, (score, first, last) in enumerate(spans)
                            if rank == 0 or score > self.settings.threshold
                        ]
        return [{name: self._decide(text, found[n, name]) for name in questions} for n, text in enumerate(texts)]

    def _decide(self, text: str, candidates: list[tuple[float, int, int]]) -> Extraction:
        """SQuAD 2.0's decision for the best span of all windows; then every other distinct span that passes it too."""
        candidates = sorted(candidates, reverse=True)
        best = candidates[0][0] if candidates else -math.inf
        spans: list[Found] = []
        taken: list[tuple[int, int]] = []
        for score, start, end in candidates:
            if score > max(self.settings.threshold, best - self.network.margin) and all(
                end <= a or b <= start for a, b in taken
            ):
                taken.append((start, end))
                if all(text[start:end].casefold() != text[span.start : span.end].casefold() for span in spans):
                    spans.append(Found(start, end, _probability(score)))
        return Extraction(tuple(spans), _probability(-best))

    def save(self, folder: Path) -> None:
        self.network.body.save_pretrained(folder / "encoder")
        self.tokenizer.save_pretrained(folder / "encoder")
        heads = {
            name: weights.cpu() for name, weights in self.network.state_dict().items() if not name.startswith("body.")
        }
        save_file(heads, folder / "weights.safetensors")
        (folder / "heads.json").write_text(json.dumps(self.network.layout()), encoding="utf-8")


def load_extractor(kind: Any, network_class: type[Network], folder: Path, job: Job) -> NeuralExtractor:
    layout = json.loads((folder / "heads.json").read_text(encoding="utf-8"))
    network = network_class(load_body(kind, job), job.settings, **layout)
    network.load_state_dict(network.body.state_dict(prefix="body.") | load_file(folder / "weights.safetensors"))
    return NeuralExtractor(network, job)


def _probability(log_odds: float) -> float:
    return round((1 + math.tanh(log_odds / 2)) / 2, 6)
