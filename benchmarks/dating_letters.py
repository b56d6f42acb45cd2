"""From Schnitzler's diary to his letters: the error in years and the 80% ranges, with and without added letters."""

import argparse

import numpy as np
from timing import show

import evalkit
from evalkit.baselines.dating import ordinal
from evalkit.baselines.job import plan
from evalkit.baselines.recipes import get_recipe
from evalkit.tasks.document import hashed

TASK = "schnitzler-3b"


def trained(task, **training):
    return ordinal.train(plan(get_recipe("ordinal-dater"), evalkit.get_task(task), training))


def figures(model, documents):
    found = model.date([document.text for document in documents])
    years = np.array([document.year for document in documents])
    guesses, earliest, latest = np.array([evidence[:3] for evidence in found]).T
    held = (earliest <= years) & (years <= latest)
    flagged = [evidence.is_unusual for evidence in found]
    return [np.mean(one) for one in (abs(guesses - years), latest - earliest + 1, held, flagged)]


def row(name, values):
    error, width, held, flagged = values
    return [name, f"{error:.2f}", f"{width:.1f}", f"{held:.1%}", f"{flagged:.1%}"]


def with_letters(count, draw, split):
    """The added letters come from dev, as `baseline run --also` would take them."""
    dev = sorted(evalkit.load_split(TASK, "dev"), key=lambda document: hashed(f"{draw}:{document.id}"))
    added = [{"id": document.id, "text": document.text, "year": document.year} for document in dev[:count]]
    return figures(trained(TASK, also=added), dev[count:] if split == "dev" else evalkit.load_split(TASK, split))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="dev")
    parser.add_argument("--added", type=int, default=50)
    parser.add_argument("--draws", type=int, default=4)
    options = parser.parse_args()
    diary = trained(TASK)
    rows = [row(task, figures(diary, evalkit.load_split(task, options.split))) for task in ("schnitzler-3a", TASK)]
    rows.append(row("sotu-year", figures(trained("sotu-year"), evalkit.load_split("sotu-year", options.split))))
    draws = [with_letters(options.added, draw, options.split) for draw in range(options.draws)]
    if draws:
        rows.append(row(f"{TASK} and {options.added} letters, mean of {len(draws)} draws", np.mean(draws, axis=0)))
    show(["task", "error", "range, years", "range holds", "flagged"], rows)
    if draws:
        print("Errors of the draws:", *(f"{error:.2f}" for error, *_ in draws))
