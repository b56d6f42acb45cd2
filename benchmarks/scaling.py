"""Every command that takes an input, and its Python function, at a usual size and at ten times that.

The corpus is random: Zipf-distributed made-up words that drift with the year.
"""

import argparse
import csv
import json
import os
import sys
from pathlib import Path

import numpy as np
from timing import EVALKIT, cost, scratch, show

import evalkit

MASKED = "distilbert/distilbert-base-uncased"
ZERO_SHOT = "distilbert/distilbert-base-cased-distilled-squad"

# (the command, the function, its arguments). OUT differs between the two; FEW and SOME grow with the corpus.
JOBS = [
    ("task new OUT/d --kind dating --from corpus.csv", "new_task", "'OUT/d', 'dating', 'corpus.csv'"),
    ("task new OUT/q --kind qa --from corpus.csv", "new_task", "'OUT/q', 'qa', 'corpus.csv'"),
    ("task check tasks/qa", "check_task", "'tasks/qa'"),
    ("task release tasks/qa -o OUT/r", "release_task", "'tasks/qa', 'OUT/r'"),
    ("data import corpus.csv --task runaways-en", "import_data", "'corpus.csv', 'runaways-en'"),
    ("data export --task qa --format squad", "export_data", "'qa', format='squad'"),
    ("data stats dates", "corpus_stats", "'dates'"),
    ("data agreement corpus.csv corpus.csv", "agreement", "['corpus.csv'] * 2"),
    (
        "data translate --task qa --to fr --translations corpus.csv -o OUT/t --question ship=? --question port=?"
        " --question owner=?",
        "translate_task",
        "'qa', 'fr', 'OUT/t', translations='corpus.csv', questions=dict(ship='?', port='?', owner='?')",
    ),
    ("validate sent/qa0.jsonl", "validate", "'sent/qa0.jsonl'"),
    ("score sent/qa0.jsonl", "score", "'sent/qa0.jsonl'"),
    ("score sent/dates0.jsonl", "score", "'sent/dates0.jsonl'"),
    ("compare sent/qa0.jsonl sent/qa1.jsonl", "compare", "['sent/qa0.jsonl', 'sent/qa1.jsonl']"),
    ("baseline run tfidf-lr --task dates", "run_baseline", "'tfidf-lr', 'dates'"),
    ("baseline run ordinal-dater --task dates --save OUT/m", "run_baseline", "'ordinal-dater', 'dates', save='OUT/m'"),
    ("baseline predict OUT/m corpus.csv", "predict", "'OUT/m', 'corpus.csv'"),
    ("baseline tune tfidf-lr --task dates --trials 1 --folds 2", "tune", "'tfidf-lr', 'dates', trials=1, folds=2"),
    ("baseline sweep grid.toml -o OUT/s", "sweep", "'grid.toml', 'OUT/s'"),
    ("leaderboard init OUT/b --task qa --task dates", "init_board", "'OUT/b', ['qa', 'dates']"),
    ("leaderboard add OUT/b sent --team a --baseline", "add_runs", "'OUT/b', 'sent', 'a', baseline=True"),
    ("leaderboard check OUT/b", "check_board", "'OUT/b'"),
    ("leaderboard build OUT/b -o OUT/site", "build_board", "'OUT/b', 'OUT/site'"),
    ("leaderboard verify OUT/b OUT/site", "verify_board", "'OUT/b', 'OUT/site'"),
]
NEURAL_JOBS = [
    (
        "baseline run qa-one-pass-small --task qa --split dev --train-size SOME --set min_steps=0 --save OUT/e",
        "run_baseline",
        "'qa-one-pass-small', 'qa', split='dev', train_size=SOME, settings=dict(min_steps=0), save='OUT/e'",
    ),
    ("baseline predict OUT/e some.jsonl", "predict", "'OUT/e', 'some.jsonl'"),
    (
        f"baseline questions --task qa --question ship=Who? --train-size FEW --model {ZERO_SHOT}",
        "choose_questions",
        f"'qa', dict(ship=['Who?']), train_size=FEW, model='{ZERO_SHOT}'",
    ),
    (
        f"data perplexity few.jsonl --model {MASKED}",
        "pseudo_perplexity",
        f"[d.text for d in evalkit.read_documents('few.jsonl')], '{MASKED}'",
    ),
]
CALL = "import evalkit, time; f = evalkit.{}; t = time.perf_counter(); f({}); print(time.perf_counter() - t)"


