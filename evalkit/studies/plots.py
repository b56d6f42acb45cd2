"""The studies' plots, as SVG, PNG or PDF."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evalkit.files.outputs import write_output
from evalkit.files.source import PathLike
from evalkit.files.write_table import check_suffix

if TYPE_CHECKING:
    from evalkit.studies.stats import SplitStats

MEASURES = ("type_token_ratio", "lexical_density", "sentence_length", "gulpease", "entities_per_sentence")
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
_STYLE = {
    "svg.hashsalt": "evalkit",
    "svg.fonttype": "none",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@contextmanager
def _figure(path: PathLike, width: float, height: float) -> Iterator[Figure]:
    form = check_suffix(path, (".svg", ".png", ".pdf"))[1:]
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((width, height), layout="constrained")
        yield figure
        content = io.BytesIO()
        figure.savefig(content, format=form, dpi=130, metadata=_UNDATED[form])
    write_output(path, content.getvalue())


def plot_stats(rows: Sequence["SplitStats"], path: PathLike) -> None:
    with _figure(path, 10, 6) as figure:
        axes = figure.subplot_mosaic([list(MEASURES), ["labels"] * len(MEASURES)])
        for measure in MEASURES:
            for n, row in enumerate(rows):
                axes[measure].bar(n, getattr(row, measure) or 0, color=f"C{n}")
            axes[measure].set(title=measure.replace("_", " "), xticks=[])
        _draw_labels(axes["labels"], rows)
        figure.legend(loc="outside lower center", ncols=min(len(rows), 4), frameon=False)


def _draw_labels(axes: Axes, rows: Sequence["SplitStats"]) -> None:
    """Each label's share of the documents, with a bar for each split."""
    labels = list(dict.fromkeys(label for row in rows for label in row.labels))
    width = 0.8 / len(rows)
    for n, row in enumerate(rows):
        shares = [100 * row.labels.get(label, 0) / row.documents for label in labels]
        centres = np.arange(len(labels)) - 0.4 + (n + 0.5) * width
        axes.bar(centres, shares, width, label=row.name, color=f"C{n}")
    every = len(labels) // 30 + 1
    is_crowded = len(labels) > 6
    axes.set_xticks(
        range(0, len(labels), every),
        labels[::every],
        rotation=45 if is_crowded else 0,
        ha="right" if is_crowded else "center",
    )
    axes.set_ylabel("% of documents")


def plot_curves(curves: Mapping[str, Sequence[tuple[int, float, float]]], metric: str, path: PathLike) -> None:
    """Each curve has (training documents, mean, standard deviation)."""
    with _figure(path, 7.5, 4.5 + 0.2 * len(curves)) as figure:
        axes = figure.subplots()
        for n, (name, points) in enumerate(curves.items()):
            sizes, means, spreads = zip(*sorted(points), strict=True)
            axes.errorbar(sizes, means, spreads, marker="osD^v"[n % 5], capsize=3, label=name)
        ticks = sorted({size for points in curves.values() for size, _, _ in points})
        axes.set(xscale="log", xlabel="training documents", ylabel=metric)
        axes.set_xticks(ticks, list(map(str, ticks)))
        axes.minorticks_off()
        figure.legend(loc="outside lower center", frameon=False)
