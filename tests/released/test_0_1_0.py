"""What 0.1.0 stored opens whole, gives the figures that it gave, and takes a rebuild. `make.sh` made the folder."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from support import cli, cli_json, refusal, tree, write

import evalkit

STORED = Path(__file__).parent / "0.1.0"


@pytest.fixture(autouse=True)
def in_a_copy(in_an_empty_folder, fresh_home, monkeypatch):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    monkeypatch.setenv("EVALKIT_TASKS", str(Path("private").resolve()))


def stored(name):
    text = (STORED / name).read_text(encoding="utf-8")
    return [json.loads(line) for line in text.splitlines()] if name.endswith(".jsonl") else json.loads(text)


def assert_same_figures(now, then):
    """Later releases add metrics, and may work out intervals in another way."""
    assert (now["task"], now["version"], now["n"]) == (then["task"], then["version"], then["n"])
    assert {name: now["metrics"][name] for name in then["metrics"]} == pytest.approx(then["metrics"])


def places(results):
    """Where each run stands on a site."""
    found = {}
    for task in results["tasks"]:
        for row in task["rows"]:
            place = (row["team"], row["status"], row["rank"], "baseline" in row["marks"], round(row["value"], 2))
            found[task["task"], row["key"]] = place
    return found


@pytest.mark.parametrize(
    ("task", "folder"),
    [("harbour", "harbour"), ("ships", "ships"), ("years", "years"), ("years@1", "years/versions/1")],
)
def test_a_task_has_every_document(task, folder):
    for split in ("train", "dev", "test"):
        lines = stored(f"private/{folder}/splits/{split}.jsonl")
        assert [(d.id, d.text) for d in evalkit.load_split(task, split)] == [(d["id"], d["text"]) for d in lines]


def test_runs_have_their_scores_and_records():
    for then in stored("expected/scores.json"):
        (now,) = cli_json("score", then["run"], "--task", then["task"])
        assert_same_figures(now, then)
        assert then["info"].items() <= now["info"].items()


def test_the_older_version_of_a_task_has_its_score():
    (now,) = cli_json("score", "runs/years.jsonl", "--task", "years@1")
    assert_same_figures(now, stored("expected/years-version-1.json")[0])


def test_a_run_can_be_made_again_in_its_place():
    cli("baseline", "run", "majority", "--task", "harbour", "-o", "runs/tfidf-lr.jsonl")
    assert evalkit.score("runs/tfidf-lr.jsonl")[0].info.recipe == "majority"


def test_a_task_takes_another_version():
    write("private/years/notes.txt", "mine")
    cli("task", "new", "private/years", "--kind", "dating", "--from", "log.csv", "--version", "3")
    assert Path("private/years/notes.txt").read_text() == "mine"
    assert tree("private/years/versions/1") == tree(STORED / "private/years/versions/1")
    assert tree("private/years/versions/2/splits") == tree(STORED / "private/years/splits")
    then = stored("expected/years-version-1.json")[0]  # the correction is undone
    assert evalkit.score("runs/years.jsonl", "years")[0].value == pytest.approx(then["metrics"][then["primary"]])


def test_a_release_serves_a_participant(monkeypatch):
    monkeypatch.delenv("EVALKIT_TASKS")
    cli("validate", "runs/majority.jsonl", "--tasks-dir", "release")
    assert len(evalkit.load_split("harbour", "train", tasks_dir="release")) == 48


def test_a_release_takes_a_rebuild_of_its_own_task_only():
    write("release/splits/notes.txt", "mine")
    assert "release" in refusal("task", "release", "private/ships", "-o", "release")
    cli("task", "release", "private/harbour", "-o", "release")
    assert tree("release/splits") == tree(STORED / "release/splits") | {"notes.txt": b"mine"}


def test_a_board_ranks_as_it_did_and_rebuilds_its_site():
    own = [write(f"site/{name}", "mine") for name in ("CNAME", "tasks/guide.html", "tasks/harbour/guide.txt")]
    cli("leaderboard", "build", "board", "-o", "site")
    cli("leaderboard", "build", "board", "-o", "fresh")
    assert places(json.loads(Path("site/results.json").read_bytes())) == places(stored("site/results.json"))
    assert tree("site") == tree("fresh") | {path.relative_to("site").as_posix(): b"mine" for path in own}
    assert tree(STORED / "board").items() <= tree("board").items()


def test_a_board_takes_another_run():
    cli("leaderboard", "add", "board", "runs/majority.jsonl", "--team", "Sextant")
    cli("leaderboard", "build", "board", "-o", "site")
    cli("leaderboard", "verify", "board", "site")
    teams = [place[:2] for place in places(json.loads(Path("site/results.json").read_bytes())).values()]
    assert ("Sextant", "late") in teams


def test_a_sweep_goes_on_from_its_cells():
    write("sweep/notes.txt", "mine")
    done = evalkit.sweep("grid.toml", "sweep")
    with (STORED / "sweep/table.csv").open(encoding="utf-8") as table:
        assert [row[-2:] for row in done.rows] == [row[-2:] for row in csv.reader(table)][1:]
    assert tree("sweep/cells") == tree(STORED / "sweep/cells")
    assert Path("sweep/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("model", "columns"),
    [
        ("ordinal-dater", ["year", "earliest", "latest"]),
        ("qa-one-pass", ["ship", "ship_offsets", "cargo", "cargo_offsets"]),
        ("qa-finetune", ["ship", "ship_offsets", "cargo", "cargo_offsets"]),
    ],
)
def test_a_model_predicts_as_it_did(model, columns):
    if model.startswith("qa"):
        pytest.importorskip("torch")
    texts = evalkit.read_documents("documents.csv")
    table = evalkit.predict(f"models/{model}", [{"id": d.id, "text": d.text} for d in texts]).to_frame().fillna("")
    then = [["" if row[name] is None else row[name] for name in columns] for row in stored(f"expected/{model}.jsonl")]
    assert table[columns].to_numpy().tolist() == then


def test_a_models_folder_takes_another_model():
    write("models/qa-one-pass/encoder/notes.txt", "mine")
    cli("baseline", "run", "ordinal-dater", "--task", "harbour", "--save", "models/qa-one-pass", "-o", "new.jsonl")
    left = [name for name in tree("models/qa-one-pass") if name.startswith(("encoder/", "heads"))]
    assert left == ["encoder/notes.txt"]
    assert len(evalkit.predict("models/qa-one-pass", "documents.csv").to_frame()) == 10
