"""The studies' plots, as SVG, PNG or PDF."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from evalkit.files.source import PathLike
from evalkit.files.write import new_file
from evalkit.files.write_table import check_suffix

if TYPE_CHECKING:
    from evalkit.studies.stats import SplitStats

MEASURES = ("type_token_ratio", "lexical_density", "sentence_length", "gulpease", "entities_per_sentence")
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
        with new_file(Path(path)) as draft:
            figure.savefig(draft, format=form, dpi=130, metadata={"Date": None} if form == "svg" else None)


def plot_stats(rows: Sequence["SplitStats"], path: PathLike) -> None:
    with _figure(path, 10, 6) as figure:
        axes = figure.subplot_mosaic([list(MEASURES), ["labels"] * len(MEASURES)])
        labels = list(dict.fromkeys(label for row in rows for label in row.labels))
        for n, row in enumerate(rows):
            for measure in MEASURES:
                axes[measure].bar(n, getattr(row, measure) or 0, color=f"C{n}")
                axes[measure].set(title=measure.replace("_", " "), xticks=[])
            shares = [100 * row.labels.get(label, 0) / row.documents for label in labels]
            axes["labels"].bar(
                np.arange(len(labels)) + 0.8 * ((n + 0.5) / len(rows) - 0.5),
                shares,
                0.8 / len(rows),
                label=row.name,
                color=f"C{n}",
            )
        every = len(labels) // 30 + 1
        axes["labels"].set_xticks(
            range(0, len(labels), every),
            labels[::every],
            rotation=45 * (len(labels) > 6),
            ha="right" if len(labels) > 6 else "center",
        )
        axes["labels"].set_ylabel("% of documents")
        figure.legend(loc="outside lower center", ncols=min(len(rows), 4), frameon=False)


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
