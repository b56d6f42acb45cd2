"""The review page in Chromium, from file://, and the loop that goes through it."""

import csv
from pathlib import Path

import pytest
from support import HARBOUR, cli, write

import evalkit
from evalkit.baselines.job import plan
from evalkit.baselines.recipes import get_recipe

axe = pytest.importorskip("axe_playwright_python.sync_playwright")

MARKUP = "</script><img src=x onerror=alert(1)> <!--"
LETTERS = [
    {"id": "007", "text": f"𝔄 {MARKUP} The ketch Silver Fern came in with salt, under Finn Dunmore. Tow by Old Tom."},
    {"id": "008", "text": "=Noted.\r\nThe barge Wild Goose lay at the wall,\r\nand Edda Marlow had her pumped dry."},
    {"id": "009", "text": "Lars Birkett brought the sloop Patience alongside, carrying tallow. A wet forenoon."},
    {"id": "010", "text": "Nothing stirred on the quay, and the lamplighter went home early."},
]


@pytest.fixture
def page(browser):
    """A page on which nothing may go wrong, and nothing may be fetched."""
    context, trouble = browser.new_context(), []
    page = context.new_page()
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request))
    yield page
    context.close()
    assert not trouble


def review(page, model, documents, name="review.html"):
    cli("baseline", "predict", model, documents, "-o", name)
    page.goto(Path(name).resolve().as_uri())


def go_to(page, key):
    page.fill("#search", key)
    page.keyboard.press("Escape")
    assert page.inner_text("#document h2") == key


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def download(page, name):
    with page.expect_download() as started:
        keys(page, "Escape", "d")
    started.value.save_as(name)
    return name


def added(recipe, task, table):
    """The documents of the table, as the next training gets them."""
    job = plan(get_recipe(recipe), evalkit.get_task(task), {"also": table}, split="test")
    return {document.id.removeprefix("also-"): document for document in job.train if document.id.startswith("also-")}


def spans(document):
    return {name: [(span.text, span.start) for span in found] for name, found in document.answers.items()}


def test_twice_round_the_loop_for_attributes_by_keyboard(page, finder):
    first, second, third, _ = (letter["text"] for letter in LETTERS)
    review(page, finder, write("letters.jsonl", LETTERS))
    go_to(page, "007")
    assert page.text_content("#text") == first and not page.query_selector("img")
    keys(page, "v", "a", "v", "v", "r")  # accept the ship, and reject the cargo
    keys(page, "t", "Control+End", "ArrowLeft", *["Shift+ArrowLeft"] * 8, "x", "2")  # " Old Tom" is another master
    page.reload()
    go_to(page, "007")
    assert page.inner_text("#its-state") == "started"
    assert page.text_content("#text") == first and page.get_attribute("#accept-ship-0", "aria-pressed") == "true"
    keys(page, "Escape", "c")
    go_to(page, "009")
    keys(page, "v", "r")  # started, and never checked
    training = added("qa-crf", "ships", download(page, "one.csv"))
    assert "1 started" in page.inner_text("#message") and list(training) == ["007"]
    corrected = {
        "ship": [("Silver Fern", first.index("Silver"))],
        "master": [("Finn Dunmore", first.index("Finn")), ("Old Tom", first.index("Old"))],
        "cargo": [],
    }
    assert training["007"].text == first and spans(training["007"]) == corrected

    cli("baseline", "run", "qa-crf", "--task", "ships", "--also", "one.csv", "--save", "better", "-o", "run.jsonl")
    review(page, "better", "one.csv", "again.html")
    assert page.inner_text("#progress") == "1 of 4 checked"
    go_to(page, "009")
    assert page.inner_text("#its-state") == "started" and not page.query_selector("#edit-ship-0")
    go_to(page, "008")
    while page.query_selector(".value"):
        keys(page, "v", "r", "Escape")
    page.fill("#type-ship", "no such words")
    keys(page, "Enter")
    assert "not in the text" in page.inner_text("#message")
    page.fill("#type-ship", "wild")
    keys(page, "Enter", "Escape", "v", "e")
    page.keyboard.type("wall, AND edda")
    keys(page, "Enter", "Escape", "c")
    training = added("qa-crf", "ships", download(page, "two.csv"))
    assert spans(training["007"]) == corrected and training["008"].text == second
    assert spans(training["008"]) == {"ship": [("wall,\r\nand Edda", second.index("wall"))], "master": [], "cargo": []}
    assert third not in [document.text for document in training.values()]
    assert Path("one.csv").read_bytes().splitlines()[0] == Path("two.csv").read_bytes().splitlines()[0]


