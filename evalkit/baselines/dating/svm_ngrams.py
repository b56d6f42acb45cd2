"""Brivio's DaDoEval system: a linear SVM on word and character n-grams and the text's length."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import numpy as np
from scipy import sparse
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import SVC, LinearSVC

from evalkit.baselines.dating.classifier import Classifier, training_codes
from evalkit.baselines.dating.ngrams import TfIdf, gram
from evalkit.baselines.dating.vocabulary import Unit
from evalkit.baselines.method import BaseSettings, Job
from evalkit.notices import notify

Positive = Annotated[float, msgspec.Meta(gt=0)]


class Settings(BaseSettings, frozen=True, kw_only=True):
    C: Positive
    tolerance: Positive
    word_min_df: float
    word_max_df: float
    char_min_df: float
    char_max_df: float
    gram_limit: int  # documents; a Gram matrix grows with their square


def train(job: Job) -> Classifier:
    settings, codes, texts = job.settings, training_codes(job), [document.text for document in job.train]
    words, word_vectors = TfIdf.learn(
        Unit("word", 1, 2, lower=False), texts, settings.word_min_df, settings.word_max_df
    )
    chars, char_vectors = TfIdf.learn(
        Unit("char", 3, 5, lower=False), texts, settings.char_min_df, settings.char_max_df
    )
    shortest, spread = _lengths(texts).min(), max(np.ptp(_lengths(texts)), 1)

    def joined(texts: Sequence[str], *blocks: Any) -> sparse.csr_array:
        return sparse.hstack([*blocks, sparse.csr_array((_lengths(texts) - shortest) / spread)], format="csr")

    def vectors(texts: Sequence[str]) -> sparse.csr_array:
        return joined(texts, words.vectors(texts), chars.vectors(texts))

    known = joined(texts, word_vectors, char_vectors)
    del word_vectors, char_vectors
    if len(texts) <= settings.gram_limit:
        model = SVC(kernel="precomputed", C=settings.C, tol=settings.tolerance, class_weight="balanced").fit(
            gram(known), codes
        )
        return Classifier(job.task, lambda texts: model.predict(gram(vectors(texts), known)))
    notify(
        f"Over {settings.gram_limit:,} documents (gram_limit): "
        "the SVM is fitted by liblinear, which also penalises the intercept."
    )
    linear = LinearSVC(C=settings.C, loss="hinge", tol=1e-2, class_weight="balanced", random_state=job.seed)
    pairs = OneVsOneClassifier(linear).fit(known, codes)
    return Classifier(job.task, lambda texts: pairs.predict(vectors(texts)))


def _lengths(texts: Sequence[str]) -> Any:
    return np.array([[text.count(" ") + 1] for text in texts], dtype=np.float32)
