"""Every command that takes an input, and its Python function, at a usual size and at ten times that.

The corpus is random: Zipf-distributed made-up words that drift with the year.
"""

import argparse
import csv
import json
import os
import shutil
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
    ("task add OUT/d decades --slices 10", "add_task", "'OUT/d', 'decades', step=10"),
    ("task new OUT/d --from corpus.csv --version 2", "new_task", "'OUT/d', None, 'corpus.csv', version='2'"),
    ("task check tasks/dates", "check_task", "'tasks/dates'"),
    ("task release tasks/dates -o OUT/r", "release_task", "'tasks/dates', 'OUT/r'"),
    ("data preview corpus.csv", "preview_data", "'corpus.csv'"),
    (
        "data export --task qa --format label-studio -o OUT/l.json",
        "export_data",
        "'qa', format='label-studio', output='OUT/l.json'",
    ),
    ("data export --task qa --format brat -o OUT/brat", "export_data", "'qa', format='brat', output='OUT/brat'"),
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
    (
        "score sent/qa0.jsonl --errors OUT/e.csv",
        "write_errors",
        "evalkit.Scorer().errors('sent/qa0.jsonl'), 'OUT/e.csv'",
    ),
    ("compare sent/qa0.jsonl sent/qa1.jsonl", "compare", "['sent/qa0.jsonl', 'sent/qa1.jsonl']"),
    ("baseline run tfidf-lr --task dates", "run_baseline", "'tfidf-lr', 'dates'"),
    ("baseline run ordinal-dater --task dates --save OUT/m", "run_baseline", "'ordinal-dater', 'dates', save='OUT/m'"),
    ("baseline predict OUT/m corpus.csv", "predict", "'OUT/m', 'corpus.csv'"),
    (
        "baseline run median-year --task dates --also some.csv",
        "run_baseline",
        "'median-year', 'dates', also='some.csv'",
    ),
    (
        "baseline run qa-crf --task qa --train-size SOME --save OUT/c",
        "run_baseline",
        "'qa-crf', 'qa', train_size=SOME, save='OUT/c'",
    ),
    ("baseline predict OUT/c corpus.csv -o OUT/p.html", "predict", "'OUT/c', 'corpus.csv').write('OUT/p.html'"),
    ("baseline tune tfidf-lr --task dates --trials 1 --folds 2", "tune", "'tfidf-lr', 'dates', trials=1, folds=2"),
    ("baseline sweep grid.toml -o OUT/s", "sweep", "'grid.toml', 'OUT/s'"),
    ("leaderboard init OUT/b --task qa --task dates", "init_board", "'OUT/b', ['qa', 'dates']"),
    ("leaderboard add OUT/b sent --team a --baseline", "add_runs", "'OUT/b', 'sent', 'a', baseline=True"),
    ("leaderboard check OUT/b", "check_board", "'OUT/b'"),
    ("leaderboard build OUT/b -o OUT/site", "build_board", "'OUT/b', 'OUT/site'"),
    ("leaderboard verify OUT/b OUT/site", "verify_board", "'OUT/b', 'OUT/site'"),
    ("leaderboard list OUT/b", "list_runs", "'OUT/b'"),
    ("leaderboard withdraw OUT/b KEY --reason x", "withdraw_run", "'OUT/b', 'KEY', reason='x'"),
    ("leaderboard export OUT/b --to evalai -o OUT/e.zip", "export_board", "'OUT/b', 'OUT/e.zip', to='evalai'"),
    ("leaderboard update OUT/b --stage gold", "update_board", "'OUT/b', stage='gold'"),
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
CALL = "import evalkit, time; f = evalkit.{}; t = time.process_time(); f({}); print(time.process_time() - t)"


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
    evalkit.new_task("tasks/dates", "dating", "corpus.csv", step=10)
    qa = evalkit.add_task("tasks/dates", "qa", kind="qa", questions=dict.fromkeys(["ship", "port", "owner"], "?"))
    dates = evalkit.get_task("dates")
    with Path("some.csv").open("w") as file:
        csv.writer(file).writerows([["year", "text"], *([row[1], row[2][::-1]] for row in rows[::20])])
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
    """For each job, the command's CPU seconds and megabytes, and the function's CPU seconds."""

    def filled(text: str, folder: str) -> str:
        shutil.rmtree("home/boards", ignore_errors=True)  # so that a board is scored, and not read from the cache
        key = min((path.name for path in Path(folder).glob("b/runs/[!.]*")), default="")
        for name, value in {"OUT": folder, "KEY": key, "SOME": size // 100, "FEW": size // 500}.items():
            text = text.replace(name, str(value))
        return text

    figures = []
    with scratch():
        Path("tasks").mkdir()
        os.environ |= {"EVALKIT_TASKS": "tasks", "EVALKIT_HOME": "home"}
        prepare(size)
        for command, function, arguments in jobs:
            whole = cost(EVALKIT, *filled(command, "cli").split())
            call = cost(sys.executable, "-c", CALL.format(function, filled(arguments, "api")))
            figures.append((whole.cpu_seconds, whole.megabytes, float(call.output)))
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1000, help="the usual size")
    parser.add_argument("--no-neural", action="store_true")
    given = parser.parse_args()
    jobs = JOBS + NEURAL_JOBS * (not given.no_neural)
    rows = [
        [
            job[0].replace("OUT/", "")[:60],
            *(x for a, b in zip(usual, large, strict=True) for x in (a, b / a)),
        ]
        for job, usual, large in zip(jobs, *(measure(n * given.documents, jobs) for n in (1, 10)), strict=True)
    ]
    show(["command", "s", "× at 10×", "MB", "× at 10×", "function, s", "× at 10×"], rows)
