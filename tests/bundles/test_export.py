"""Bundles for Codabench and EvalAI: their rules, their scores, and what they keep from participants."""

import ast
import io
import json
import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
import yaml
from board.steps import add_phases, log_rows, own_task
from support import HARBOUR, ROOT, cli, gold_run, process, spoilt_run, write

import evalkit
from evalkit.bundles import codabench
from evalkit.bundles.export import export_board
from evalkit.files.write_table import write_table

IMAGE = ("--docker-image", "someone/scoring")  # with it, no library is fetched


@pytest.fixture
def campaign(monkeypatch):
    """A dating and a QA task on one corpus, with a practice phase that is over and a sealed one that is open."""
    own_task(monkeypatch, HARBOUR, step=50)
    cli("task", "add", "private/log", "boats", "--kind", "qa", "--question", "ship=Which ship is it?")
    cli("leaderboard", "init", "board", "--task", "log", "--task", "boats", "--title", "<b>Logs</b> & boats")
    add_phases(until="2999-03-01")


def export(*options, to="codabench", output="out.zip", code=0):
    return cli("leaderboard", "export", "board", "--to", to, "-o", output, *options, code=code)


def members(content):
    with zipfile.ZipFile(io.BytesIO(content) if isinstance(content, bytes) else content) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def unpack(content, folder):
    for name, data in members(content).items():
        write(Path(folder, name), data)


def score_as_codabench(bundle, phase, files, *flags):
    """Returns the scores, or else the error log."""
    app = Path(f"app-{len(list(Path().glob('app-*')))}").resolve()
    unpack(bundle["scoring_program.zip"], app / "program")
    unpack(bundle[f"reference_data/{phase}.zip"], app / "input/ref")
    for name, content in (files | {"metadata": "exitCode: null\n"}).items():
        write(app / "input/res" / name, content)
    command = [sys.executable, "-I", *flags, "score.py", app / "input/ref", app / "input/res", app / "output"]
    done = subprocess.run(
        command, cwd=app / "program", env={"EVALKIT_HOME": app.parent}, capture_output=True, text=True
    )
    assert (app / "output/scores.json").exists() == (done.returncode == 0)
    return done.stderr if done.returncode else json.loads((app / "output/scores.json").read_bytes())


def assert_no_hidden_gold(files):
    """Test documents are public without gold or source ids; the ids of the log hold their years."""
    hidden = {document.id for document in evalkit.load_split("log")}
    for name, content in files.items():
        assert b"log-18" not in content and b"log-19" not in content
        for line in content.splitlines() if name.endswith(".jsonl") else ():
            record = json.loads(line)
            if record["id"].partition(":")[0] in hidden:
                assert set(record) == {"id", "text"} or record["prediction"] in ("", "1800-1849")


def test_codabench_gets_a_bundle_for_each_task(campaign):
    assert "holds the hidden gold" in export(*IMAGE).stderr
    assert not Path("out.zip").exists() and Path("out-boats.zip").stat().st_mode & 0o077 == 0
    bundle = members("out-log.zip")
    competition = yaml.safe_load(bundle["competition.yaml"])
    practice, evaluation = competition["phases"]
    assert (practice["end"], evaluation["start"]) == ("2020-02-16 11:59:59", "2020-02-16 12:00:00")
    assert practice["max_submissions"] > 1000 and evaluation["max_submissions"] == 2
    assert competition["leaderboards"][0]["hidden"] and competition["docker_image"] == IMAGE[1]
    for name in ("out-log.zip", "out-boats.zip"):
        files = members(name)
        assert_no_hidden_gold(members(files["public_data.zip"]) | members(files["starting_kit.zip"]))

    run = spoilt_run("log", 4)
    scores = score_as_codabench(bundle, "evaluation", {"sub/run.jsonl": run, "README.md": "Ours."})
    assert scores == {"macro_f1": pytest.approx(evalkit.score(run)[0].value)}
    example = members(bundle["starting_kit.zip"])["example-dev.jsonl"]
    assert "date_error" in score_as_codabench(bundle, "practice", {"example.jsonl": example})

    log = score_as_codabench(bundle, "evaluation", {"run.jsonl": [run[0] | {"prediction": "soon"}, *run[1:-1]]})
    assert log.startswith('run.jsonl:1: "soon" is not a label') and "1 of" in log and "--" not in log
    assert "it holds 2 files" in score_as_codabench(bundle, "evaluation", {"a.jsonl": run, "b.jsonl": run})


@pytest.mark.install
def test_the_program_needs_nothing_but_python(campaign):
    export("--task", "boats")
    bundle = members("out.zip")
    assert yaml.safe_load(bundle["competition.yaml"])["docker_image"].startswith("python:3.")
    lists = [line | {"prediction": [line["prediction"] or "a", "b"]} for line in spoilt_run("boats", 3)]
    expected = {"f1": pytest.approx(evalkit.score(lists)[0].value)}
    assert score_as_codabench(bundle, "evaluation", {"run.jsonl": lists}, "-S") == expected
    write_table("run.xlsx", ["id", "prediction"], [[line["id"], line["prediction"]] for line in gold_run("boats")])
    assert score_as_codabench(bundle, "evaluation", {"run.xlsx": Path("run.xlsx").read_bytes()}, "-S") == {"f1": 100}


