"""The ordinal dater's ridge solver beside scikit-learn's and scipy's, in CPU seconds, at the same tolerance."""

import argparse
import time

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.linear_model import Ridge as PlainRidge
from timing import show

import evalkit
from evalkit.baselines.dating.lesson import Lesson
from evalkit.baselines.dating.ridge import TOLERANCE
from evalkit.baselines.dating.timeline import Timeline
from evalkit.baselines.method import checked_settings
from evalkit.baselines.recipes import get_recipe

SETTINGS = checked_settings("ordinal-dater", get_recipe("ordinal-dater").settings)


def own(lesson, targets, weights):
    vectors = lesson.reading.vectors
    return vectors.scores(lesson.ridge.solve(targets, weights))


def by_scipy(lesson, targets, weights):
    """The same dual problem on the same factors, a target at a time."""
    ridge, root = lesson.ridge, np.sqrt(weights).astype(np.float32)
    unit = root / np.linalg.norm(root)

    def gram(column):
        return ridge.gram_times(column[:, None].astype(np.float32))[:, 0]

    def system(column):
        product = root * gram(root * column)
        return product - unit * (unit @ product) + ridge.penalty * column

    operator = LinearOperator((len(root), len(root)), system, dtype=np.float32)
    means = np.average(targets, axis=0, weights=weights)
    sides = (root[:, None] * (targets - means)).T
    enough = TOLERANCE * np.linalg.norm(sides, axis=1).max()
    fitted = np.array([gram(root * cg(operator, side, atol=enough)[0]) for side in sides]).T
    return fitted + means - np.average(fitted, axis=0, weights=weights)


def by_scikit_learn(solver):
    def fitted(lesson, targets, weights):
        (words,), (tokens, pieces) = lesson.reading.vectors.blocks
        matrix = sparse.hstack([words, tokens @ pieces], format="csr")
        return (
            PlainRidge(lesson.ridge.penalty, solver=solver, tol=TOLERANCE).fit(matrix, targets, weights).predict(matrix)
        )

    return fitted


PEERS = {
    "scipy cg": by_scipy,
    "scikit-learn sparse_cg": by_scikit_learn("sparse_cg"),
    "scikit-learn lsqr": by_scikit_learn("lsqr"),
}


def rows_for(task):
    scale = evalkit.get_task(task).dating_scale
    lesson = Lesson.of(evalkit.load_split(task, "train"), Timeline.over(scale.first, scale.last), SETTINGS)
    seconds, fitted = {}, {}
    for name, solve in ({"ours": own} | PEERS).items():
        started = time.process_time()
        fitted[name] = solve(lesson, lesson.targets.values, lesson.targets.rarity)
        seconds[name] = time.process_time() - started
    for name in seconds:
        difference = np.abs(fitted[name] - fitted["ours"]).mean() / fitted["ours"].std()
        yield [task, fitted[name].shape[1], name, seconds[name], seconds[name] / seconds["ours"], float(difference)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["dadoeval-1a", "schnitzler-3a", "sotu-year"])
    rows = [row for task in parser.parse_args().tasks for row in rows_for(task)]
    show(["task", "targets", "solver", "s", "times ours", "difference from ours"], rows)
