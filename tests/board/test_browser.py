"""The site in Chromium, from file://."""

from pathlib import Path

import pytest
from board.crowd import crowded_sites, rows_of
from support import ROOT

import evalkit

axe = pytest.importorskip("axe_playwright_python.sync_playwright")

LAYOUT = Path(__file__).with_name("layout.js").read_text()
SCREENS = [(1280, "light"), (1280, "dark"), (360, "light"), (360, "dark")]


@pytest.fixture
def page(browser):
    """It fails the test on an error, a dialog, or a request for anything but a file."""
    page, trouble = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request))
    yield page
    page.close()
    assert not trouble


def use(page, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)


def layout_faults(page, paths):
    faults = []
    for path in paths:
        page.goto(path.as_uri())
        for screen in SCREENS:
            use(page, *screen)
            faults += [(path.parent.name, path.name, screen, fault) for fault in page.evaluate(LAYOUT)]
    return faults


def run_page(site, task):
    return site / f"tasks/{task}/run-{rows_of(site, task)[12]['key']}.html"


def test_the_check_of_the_layout_sees_each_fault(page):
    page.set_content(
        '<p style="width: 5000px; text-align: right">Far</p><p>Under</p><p style="margin-top: -2em">Over</p>'
    )
    assert page.evaluate(LAYOUT) == ["the page scrolls sideways", "cut off: Far", "overlap: Under / Over"]


def test_no_text_is_cut_off_or_overlaps_in_a_crowded_campaign(page):
    site, preview, _ = crowded_sites()
    names = ["index.html", "take-part.html", "tasks/periods/index.html", "tasks/years/phase-practice/index.html"]
    paths = [site / name for name in names] + [preview / "tasks/ships/index.html", site / "tasks/ships/about.html"]
    paths += [run_page(site, "years"), *(run_page(preview, task) for task in ("periods", "years", "ships"))]
    assert not layout_faults(page, paths)


@pytest.mark.data
def test_no_text_is_cut_off_or_overlaps_on_the_reference_board(page):
    site = evalkit.build_board(ROOT / "leaderboard", "site").front_page.parent.resolve()
    paths = [site / "index.html", site / "tasks/runaways-en/index.html", site / "tasks/wills-nl/about.html"]
    for task in ("dadoeval-2a", "sotu-year", "adverts-en"):
        paths += [site / f"tasks/{task}/index.html", max(site.glob(f"tasks/{task}/run-*"))]
    assert not layout_faults(page, paths)


def test_each_kind_of_page_passes_axe(page):
    """Each page on one screen, since axe is slow. Together they have every colour in both schemes."""
    site, preview, _ = crowded_sites()
    paths = [site / "tasks/periods/index.html", site / "index.html", run_page(preview, "periods")]
    paths += [preview / "tasks/periods/index.html", site / "take-part.html", site / "tasks/ships/about.html"]
    for number, path in enumerate(paths):
        use(page, *SCREENS[number % len(SCREENS)])
        page.goto(path.as_uri())
        violations = (
            axe.Axe().run(page, options={"preload": False, "resultTypes": ["violations"]}).response["violations"]
        )
        assert not [(one["id"], one["nodes"][0]["html"]) for one in violations], path


def systems(page):
    return page.locator("#ranking tbody th a").all_inner_texts()


def test_the_keyboard_skips_sorts_and_follows_links(page):
    preview = crowded_sites()[1]
    page.goto((preview / "tasks/periods/index.html").as_uri())
    ranked = systems(page)
    page.keyboard.press("Tab")
    assert page.locator(":focus").inner_text() == "Skip to the content"
    assert page.locator(":focus").bounding_box()["y"] >= 0
    page.get_by_role("button", name="System").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert (systems(page)[0], systems(page)[-1]) != (ranked[0], ranked[-1]) and systems(page)[-1] == ranked[0]
    assert page.locator(":focus").evaluate("one => getComputedStyle(one).outlineStyle") == "solid"
    last = systems(page)[0]
    page.locator("#ranking thead button").last.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_url("**/run-*")
    assert page.locator("h1").inner_text() == last


def test_it_reads_without_javascript(browser):
    site = crowded_sites()[0]
    page = browser.new_page(java_script_enabled=False)
    page.goto((site / "tasks/periods/index.html").as_uri())
    assert len(systems(page)) == sum(row["status"] == "ranked" for row in rows_of(site, "periods"))
    assert not page.get_by_role("button").count()
