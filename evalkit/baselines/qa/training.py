"""Training any extractor: supervised, or in the three semi-supervised ways of Borenstein et al. (2023, section 3.4)."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace

from evalkit.baselines.method import Job
from evalkit.baselines.neural.loop import checkpoints, fit, schedule
from evalkit.baselines.neural.masked import MaskedObjective
from evalkit.baselines.qa.extractor import NeuralExtractor
from evalkit.baselines.qa.network import Network
from evalkit.baselines.qa.windows import Place, Tokens, Window
from evalkit.corpora.align import Aligner
from evalkit.errors import UsageError, unknown
from evalkit.tasks.document import Document, Span

Build = Callable[[Job], Network]


def train_extractor(job: Job, build: Build, *, every_occurrence: bool = False) -> NeuralExtractor:
    """With `every_occurrence`, each place where an answer's words stand is a right one, not just the marked place."""
    settings = job.settings
    unlabelled = [document.text for document in job.unlabelled[: settings.unlabelled_size]]
    if settings.semi != "none" and not unlabelled:
        raise UsageError(
            f"semi={settings.semi} needs unlabelled text: give --unlabelled FILE, or a --train-size that leaves some."
        )
    if settings.leave_out not in (None, *job.task.questions):
        raise unknown("attribute", settings.leave_out, job.task.questions)
    questions = {name: text for name, text in job.task.questions.items() if name != settings.leave_out}

    with checkpoints(job) as folder:

        def trained(documents: Sequence[Document], seed: int, stage: str) -> NeuralExtractor:
            torch.manual_seed(seed)
            extractor = NeuralExtractor(build(dataclasses.replace(job, train=documents)), job)
            if settings.leave_out and extractor.network.attributes:
                raise UsageError(
                    "Only a model that reads the question can answer a left-out attribute; use qa-finetune."
                )
            windows = labelled_windows(extractor, documents, questions, every_occurrence)
            _fit(extractor, job, windows, unlabelled, seed, folder / f"{stage}.pt")
            return extractor

        agreed: list[Document] = []
        for number in range(settings.rounds if settings.semi == "tri" else 0):
            votes = []
            for voter in range(3):  # each learns from a bootstrap sample, as in Zhou and Li (2005)
                seed = job.seed * 1000 + number * 3 + voter + 1
                sample = [
                    job.train[n] for n in np.random.RandomState(seed).randint(len(job.train), size=len(job.train))
                ]
                voting = trained([*sample, *agreed], seed, f"voter {number + 1}.{voter + 1}")
                votes.append(voting.extract(unlabelled, questions))
            agreed = [agreed_labels(text, found) for text, *found in zip(unlabelled, *votes, strict=True)]
        return trained([*job.train, *agreed], job.seed, "training")


def agreed_labels(text: str, votes: Sequence[dict]) -> Document:
    """The text with the answers, or the absence of one, on which two of the three models agree."""
    answers = {}
    for attribute in votes[0]:
        best = [tuple(Span(text[s.start : s.end], s.start) for s in vote[attribute].spans[:1]) for vote in votes]
        words = [spans[0].text if spans else "" for spans in best]
        winner, count = Counter(words).most_common(1)[0]
        if count >= 2:
            answers[attribute] = best[words.index(winner)]
    return Document("", text, answers=answers)


def _fit(
    extractor: NeuralExtractor, job: Job, windows: list[Window], unlabelled: list[str], seed: int, state: Path
) -> None:
    settings, network = job.settings, extractor.network
    batch = max(settings.batch // 2, 1) if settings.semi == "joint" else settings.batch  # half for each objective
    batches = schedule(windows, batch, settings.epochs, settings.min_steps * settings.batch // batch, seed)
    if not batches:
        raise UsageError(f"The training documents of {job.task.name} have no gold to learn from.")
    if settings.semi in ("pretrain", "joint"):
        masked = MaskedObjective(job.model, network.body.base_model, extractor.tokenizer)
        rows = [window.ids for window in extractor.windows(unlabelled, None)]
        if settings.semi == "joint":
            steps = [list(pair) for pair in zip(batches, schedule(rows, batch, 1, len(batches), seed), strict=False)]
            return fit(
                torch.nn.ModuleList([network, masked]), [network.loss, masked.loss], steps, settings, seed, state
            )
        steps = [[one] for one in schedule(rows, batch, settings.pretrain_epochs, 0, seed)]
        fit(masked, [masked.loss], steps, replace(settings, head_rate=None), seed, state.with_stem("pre-training"))
    return fit(network, [network.loss], [[one] for one in batches], settings, seed, state)


def labelled_windows(
    extractor: NeuralExtractor, documents: Sequence[Document], questions: dict[str, str], every_occurrence: bool
) -> list[Window]:
    """The windows that have gold for some attribute. An answer outside a window is no answer there."""
    windows = extractor.windows([document.text for document in documents], questions)
    places = {
        number: _places(documents[number], tokens, extractor.settings.longest_answer, every_occurrence)
        for number, tokens in {window.document: window.tokens for window in windows}.items()
    }
    for window in windows:
        gold = [places[window.document].get(attribute) for attribute in window.attributes]
        window.gold = [values and [inside for value in values if (inside := _inside(value, window))] for values in gold]
    return [window for window in windows if any(values is not None for values in window.gold)]


def _inside(places: list[Place], window: Window) -> list[Place]:
    return [(a + window.shift, b + window.shift) for a, b in places if window.first <= a and b < window.stop]


def _places(document: Document, tokens: Tokens, longest: int, every_occurrence: bool) -> dict[str, list[list[Place]]]:
    """For each attribute with gold, the places of each distinct value."""
    aligner, places = Aligner(document.text), {}
    for attribute, spans in (document.answers or {}).items():
        values: dict[str, list[tuple[int, int]]] = {}
        for span in spans:
            ranges = values.setdefault(span.text.casefold(), [])
            ranges += [] if span.start is None else [(span.start, span.start + len(span.text))]
            if span.start is None or (every_occurrence and span.text[:1].isalnum() and span.text[-1:].isalnum()):
                ranges += aligner.occurrences(span.text)
        found = [
            list(dict.fromkeys(filter(None, (tokens.place(*r, longest) for r in ranges)))) for ranges in values.values()
        ]
        if any(found) or not spans:
            places[attribute] = list(filter(None, found))
    return places
