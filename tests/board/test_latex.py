"""The overview paper's tables and picture, compiled on an ACL page."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from board.crowd import TASKS, TEAMS, crowded_sites, rows_of
from support import ROOT, write

import evalkit
from evalkit.board.pages.floats import PREAMBLE, Line, PaperTable, floats

pdfium = pytest.importorskip("pypdfium2")

# The page of the ACL style: A4, 11 points, two columns of 7.7 cm.
PAPER = r"""\documentclass[11pt,a4paper,twocolumn]{article}
\usepackage[T1]{fontenc}\usepackage{times,booktabs,graphicx}
\setlength{\textwidth}{16cm}\setlength{\columnsep}{0.6cm}\setlength{\textheight}{24.7cm}
\setlength{\oddsidemargin}{0cm}\setlength{\topmargin}{-1.5cm}
\begin{document}
BODY
\end{document}
"""


def text_of(path):
    return " ".join(page.get_textpage().get_text_range() for page in pdfium.PdfDocument(path))


def compiled(tables, pictures=()):
    """The paper's text, if it compiles with nothing too wide or too tall."""
    pdflatex = shutil.which("pdflatex") or pytest.skip("needs pdflatex")
    body = [rf"\input{{{path}}}\clearpage" for path in tables]
    body += [rf"\begin{{figure}}\includegraphics{{{path}}}\caption{{A ranking.}}\end{{figure}}" for path in pictures]
    write("paper.tex", PAPER.replace("BODY", "\n".join(body)))
    done = subprocess.run([pdflatex, "-interaction=nonstopmode", "paper.tex"], capture_output=True)
    log = Path("paper.log").read_text(errors="replace")
    assert not re.findall(r"^(?:!|Overfull|LaTeX Warning: (?:Float too large|Label .* multiply)).*", log, re.M)
    assert done.returncode == 0
    return text_of("paper.pdf")


def test_a_crowded_campaign_fits_and_names_stay_text():
    _, site, _ = crowded_sites()
    tables = [site / "results.tex", site / "tasks/years/phase-practice/results.tex"]
    text = "".join(compiled(tables, [site / f"tasks/{task}/ranking.pdf" for task in TASKS]).split())
    assert r"\input{y}" in text and "<script>" in text and "Late,notranked" in text
    assert all(f"{row['value']:.3f}" in text for row in rows_of(site, "periods") if row["rank"])


@pytest.mark.data
def test_the_reference_board_fits():
    evalkit.build_board(ROOT / "leaderboard", "site")
    text = compiled([Path("site/results.tex")], sorted(Path("site").glob("tasks/*/ranking.pdf")))
    assert "Reported elsewhere" in text and "best score" in text


def test_the_picture_has_its_font_and_no_date_of_today():
    path = crowded_sites()[0] / "tasks/periods/ranking.pdf"
    assert TEAMS[0][:12] in text_of(path) and "Late, not ranked" in text_of(path)
    content = path.read_bytes()
    assert b"/FontFile2" in content and b"Helvetica" not in content and b"D:20000101" in content


def test_the_widest_names_and_numbers_fit():
    names = ["W" * 100, "m" * 60 + " x", "@" * 40, "[1] *a", "Æ-" * 30, "0" * 90, "a_b" * 30, "x"] + ["Quill"] * 120
    tables = []
    for count in (8, len(names)):
        lines = [Line("", name, ["100 (100--300)", r"\textbf{1234.56}"], "$^a$") for name in names[:count]]
        tables.append(floats(PaperTable(["System", "Rank", "Score"], lines, "On " + "Long_name" * 9, [], f"ü{count}")))
    assert r"\begin{table*}" in tables[0] and r"\begin{table}" in tables[1]
    assert "continued" in compiled([write("tables.tex", "\n".join([PREAMBLE, *tables]))])
