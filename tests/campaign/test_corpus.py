"""One corpus, many tasks: parts, `task add`, metadata, ids, and documents without gold."""

import random
import shutil
from collections import Counter
from itertools import count
from pathlib import Path

import pytest
from campaign.tables import PLACE, add, invented, lines, new, nonsense, places, refused, release, split, table, task
from support import CAMPAIGN, HARBOUR, ROOT, cli, cli_json, gold_run, survives, tree, write

import evalkit
from evalkit.authoring.add import add_task
from evalkit.kinds.registry import BUILT_IN

SPLITS = ["train", "Train", "validation", "test", "Letters Home"]


def sizes(name="diary"):
    return {key: len(split(key, name)) for key in task(name).definition.splits}


def test_a_split_column_fixes_the_parts():
    rows = invented(splits=SPLITS)
    new(rows)
    names = {"Train": "train", "validation": "dev", "Letters Home": "letters-home"}
    found = places()
    assert [found[row["text"]][0] for row in rows] == [names.get(row["split"], row["split"]) for row in rows]
    release()
    assert sorted(tree("release/splits")) == ["dev.jsonl", "test.jsonl", "train.jsonl"]
    assert not any(b"letters" in content for content in tree("release").values())


def test_parts_have_any_names():
    rows = [row | {"fold": ("fit", "fit", "final")[n % 3]} for n, row in enumerate(invented())]
    assert "--test" in refused(new(rows, "--split-column", "fold", code=None))
    assert "--train" in refused(new(rows, "--split-column", "fold", "--test", "final", code=None))
    new(rows, "--split-column", "fold", "--train", "fit", "--test", "final")
    assert sizes() == {"train": 40, "test": 20}


@pytest.mark.parametrize(
    ("splits", "options", "cause"),
    [
        (["train", "test", ""], [], "table.csv:4: its split is empty"),
        (["train", "test", "../up"], [], "cannot name a part"),
        (["train", "test"], ["--shares", "80,10,10"], "--shares"),
        (["train", "test"], ["--dev", "tset"], 'Did you mean "test"'),
        (None, ["--kind", "qa", "--slices", 50], "--slices means nothing"),
        (None, ["--question", "place=Where?"], "--question means nothing"),
        (None, ["--slices", 10, "--period", "All=1800-1899"], "not both"),
        (None, ["--version", "../2"], "cannot name a version"),
        (None, ["--period", "Early=1800-1849"], "in no period"),
        (None, ["--public-column", "year"], "holds gold"),
        (None, ["--public-column", "inc"], 'Did you mean "ink"'),
    ],
)
def test_refusals_write_nothing(splits, options, cause):
    assert cause in refused(new(invented(splits=splits), *options, code=None))
    assert not Path("private/diary").exists()


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TypeError, match="slices"):
        evalkit.new_task("diary", "dating", invented(), slices=10)


def test_a_marked_test_text_that_repeats_train_is_left_out(caplog):
    rows = invented(splits=["train", "test"])
    rows[1]["text"] = rows[0]["text"].upper() + " again"
    new(rows)
    assert rows[1]["id"] in caplog.text
    assert sizes() == {"train": 30, "test": 29}


def test_tasks_share_parts_and_ids_and_each_sees_its_own_gold():
    new(invented(splits=SPLITS), "--slices", 20, "--language", "nl", "--metric", "accuracy")
    before = places()
    add("letters", "--test", "letters home")
    add("years", "--slices", 1)
    add("places", *PLACE)
    assert places() == before
    letters, years = task("letters").definition, task("years").definition
    assert (letters.step, letters.primary, letters.language) == (20, "accuracy", "nl")
    assert (years.step, years.primary, years.language) == (1, "date_error", "nl")
    assert {d.id for d in split("test", "letters")} == {key for part, key in before.values() if part == "letters-home"}
    assert all(d.year and d.answers is None for d in split("train", "years")) and not task("years").questions
    assert all(d.year is None and d.answers["place"] for d in split("train", "places"))
    for name, best in (("letters", 1), ("years", 0), ("places", 100)):
        assert evalkit.score(gold_run(task(name)), task(name))[0].value == best
    cli("task", "check", "private/diary")
    assert "has a task Years already" in refused(add("Years", code=None))


