"""What a board's site shows of dating."""

from evalkit.kinds.figures import Detail, Figures, Listing, Matrix, Measure, Panel, Stretch, TimeChart, worst_rows
from evalkit.metrics.breakdown import Breakdown
from evalkit.tasks.definition import Task

MOST_LABELS = 12  # past this, a grid of labels cannot be read, and the charts over time stand for it

CLASS_MEASURES = [
    Measure("f1", "The harmonic mean of precision and recall, from 0 to 1", 3),
    Measure("precision", "Of the documents that were given this label, the share that have it", 3),
    Measure("recall", "Of the documents that have this label, the share that were given it", 3),
    Measure("predicted", "How many documents were given this label", 0),
]
PERIOD_MEASURES = [
    Measure("error", "Years from the true date to the predicted label", 1),
    Measure("bias", "The same with its sign: positive is too late", 1),
]


class DatingFigures(Figures):
    first_recipe = "majority"

    def example(self, task: Task) -> dict[str, object]:
        return {"id": "ID", "prediction": task.dating_scale.label(0)}

    def instructions(self, task: Task) -> str:
        scale = task.dating_scale
        what = "a whole year" if scale.is_years else f"one of the {len(scale.labels)} labels"
        span = f"from {scale.labels[0]} to {scale.labels[-1]}"
        return f"ID is the document's id in the inputs. The prediction is {what}, {span}."

    def listing(self, task: Task) -> Listing | None:
        if not task.definition.periods:
            return None
        scale = task.dating_scale
        years = [f"{first}–{last}" for first, last in scale.spans]
        return Listing("Labels", ("Label", "Years"), dict(zip(scale.labels, years, strict=True)))

    def unit(self, metric: str) -> str:
        return "years" if "date_" in metric else ""

    def weakest(self, detail: Detail) -> list[str]:
        sentences = []
        periods = detail.breakdowns.get("period", {})
        for name, error in worst_rows(periods, "error", -1, 1):
            bias = periods[name]["bias"] or 0
            side = "" if abs(bias) < error / 2 else ", mostly too late" if bias > 0 else ", mostly too early"
            usual = "typically" if detail.is_gold_hidden else "on average"
            sentences.append(f"It is weakest on documents of {name}: {usual} {error:.1f} years off{side}.")
        if detail.confusion and self._has_few_labels(detail):
            slips = [(n, gold, label) for gold, row in detail.confusion.items() for label, n in row.items()]
            if slips := [slip for slip in slips if slip[1] != slip[2]]:
                count, gold, label = max(slips)
                times = "once" if count == 1 else f"{count:,} times"
                sentences.append(f"Its commonest mistake is to take {gold} for {label} ({times}).")
        return sentences

    def panels(self, detail: Detail) -> list[Panel]:
        panels: list[Panel | None] = []
        if periods := detail.breakdowns.get("period"):
            panels += _over_time(periods, detail.is_gold_hidden)
        if detail.confusion and self._has_few_labels(detail):
            classes = self.bar_table(detail, "class", "f1", CLASS_MEASURES)
            panels.append(classes and classes._replace(top=1))
            panels.append(Matrix("Confusion matrix", list(detail.breakdowns["class"]), detail.confusion))
        else:
            panels.append(self.bar_table(detail, "period", "error", PERIOD_MEASURES))
        panels.append(self.bar_table(detail, "length", "date_error"))
        return [panel for panel in panels if panel]

    def _has_few_labels(self, detail: Detail) -> bool:
        return 0 < len(detail.breakdowns.get("class", ())) <= MOST_LABELS


def _over_time(periods: Breakdown, is_gold_hidden: bool) -> list[TimeChart]:
    def stretches(column: str) -> list[Stretch]:
        return [Stretch(int(row["first"] or 0), int(row["last"] or 0), row[column] or 0) for row in periods.values()]

    mean = "the mean of the middle half of" if is_gold_hidden else "the mean over"
    bars = f"Each bar is {mean} a period's documents."
    error = f"How far the predictions are from the true date. {bars}"
    bias = f"Above the line, documents are dated too late; below it, too early. {bars}"
    return [
        TimeChart("Error over time", error, "Years off", stretches("error")),
        TimeChart("Bias over time", bias, "Years too late (+) or too early (−)", stretches("bias")),
    ]
