"""Choosing each attribute's question by a frozen model's F1 on train (Borenstein et al. 2023, 3.2)."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from evalkit.baselines.method import METHODS, Extractor
from evalkit.baselines.recipes import Recipe, get_recipe
from evalkit.baselines.run import Training, plan, train
from evalkit.corpora.splits import few_shot
from evalkit.corpora.store import load_split
from evalkit.errors import UsageError, unknown
from evalkit.kinds.qa.answers import Answers
from evalkit.tasks.definition import Task
from evalkit.tasks.registry import TasksDir, get_task


class Candidate(NamedTuple):
    attribute: str
    question: str
    n: int
    f1: float
    is_chosen: bool


def choose_questions(
    task: str | Task,
    candidates: Mapping[str, Sequence[str]],
    *,
    recipe: str | Path | Recipe = "qa-zero-shot",
    model: str | None = None,
    train_size: int | None = None,
    seed: int = 0,
    device: str = "auto",
    tasks_dir: TasksDir = None,
) -> list[Candidate]:
    """Every candidate's F1. The task's own question is a candidate too, and wins a tie."""
    task, recipe = get_task(task, tasks_dir), get_recipe(recipe)
    if strange := [attribute for attribute in candidates if attribute not in task.questions]:
        raise unknown(f"{task.name} attribute", strange[0], task.questions)
    extractor = (
        None
        if METHODS[recipe.method].is_trained
        else train(recipe, plan(recipe, task, Training(model=model, device=device)))
    )
    if not isinstance(extractor, Extractor):
        raise UsageError("Questions are chosen with a model as it comes, such as qa-zero-shot or flan-t5.")
    documents, _ = few_shot(load_split(task, "train"), train_size, seed)
    found = []
    for attribute, wordings in candidates.items():
        gold = [
            (d.text, tuple(span.text for span in d.answers[attribute]))
            for d in documents
            if d.answers and attribute in d.answers
        ]
        if not gold:
            raise UsageError(f"These training documents have no gold for {attribute}; raise --train-size.")
        texts, answers = zip(*gold, strict=True)
        judge, questions = (
            Answers(answers, task.definition.normaliser, task.language),
            dict.fromkeys([task.questions[attribute], *wordings]),
        )
        rows, scores = extractor.extract(texts, {question: question for question in questions}), {}
        for question in questions:
            predictions = [
                text[slice(*row[question].spans[0][:2])] if row[question].spans else ""
                for text, row in zip(texts, rows, strict=True)
            ]
            scores[question] = 100 * float(judge.outcomes(predictions).f1.mean())
        best = max(scores, key=scores.__getitem__)
        found += [Candidate(attribute, question, len(gold), f1, question == best) for question, f1 in scores.items()]
    return found
