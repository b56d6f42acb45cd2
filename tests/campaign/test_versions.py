"""A correction inherits every setting and task, and moves no document."""

import csv
import random
import shutil
from pathlib import Path

import pytest
from campaign.tables import PLACE, add, invented, new, places, refused, release, split, table, task
from msgspec.structs import replace
from support import ROOT, cli, gold_run, tree, write

import evalkit

FIRST_RELEASE = ROOT / "tests/released/0.1.0"


def correct(rows, version=2, name="diary", code=0):
    return cli("task", "new", f"private/{name}", "--from", table(rows), "--version", version, code=code)


def test_every_setting_and_task_is_inherited():
    rows = [{"key": row.pop("id"), "body text": row.pop("text"), "penned": row.pop("year")} | row for row in invented()]
    layout = ("--id-column", "key", "--text-column", "body text", "--year-column", "penned")
    settings = ("--language", "nl", "--title", "Days", "--metric", "accuracy", "--licence", "CC0")
    new(rows, *layout, *settings, "--slices", 50, "--public-column", "ink", "--shares", "50,0,50")
    add("places", *PLACE, "--many", "place")
    add("periods", "--period", "Old=1800-1879", "--period", "New=1880-1899")
    definition = Path("private/diary/tasks.toml")
    own = definition.read_text().partition("[tasks.diary]")[2].partition("[tasks.places]")[0]
    write(definition, definition.read_text() + "\n[tasks.by-hand]" + own.replace("tasks.diary", "tasks.by-hand"))
    write("private/diary/README.md", task().card.replace("Not stated.", "Some pages are lost."))
    before = task().corpus
    correct(rows)
    after = task().corpus
    assert after == replace(before, tasks={name: replace(one, version="2") for name, one in before.tasks.items()})
    assert len(after.tasks) == 4 and "Some pages are lost." in task().card and "Version 2." in task().card
    assert task("places@1").corpus == before


def test_the_encoding_is_inherited():
    rows = [row | {"text": row["text"] + " café"} for row in invented()]
    write("old.csv", Path(table(rows)).read_text(encoding="utf-8").encode("cp1252"))
    cli("task", "new", "private/diary", "--kind", "dating", "--from", "old.csv", "--encoding", "cp1252")
    cli("task", "new", "private/diary", "--from", "old.csv", "--version", 2)
    assert split("test")[0].text.endswith("café")


def test_labels_stay_when_the_years_shrink_and_grow_on_their_grid():
    rows = invented()
    new(rows, "--slices", 25)
    correct([row | {"year": "1770"} if n == 0 else row for n, row in enumerate(rows[:30])])
    assert task().scale.labels == ("1750-1774", "1775-1799", *task("diary@1").scale.labels)


@pytest.mark.parametrize("has_ids", [True, False], ids=["ids", "numbered rows"])
@pytest.mark.parametrize("seed", range(4))
def test_no_document_moves_or_changes_its_id(seed, has_ids):
    dice = random.Random(seed)
    everything = invented(90, seed)
    dice.shuffle(everything)
    rows, spare = everything[:60], everything[60:]
    where = {}
    for version in (1, 2, 3):
        written = [{key: value for key, value in row.items() if has_ids or key != "id"} for row in rows]
        new(written, "--version", version)
        found = places()
        for row in rows:
            assert where.setdefault(row["id"], found[row["text"]]) == found[row["text"]]
        assert len({key for _, key in where.values()}) == len(where)
        assert abs(len(split("test")) - 0.3 * len(rows)) < 4
        for row in dice.sample(rows, 10):
            row |= dice.choice([{"text": row["text"].replace("a", "o", 1) + " Calm."}, {"year": "1850"}])
        rows, spare = spare[:10] + rows[5:], rows[:5] + spare[10:]  # some leave, and come back later
        dice.shuffle(rows)
    release()


def test_a_text_that_is_written_anew_is_known_by_its_id():
    rows = invented()
    new(rows)
    before = places()[rows[0]["text"]]
    rows[0]["text"] = "Quite another transcription of the page."
    correct(rows)
    assert places()[rows[0]["text"]] == before


def test_a_changed_split_or_group_moves_nothing(caplog):
    rows = [row | {"group": row["id"]} for row in invented(splits=["train", "test"])]
    new(rows)
    before = places()
    rows[0] |= {"split": "test", "group": rows[1]["group"]}
    correct(rows)
    assert rows[0]["id"] in caplog.text and places() == before


def test_a_new_test_document_cannot_repeat_what_was_ever_public():
    rows = invented(splits=["train", "test"])
    new(rows)
    correct(rows[1:])
    again = [row | {"id": f"again-{n}", "split": "test"} for n, row in enumerate([rows[0], rows[0], rows[2]])]
    correct(rows[1:] + again, 3)
    assert {row["text"] for row in again}.isdisjoint(document.text for document in split("test"))


def test_a_hidden_text_that_is_mended_into_a_public_one_is_refused():
    rows = invented(splits=["train", "test"])
    new(rows)
    before = tree("private")
    rows[1]["text"] = rows[0]["text"] + " too"
    message = correct(rows, code=1).stderr
    assert all(word in message for word in ("leak", rows[0]["id"], rows[1]["id"])) and tree("private") == before


def test_an_edited_split_is_mended_by_a_version():
    new(invented())
    path = Path("private/diary/splits/test.jsonl")
    write(path, path.read_text().replace('"year":18', '"year":17', 1))
    correct(invented())
    assert min(document.year for document in split("test")) >= 1800


@pytest.mark.parametrize("name", ["harbour", "ships", "years"])
def test_a_folder_of_the_first_release_takes_a_correction(name):
    shutil.copytree(FIRST_RELEASE / "private", "private")
    with (FIRST_RELEASE / "log.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    before, old = places(f"private/{name}"), task(name)
    correct([row | {"text": row["text"] + " Calm." * (n < 9)} for n, row in enumerate(rows)], 3, name)
    after = {text.removesuffix(" Calm."): place for text, place in places(f"private/{name}").items()}
    assert after == before
    now = task(name)
    assert (now.questions, now.definition.step, now.definition.primary) == (
        old.questions,
        old.definition.step,
        old.definition.primary,
    )


def test_a_folder_of_the_first_release_takes_the_tasks_that_its_gold_allows():
    shutil.copytree(FIRST_RELEASE / "private/harbour", "private/diary")
    add("decades", "--slices", 10)
    assert evalkit.score(gold_run(task("decades")), task("decades"))[0].value == 1
    assert "--version" in refused(add("ships", "--kind", "qa", code=None))
    cli("task", "new", "private/diary", "--from", FIRST_RELEASE / "log.csv", "--version", 2)
    add("boats", "--kind", "qa")
    assert list(task("boats").questions) == ["ship", "master", "cargo"]


def test_a_qa_folder_of_the_first_release_keeps_its_questions_beside_another_task():
    shutil.copytree(FIRST_RELEASE / "private/ships", "private/diary")
    add("cargo", "--question", "cargo=What is aboard?")
    assert list(task("ships").questions) == ["ship", "cargo"] and task("cargo").questions == {
        "cargo": "What is aboard?"
    }
    assert [d.answers["cargo"] for d in split("test", "cargo")] == [d.answers["cargo"] for d in split("test", "ships")]
