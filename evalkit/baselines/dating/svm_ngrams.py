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
from evalkit.baselines.dating.vocabulary import Unit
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
    chars, char_vectors = TfIdf.learn(CHARACTERS, texts, settings.char_min_df, settings.char_max_df)
    words, word_vectors = TfIdf.learn(WORDS, texts, settings.word_min_df, settings.word_max_df)
    lengths = _lengths(texts)

    def joined(texts: Sequence[str], *blocks: sparse.csr_array) -> sparse.csr_array:
        scaled = (_lengths(texts) - lengths.min()) / max(np.ptp(lengths), 1)
        return sparse.hstack([*blocks, sparse.csr_array(scaled)], format="csr")

    known = joined(texts, word_vectors, char_vectors)
    del word_vectors, char_vectors
    fit = _exact if len(texts) <= settings.gram_limit else _by_descent
    predict = fit(known, codes, job)
    return Classifier(job.task, lambda texts: predict(joined(texts, words.vectors(texts), chars.vectors(texts))))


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
