"""What the site's pages say. test_browser.py has how they look."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from board.crowd import TEAMS, crowded_sites, rows_of
from board.steps import PHASES, add, add_rules, built, init, log_rows, own_task
from hypothesis import given
from hypothesis import strategies as st
from lxml import html
from support import ROOT, cli, process, tree, write

import evalkit
from evalkit.board.pages.axis import Axis


def parsed(path):
    return html.fromstring(Path(path).read_text(encoding="utf-8"))


def words(path, inside="//main"):
    return " ".join(" ".join(one.text_content() for one in parsed(path).xpath(inside)).split())


def verdict(task="periods"):
    return words(f"site/tasks/{task}/index.html", "//*[@class='verdict']")


def test_every_link_leads_to_a_file_and_every_file_is_linked():
    site = crowded_sites()[0]
    reached = set()
    for path in site.rglob("*.html"):
        reached |= {(path.parent / link).resolve() for link in parsed(path).xpath("//@href") if link[0] != "#"}
    reached = {path for path in reached if path.name != "data:,"}
    assert reached == {path.resolve() for path in site.rglob("[!.]*.*")}


def test_a_task_opens_with_who_leads_and_over_whom():
    init()
    add("Quill", 20)
    add("Lantern", 10)
    add("Anchor", 1)
    write("board/reported.csv", "task,system,value,source\nperiods,A paper,0.999,Table 1\n")
    built()
    assert verdict().startswith("Quill leads, with macro_f1 0.9")
    assert "significant over Anchor, but not over Lantern." in verdict()
    assert "With 72 documents, a small gap could turn round" in verdict()
    assert "A paper is reported elsewhere with 0.999" in verdict()
    assert "A paper" not in words("site/tasks/periods/index.html", "//table[@id='ranking']")
    [page] = Path("site/tasks/periods").glob("run-lantern*")
    assert "Beats 1 run Anchor" in words(page) and "Too close to call 1 run Quill" in words(page)


def test_equal_runs_share_the_lead():
    init()
    add("Quill", 9)
    add("Lantern", 9)
    built()
    assert "Lantern and Quill share the lead" in verdict() and "The runs have the same score." in verdict()


def test_few_groups_are_given_as_the_reason(monkeypatch):
    rows = [row | {"group": f"book {number % 12}"} for number, row in enumerate(log_rows())]
    own_task(monkeypatch, rows, step=50)
    init(task="log")
    add("Quill", 7, task="log")
    add("Lantern", 5, task="log")
    built()
    assert "independent groups, and those of a group tend to go right or wrong together" in verdict("log")


def test_each_status_has_its_own_section_and_reason():
    site = crowded_sites()[0]
    text = words(site / "tasks/periods/index.html")
    unranked = [row for row in rows_of(site, "periods") if row["status"] != "ranked"]
    assert {row["status"] for row in unranked} == {"late", "over the limit", "withdrawn", "invalid", "reported"}
    for row in unranked:
        assert row["note"] and row["note"] in text
    [late] = [row for row in unranked if row["status"] == "late"]
    assert f"It would have had rank {late['would_rank']}." in text
    for heading in ("Late runs", "Runs over the limit", "Withdrawn runs", "Invalid runs", "Reported elsewhere"):
        assert heading in words(site / "tasks/periods/index.html", "//h2")


def test_every_mark_and_metric_on_a_page_is_explained_there():
    page = crowded_sites()[1] / "tasks/periods/index.html"
    terms = words(page, "//dl[@class='terms']//dt")
    names = parsed(page).xpath("//span[@class='tag']/text() | //table[@id='ranking']//td/@data-label")
    assert "transductive" in names and "date_error" in names
    assert all(name in terms for name in names)


def test_many_labels_get_charts_and_hidden_gold_no_grid():
    site, preview, _ = crowded_sites()

    def page(folder, task):
        return words(folder / f"tasks/{task}/run-{rows_of(folder, task)[20]['key']}.html")

    assert "Bias over time" in page(preview, "years") and "Confusion matrix" not in page(preview, "years")
    assert "It is weakest on documents of" in page(preview, "years") and "It is weakest on" in page(preview, "ships")
    assert "Confusion matrix" in page(preview, "periods") and "Confusion matrix" not in page(site, "periods")
    assert "the middle half" in page(site, "years")


def test_every_page_of_a_preview_says_so_and_names_stay_text():
    site, preview, _ = crowded_sites()
    assert all(b"<strong>Preview.</strong>" in path.read_bytes() for path in preview.rglob("*.html"))
    for path in site.rglob("*.html"):
        assert b"Preview" not in path.read_bytes() and TEAMS[0].encode() not in path.read_bytes()


def test_a_correction_is_listed(monkeypatch):
    own_task(monkeypatch, step=50)
    init(task="log")
    add("Quill", 9, task="log")
    built()
    changed = evalkit.load_split("log", "test")[0]
    year = 1801 if changed.years[0] > 1850 else 1900
    evalkit.new_task(
        "private/log",
        None,
        [row | {"year": year, "date": f"{year}-01-01"} if row["text"] == changed.text else row for row in log_rows()],
        version="2",
    )
    cli("leaderboard", "update", "board", "--reason", "A year was misread.")
    built()
    for page in ("site/index.html", "site/tasks/log/index.html"):
        assert "log, version 1 to 2" in words(page) and "A year was misread. 1 label changed in test." in words(page)


def test_another_process_gives_the_same_bytes():
    init()
    add("Quill", 9)
    add("Łódź", 4)
    built()
    process("leaderboard", "build", "board", "-o", "again", env={"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"})
    assert "tasks/periods/ranking.pdf" in tree("site") and tree("site") == tree("again")


OPEN_PRACTICE = PHASES.format(until="2999-03-01").replace("2020-02-15", "2999-02-15")


@pytest.mark.parametrize(
    ("task", "options", "phases"),
    [
        ("periods", [], ""),
        ("ships", ["--seal"], OPEN_PRACTICE),
        ("years", ["--stage", "train"], OPEN_PRACTICE),
        ("sotu-decade", [], ""),
    ],
    ids=["dating", "sealed practice", "before the test inputs", "built in"],
)
def test_the_commands_of_take_part_run_without_the_gold(task, options, phases, monkeypatch, private):
    monkeypatch.setenv("EVALKIT_TASKS", str(Path(shutil.copytree(private, "private")).resolve()))
    init(*options, task=task)
    add_rules(phases)
    built()
    page = parsed("site/take-part.html")
    shutil.copytree("board", "participant/board")
    monkeypatch.chdir("participant")
    monkeypatch.delenv("EVALKIT_TASKS")
    commands = [shlex.split(line.text_content()) for line in page.xpath("//pre[@class='commands']/code")]
    for program, *arguments in commands:
        assert program == "evalkit"
        cli(*arguments)
    assert len(list(Path("board/runs").glob("your-team-*"))) == 1

    example = page.xpath("string(//pre[@class='example'])")
    first = json.loads(Path("inputs.jsonl").read_text(encoding="utf-8").splitlines()[0])["id"]
    others = Path("run.jsonl").read_text(encoding="utf-8").splitlines()[1:]
    write("run.jsonl", "\n".join([example.replace("ID", first), *others]))
    [validate] = [command for command in commands if command[1] == "validate"]
    cli(*validate[1:])


def test_take_part_installs_what_the_rules_name():
    init("--install", f"git+file://{ROOT}@v1 #x")
    built()
    assert shlex.split(words("site/take-part.html", "//pre[@class='install']"))[2:] == [f"git+file://{ROOT}@v1 #x"]


@given(st.lists(st.floats(-1e6, 1e6).map(lambda value: round(value, 6)), min_size=1))
def test_an_axis_holds_its_values_with_few_distinct_ticks(values):
    axis = Axis.around(values)
    assert axis.ticks[0] - 1e-3 <= min(values) and max(values) <= axis.ticks[-1] + 1e-3
    assert 2 <= len(set(map(axis.text, axis.ticks))) == len(axis.ticks) <= 6
