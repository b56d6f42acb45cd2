"""The daters' speed and memory: beside scikit-learn, on ten times the texts, and on ten times the span of years.

Times are CPU seconds of whole commands.
"""

import argparse
import random
import resource
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler
from sklearn.svm import SVC
from timing import EVALKIT, cost, scratch, show

import evalkit
from evalkit.authoring.folder import write_folder

SCRIPT = Path(__file__).resolve()
TASK, TESTS = evalkit.get_task("dadoeval-1a"), ["dadoeval-1a", "dadoeval-1b"]


class Work(NamedTuple):
    seconds: float
    megabytes: int
    output: str


def work(*command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = cost(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Work(seconds, int(done.megabytes), done.output)


def baseline(recipe, *options):
    return work(EVALKIT, "baseline", "run", recipe, *options, "-o", "run.jsonl")


def compared(first, second):
    times, sizes = [first.seconds, second.seconds], [first.megabytes, second.megabytes]
    return [*times, times[1] / times[0], *sizes, sizes[1] / sizes[0]]


def plain():
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), max_df=0.9, min_df=0.004, lowercase=False),
        TfidfVectorizer(analyzer="char", ngram_range=(3, 5), max_df=0.3, min_df=0.001, lowercase=False),
        make_pipeline(FunctionTransformer(lambda texts: [[len(text.split(" "))] for text in texts]), MinMaxScaler()),
    )
    model = make_pipeline(features, SVC(kernel="linear", C=0.881, tol=1e-12, class_weight="balanced"))
    train = evalkit.load_split(TASK, "train")
    model.fit([d.text for d in train], [TASK.scale.label(TASK.scale.code_of_years(d.years)) for d in train])
    test = [document for task in TESTS for document in evalkit.load_split(task)]
    for document, label in zip(test, model.predict([document.text for document in test]), strict=True):
        print(document.id, label)


def beside_plain():
    own = baseline("svm-ngrams", *(f"--task={task}" for task in TESTS))
    peer = work(sys.executable, SCRIPT, "plain")
    labels = dict(line.split() for line in peer.output.strip().splitlines())
    agreed = np.mean([labels[p.id] == p.value for p in evalkit.read_submission("run.jsonl").predictions])
    header = ["svm-ngrams, s", "plain, s", "times", "svm-ngrams, MB", "plain, MB", "times", "same label"]
    show(header, [[*compared(own, peer), f"{agreed:.1%}"]])


def ten_times(recipe):
    """Nine more copies of each text, in its group, with its words in another order, so that the n-grams are new."""
    train, dice = evalkit.load_split(TASK, "train"), random.Random(0)
    copies = []
    for document in train:
        words = document.text.split(" ")
        for n in range(9):
            text = " ".join(dice.sample(words, len(words)))
            copies.append(replace(document, id=f"{n}{document.id}", text=text, group=document.group_key))
    parts = {"train-periods": train + copies, "same-genre": evalkit.load_split(TASK)}
    write_folder(Path("large"), replace(TASK.corpus, reader=None, sources={}), parts, "", {"large": TASK.definition})
    usual = baseline(recipe, "--task", TASK.name)
    large = baseline(recipe, "--task", "large", "--tasks-dir", "large")
    (result,) = evalkit.score("run.jsonl", tasks_dir="large")
    header = ["recipe", "2,210 texts, s", "22,100, s", "times", "2,210, MB", "22,100, MB", "times", "macro-F1, 22,100"]
    show(header, [[recipe, *compared(usual, large), result.value]])


def large_svm():
    ten_times("svm-ngrams")


def large_dater():
    ten_times("ordinal-dater")


def long_span():
    """The texts of sotu-year, with their years squeezed into 100 years and stretched over 1,000."""
    task, costs = evalkit.get_task("sotu-year"), []
    for span in (100, 1000):
        parts = {
            split: [replace(d, year=1000 + (d.year - 1790) * span // 237) for d in evalkit.load_split(task, split)]
            for split in ("train", "dev", "test")
        }
        definition = replace(task.definition, years=(1000, 999 + span))
        write_folder(Path(f"s{span}"), replace(task.corpus, reader=None), parts, "", {"span": definition})
        costs.append(baseline("ordinal-dater", "--task", "span", "--tasks-dir", f"s{span}"))
    show(["100 years, s", "1,000, s", "times", "100, MB", "1,000, MB", "times"], [compared(*costs)])


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (beside_plain, large_svm, large_dater, long_span, plain)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(jobs)[:-1], help=", ".join(list(jobs)[:-1]))
    for name in parser.parse_args().jobs:
        with scratch():
            jobs[name]()
