"""svm-ngrams beside the plain scikit-learn pipeline, and both daters on ten times DaDoEval's training set."""

import argparse
import random
import sys
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler
from sklearn.svm import SVC
from timing import EVALKIT, cost, scratch, show

import evalkit
from evalkit.authoring.folder import write_folder

TASK, TESTS = evalkit.get_task("dadoeval-1a"), ["dadoeval-1a", "dadoeval-1b"]
TRAIN = evalkit.load_split(TASK, "train")


def plain() -> None:
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), max_df=0.9, min_df=0.004, lowercase=False),
        TfidfVectorizer(analyzer="char", ngram_range=(3, 5), max_df=0.3, min_df=0.001, lowercase=False),
        make_pipeline(FunctionTransformer(lambda texts: [[len(text.split(" "))] for text in texts]), MinMaxScaler()),
    )
    model = make_pipeline(features, SVC(kernel="linear", C=0.881, tol=1e-12, class_weight="balanced"))
    model.fit([d.text for d in TRAIN], [TASK.scale.label(TASK.scale.code_of_years(d.years)) for d in TRAIN])
    test = [document for task in TESTS for document in evalkit.load_split(task)]
    for document, label in zip(test, model.predict([document.text for document in test]), strict=True):
        print(document.id, label)


def beside_plain() -> None:
    own = cost(EVALKIT, "baseline", "run", "svm-ngrams", *(f"--task={task}" for task in TESTS), "-o", "run.jsonl")
    peer = cost(sys.executable, SCRIPT, "plain")
    labels = dict(line.split() for line in peer.output.strip().splitlines())
    agreed = np.mean([labels[p.id] == p.value for p in evalkit.read_submission("run.jsonl").predictions])
    header = ["plain, s", "svm-ngrams, s", "times as fast", "plain, MB", "svm-ngrams, MB", "same label"]
    show(header, [[peer.seconds, own.seconds, peer.seconds / own.seconds, int(peer[1]), int(own[1]), f"{agreed:.1%}"]])


def ten_times() -> None:
    """Nine more copies of each text, with its words in another order, so that the n-grams are new."""
    shuffled = random.Random(0).sample
    copies = [
        replace(d, id=f"{n}{d.id}", text=" ".join(shuffled(words, len(words))))
        for d, words in ((d, d.text.split(" ")) for d in TRAIN)
        for n in range(9)
    ]
    corpus = replace(TASK.corpus, reader=None, sources={})
    parts = {"train-periods": TRAIN + copies, "same-genre": evalkit.load_split(TASK)}
    write_folder(Path("large"), corpus, parts, "", {"large": TASK.definition})
    rows = []
    for recipe in ("svm-ngrams", "ordinal-dater"):
        usual, large = (
            cost(EVALKIT, "baseline", "run", recipe, "--task", task, "--tasks-dir", "large")
            for task in (TASK.name, "large")
        )
        rows.append(
            [recipe, usual[0], large[0], large[0] / usual[0], int(usual[1]), int(large[1]), large[1] / usual[1]]
        )
    show(["recipe", "2,210 texts, s", "22,100, s", "times", "2,210, MB", "22,100, MB", "times"], rows)


if __name__ == "__main__":
    SCRIPT, parts = Path(__file__).resolve(), {part.__name__: part for part in (plain, beside_plain, ten_times)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["beside_plain", "ten_times"])
    for name in parser.parse_args().parts:
        with scratch():
            parts[name]()