def prepare(size: int) -> None:
    random = np.random.RandomState(size)
    words = np.array(["".join(random.choice(list("aeioubdklmnrst"), random.randint(2, 9))) for _ in range(50_000)])
    rows = []
    for number in range(size):
        year = random.randint(1800, 1900)
        drawn = words[(random.zipf(1.2, (10, 12)) + (random.rand(10, 12) < 0.2) * year) % len(words)]
        text = " ".join(" ".join(sentence).capitalize() + "." for sentence in drawn)
        rows.append(
            [number, year, text, " ".join(drawn[1, 2:4]), drawn[5, 5] * (number % 2), drawn[7, 1], text.upper()]
        )
    with Path("corpus.csv").open("w") as file:
        csv.writer(file).writerows([["id", "year", "text", "ship", "port", "owner", "translation"], *rows])
    for name, texts in {"some": [row[2] for row in rows[::50]], "few": [row[2][:40] for row in rows[::500]]}.items():
        Path(f"{name}.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    dates = evalkit.new_task("tasks/dates", "dating", "corpus.csv", step=10)
    qa = evalkit.new_task("tasks/qa", "qa", "corpus.csv", questions=dict.fromkeys(["ship", "port", "owner"], "?"))
    Path("sent").mkdir()
    for n in range(3):
        runs = {
            dates: {
                d.id: dates.scale.labels[(d.year // 10 + random.randint(2)) % 10] for d in evalkit.load_split(dates)
            },
            qa: {f"{d.id}:{a}": d.text[: random.randint(20)] for d in evalkit.load_split(qa) for a in qa.questions},
        }
        for task, run in runs.items():
            lines = (json.dumps({"task": task.name, "id": key, "prediction": v}) for key, v in run.items())
            Path(f"sent/{task.name}{n}.jsonl").write_text("\n".join(lines))
    Path("grid.toml").write_text('format = 1\n[[grid]]\ntask = "dates"\nrecipes = ["tfidf-lr", "majority"]\n')


def measure(size: int, jobs: list[tuple[str, str, str]]) -> list[tuple[float, float, float]]:
    """For each job, the command's seconds and megabytes, and the function's seconds."""

    def filled(text: str, folder: str) -> str:
        return text.replace("OUT", folder).replace("SOME", str(size // 100)).replace("FEW", str(size // 500))

    with scratch():
        Path("tasks").mkdir()
        os.environ |= {"EVALKIT_TASKS": "tasks", "EVALKIT_HOME": "home"}
        prepare(size)
        return [
            (
                *cost(EVALKIT, *filled(command, "cli").split())[:2],
                float(cost(sys.executable, "-c", CALL.format(function, filled(arguments, "api"))).output),
            )
            for command, function, arguments in jobs
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1000, help="the usual size")
    parser.add_argument("--no-neural", action="store_true")
    given = parser.parse_args()
    jobs = JOBS + NEURAL_JOBS * (not given.no_neural)
    rows = [
        [
            job[0].replace("OUT/", "").split(" -")[0],
            *(x for a, b in zip(usual, large, strict=True) for x in (a, b / a)),
        ]
        for job, usual, large in zip(jobs, *(measure(n * given.documents, jobs) for n in (1, 10)), strict=True)
    ]
    show(["command", "s", "× at 10×", "MB", "× at 10×", "function, s", "× at 10×"], rows)
