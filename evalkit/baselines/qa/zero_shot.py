"""An extractive QA model as it comes."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForQuestionAnswering

from evalkit.baselines.method import BaseSettings, Job
from evalkit.baselines.neural.loop import Count
from evalkit.baselines.neural.runtime import trained_model
from evalkit.baselines.qa.extractor import NeuralExtractor, load_extractor
from evalkit.baselines.qa.network import Overlap
from evalkit.baselines.qa.per_question import PerQuestion


class Settings(BaseSettings, frozen=True, kw_only=True):
    length: Count = 256
    overlap: Overlap = 64
    longest_answer: Count = 30  # tokens
    threshold: float = 0.0  # the log-odds by which a span must beat "no answer"
    int8: bool = False  # on a CPU without bf16


def train(job: Job[Settings]) -> NeuralExtractor:
    return _ready(NeuralExtractor(PerQuestion(_body(job), job.settings), job), job.settings)


def load(folder: Path, job: Job[Settings]) -> NeuralExtractor:
    return _ready(load_extractor(PerQuestion, _body(job), folder, job), job.settings)


def _body(job: Job[Settings]) -> Any:
    return trained_model(AutoModelForQuestionAnswering, job.model, "question answering", dtype=torch.float32)


def _ready(extractor: NeuralExtractor, settings: Settings) -> NeuralExtractor:
    if settings.int8:
        extractor.use_int8()
    return extractor