def test_evalai_gets_a_phase_for_each_task_and_phase(campaign):
    export(to="evalai")
    bundle = members("out.zip")
    challenge = yaml.safe_load(bundle["challenge_config.yaml"])
    phases = zip(challenge["challenge_phases"], challenge["challenge_phase_splits"], strict=True)
    seen = {phase["codename"]: (phase["max_submissions"] == 2, split["visibility"]) for phase, split in phases}
    assert seen == {
        f"{task}-{p}": v for task in ("log", "boats") for p, v in [("practice", (False, 3)), ("evaluation", (True, 1))]
    }
    assert b"&lt;b&gt;Logs" in bundle["templates/description.html"]
    assert_no_hidden_gold(members(bundle["public/log.zip"]) | members(bundle["public/boats.zip"]))

    unpack(bundle["evaluation_script.zip"], "challenge")
    ast.parse(Path("challenge/__init__.py").read_text(), feature_version=(3, 7))
    gold = write("gold.zip", bundle["annotations/boats-evaluation.zip"])
    run = write("upload.txt", spoilt_run("boats", 4))
    call = f"import challenge, json; print(json.dumps(challenge.evaluate('{gold}', '{run}', 'boats-evaluation')))"
    *log, reply = subprocess.check_output(
        [sys.executable, "-c", call], env={"EVALKIT_PYTHON": sys.executable}
    ).splitlines()
    result = [{"boats-evaluation": {"f1": pytest.approx(evalkit.score(run)[0].value)}}]
    assert json.loads(reply) == {"result": result, "submission_result": {}}  # which the participant can read
    assert log == [b"upload.txt is valid: 72 predictions for boats (test)."]


def test_live_scores_on_hidden_gold_are_rounded_and_lower_may_be_better(monkeypatch):
    own_task(monkeypatch)
    cli("leaderboard", "init", "board", "--task", "log")
    (made,) = export_board("board", "out.zip", to="codabench", docker_image=IMAGE[1])
    (board,) = yaml.safe_load(members("out.zip")["competition.yaml"])["leaderboards"]
    (column,) = board["columns"]
    assert (column["key"], column["sorting"], board["hidden"]) == ("date_error", "asc", False)
    assert 0 < made.rehearsals[0].value == round(made.rehearsals[0].value, column["precision"])


def test_before_the_test_inputs_are_out_a_bundle_publishes_none(monkeypatch):
    own_task(monkeypatch)
    cli("leaderboard", "init", "board", "--task", "log", "--stage", "train")
    export(*IMAGE)
    bundle = members("out.zip")
    public = members(bundle["public_data.zip"]) | members(bundle["starting_kit.zip"])
    public |= {name: page for name, page in bundle.items() if name.startswith("pages/")}
    assert not any(document.id.encode() in data for document in evalkit.load_split("log") for data in public.values())


def test_a_bundle_stays_out_of_public_folders(campaign):
    cli("leaderboard", "build", "board", "-o", "site")
    cli("task", "release", "private/log", "-o", "release")
    Path("link").symlink_to("site")
    for output in ("board/out.zip", "site/files/out.zip", "release/out.zip", "link/out.zip"):
        assert "is made to be public" in export(to="evalai", output=output, code=1).stderr
    assert not list(Path().rglob("*.zip"))


def test_public_parts_pass_the_gate_and_the_gold_is_needed(campaign, monkeypatch):
    card = Path("private/log/README.md")
    write(card, card.read_text() + evalkit.load_split("log")[0].text)
    assert "leak:" in export(*IMAGE, code=1).stderr
    monkeypatch.delenv("EVALKIT_TASKS")
    assert "has no gold for test" in export(*IMAGE, code=2).stderr
    assert not list(Path().glob("*.zip"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [(b"scoring.figures(result))", b'{"macro_f1": 1.0})', "it gave"), (b"(task,) =", b"(task, _) =", "(ValueError)")],
)
def test_a_program_that_fails_its_rehearsal_is_not_written(campaign, monkeypatch, old, new, cause):
    files, worker = codabench.program_files(), "evalkit/bundles/programs/worker.py"
    monkeypatch.setattr(codabench, "program_files", lambda: files | {worker: files[worker].replace(old, new)})
    assert cause in export(*IMAGE, code=1).stderr and not list(Path().glob("*.zip"))


def test_a_plug_ins_kind_and_metric_travel_with_the_program():
    points = tomllib.loads((ROOT / "examples/plugin/pyproject.toml").read_text())["project"]["entry-points"]
    sections = [f"[{group}]\n{name} = {value}" for group in points for name, value in points[group].items()]
    write("packages/topics-1.dist-info/METADATA", "Name: topics\nVersion: 1\n")
    write("packages/topics-1.dist-info/entry_points.txt", "\n".join(sections))
    places = [Path("packages").resolve(), ROOT / "examples/plugin", ROOT]
    env = {"PYTHONPATH": os.pathsep.join(map(str, places)), "EVALKIT_TASKS": "private"}
    rows = write("rows.jsonl", [{"text": row["text"], "label": row["cargo"] or "none"} for row in log_rows()])
    Path("private").mkdir()
    process(
        "task", "new", "private/cargo", "--kind", "topics", "--from", rows, "--metric", "balanced_accuracy", env=env
    )
    process("leaderboard", "init", "board", "--task", "cargo", env=env)
    done = process("leaderboard", "export", "board", "--to", "evalai", "-o", "out.zip", env=env)
    assert "a trial run has balanced_accuracy 0." in done.stdout
