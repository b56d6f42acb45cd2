"""`qa-crf`: a conditional random field for each attribute, over words, shapes and positions. It needs no download."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from evalkit.baselines.method import BaseSettings, Extractor, Job
from evalkit.baselines.qa.crf_chain import BEGIN, END, INSIDE, OUTSIDE, SINGLE, UNKNOWN, Learner, Tags
from evalkit.baselines.qa.crf_features import (
    TokenStream,
    common_features,
    feature_columns,
    feature_count,
    token_stream,
)
from evalkit.baselines.qa.crf_lexicon import learn_lexicon
from evalkit.baselines.qa.crf_rules import Trial, decision_rules, trial
from evalkit.baselines.qa.crf_saved import Learnt, read_learnt, write_learnt
from evalkit.baselines.qa.crf_values import ranked_values
from evalkit.corpora.align import Aligner
from evalkit.corpora.batches import sized_batches
from evalkit.corpora.splits import folds
from evalkit.errors import UsageError, some
from evalkit.kinds.qa.extraction import Extraction, Found
from evalkit.notices import notify, progress
from evalkit.tasks.document import Document, Span

FOLDS = 4
ENOUGH_HELD_OUT = 100  # documents, on which thresholds are set
BATCH = 500_000  # characters that are tagged at once


class Settings(BaseSettings, frozen=True, kw_only=True):
    l1: Annotated[float, msgspec.Meta(ge=0)]
    l2: Annotated[float, msgspec.Meta(ge=0)]
    iterations: Annotated[int, msgspec.Meta(ge=3)]
    least_texts: Annotated[int, msgspec.Meta(ge=1)]  # a feature of fewer training texts counts as unknown


class CrfTagger(Extractor):
    def __init__(self, learnt: Learnt) -> None:
        self.learnt = learnt

    def extract(self, texts: Sequence[str], questions: dict[str, str]) -> list[dict[str, Extraction]]:
        rules = self.learnt.rules
        if strange := [attribute for attribute in questions if attribute not in rules]:
            raise UsageError(
                f"This model has learnt {', '.join(rules)}, and cannot be asked for {some(strange)}; "
                "train it on a task that has them, or use qa-zero-shot, which reads the question."
            )
        rows = []
        for values in _values(self.learnt, texts):
            row = dict.fromkeys(questions, Extraction())
            for attribute in values.keys() & questions:
                row[attribute] = rules[attribute].applied(values[attribute])
            rows.append(row)
        return rows

    def save(self, folder: Path) -> None:
        write_learnt(self.learnt, folder)


def load(folder: Path, job: Job[Settings]) -> CrfTagger:
    return CrfTagger(read_learnt(folder))


def train(job: Job[Settings]) -> CrfTagger:
    learnt = _learn(job, job.train, "Training")
    if not learnt.chains:
        raise UsageError(f"The training documents of {job.task.name} have no answer to learn from.")
    if unlearnt := [attribute for attribute in job.task.questions if attribute not in learnt.chains]:
        notify(f"No training document has an answer for {', '.join(unlearnt)}, so the model will give none.")
    trials: dict[str, list[Trial]] = {attribute: [] for attribute in job.task.questions}
    for model, documents in _held_out(job, learnt):
        for document, values in zip(documents, _values(model, [d.text for d in documents]), strict=True):
            for attribute, gold in (document.answers or {}).items():
                if attribute in values:
                    trials[attribute].append(trial(values[attribute], document.text, [span.text for span in gold]))
    return CrfTagger(replace(learnt, rules=decision_rules(trials, job.task.definition.many)))


def _held_out(job: Job[Settings], learnt: Learnt) -> Iterator[tuple[Learnt, Sequence[Document]]]:
    """Documents with a model that has not seen them: dev and, while those are too few, folds of train."""
    yield learnt, job.dev
    count = len(job.dev)
    fold_of = folds(_grouped(job.train), FOLDS, job.seed)
    for fold in range(FOLDS):
        held = [document for document, number in zip(job.train, fold_of, strict=True) if number == fold]
        rest = [document for document, number in zip(job.train, fold_of, strict=True) if number != fold]
        if count < ENOUGH_HELD_OUT and held and rest:
            yield _learn(job, rest, "Setting thresholds"), held
            count += len(held)


def _grouped(documents: Sequence[Document]) -> Sequence[Document]:
    """A lone group cannot be held out, so then each document is its own."""
    if len({document.group_key for document in documents}) > 1:
        return documents
    return [Document(document.id, document.text) for document in documents]


def _learn(job: Job[Settings], documents: Sequence[Document], label: str) -> Learnt:
    settings = job.settings
    tokens = token_stream([document.text for document in documents])
    gold = _gold_tags(tokens, documents, job.task.questions)
    is_marked = np.any([tags > OUTSIDE for tags in gold.values()], axis=0)
    groups = np.unique([document.group_key for document in _grouped(documents)], return_inverse=True)[1]
    lexicon, grades = learn_lexicon(tokens, is_marked, groups)
    vocabulary = common_features(tokens, grades, settings.least_texts)
    columns = feature_columns(tokens, grades, vocabulary)
    learner = Learner(
        columns, tokens.bounds, feature_count(vocabulary), settings.l1, settings.l2, settings.iterations, job.seed
    )
    chains = {}
    for attribute, tags in progress(gold.items(), label, unit="attribute"):
        if (tags > OUTSIDE).any():
            chains[attribute] = learner.learn(tags)
    return Learnt(lexicon, vocabulary, chains, {})


def _gold_tags(tokens: TokenStream, documents: Sequence[Document], attributes: Iterable[str]) -> dict[str, Tags]:
    """Each attribute's tag at every token. It is unknown throughout a document that has no gold for the attribute."""
    tags = {attribute: np.full(len(tokens.form), UNKNOWN, dtype=np.int8) for attribute in attributes}
    for number, document in enumerate(documents):
        aligner = Aligner(document.text)
        for attribute, spans in (document.answers or {}).items():
            if attribute in tags:
                _mark(tags[attribute], tokens, number, spans, aligner)
    return tags


def _mark(tags: Tags, tokens: TokenStream, number: int, gold: Sequence[Span], aligner: Aligner) -> None:
    """Tag one document. A value's other mentions may or may not be meant, so they are left unknown."""
    located = [span if span.start is not None else aligner.find(span.text) for span in gold]
    places = [tokens.between(number, s.start, s.start + len(s.text)) for s in located if s and s.start is not None]
    if gold and not any(places):
        return
    tags[tokens.bounds[number] : tokens.bounds[number + 1]] = OUTSIDE
    for span in gold:
        for start, end in aligner.occurrences(span.text):
            tags[tokens.between(number, start, end)] = UNKNOWN
    for place in sorted(filter(None, places), key=len, reverse=True):
        if (tags[place] <= OUTSIDE).all():  # of spans that overlap, the longest is learnt
            tags[place] = [BEGIN, *[INSIDE] * (len(place) - 2), END] if len(place) > 1 else SINGLE


def _values(learnt: Learnt, texts: Sequence[str]) -> Iterator[dict[str, list[Found]]]:
    """For each text, the likely values of each attribute that has a chain."""
    for batch in sized_batches(texts, lambda text: len(text) + 1, BATCH):
        tokens = token_stream(batch)
        columns = feature_columns(tokens, learnt.lexicon.grades(tokens), learnt.vocabulary)
        found = {
            attribute: ranked_values(chain.candidates(columns, tokens.bounds), tokens, batch)
            for attribute, chain in learnt.chains.items()
        }
        for number in range(len(batch)):
            yield {attribute: rows[number] for attribute, rows in found.items()}
