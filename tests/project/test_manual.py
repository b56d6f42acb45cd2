"""The manual's quick commands run, its links lead somewhere, and its figures are the reference board's."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

import evalkit
from evalkit.scoring.report import interval_text
from evalkit.scoring.result import figure

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs/organisers.md"  # tests/campaign/test_tutorial.py runs it, step by step


def blocks(page, language):
    """Blocks marked `sh` or `python` are quick, and run. Slow ones are marked `console`."""
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh") and page != TUTORIAL], ids=lambda page: page.name
)
def test_quick_commands(page, monkeypatch):
    Path("examples").symlink_to(ROOT / "examples")
    monkeypatch.delenv("EVALKIT_TASKS")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for program, language in ((["bash", "-e"], "sh"), ([sys.executable], "python")):
        done = subprocess.run([*program, "-c", "".join(blocks(page, language))], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)$", target.read_text(encoding="utf-8")) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]


@pytest.mark.data
def test_the_results_page_has_the_reference_boards_figures():
    page, standings = (ROOT / "docs/results.md").read_text(), evalkit.build_board(ROOT / "leaderboard").standings
    rows = [(task.primary, row) for task in standings.tasks for row in task.rows if row.status != "reported"]
    assert len(rows) > 30 and not standings.unplaced and {row.status for _, row in rows} == {"ranked"}
    for metric, row in rows:
        cell = f"{figure(metric, row.value)} ({interval_text(metric, row.result.intervals[metric])})"
        assert any(cell in line and f"`{row.team}`" in line for line in page.splitlines()), (row.label, cell)
