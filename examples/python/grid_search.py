"""Tune a scikit-learn pipeline on a dating task, with the task's folds and metric: grid_search.py TASK"""

import sys

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import evalkit

task = sys.argv[1]
train = evalkit.load_frame(task, "train")
search = GridSearchCV(
    make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(random_state=0)),
    {"linearsvc__C": [0.1, 1, 10]},
    cv=evalkit.folds(task, 3),
    scoring=evalkit.sklearn_scorer(task),
)
search.fit(train["text"], train["label"])
print(search.best_params_, f"{search.best_score_:.3f} in cross-validation")

run = evalkit.run_baseline(search.best_estimator_, task, split="dev")
print(evalkit.report(evalkit.score(run, split="dev")))
