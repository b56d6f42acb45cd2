"""Mean error in years on sotu-year: ordinal-dater beside tfidf-lr and ridge regression."""

import argparse

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from timing import show

import evalkit

TASK = "sotu-year"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("splits", nargs="*", default=["dev"])
train, rows = evalkit.load_split(TASK, "train"), []
ridge = make_pipeline(TfidfVectorizer(sublinear_tf=True), RidgeCV(np.logspace(-2, 1, 7)))
ridge.fit([document.text for document in train], [document.year for document in train])
for split in parser.parse_args().splits:
    documents = evalkit.load_split(TASK, split)
    years = np.array([document.year for document in documents])
    (dater,) = evalkit.score(evalkit.run_baseline("ordinal-dater", TASK, split=split), split=split)
    (classifier,) = evalkit.score(evalkit.run_baseline("tfidf-lr", TASK, split=split), split=split)
    errors = [abs(ridge.predict([d.text for d in documents]).round() - years).mean(), dater.value]
    rows.append([split, *(f"{error:.2f}" for error in (classifier.value, *errors))])
show(["split", "tfidf-lr", "tf-idf and ridge", "ordinal-dater"], rows)
