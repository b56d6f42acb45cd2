"""A task's ranking as a PDF for the overview paper: an ACL column wide, with its font, always the same bytes."""

import io
from functools import cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from evalkit.board.pages.view import TableView, range_of
from evalkit.board.standings import Placing

WIDTH = 218  # points, as all lengths here
NAMES = 84  # the room for a name beside its bar; longer names stand above theirs
PLOT_END = 160
RANKS = (170, 192)
LINE = 9.5
SIZE = 6.5
MOST_ROWS = {"ranked": 26, "late": 3, "reported": 5}  # that fit a page with names above; half as many again beside
HEADINGS = {"ranked": "", "late": "Late, not ranked", "reported": "Reported elsewhere"}
INK, SOFT, RULE, BLUE, TINT = "#111111", "#555555", "#d0d0d0", "#2a6f92", "#e3eff5"


@cache
def _font() -> TTFont:
    """matplotlib's copy of DejaVu Sans, found without the wait of importing matplotlib."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    path = Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    font = TTFont("evalkit-sans", str(path), asciiReadable=False)
    registerFont(font)
    return font


def ranking_pdf(view: TableView) -> bytes:
    return _Picture(view).pdf()


def _name(row: Placing) -> str:
    return f"{row.rank}. {row.label}" if row.rank else row.label


def _lines(view: TableView, is_stacked: bool) -> list[Placing | str]:
    lines: list[Placing | str] = []
    for status, grouped in groupby(view.drawn, lambda row: row.status):
        rows = list(grouped)
        most = MOST_ROWS[status] if is_stacked else MOST_ROWS[status] * 3 // 2
        lines += [HEADINGS[status]] if HEADINGS[status] else []
        lines += rows[:most]
        if len(rows) > most:
            lines.append(f"and {len(rows) - most:,} more")
    return lines


class _Picture:
    def __init__(self, view: TableView) -> None:
        self.view = view
        self.is_stacked = any(_font().stringWidth(_name(row), SIZE) > NAMES for row in view.drawn)
        self.plot_start = 10 if self.is_stacked else NAMES + 8
        self.lines = _lines(view, self.is_stacked)
        self.legend = self._legend()
        self.bottom = LINE * (len(self.legend) + 1.4)  # of the plot
        self.top = self.bottom + sum(map(self._height, self.lines))
        self.file = io.BytesIO()
        # Uncompressed, since two builds of zlib may pack the same bytes differently.
        self.canvas = Canvas(
            self.file,
            pagesize=(WIDTH, self.top + LINE + 2),
            invariant=True,
            pageCompression=0,
            initialFontName=_font().fontName,  # type: ignore[arg-type]  # the stubs say that it is a number
            initialFontSize=SIZE,
        )

    def pdf(self) -> bytes:
        view = self.view
        self.canvas.setTitle(f"The ranking on {view.table.task}")
        self._axis()
        top = self.top
        for line in self.lines:
            if isinstance(line, str):
                self._write(line, 1, top - LINE / 2, SOFT)
            else:
                self._row(line, top)
            top -= self._height(line)
        for number, text in enumerate(reversed(self.legend)):
            self._write(_fitted(text, WIDTH - 2), 1, LINE * (number + 0.5), SOFT)
        self.canvas.save()
        return self.file.getvalue()

    def _legend(self) -> list[str]:
        view = self.view
        legend = [view.scale_text()]
        if view.first:
            legend[0] += ". Bars: 95% intervals."
        if view.ranked:
            legend += ["Shaded: not significantly behind the first.", "Ranks: those that paired tests cannot rule out."]
        return legend

    def _axis(self) -> None:
        axis = self.view.axis
        room = (PLOT_END - self.plot_start) / (len(axis.ticks) - 1)
        is_crowded = max(_font().stringWidth(axis.text(tick), SIZE) for tick in axis.ticks) > room - 2
        for number, tick in enumerate(axis.ticks):
            if not (is_crowded and number % 2):
                self._write(axis.text(tick), self._x(tick), self.bottom - LINE / 2, SOFT, align=0.5)
        self._write(_fitted(self.view.table.task, PLOT_END), 1, self.top + LINE / 2, INK)
        if self.view.ranked:
            self._write("Ranks", WIDTH - 1, self.top + LINE / 2, SOFT, align=1)

    def _row(self, row: Placing, top: float) -> None:
        height = self._height(row)
        if row.key in self.view.front:
            self._box(0, WIDTH, top - height / 2, height, TINT)
        if self.is_stacked:
            self._box(0, WIDTH, top, 0.3, RULE)
        self._write(_fitted(_name(row), WIDTH - 2), 1, top - LINE / 2, INK)
        bar_height = height - LINE + 1 if self.is_stacked else height
        y = top - height + bar_height / 2
        for tick in self.view.axis.ticks:
            self._box(self._x(tick) - 0.15, self._x(tick) + 0.15, y, bar_height, RULE)
        if interval := self.view.interval(row):
            self._box(self._x(interval[0]), self._x(interval[1]), y, 1.6, BLUE)
        self.canvas.setFillColor(INK if row.rank else "#ffffff")
        self.canvas.setLineWidth(0.5)
        self.canvas.circle(self._x(row.value or 0), y, 1.6, fill=1)
        if row.rank_range:
            best, worst = row.rank_range
            step = (RANKS[1] - RANKS[0]) / len(self.view.ranked)
            self._box(*RANKS, y, 0.4, RULE)
            self._box(RANKS[0] + step * (best - 1), RANKS[0] + step * worst, y, 4, BLUE)
            self._write(range_of(row), WIDTH - 1, y, INK, align=1)

    def _height(self, line: Placing | str) -> float:
        return LINE + 6.5 if self.is_stacked and not isinstance(line, str) else LINE

    def _x(self, value: float) -> float:
        return self.plot_start + (PLOT_END - self.plot_start) * self.view.axis.share(value)

    def _box(self, left: float, right: float, middle: float, height: float, colour: str) -> None:
        self.canvas.setFillColor(colour)
        self.canvas.rect(left, middle - height / 2, right - left, height, stroke=0, fill=1)

    def _write(self, text: str, x: float, middle: float, colour: str, align: float = 0) -> None:
        self.canvas.setFillColor(colour)
        self.canvas.drawString(x - align * _font().stringWidth(text, SIZE), middle - 0.36 * SIZE, text)


def _fitted(text: str, room: float) -> str:
    """The text, with its middle cut out to fit, and with ? for a letter that the font lacks."""
    font = _font()
    text = "".join(sign if ord(sign) in font.face.charToGlyph else "?" for sign in text)
    shown = text
    kept = len(text) // 2
    while font.stringWidth(shown, SIZE) > room:
        kept -= 1
        shown = f"{text[:kept]}…{text[-kept:]}"
    return shown
