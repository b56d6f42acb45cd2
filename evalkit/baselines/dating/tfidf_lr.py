"""The DaDoEval organisers' baseline: tf-idf of words, and logistic regression."""

import warnings
from typing import Annotated

import msgspec
from sklearn.linear_model import LogisticRegression

from evalkit.baselines.dating.classifier import Classifier, training_codes
from evalkit.baselines.dating.ngrams import TfIdf
from evalkit.baselines.dating.vocabulary import Unit
from evalkit.baselines.method import BaseSettings, Job


class Settings(BaseSettings, frozen=True, kw_only=True):
    C: Annotated[float, msgspec.Meta(gt=0)]
    balanced: bool


def train(job: Job[Settings]) -> Classifier:
    codes = training_codes(job)
    weights, vectors = TfIdf.learn(Unit("word", 1, 1, lower=True), [document.text for document in job.train])
    model = LogisticRegression(C=job.settings.C, class_weight="balanced" if job.settings.balanced else None)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that years are many classes
        model.fit(vectors, codes)
    return Classifier(job.task, lambda texts: model.predict(weights.vectors(texts)))
