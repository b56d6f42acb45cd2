"""The historian's loop, with the gold as the corrector: F1 by the number of checked documents, for each order."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from statistics import mean

from timing import show

import evalkit
from evalkit.baselines.job import plan
from evalkit.baselines.method import Model
from evalkit.baselines.recipes import get_recipe
from evalkit.baselines.run import train
from evalkit.corpora.splits import few_shot
from evalkit.kinds.registry import kind_of
from evalkit.scoring.score import score_documents
from evalkit.tasks.document import without_gold

Documents = list[evalkit.Document]
RECIPE = get_recipe("qa-crf")


def at_random(task: evalkit.Task, model: Model, pool: Documents) -> Documents:
    return pool


def by_doubt(task: evalkit.Task, model: Model, pool: Documents) -> Documents:
    """The order of the page and the table."""
    columns = kind_of(task).columns(model, task)
    doubts = map(columns.doubt, columns.find([document.text for document in pool]))
    return [document for _, document in sorted(zip(doubts, pool, strict=True), key=lambda pair: -pair[0])]


def by_length(task: evalkit.Task, model: Model, pool: Documents) -> Documents:
    return sorted(pool, key=lambda document: -len(document.text))


ORDERS = {"random": at_random, "doubt": by_doubt, "longest": by_length}


def loop(task: evalkit.Task, order: Callable[..., Documents], seed: int) -> list[tuple[float, int]]:
    """After each round but the first, which is random: the score, and the words read so far."""
    job = replace(plan(RECIPE, task, {"seed": seed}), dev=(), unlabelled=())
    checked, pool = few_shot(job.train, given.sizes[0], seed)
    held_out = evalkit.load_split(task, given.split)
    model = train(RECIPE, replace(job, train=checked))
    rounds = []
    for size in given.sizes[1:]:
        chosen = order(task, model, pool)[: size - len(checked)]
        checked = checked + chosen
        pool = [document for document in pool if document not in chosen]
        model = train(RECIPE, replace(job, train=checked))
        result = score_documents(model.predict(task, without_gold(held_out)), task, held_out)
        rounds.append((result.value, sum(len(document.text.split()) for document in checked)))
    return rounds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", default=["adverts-en", "wills-nl"])
    parser.add_argument("--orders", nargs="+", choices=ORDERS, default=["random", "doubt"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[12, 25, 50, 100])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--split", default="test")
    given = parser.parse_args()
    for task in map(evalkit.get_task, given.tasks):
        rows = []
        for name in given.orders:
            seeds = [loop(task, ORDERS[name], seed) for seed in range(given.seeds)]
            scores = [mean(score for score, _ in one) for one in zip(*seeds, strict=True)]
            rows.append([task.name, task.definition.primary, name, *scores, int(mean(one[-1][1] for one in seeds))])
        show(["task", "metric", "order", *map(str, given.sizes[1:]), "words read"], rows)
