"""Recipes on a seeded sample of a task's test split, for a model that is too slow for the whole of it."""

import argparse
import time

from timing import show

import evalkit
from evalkit.baselines.job import plan
from evalkit.baselines.recipes import get_recipe
from evalkit.baselines.run import train
from evalkit.corpora.splits import few_shot
from evalkit.scoring.score import score_documents
from evalkit.tasks.document import without_gold

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("task")
parser.add_argument("--beside", nargs="*", default=[], help="recipes that learn from as many documents as llm is shown")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
parser.add_argument("--documents", type=int, default=20)
parser.add_argument("--examples", type=int, default=4)
parser.add_argument("--length", type=int, default=4000)
options = parser.parse_args()

task = evalkit.get_task(options.task)
sample = few_shot(evalkit.load_split(task), options.documents, seed=0)[0]
systems = {"llm": {"model": options.model, "settings": {"examples": options.examples, "length": options.length}}}
systems |= {name: {"train_size": options.examples} for name in options.beside}
rows = []
for name, how in systems.items():
    recipe, started = get_recipe(name), time.process_time()
    predictions = train(recipe, plan(recipe, task, how, split="test")).predict(task, without_gold(sample))
    seconds = time.process_time() - started
    rows.append([name, score_documents(predictions, task, sample).metrics[task.definition.primary], seconds])
show(["recipe", task.definition.primary, "CPU seconds"], rows)
