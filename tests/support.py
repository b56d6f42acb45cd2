"""What the tests share: the command line, the examples, and files of records."""

import json
import os
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

from click.testing import CliRunner

import evalkit
from evalkit.cli import main

ROOT = Path(__file__).parent.parent
CAMPAIGN = ROOT / "examples/campaign"
HARBOUR = CAMPAIGN / "harbour.csv"
EVALKIT = [sys.executable, "-m", "evalkit"]


def cli(*arguments, code=0, input=None):
    """Run a command in this process. An exception that would be a traceback fails the test."""
    result = CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)
    assert code is None or result.exit_code == code, result.output
    return result


def refusal(*arguments, code=1):
    return cli(*arguments, code=code).stderr


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--format", "json", **options).stdout)


def process(*arguments, code=0, env=None, **options):
    """Run a command as a process of its own."""
    command, environment = [*EVALKIT, *map(str, arguments)], os.environ | (env or {})
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, **options)
    assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
    return done


def start(*arguments):
    return subprocess.Popen([*EVALKIT, *map(str, arguments)], stderr=subprocess.PIPE, encoding="utf-8")


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write(path, content):
    """Write bytes, text or records as they are, and give the path."""
    content = content if isinstance(content, str | bytes) else jsonl(content)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(path)


def gold_run(task, split="test"):
    """The gold, as the records of a run."""
    task, records = evalkit.get_task(task), []
    for document in evalkit.load_split(task, split):
        if task.scale:
            answers = {document.id: task.scale.label(task.scale.code_of_years(document.years))}
        else:
            answers = {f"{document.id}:{a}": spans[-1].text if spans else "" for a, spans in document.answers.items()}
        records += [{"task": task.name, "id": key, "prediction": value} for key, value in answers.items()]
    return records


def spoilt_run(task, every, split="test"):
    """The gold, with a wrong prediction in every so many."""
    records, scale = gold_run(task, split), evalkit.get_task(task).scale
    for record in records[::every]:
        record["prediction"] = scale.label(int(scale.code(record["prediction"]) == 0)) if scale else "wrong words"
    return records


def squad(answers, context="A text."):
    """SQuAD JSON with a paragraph for each question, from {id: gold answers}."""
    questions = [{"id": key, "question": "?", "answers": [{"text": a} for a in gold]} for key, gold in answers.items()]
    return json.dumps({"data": [{"paragraphs": [{"context": context, "qas": [one]} for one in questions]}]})


def tree(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def is_change(event, details):
    return event in ("os.rename", "os.remove") or (event == "open" and "w" in str(details[1]))


def is_any_call(event, details):
    return event in ("open", "os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod")


def survives(step, work, is_step=is_change):
    """Do the work in a child that dies, with no clean-up, before its `step`-th step on the file system."""
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, 9)
        return code == 0
    steps = count()

    def die(event, details):
        if is_step(event, details) and next(steps) == step:
            os._exit(9)

    try:
        sys.addaudithook(die)
        work()
        os._exit(0)
    finally:
        os._exit(1)
