"""Choosing each attribute's question by a frozen model's F1 on train (Borenstein et al. 2023, 3.2)."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from evalkit.baselines.job import Training, plan
from evalkit.baselines.method import Extractor, method_of
from evalkit.baselines.recipes import Recipe, get_recipe
from evalkit.baselines.run import train
from evalkit.corpora.splits import few_shot
from evalkit.corpora.store import load_split
from evalkit.errors import UsageError, unknown
from evalkit.kinds.qa.answers import Answers
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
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
    task = get_task(task, tasks_dir)
    recipe = get_recipe(recipe)
    if strange := [attribute for attribute in candidates if attribute not in task.questions]:
        raise unknown(f"{task.name} attribute", strange[0], task.questions)
    extractor = None
    if not method_of(recipe.method).is_trained:
        extractor = train(recipe, plan(recipe, task, Training(model=model, device=device)))
    if not isinstance(extractor, Extractor):
        raise UsageError("Questions are chosen with a model as it comes, such as qa-zero-shot or flan-t5.")
    documents, _ = few_shot(load_split(task, "train"), train_size, seed)
    found = []
    for attribute, wordings in candidates.items():
        labelled = [document for document in documents if attribute in (document.answers or {})]
        if not labelled:
            raise UsageError(f"These training documents have no gold for {attribute}; raise --train-size.")
        scores = _scores(extractor, task, labelled, attribute, [task.questions[attribute], *wordings])
        best = max(scores, key=scores.__getitem__)
        for question, f1 in scores.items():
            found.append(Candidate(attribute, question, len(labelled), f1, question == best))
    return found


def _scores(
    extractor: Extractor, task: Task, documents: list[Document], attribute: str, questions: list[str]
) -> dict[str, float]:
    texts = [document.text for document in documents]
    gold = [tuple(span.text for span in (document.answers or {})[attribute]) for document in documents]
    judge = Answers(gold, task.definition.normaliser, task.language)
    rows = extractor.extract(texts, {question: question for question in questions})
    scores = {}
    for question in questions:
        found = [row[question].spans for row in rows]
        firsts = [text[one[0].start : one[0].end] if one else "" for text, one in zip(texts, found, strict=True)]
        scores[question] = 100 * float(judge.outcomes(firsts).f1.mean())
    return scores
