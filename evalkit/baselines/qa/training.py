"""Training any extractor: supervised, or in the three semi-supervised ways of Borenstein et al. (2023, section 3.4)."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import torch

from evalkit.baselines.method import Job
from evalkit.baselines.neural.loop import Loss, Step, checkpoints, fit, schedule
from evalkit.baselines.neural.masked import MaskedObjective
from evalkit.baselines.qa.extractor import NeuralExtractor
from evalkit.baselines.qa.network import Network, TuningSettings
from evalkit.baselines.qa.windows import Place, Tokens, Window
from evalkit.corpora.align import Aligner
from evalkit.errors import UsageError, unknown
from evalkit.kinds.qa.extraction import Extraction
from evalkit.tasks.document import Document, Span

Tuned = TypeVar("Tuned", bound=TuningSettings)


def train_extractor(
    job: Job[Tuned],
    build: Callable[[Job[Tuned]], Network],
    *,
    every_occurrence: bool = False,
    leave_out: str | None = None,
    in_passes: bool = False,
) -> NeuralExtractor:
    """With `every_occurrence`, each place where an answer's words stand is a right one, not just the marked place.

    `leave_out` is an attribute that training does not see. `in_passes` is that of `fit`.
    """
    settings = job.settings
    unlabelled = [document.text for document in job.unlabelled[: settings.unlabelled_size]]
    if settings.semi != "none" and not unlabelled:
        raise UsageError(
            f"semi={settings.semi} needs unlabelled text: give --unlabelled FILE, or a --train-size that leaves some."
        )
    if leave_out is not None and leave_out not in job.task.questions:
        raise unknown("attribute", leave_out, job.task.questions)
    questions = {name: text for name, text in job.task.questions.items() if name != leave_out}
    with checkpoints(job) as folder:
        trainer = _Trainer(job, build, questions, unlabelled, folder, every_occurrence, in_passes)
        agreed: list[Document] = []
        for number in range(settings.rounds if settings.semi == "tri" else 0):
            agreed = trainer.vote(number, agreed)
        return trainer.train([*job.train, *agreed], job.seed, "training")


@dataclasses.dataclass(frozen=True)
class _Trainer(Generic[Tuned]):
    job: Job[Tuned]
    build: Callable[[Job[Tuned]], Network]
    questions: dict[str, str]
    unlabelled: list[str]
    folder: Path
    every_occurrence: bool
    in_passes: bool

    def train(self, documents: Sequence[Document], seed: int, stage: str) -> NeuralExtractor:
        torch.manual_seed(seed)
        extractor = NeuralExtractor(self.build(dataclasses.replace(self.job, train=documents)), self.job)
        windows = labelled_windows(extractor, documents, self.questions, self.every_occurrence)
        if not windows:
            raise UsageError(f"The training documents of {self.job.task.name} have no gold to learn from.")
        self._fit(extractor, windows, seed, self.folder / f"{stage}.pt")
        return extractor

    def vote(self, number: int, agreed: list[Document]) -> list[Document]:
        """A round of tri-training. Each voter learns from a bootstrap sample, as in Zhou and Li (2005)."""
        labelled = self.job.train
        votes = []
        for voter in range(3):
            seed = self.job.seed * 1000 + number * 3 + voter + 1
            sample = [labelled[n] for n in np.random.RandomState(seed).randint(len(labelled), size=len(labelled))]
            voting = self.train([*sample, *agreed], seed, f"voter {number + 1}.{voter + 1}")
            votes.append(voting.extract(self.unlabelled, self.questions))
        return [agreed_labels(text, found) for text, *found in zip(self.unlabelled, *votes, strict=True)]

    def _fit(self, extractor: NeuralExtractor, windows: list[Window], seed: int, state: Path) -> None:
        settings = self.job.settings
        batch = max(settings.batch // 2, 1) if settings.semi == "joint" else settings.batch  # half for each objective
        batches = schedule(windows, batch, settings.epochs, settings.min_steps * settings.batch // batch, seed)
        trained: torch.nn.Module = extractor.network
        losses: list[Loss] = [extractor.network.loss]
        steps: list[Step] = [[one] for one in batches]
        if settings.semi in ("pretrain", "joint"):
            masked = MaskedObjective(self.job.model, extractor.body.base_model, extractor.tokenizer)
            rows = [window.ids for window in extractor.windows(self.unlabelled, None)]
            if not rows:
                raise UsageError("The unlabelled documents have no text.")
            if settings.semi == "joint":
                trained = torch.nn.ModuleList([trained, masked])
                losses.append(masked.loss)
                for step, one in zip(steps, schedule(rows, batch, 1, len(steps), seed), strict=False):
                    step.append(one)
            else:
                first: list[Step] = [[one] for one in schedule(rows, batch, settings.pretrain_epochs, 0, seed)]
                fit(masked, [masked.loss], first, settings, seed, state.with_stem("pre-training"))
        fit(trained, losses, steps, settings, seed, state, head_rate=settings.head_rate, in_passes=self.in_passes)


def agreed_labels(text: str, votes: Sequence[dict[str, Extraction]]) -> Document:
    """The text with the answers, or the absence of one, on which two of the three models agree."""
    answers = {}
    for attribute in votes[0]:
        best = [tuple(Span(text[s.start : s.end], s.start) for s in vote[attribute].spans[:1]) for vote in votes]
        words = [spans[0].text if spans else "" for spans in best]
        winner, count = Counter(words).most_common(1)[0]
        if count >= 2:
            answers[attribute] = best[words.index(winner)]
    return Document("", text, answers=answers)


def labelled_windows(
    extractor: NeuralExtractor, documents: Sequence[Document], questions: dict[str, str], every_occurrence: bool
) -> list[Window]:
    """The windows that have gold for some attribute. An answer outside a window is no answer there."""
    windows = extractor.windows([document.text for document in documents], questions)
    places: dict[int, dict[str, list[list[Place]]]] = {}
    for window in windows:
        if window.document not in places:
            longest = extractor.settings.longest_answer
            places[window.document] = _places(documents[window.document], window.tokens, longest, every_occurrence)
        gold = [places[window.document].get(attribute) for attribute in window.attributes]
        window.gold = [None if values is None else _inside(values, window) for values in gold]
    return [window for window in windows if any(values is not None for values in window.gold)]


def _inside(values: list[list[Place]], window: Window) -> list[list[Place]]:
    """The values that stand in the window, with their places in it."""
    shift = window.shift
    moved = [[(a + shift, b + shift) for a, b in places if window.first <= a and b < window.stop] for places in values]
    return [places for places in moved if places]


def _places(document: Document, tokens: Tokens, longest: int, every_occurrence: bool) -> dict[str, list[list[Place]]]:
    """For each attribute with gold, the places of each distinct value."""
    aligner = Aligner(document.text)
    gold = {}
    for attribute, spans in (document.answers or {}).items():
        values = []
        for ranges in _ranges(spans, aligner, every_occurrence):
            places = [place for start, end in ranges if (place := tokens.place(start, end, longest))]
            if places:
                values.append(list(dict.fromkeys(places)))
        if values or not spans:
            gold[attribute] = values
    return gold


def _ranges(spans: Sequence[Span], aligner: Aligner, every_occurrence: bool) -> list[list[tuple[int, int]]]:
    """The characters at which each distinct value stands."""
    values: dict[str, list[tuple[int, int]]] = {}
    for span in spans:
        ranges = values.setdefault(span.text.casefold(), [])
        if span.start is not None:
            ranges.append((span.start, span.start + len(span.text)))
        is_words = span.text[:1].isalnum() and span.text[-1:].isalnum()
        if span.start is None or (every_occurrence and is_words):
            ranges += aligner.occurrences(span.text)
    return list(values.values())
