"""The gate, and the stages of a release."""

import random
import shutil
from pathlib import Path

import pytest
from campaign.tables import PLACE, add, invented, lines, new, refused, release, split, task
from support import ROOT, cli, refusal, tree, write

from evalkit.authoring.gate import find_leaks


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    write(path, text.replace(old, new))


def leak(name="diary"):
    """What the release says, once `task check` and a board have refused too."""
    assert "leak" in cli("task", "check", f"private/{name}", code=1).stdout
    assert "leak" in refusal("leaderboard", "init", "board", "--task", name, "--tasks-dir", "private")
    message = release(name=name, code=1).stderr
    assert "evalkit task add" in message and not Path("release").exists() and not Path("board").exists()
    return message


def test_each_stage_has_what_it_says():
    new(invented())
    release("--stage", "train")
    assert not any(d.id.encode() in content for d in split("test") for content in tree("release").values())
    run = write("run.jsonl", [{"id": d.id, "prediction": d.year} for d in split("test")])
    assert "not released yet" in refusal("validate", run, "--task", "diary", "--tasks-dir", "release")
    cli("task", "check", "release")
    release()
    assert "no gold" in refusal("score", run, "--task", "diary", "--tasks-dir", "release")
    assert "private folder" in refusal("task", "release", "release", "-o", "again", "--stage", "gold", code=2)
    release("--stage", "gold")
    cli("score", run, "--task", "diary", "--tasks-dir", "release")
    assert not any(word in content for word in (b"src-", b"owner-") for content in tree("release").values())


def test_only_train_dev_and_named_parts_are_public():
    new(invented())
    Path("private/diary/splits/dev.jsonl").rename("private/diary/splits/final.jsonl")
    edit("private/diary/tasks.toml", "[parts.dev]", "[parts.final]")
    edit("private/diary/tasks.toml", 'dev = "dev"', 'final = "final"')
    release()
    assert {tuple(line) for line in lines("release/splits/final.jsonl")} == {("id", "text")}
    add("open", "--test", "final", "--public", "final")
    release()
    assert all("year" in line for line in lines("release/splits/final.jsonl"))
    assert not any("year" in line for line in lines("release/splits/test.jsonl"))


@pytest.mark.parametrize(
    "options", [("--test", "dev"), ("--train", "test", "--test", "train"), ("--public-column", "place")]
)
def test_an_added_task_cannot_leak(options):
    new(invented())
    before = tree("private")
    assert "leak" in refused(add("other", *PLACE, *options, code=None))
    assert tree("private") == before


def test_a_part_that_becomes_public_gives_up_the_hidden_texts():
    rows = invented(splits=["train", "test", "extra"])
    rows[2]["text"] = rows[1]["text"]
    new(rows)
    add("more", "--dev", "extra")
    assert (len(split("dev", "more")), len(split("test"))) == (19, 20)
    release()


@pytest.mark.parametrize("change", [str, lambda text: text.upper().replace("A", "@", 1) + " (copy)"])
def test_a_folder_beside_with_other_splits_is_refused_both_ways(change):
    rows = invented()
    new(rows)
    new([row | {"text": change(row["text"])} for row in rows], "--shares", "80,10,10", "--slices", 50, name="other")
    assert "by its labels on the same texts" in leak()
    assert any(document.id in leak("other") for document in split("test")[:9])


def test_folders_with_the_same_splits_can_be_published_until_one_shows_its_gold():
    new(invented())
    new(invented(), "--slices", 50, name="other")
    release()
    assert "other's test" in release("--stage", "gold", code=1).stderr
    assert not find_leaks([task(), task("other")], "gold")


def test_the_gold_of_one_task_is_not_released_while_a_sibling_hides_it():
    new(invented(), "--slices", 50)
    new(invented(), "--version", 2)
    add("places", *PLACE)
    assert not find_leaks([task()], "gold")
    add("years", "--slices", 1)
    for name in ("diary", "diary@1"):
        assert {leak.task for leak in find_leaks([task(name)], "gold")} == {"years"}


def test_an_attribute_that_is_the_date_and_a_year_that_is_the_answer():
    rows = [
        row | {"text": f"{row['text']} on 3 May {row['year']}", "when": f"3 May {row['year']}"} for row in invented()
    ]
    new(rows, "--shares", "30,0,70")
    new(rows, "--kind", "qa", "--question", "when=When?", "--shares", "70,0,30", name="when")
    assert {(leak.task, leak.means.split(",")[0]) for leak in find_leaks([task()])} == {
        ("diary", 'its answers to "when"'),
        ("when", "its years"),
    }