def test_qa_tasks_have_their_own_questions_and_a_date_comes_later():
    rows = [row | {"first": row["text"].split()[0], "penned": row.pop("year")} for row in invented()]
    new(rows, *PLACE)
    add("wording", "--question", "place=Which town?", "--question", "first=Which word opens it?", "--many", "first")
    add("dates", "--kind", "dating", "--year-column", "penned")
    assert task().questions == {"place": "Where?"} and task().definition.many == ()
    assert task("wording").questions["place"] == "Which town?" and task("wording").definition.many == ("first",)
    assert {tuple(d.answers) for d in split("test")} == {("place",)}
    assert {d.year for d in split("test", "dates")} <= set(range(1800, 1900))
    new(rows, *PLACE, "--version", 2)
    assert task("dates").definition.version == "2"


def test_a_task_does_without_a_dev_that_has_no_gold_for_it():
    rows = invented(splits=["train", "dev", "test"])
    new([row | {"year": ""} if row["split"] == "dev" else row for row in rows], *PLACE)
    assert '--dev ""' in add("dates", "--kind", "dating", code=1).stderr
    add("dates", "--kind", "dating", "--dev", "")
    assert sizes("dates") == {"train": 20, "test": 20}


def test_many_is_found_and_can_be_overridden():
    rows = [row | {"place": f"{row['place']}; {row['text'].split()[0]}"} for row in invented()]
    new(rows, *PLACE)
    add("single", "--many", "")
    assert (task().definition.many, task("single").definition.many) == (("place",), ())


def test_a_date_across_two_labels_is_scored_only_where_it_fits():
    rows = invented(splits=["train", "test"])
    rows[1]["year"] = "1801-1805"
    new(rows, "--slices", 10)
    add("years", "--slices", 1)
    assert [evalkit.score(run, task(name))[0].n for name, run in _constant_runs()] == [30, 29]


def _constant_runs():
    for name, label in (("diary", "1800-1809"), ("years", 1800)):
        yield name, {document.id: label for document in split("test", name)}


def test_metadata_is_private_unless_it_is_named():
    new(invented(), "--public-column", "INK")
    assert {tuple(d.metadata) for d in split("test")} == {("place", "owner", "ink")}
    run = write("run.jsonl", gold_run(task()))
    (result,) = cli_json("score", run, "--by", "ink", "--tasks-dir", "private")
    assert set(result["breakdowns"]["ink"]) == {"black", "brown"}
    for stage in ("test", "gold"):
        release("--stage", stage)
        for part in ("train", "test"):
            assert {tuple(line["metadata"]) for line in lines(f"release/splits/{part}.jsonl")} == {("ink",)}


def test_a_release_keeps_groups_but_not_their_names():
    new([row | {"group": f"volume-{row['year'][:3]}"} for row in invented()])
    release()
    assert not any(b"volume" in content for content in tree("release").values())
    public = evalkit.load_split("diary", "train", tasks_dir="release")
    pairs = {(ours.group, theirs.group) for ours, theirs in zip(split("train"), public, strict=True)}
    assert len(pairs) == len({d.group for d in public}) == len({d.group for d in split("train")})


def test_the_ids_of_one_texts_copies_do_not_follow_their_years():
    rows = invented(40)
    copies = [{"id": f"copy-{year}", "year": str(year), "text": rows[0]["text"]} for year in range(1810, 1830)]
    evalkit.new_task("private/diary", "dating", rows[1:] + copies)
    source_ids = dict(line.split(",") for line in Path("private/diary/source-ids.csv").read_text().splitlines())
    numbered = [evalkit.corpora.splits.opaque_id(rows[0]["text"] + "\0" * n) for n in range(20)]
    order = [source_ids[key] for key in numbered]
    assert sorted(order) == [copy["id"] for copy in copies] != order


def test_the_example_runs_fit_the_harbour_task():
    cli("task", "new", "private/harbour", "--kind", "dating", "--from", HARBOUR, "--slices", 50)
    for run in (CAMPAIGN / "runs").iterdir():
        cli("validate", run, "--task", "harbour", "--tasks-dir", "private")