def test_twice_round_the_loop_for_dates(page, dater):
    review(page, dater, write("letters.jsonl", LETTERS))
    go_to(page, "007")
    assert page.query_selector(".plot polygon") and "nearest dated" in page.inner_text("#document")
    keys(page, "e", *"189", "Enter")
    assert "not a date" in page.inner_text("#message")
    page.click("#check")
    assert page.inner_text("#progress") == "0 of 4 checked"
    keys(page, "End", "1", "Enter")
    go_to(page, "009")
    accepted = int(page.get_attribute("#date", "placeholder"))
    keys(page, "c")
    dates = {"007": (1891, 1891), "009": (accepted, accepted)}
    assert {key: one.years for key, one in added("ordinal-dater", "years", download(page, "one.csv")).items()} == dates

    cli("baseline", "run", "ordinal-dater", "--task", "years", "--also", "one.csv", "--save", "better", "-o", "r.jsonl")
    review(page, "better", "one.csv", "again.html")
    go_to(page, "010")
    keys(page, "e", *"1820-1835", "Enter")
    training = added("ordinal-dater", "years", download(page, "two.csv"))
    assert {key: one.years for key, one in training.items()} == dates | {"010": (1820, 1835)}


def test_the_sample_gives_a_figure_and_the_download_a_task(page, finder):
    review(page, finder, HARBOUR)
    page.click("[data-view=sample]")
    page.click("#take")
    assert page.inner_text("#count") == "1 of 30 documents"
    for number in range(30):
        keys(page, *(["v", "r"] if number < 9 else []), "c")
    page.click("[data-view=sample]")
    assert page.inner_text("#figure").startswith("90% (95% interval: 82% to 95%)")  # 81 of 90
    page.click("[data-view=review]")
    page.select_option("#state", "checked")
    assert page.inner_text("#count") == "1 of 30 documents"
    task = evalkit.new_task("mine", "qa", download(page, "corrected.csv"))
    labelled = [document for split in ("train", "dev", "test") for document in evalkit.load_split(task, split)]
    assert list(task.questions) == ["ship", "master", "cargo"] and len(labelled) == 30
    assert sum(not document.answers["ship"] for document in labelled) == 9


def test_sorting_filtering_and_the_first_look(page, finder):
    frame = evalkit.predict(finder, HARBOUR).to_frame()
    review(page, finder, HARBOUR)
    assert page.inner_text("#document h2") == frame.sort_values("check_order")["id"].iloc[0]
    page.select_option("#attribute", "cargo")
    page.select_option("#sort", "value")
    cargoes = frame["predicted_cargo"][frame["predicted_cargo"] != ""]
    assert page.inner_text("#count") == f"1 of {len(cargoes)} documents"
    assert page.input_value("#edit-cargo-0") == cargoes.min()
    page.fill("#below", "0")
    assert "No document" in page.inner_text("#document")
    page.click("[data-view=look]")
    assert f"{cargoes.mode()[0]} ({cargoes.value_counts().max()})" in page.inner_text("#whole")
    with HARBOUR.open(encoding="utf-8") as file:
        early = sum(row["date"].startswith("180") for row in csv.DictReader(file))
    assert page.inner_text("#parts tbody tr").split()[:2] == ["1800s", str(early)]
    page.select_option("#look-by", "master")
    assert page.locator("#parts tbody tr").count() == min(frame["master"].nunique(), 61)


def test_by_mouse_with_decomposed_accents_and_after_a_search_that_finds_nothing(page, finder):
    name = "Rene\u0301 d\u2019Arc"
    text = f"Nothing stirred, said {name}."
    review(page, finder, write("letters.jsonl", [{"id": "a", "text": text}]))
    page.fill("#search", "walrus")
    page.fill("#search", "ren\u00e9")
    page.fill("#type-master", "Ren\u00e9 d'Arc")
    page.click("#add-master")
    page.click("#check")
    assert (name, text.index(name)) in spans(added("qa-crf", "ships", download(page, "one.csv"))["a"])["master"]


def test_the_page_takes_no_date_that_the_kit_would_refuse(page, dater):
    review(page, dater, write("letters.jsonl", LETTERS))
    for date in ("2300", "1850-13-45"):
        page.fill("#date", date)
        keys(page, "Enter")
        assert f"“{date}” is not a date" in page.inner_text("#message")


@pytest.mark.parametrize(("model", "scheme"), [("finder", "dark"), ("dater", "light")])
def test_a_small_screen_and_axe(page, model, scheme, request):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme=scheme)
    review(page, request.getfixturevalue(model), write("letters.jsonl", LETTERS))
    for view in ("review", "look", "sample"):
        page.click(f"[data-view={view}]")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert [violation["id"] for violation in axe.Axe().run(page).response["violations"]] == []


def test_the_page_stays_small_with_many_documents(page, finder):
    review(page, finder, write("many.jsonl", [{"text": LETTERS[2]["text"]}] * 10_000))
    keys(page, "c", "c")
    assert page.inner_text("#progress") == "2 of 10,000 checked" and page.locator("body *").count() < 300
