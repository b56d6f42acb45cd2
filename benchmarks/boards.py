"""Boards of many runs: a clean build beside the official script, and a build after one more run.

Times are CPU seconds of whole processes. Each board is built with its gold hidden, and with it public.
"""

import argparse
import json
import os
import random
import resource
import shutil
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

from timing import cost, scratch, show

import evalkit
from evalkit.authoring.folder import write_folder
from evalkit.tasks.definition import Corpus, TaskDefinition
from evalkit.tasks.document import hashed

KIT = [sys.executable, "-m", "evalkit"]

RunMaker = Callable[[int], dict[str, object]]  # by the run's number, its prediction for each item


def cpu_seconds(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert "invalid" not in cost(*command).output
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


@cache
def opaque(key: str) -> str:
    """An id such as `task new` gives."""
    return f"d{hashed(key)[:15]}"


def write_task(definition: TaskDefinition, documents: list[evalkit.Document]) -> None:
    corpus = Corpus(format=1, title="Benchmark", licence="", questions={"en": {"a": "?"}}, parts={}, tasks={})
    write_folder(Path("private/task"), corpus, {"test": documents}, "", {"task": definition})


def squad_task(reference: Path) -> RunMaker:
    """SQuAD 2.0 dev. Each run mixes two real systems' answers in its own way, and cuts some short."""
    folder = reference / "squad-v2"
    systems = [json.loads((folder / f"{name}.predictions.json").read_bytes()) for name in ("bert", "bidaf")]
    articles = json.loads((folder / "dev.json").read_bytes())["data"]
    documents = []
    for group, paragraph in enumerate(paragraph for article in articles for paragraph in article["paragraphs"]):
        for question in paragraph["qas"]:
            answers = {"a": tuple(evalkit.Span(answer["text"]) for answer in question["answers"])}
            key = opaque(question["id"])
            documents.append(evalkit.Document(key, paragraph["context"], group=str(group), answers=answers))
    write_task(TaskDefinition("qa", "1", "SQuAD dev", "en", "f1", {"test": "test"}), documents)

    def run(number: int) -> dict[str, object]:
        draw = random.Random(number).random
        return {f"{opaque(key)}:a": systems[draw() < number % 100 / 100][key][draw() < 0.05 :] for key in systems[0]}

    return run


def dating_task(reference: Path) -> RunMaker:
    """The shape of DaDoEval's 3a: 549 documents, a label for each of 54 years, and macro-F1."""
    draw = random.Random(0)
    documents = [
        evalkit.Document(opaque(str(n)), f"{draw.random()} " * 40, year=draw.randint(1901, 1954)) for n in range(549)
    ]
    write_task(
        TaskDefinition("dating", "1", "Years", "en", "macro_f1", {"test": "test"}, years=(1901, 1954)), documents
    )

    def run(number: int) -> dict[str, object]:
        noise = random.Random(number).gauss
        return {document.id: round(noise(document.year, 0.5 + number % 100 / 10)) for document in documents}

    return run


def write_run(path: Path, predictions: dict[str, object]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [json.dumps({"task": "task", "id": key, "prediction": value}) for key, value in predictions.items()]
    path.write_text("\n".join(lines))
    return path


def start_board(run: RunMaker, count: int, stage: str) -> None:
    shutil.rmtree("board", ignore_errors=True)
    evalkit.init_board("board", ["task"], stage=stage, tasks_dir="private")
    for number in range(count):
        write_run(Path(f"board/runs/team{number}.jsonl"), run(number))


def build(site: str, home: str) -> float:
    os.environ["EVALKIT_HOME"] = home
    return cpu_seconds(*KIT, "leaderboard", "build", "board", "-o", site, "--tasks-dir", "private")


def files_of(folder: str) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def clean(given: argparse.Namespace) -> None:
    run = squad_task(given.reference)
    official_ids = json.loads((given.reference / "squad-v2/bert.predictions.json").read_bytes())
    peer = 0.0
    for number in range(100):
        Path("run.json").write_text(json.dumps(dict(zip(official_ids, run(number).values(), strict=True))))
        peer += cpu_seconds(sys.executable, given.squad_script, given.reference / "squad-v2/dev.json", "run.json")
    rows = []
    for stage in given.stages:
        start_board(run, 100, stage)
        own = build(f"site-{stage}", f"home-{stage}")
        rows.append([stage, peer, own, peer / own])
    show(["stage", "the official script, 100 times, s", "a clean build, s", "times as fast"], rows)


def again(given: argparse.Namespace) -> None:
    rows = []
    for make_task in (dating_task, squad_task):
        shutil.rmtree("private", ignore_errors=True)
        run = make_task(given.reference)
        for stage in given.stages:
            name = f"{make_task.__name__}-{stage}"
            start_board(run, 300, stage)
            build(name, f"{name}-home")
            evalkit.add_runs("board", write_run(Path("new.jsonl"), run(300)), "newcomer", tasks_dir="private")
            rebuilt = build(name, f"{name}-home")
            from_nothing = build(f"{name}-clean", f"{name}-empty")
            assert files_of(name) == files_of(f"{name}-clean")
            rows.append([make_task.__name__.removesuffix("_task"), stage, from_nothing, rebuilt])
    show(["301 runs", "stage", "a clean build, s", "after one more run, s"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (clean, again)}
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--squad-script", "--reference"):
        parser.add_argument(option, required=True, type=lambda path: Path(path).resolve())
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--stages", nargs="+", choices=["test", "gold"], default=["test", "gold"])
    arguments = parser.parse_args()
    for name in arguments.only:
        with scratch():
            parts[name](arguments)
