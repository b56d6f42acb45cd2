"""The baseline that always gives the commonest training label."""

from statistics import mode

import numpy as np

from evalkit.baselines.dating.classifier import Classifier, training_codes
from evalkit.baselines.method import BaseSettings, Job


class Settings(BaseSettings, frozen=True, kw_only=True):
    """It has none."""


def train(job: Job[Settings]) -> Classifier:
    commonest = mode(sorted(training_codes(job, least=1).tolist()))
    return Classifier(job.task, lambda texts: np.full(len(texts), commonest))
