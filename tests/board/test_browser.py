"""The site in Chromium, from file://."""

import shutil

import pytest
from support import gold_run, spoilt_run, write

import evalkit

playwright = pytest.importorskip("playwright.sync_api")
axe = pytest.importorskip("axe_playwright_python.sync_playwright")

TASKS = ["periods", "years", "ships"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    evalkit.init_board(folder / "board", TASKS)
    for team, every in [("Quill", 9), ("<script>alert(1)</script>", 2), ("Lantern", 4)]:
        run = write(folder / "run.jsonl", [record for task in TASKS for record in spoilt_run(task, every)])
        evalkit.add_runs(folder / "board", run, team, transductive=every == 4)
    evalkit.add_runs(folder / "board", write(folder / "bad.jsonl", gold_run("years")[1:]), "Bad", keep_invalid=True)
    write(folder / "board/reported.csv", "task,system,value,source\nperiods,A paper,0.7,Table 1\n")
    return evalkit.build_board(folder / "board", folder / "site").front_page.parent


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


def test_every_link_leads_somewhere_with_no_error_and_no_outside_request(site, browser):
    page, trouble = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda request: request.url.startswith(site.as_uri()) or trouble.append(request))
    files, seen = {path.as_uri() for path in site.rglob("[!.]*.*")}, [(site / "index.html").as_uri()]
    for address in seen:
        assert address in files
        if address.endswith(".html"):
            page.goto(address)
            seen += set(page.eval_on_selector_all("a", "all => all.map(a => a.href.split('#')[0])")) - set(seen)
    assert set(seen) == files and not trouble


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_each_kind_of_page_is_accessible_and_fits(site, browser, width, scheme):
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
    for path in [site / "index.html", *site.glob("tasks/[ys]*/[ia]*.html"), *site.glob("tasks/*/run-lantern*")]:
        page.goto(path.as_uri())
        assert not [v for v in axe.Axe().run(page).response["violations"] if v["impact"] in ("serious", "critical")], (
            path
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path


def systems(page):
    return [name.split()[0][:8] for name in page.locator("#ranking tbody th").all_inner_texts()]


def test_sorting_by_keyboard_and_mouse(site, browser):
    page = browser.new_page()
    page.goto((site / "tasks/periods/index.html").as_uri())
    page.get_by_role("button", name="macro_f1").press("Enter")
    assert systems(page) == ["<script>", "A", "Lantern", "Quill"]
    page.get_by_role("button", name="date_error").click()
    assert systems(page) == ["Quill", "Lantern", "<script>", "A"]


def test_it_reads_without_javascript(site, browser):
    page = browser.new_page(java_script_enabled=False)
    page.goto((site / "tasks/periods/index.html").as_uri())
    assert systems(page) == ["Quill", "Lantern", "A", "<script>"] and not page.get_by_role("button").count()