def test_other_gold_on_the_same_texts_is_no_leak():
    new(invented(), "--shares", "30,0,70")
    new(invented(), *PLACE, name="places")
    assert not find_leaks([task(), task("places")])


@pytest.mark.parametrize(
    "id_of",
    [
        lambda n, year: f"x{n * 37 % 60}-{year}",
        lambda n, year: f"{n * 37 % 60}_{year}0517",
        lambda n, year: f"page {n}",
        lambda n, year: f"{n * 37 % 60}/{year[2:]}",
    ],
    ids=["year", "compact date", "order", "short year"],
)
def test_kept_ids_that_tell_the_date_are_scored_but_not_published(id_of, caplog):
    rows = [row | {"id": id_of(n, row["year"])} for n, row in enumerate(invented())]
    new(rows, "--keep-ids")
    assert "--opaque-ids" in caplog.text
    assert "by its ids" in leak()
    new(rows, "--version", 2, "--opaque-ids")
    release()


@pytest.mark.parametrize("seed", range(5))
def test_kept_ids_and_columns_that_tell_nothing_pass(seed):
    numbers = random.Random(seed).sample(range(1780, 1920), 120)  # some are their own year, by chance
    rows = [row | {"id": str(number)} for number, row in zip(numbers, invented(120, seed), strict=True)]
    new(rows, "--keep-ids", "--public-column", "ink", "--public-column", "owner")
    release()
    assert {line["id"] for line in lines("release/splits/test.jsonl")} <= set(map(str, numbers))


def test_the_kept_ids_of_a_qa_task_give_away_the_dates_beside_it():
    new(invented())
    new(invented(), *PLACE, "--keep-ids", name="places")
    assert "gives away the gold of" in leak("places")
    release()


@pytest.mark.parametrize(
    ("column", "value_of"),
    [("heading", lambda year: f"Winter of {year}"), ("box", lambda year: "QWERT"[(year - 1800) // 20]), ("group", str)],
)
def test_a_public_column_that_tells_the_date_is_refused(column, value_of):
    rows = [row | {column: value_of(int(row["year"]))} for row in invented()]
    assert "leak" in refused(new(rows, "--public-column", column, code=None))
    new(rows)
    edit("private/diary/tasks.toml", "format = 1", f'format = 1\npublic_columns = ["{column}"]')
    assert column in leak()


def test_a_card_that_quotes_a_hidden_text_is_refused():
    new(invented())
    edit("private/diary/README.md", "## Source", f"For example:\n\n> {split('train')[0].text}\n\n## Source")
    assert not find_leaks([task()])
    edit("private/diary/README.md", "## Source", f"> {split('test')[0].text}\n\n## Source")
    assert split("test")[0].id in leak()


def test_a_card_may_quote_a_public_text_that_opens_like_the_hidden_ones():
    opening = "To all to whom these presents shall come, be it known that today "
    new([row | {"text": opening + row["text"] * 2} for row in invented()])
    edit("private/diary/README.md", "## Source", f"> {split('train')[0].text}\n\n## Source")
    release()


def test_a_folder_beside_is_guarded_even_if_it_has_been_edited():
    new(invented())
    new(invented(), "--shares", "20,10,70", name="other")
    edit("private/other/splits/test.jsonl", '"year":18', '"year":17')
    assert "other's test" in release(code=1).stderr


def test_the_range_of_slices_tells_no_exact_year():
    new(invented(), "--slices", 50)
    assert task().definition.years == (1800, 1899) and max(int(row["year"]) for row in invented()) == 1898


def test_a_release_spares_other_files():
    new(invented())
    new(invented(seed=1), name="other")
    write("paper/RELEASE.md", "Mine.")
    refusal("task", "release", "private/diary", "-o", "paper")
    assert tree("paper") == {"RELEASE.md": b"Mine."}
    release()
    before = tree("release")
    assert "release of diary" in release(name="other", code=1).stderr and tree("release") == before
    assert "release of diary" in refusal("task", "add", "release", "more") and tree("release") == before


def test_a_qa_task_of_the_first_release_is_mended_by_a_version_with_opaque_ids():
    shutil.copytree(ROOT / "tests/released/0.1.0/private", "private")
    assert "by its ids" in release(name="ships", code=1).stderr
    source = ROOT / "tests/released/0.1.0/log.csv"
    cli("task", "new", "private/ships", "--from", source, "--version", 2, "--opaque-ids")
    release(name="ships")
    assert not any(b"log-1" in content for content in tree("release").values())
