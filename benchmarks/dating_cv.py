"""Cross-validation on DaDoEval's training set: whole texts, letter-length passages, and skewed mixes of classes."""

import argparse
import dataclasses
import time

import msgspec
import numpy as np
from sklearn.metrics import f1_score

import evalkit
from evalkit.baselines.recipes import get_recipe
from evalkit.baselines.run import Training, plan
from evalkit.files.render import render
from evalkit.studies.tune import as_passages, fold_models

TASK = evalkit.get_task("dadoeval-1a")
MIXES = {"even": [20] * 5, "mild skew": [35, 25, 10, 15, 15], "strong skew": [60, 20, 10, 5, 5]}
DRAWS = 4  # for each fold and mix, each with the classes in another order


def gold(documents):
    return np.array([TASK.scale.code_of_years(document.years) for document in documents])


def whole_and_passages(name):
    recipe, started = get_recipe(name), time.perf_counter()
    folds = list(fold_models(recipe, plan(recipe, TASK, Training()), 5))
    row = [name, f"{(time.perf_counter() - started) / 5:.0f}"]
    truth = np.concatenate([gold(documents) for _, documents in folds])
    for view in (list, as_passages):
        predicted = np.concatenate([model.codes(TASK, [d.text for d in view(documents)]) for model, documents in folds])
        row.append(f"{f1_score(truth, predicted, average='macro'):.3f}")
    return row, folds


def collections(documents, mix, shifted, random):
    """100 passages. A shifted collection has the same foreign words in each, as a genre has its formulas."""
    passages, codes = as_passages(documents), gold(documents)
    chosen = np.concatenate(
        [random.choice(np.flatnonzero(codes == c), n) for c, n in enumerate(random.permutation(mix))]
    )
    short = [d.text.split() for d in documents if len(d.text.split()) < 150 and d.earliest == 1943]
    formulas = (
        [" ".join(short[n][:40]) for n in random.choice(len(short), len(chosen))] if shifted else [""] * len(chosen)
    )
    return [f"{formula} {passages[n].text}" for formula, n in zip(formulas, chosen, strict=True)], codes[chosen]


def adaptation(folds, rounds):
    rows = []
    for shifted in (False, True):
        for name, mix in MIXES.items():
            random, scores = np.random.RandomState(0), []
            for model, documents in folds:
                variants = [model.settings] + [
                    msgspec.structs.replace(model.settings, adapt=True, adapt_rounds=n) for n in rounds
                ]
                for _ in range(DRAWS):
                    texts, truth = collections(documents, mix, shifted, random)
                    predictions = [dataclasses.replace(model, settings=s).codes(TASK, texts) for s in variants]
                    scores.append([f1_score(truth, predicted, average="macro") for predicted in predictions])
            rows.append([name, "yes" if shifted else "no", *(f"{score:.3f}" for score in np.mean(scores, 0))])
    return render(["class mix", "shifted", "not adapted", *(f"adapted, {n} rounds" for n in rounds)], rows, "markdown")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rounds", type=int, nargs="+", default=[0, get_recipe("ordinal-dater-adapted").settings["adapt_rounds"]]
    )
    rounds = parser.parse_args().rounds
    svm, _ = whole_and_passages("svm-ngrams")
    ordinal, models = whole_and_passages("ordinal-dater")
    print(render(["recipe", "training, s a fold", "whole texts", "passages"], [svm, ordinal], "markdown"))
    print(adaptation(models, rounds))
