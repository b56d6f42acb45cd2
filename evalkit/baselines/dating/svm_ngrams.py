"""Brivio's DaDoEval system: a linear SVM on word and character n-grams and the text's length."""

from collections.abc import Callable, Sequence
from typing import Annotated

import msgspec
import numpy as np
from scipy import sparse
from sklearn.linear_model import SGDClassifier
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import SVC

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.classifier import Classifier, training_codes
from evalkit.baselines.dating.ngrams import TfIdf, gram
from evalkit.baselines.dating.vocabulary import Counts, Unit, Vocabulary, batches
from evalkit.baselines.method import BaseSettings, Job
from evalkit.notices import notify

WORDS = Unit("word", 1, 2, lower=False)
CHARACTERS = Unit("char", 3, 5, lower=False)
EPOCHS = 15

Positive = Annotated[float, msgspec.Meta(gt=0)]
Frequency = Annotated[float, msgspec.Meta(ge=0)]
Predict = Callable[[sparse.csr_array], Array]


class Settings(BaseSettings, frozen=True, kw_only=True):
    C: Positive
    tolerance: Positive
    word_min_df: Frequency
    word_max_df: Frequency
    char_min_df: Frequency
    char_max_df: Frequency
    gram_limit: int  # documents; a Gram matrix grows with their square


def train(job: Job[Settings]) -> Classifier:
    settings = job.settings
    codes = training_codes(job)
    texts = [document.text for document in job.train]
    words, word_counts = _learnt(WORDS, texts, settings.word_min_df, settings.word_max_df)
    chars, char_counts = _learnt(CHARACTERS, texts, settings.char_min_df, settings.char_max_df)
    lengths = _lengths(texts)

    def joined(texts: Sequence[str], word_counts: Counts, char_counts: Counts) -> sparse.csr_array:
        """A batch at a time, in place of its counts, so that the vectors are copied only once."""
        rows = []
        for batch in batches(texts):
            scaled = sparse.csr_array((_lengths(batch) - lengths.min()) / max(np.ptp(lengths), 1))
            blocks = [words.weigh_batch(word_counts.pop(0)), chars.weigh_batch(char_counts.pop(0)), scaled]
            rows.append(sparse.hstack(blocks, format="csr"))
        return sparse.vstack(rows, format="csr")

    def vectors(texts: Sequence[str]) -> sparse.csr_array:
        return joined(texts, words.vocabulary.count(texts), chars.vocabulary.count(texts))

    fit = _exact if len(texts) <= settings.gram_limit else _by_descent
    predict = fit(joined(texts, word_counts, char_counts), codes, job)
    return Classifier(job.task, lambda texts: predict(vectors(texts)))


def _learnt(unit: Unit, texts: Sequence[str], min_df: float, max_df: float) -> tuple[TfIdf, Counts]:
    vocabulary, counts = Vocabulary.learn(unit, texts)
    return TfIdf.of(vocabulary, counts, min_df, max_df), counts


def _exact(known: sparse.csr_array, codes: Array, job: Job[Settings]) -> Predict:
    model = SVC(kernel="precomputed", C=job.settings.C, tol=job.settings.tolerance, class_weight="balanced")
    model.fit(gram(known), codes)
    return lambda vectors: model.predict(gram(vectors, known))


def _by_descent(known: sparse.csr_array, codes: Array, job: Job[Settings]) -> Predict:
    """The same objective. liblinear would copy the vectors at twice their size; this solver reads them as they are."""
    notify(f"Over {job.settings.gram_limit:,} documents (gram_limit): the SVMs are fitted by gradient descent.")
    pair_size = 2 * len(codes) / len(set(codes.tolist()))  # what the weights of any two balanced classes sum to
    machine = SGDClassifier(
        alpha=1 / (job.settings.C * pair_size),
        max_iter=EPOCHS,
        tol=None,
        class_weight="balanced",
        random_state=job.seed,
    )
    predict: Predict = OneVsOneClassifier(machine).fit(known, codes).predict
    return predict


def _lengths(texts: Sequence[str]) -> Array:
    return np.array([[text.count(" ") + 1] for text in texts], dtype=np.float32)
