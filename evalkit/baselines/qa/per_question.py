"""The adverts paper's extractor: an encoder pass for each question, as it comes or fine-tuned."""

from pathlib import Path

import torch
from transformers import AutoModelForQuestionAnswering

from evalkit.baselines.method import Job
from evalkit.baselines.neural.runtime import trained_model
from evalkit.baselines.qa.extractor import NeuralExtractor, load_body, load_extractor
from evalkit.baselines.qa.network import NEVER, Candidates, Network, Settings, best_spans, span_scores
from evalkit.baselines.qa.training import train_extractor
from evalkit.baselines.qa.windows import Window, window_inputs

__all__ = ["Settings", "load", "train"]


class PerQuestion(Network):
    """The first token stands for "no answer", as in SQuAD 2.0."""

    margin = 2.3  # a tenth as likely as the best: nothing teaches this network to keep wrong spans below "no answer"

    def logits(self, windows: list[Window]) -> torch.Tensor:
        """[start or end, window, token]"""
        inputs = window_inputs(windows, self.body.config, self.body.device)
        output = self.body(**inputs)
        return (
            torch.stack([output.start_logits, output.end_logits])
            .float()
            .masked_fill(inputs["attention_mask"] == 0, NEVER)
        )

    def loss(self, windows: list[Window]) -> torch.Tensor:
        targets = torch.tensor([window.gold[0][0][0] if window.gold[0] else (0, 0) for window in windows])
        return torch.nn.functional.cross_entropy(self.logits(windows).permute(1, 2, 0), targets.to(self.body.device))

    def candidates(self, windows: list[Window]) -> Candidates:
        logits = self.logits(windows)
        start, end = (logits - logits[..., :1])[:, :, None]
        return best_spans(span_scores(start, end, windows, self.settings.longest_answer))


def train(job: Job) -> NeuralExtractor:
    if job.train:
        return train_extractor(
            job, lambda job: PerQuestion(load_body(AutoModelForQuestionAnswering, job), job.settings)
        )
    body = trained_model(AutoModelForQuestionAnswering, job.model, "question answering", dtype=torch.float32)
    return NeuralExtractor(PerQuestion(body, job.settings), job)


def load(folder: Path, job: Job) -> NeuralExtractor:
    return load_extractor(AutoModelForQuestionAnswering, PerQuestion, folder, job)
