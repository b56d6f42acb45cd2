"""Scoring beside the official scripts, as whole processes; an interval beside scipy's; and a board of 100 runs."""

import argparse
import json
import random
import sys
from pathlib import Path

import numpy as np
from scipy.stats import bootstrap
from sklearn.metrics import f1_score
from timing import EVALKIT, cost, scratch, show, side_by_side, timed

import evalkit
from evalkit.authoring.folder import write_folder
from evalkit.scoring.evaluator import Evaluator
from evalkit.tasks.definition import Corpus, TaskDefinition

HEADER = ["job", "peer", "peer, s", "evalkit, s", "times as fast", "peer, MB", "evalkit, MB"]


def squad_row(name: str, gold: Path, run: Path, repeats: int) -> list[object]:
    ours = [EVALKIT, "score", run, "--gold", gold, "--out-file", "ours.json"]
    peer, own = side_by_side([[sys.executable, given.squad_script, gold, run], ours], repeats)
    figures = json.loads(Path("ours.json").read_text())
    assert all(abs(figures[key] - value) < 1e-7 for key, value in json.loads(peer.output).items())
    return [name, "SQuAD", peer.seconds, own.seconds, peer.seconds / own.seconds, int(peer[1]), int(own[1])]


def million() -> tuple[Path, Path]:
    """85 copies of SQuAD dev. Each has a word of its own in every answer, so that no work repeats."""
    articles, predictions = [], {}
    for copy in range(85):
        for article in json.loads(GOLD.read_bytes())["data"]:
            for question in (question for paragraph in article["paragraphs"] for question in paragraph["qas"]):
                predicted, question["id"] = SYSTEMS[copy % 2][question["id"]], f"{question['id']}-{copy}"
                predictions[question["id"]] = predicted and f"{predicted} w{copy}"
                for answer in question["answers"]:
                    answer["text"] += f" w{copy}"
            articles.append(article)
    Path("gold.json").write_text(json.dumps({"data": articles}))
    Path("run.json").write_text(json.dumps(predictions))
    return Path("gold.json"), Path("run.json")


def squad() -> None:
    show(HEADER, [squad_row("SQuAD dev", GOLD, GOLD.with_name("bert.predictions.json"), 21)])


def large() -> None:
    show(HEADER, [squad_row("1,009,205 questions", *million(), 1)])


def dadoeval() -> None:
    Path("gold.tsv").write_bytes(evalkit.export_data("dadoeval-1a", format="tsv"))
    run = given.reference / "dadoeval/1_plain-svm_1.tsv"
    files = ["--gold_file", "gold.tsv", "--system_file", run]
    commands = {
        "import numpy, click": [sys.executable, "-c", "import numpy, click"],
        "DaDoEval's script": [sys.executable, given.dadoeval_script, *files],
        "evalkit score RUN": [EVALKIT, "score", run],
        "evalkit score --gold_file": [EVALKIT, "score", *files],
    }
    costs = side_by_side(list(commands.values()), 21)
    rows = [[name, one.seconds, one.seconds / costs[0].seconds] for name, one in zip(commands, costs, strict=True)]
    show(["process", "s", "times the imports"], rows)


def interval() -> None:
    run, scorer = given.reference / "dadoeval/1_plain-svm_1.tsv", evalkit.Scorer()
    (matched,) = scorer.matches(run)
    codes = scorer.evaluator(matched.items).outcomes(matched)[:2]

    def macro_f1() -> tuple[float, float] | None:
        evaluator = Evaluator(matched.items, resamples=10_000)
        sums = evaluator.block_sums("macro_f1", evaluator.outcomes(matched))
        return evaluator.blocks.interval(evaluator.metrics["macro_f1"], sums)

    (own, ends), (whole, _) = sorted(timed(macro_f1) for _ in range(5))[2], timed(evalkit.score, run, resamples=10_000)
    peer, found = timed(
        bootstrap, codes, lambda a, b: f1_score(a, b, average="macro"), paired=True, n_resamples=10_000,
        method="percentile", rng=0,
    )  # fmt: skip
    np.testing.assert_allclose(ends, found.confidence_interval, atol=0.003)
    show(["scipy, s", "evalkit, s", "times as fast", "evalkit.score, all metrics, s"], [[peer, own, peer / own, whole]])


def board() -> None:
    """Each run mixes two real systems' answers in its own way, and cuts some short."""
    paragraphs = [paragraph for article in json.loads(GOLD.read_bytes())["data"] for paragraph in article["paragraphs"]]
    documents = [
        evalkit.Document(
            q["id"], p["context"], group=str(n), answers={"a": [evalkit.Span(a["text"]) for a in q["answers"]]}
        )
        for n, p in enumerate(paragraphs)
        for q in p["qas"]
    ]
    task = TaskDefinition("qa", "1", "SQuAD dev", "en", "f1", {"test": "test"})
    corpus = Corpus(format=1, title="SQuAD", licence="", questions={"en": {"a": "?"}}, parts={}, tasks={})
    write_folder(Path("task"), corpus, {"test": documents}, "", {"squad": task})
    Path("runs").mkdir()
    peer = 0.0
    for number in range(100):
        draw = random.Random(number).random
        answers = {key: SYSTEMS[draw() < number / 100][key][draw() < 0.05 :] for key in SYSTEMS[0]}
        Path("run.json").write_text(json.dumps(answers))
        peer += cost(sys.executable, given.squad_script, GOLD, "run.json").seconds
        lines = (json.dumps({"task": "squad", "id": f"{key}:a", "prediction": a}) for key, a in answers.items())
        Path(f"runs/team{number}.jsonl").write_text("\n".join(lines))
    own = cost(EVALKIT, "leaderboard", "build", "runs", "--tasks-dir", "task")
    assert "invalid" not in own.output
    show(
        HEADER, [["a board of 100 runs", "SQuAD, 100 times", peer, own.seconds, peer / own.seconds, None, int(own[1])]]
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (squad, dadoeval, large, interval, board)}
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--squad-script", "--dadoeval-script", "--reference"):
        parser.add_argument(option, required=True, type=lambda path: Path(path).resolve())
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    given = parser.parse_args()
    GOLD = given.reference / "squad-v2/dev.json"
    SYSTEMS = [json.loads(GOLD.with_name(f"{name}.predictions.json").read_bytes()) for name in ("bert", "bidaf")]
    for name in given.only:
        with scratch():
            parts[name]()
