"""The adverts paper's extractor: an encoder pass for each question, fine-tuned."""

from pathlib import Path

import torch
from transformers import AutoModelForQuestionAnswering

from evalkit.baselines.method import Job
from evalkit.baselines.qa.extractor import NeuralExtractor, load_body, load_extractor
from evalkit.baselines.qa.network import NEVER, Candidates, Network, TuningSettings, best_spans, span_scores
from evalkit.baselines.qa.training import train_extractor
from evalkit.baselines.qa.windows import Window, window_inputs


class Settings(TuningSettings, frozen=True, kw_only=True):
    leave_out: str | None = None  # an attribute that training does not see


class PerQuestion(Network):
    """The first token stands for "no answer", as in SQuAD 2.0."""

    margin = 2.3  # a tenth as likely as the best: nothing teaches this network to keep wrong spans below "no answer"

    def logits(self, windows: list[Window]) -> torch.Tensor:
        """[start or end, window, token]"""
        inputs = window_inputs(windows, self.body.config, self.body.device)
        output = self.body(**inputs)
        logits = torch.stack([output.start_logits, output.end_logits]).float()
        return logits.masked_fill(inputs["attention_mask"] == 0, NEVER)

    def loss(self, windows: list[Window]) -> torch.Tensor:
        """The target is the first place of the first value."""
        targets = torch.tensor([window.gold[0][0][0] if window.gold[0] else (0, 0) for window in windows])
        return torch.nn.functional.cross_entropy(self.logits(windows).permute(1, 2, 0), targets.to(self.body.device))

    def candidates(self, windows: list[Window]) -> Candidates:
        logits = self.logits(windows)
        start, end = (logits - logits[..., :1])[:, :, None]
        return best_spans(span_scores(start, end, windows, self.settings.longest_answer))


def train(job: Job[Settings]) -> NeuralExtractor:
    return train_extractor(job, _build, leave_out=job.settings.leave_out, in_passes=True)


def _build(job: Job[Settings]) -> PerQuestion:
    return PerQuestion(load_body(AutoModelForQuestionAnswering, job), job.settings)


def load(folder: Path, job: Job[Settings]) -> NeuralExtractor:
    return load_extractor(PerQuestion, load_body(AutoModelForQuestionAnswering, job), folder, job)