def reviewed(checked):
    rows = [{"id": row["id"], "text": row["text"], "place": row["place"]} for row in invented(400)]
    return [row | {"checked": "yes" if n % 4 == 0 and n < 4 * checked else ""} for n, row in enumerate(rows)]


def test_a_few_checked_rows_fill_every_split_and_more_join_them():
    new(reviewed(25), *PLACE)
    assert sizes() == {"train": 15, "dev": 3, "test": 7, "unlabelled": 375}
    before = places()
    new(reviewed(50), *PLACE, "--version", 2)
    assert sizes() == {"train": 30, "dev": 5, "test": 15, "unlabelled": 350}
    assert all(was == now or (was[0], was[1]) == ("unlabelled", now[1]) for was, now in _pairs(before, places()))
    cli("task", "check", "private/diary")


def _pairs(before, after):
    return [(before[text], after[text]) for text in before]


def books(count):
    """Passages that share names with the others of their book."""
    dice = random.Random(1)
    rows = []
    for book in range(count):
        names = nonsense(dice, 6).split()
        for _ in range(6):
            words = dice.sample(names, 4) + nonsense(dice, 20).split()
            rows.append({"year": str(1800 + book), "text": " ".join(dice.sample(words, len(words)))})
    return rows


def test_passages_of_one_book_stay_together_without_a_group_column(caplog):
    new(books(20))
    assert "20 sources" in caplog.text
    years = [{d.year for d in split(name)} for name in ("train", "dev", "test")]
    assert sum(map(len, years)) == 20
    new(books(5), name="few")
    assert "too few to keep whole" in caplog.text


def test_a_column_of_authors_is_asked_about(caplog):
    rows = [row | {"Author": f"A{n % 7}"} for n, row in enumerate(invented())]
    new(rows, "--group-column", "Author", name="grouped")
    assert "--group-column" not in caplog.text
    new(rows)
    assert '--group-column "Author"' in caplog.text


def test_a_plugins_kind_has_all_of_it(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/plugin")
    from evalkit_topics.kind import TOPICS

    monkeypatch.setitem(BUILT_IN, "topics", TOPICS)
    rows = [row | {"label": row["ink"]} for row in invented(splits=["train", "test"])]
    new(rows)
    assert "--slices means nothing" in refused(add("inks", "--kind", "topics", "--slices", 5, code=None))
    assert 'its column "ink"' in refused(add("inks", "--kind", "topics", "--public-column", "ink", code=None))
    add("inks", "--kind", "topics")
    rows[1]["label"] = "blue"
    new(rows, "--version", 2)
    assert task("inks").definition.labels == ("black", "brown", "blue")
    release()
    assert Counter(map(tuple, lines("release/splits/test.jsonl"))) == {("id", "text"): 30}
    assert all(line["label"] and line["year"] for line in lines("release/splits/train.jsonl"))


def state():
    """What a reader finds, once it has opened the task."""
    if not Path("private/diary").exists():
        return {}
    assert task().name == "diary"
    return {name: content for name, content in tree("private/diary").items() if ".evalkit-draft" not in name}


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("command", ["new", "add", "version"])
def test_a_kill_at_any_step_leaves_the_old_state_or_the_new(command):
    source = table(invented(12))
    work = {
        "new": lambda: evalkit.new_task("private/diary", "dating", source),
        "add": lambda: add_task("private/diary", "places", "qa"),
        "version": lambda: evalkit.new_task("private/diary", None, source, version="2", step=50),
    }
    Path("private").mkdir()
    if command != "new":
        work["new"]()
    shutil.copytree("private", "before")
    old = state()
    work[command]()
    made = state()
    seen = []
    for step in count():
        shutil.rmtree("private")
        shutil.copytree("before", "private")
        if survives(step, work[command]):
            break
        seen.append(state())
        assert seen[-1] in (old, made), step
    assert old in seen and (made in seen or command == "new") and old != made == state()


def test_a_task_that_was_read_before_its_folder_changed_says_so():
    before = evalkit.new_task("log", "dating", HARBOUR)
    evalkit.add_task("log", "log-ships", kind="qa")
    with pytest.raises(evalkit.DataError, match="get it again"):
        evalkit.load_split(before)
