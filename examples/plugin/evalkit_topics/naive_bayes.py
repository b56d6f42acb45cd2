"""Naive Bayes on word counts"""

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from evalkit.baselines.estimator import fit
from evalkit.baselines.method import BaseSettings, Job, Model

KIND = "topics"


class Settings(BaseSettings, frozen=True):
    smoothing: float = 1.0


def train(job: Job[Settings]) -> Model:
    return fit(make_pipeline(CountVectorizer(), MultinomialNB(alpha=job.settings.smoothing)), job)
