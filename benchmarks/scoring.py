"""Scoring beside the official scripts, as whole processes; and an interval beside scipy's."""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
from scipy.stats import bootstrap
from sklearn.metrics import f1_score
from timing import EVALKIT, scratch, show, side_by_side, timed

import evalkit
from evalkit.scoring.evaluator import Evaluator

HEADER = ["job", "peer", "peer, CPU s", "evalkit, CPU s", "times as fast", "peer, MB", "evalkit, MB"]


def squad_row(name: str, gold: Path, run: Path, repeats: int) -> list[object]:
    ours = [EVALKIT, "score", run, "--gold", gold, "--out-file", "ours.json"]
    peer, own = side_by_side([[sys.executable, given.squad_script, gold, run], ours], repeats)
    figures = json.loads(Path("ours.json").read_text())
    assert all(abs(figures[key] - value) < 1e-7 for key, value in json.loads(peer.output).items())
    ratio = peer.cpu_seconds / own.cpu_seconds
    return [name, "SQuAD", peer.cpu_seconds, own.cpu_seconds, ratio, int(peer.megabytes), int(own.megabytes)]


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
    seconds = [one.cpu_seconds for one in costs]
    rows = [[name, own, own / seconds[0]] for name, own in zip(commands, seconds, strict=True)]
    show(["process", "CPU s", "times the imports"], rows)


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
    np.testing.assert_allclose(ends, found.confidence_interval, atol=0.01)  # the two methods differ
    show(["scipy, s", "evalkit, s", "times as fast", "evalkit.score, all metrics, s"], [[peer, own, peer / own, whole]])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (squad, dadoeval, large, interval)}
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
