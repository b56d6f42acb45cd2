"""What a board's site shows of attribute QA."""

from evalkit.kinds.figures import Detail, Figures, Listing, Measure, Panel, worst_rows
from evalkit.tasks.definition import Task
from evalkit.tasks.document import question_id


class QaFigures(Figures):
    item = "question"
    first_recipe = "empty"

    def example(self, task: Task) -> dict[str, object]:
        return {"id": question_id("ID", next(iter(task.questions), "ATTRIBUTE")), "prediction": "words of the text"}

    def instructions(self, task: Task) -> str:
        words = (
            "Each attribute of each document is a question. Its id is the document's id in the inputs, a colon, and "
            'the attribute. The prediction is words of the text, or "" where the text gives no answer.'
        )
        if task.definition.many:
            words += f" For {', '.join(task.definition.many)} it may be a list of values, best first."
        return words

    def listing(self, task: Task) -> Listing:
        return Listing("Attributes", ("Attribute", "Question"), task.questions)

    def weakest(self, detail: Detail) -> list[str]:
        """Where most texts lack an attribute, F1 is high for saying nothing. So answerable questions tell more."""
        rows = detail.breakdowns.get("attribute", {})
        has_detail = any("HasAns_f1" in row for row in rows.values())
        column = "HasAns_f1" if has_detail else detail.primary
        found = worst_rows(rows, column, 1, 3)
        if not found:
            return []
        named = ", ".join(f"{name} ({value:.0f})" for name, value in found)
        measure = "F1 out of 100 on the questions that have an answer" if has_detail else f"{column} out of 100"
        return [f"It is weakest on {named}, by {measure}."]

    def panels(self, detail: Detail) -> list[Panel]:
        primary = detail.primary
        coarse = [Measure(primary, detail.metrics[primary].description, 0)] if detail.is_gold_hidden else []
        tables = [self.bar_table(detail, by, primary, coarse) for by in ("attribute", "length")]
        return [table for table in tables if table]
