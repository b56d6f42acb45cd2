"""A model at work on a historian's own documents."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalkit.baselines.method import Extraction, Extractor, Model
from evalkit.baselines.recipes import get_recipe
from evalkit.baselines.run import Training, plan, train
from evalkit.baselines.saved import MANIFEST, load_model
from evalkit.corpora.user_files import DocumentsLike, read_documents
from evalkit.errors import FileError, UsageError, some
from evalkit.files.render import Cell
from evalkit.files.source import PathLike
from evalkit.files.write_table import write_table
from evalkit.notices import notify
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.registry import TasksDir, get_task

SEPARATOR = " | "


@dataclass(frozen=True)
class Findings:
    """A row for each document. For QA, `extractions` has each document's spans by attribute."""

    header: list[str]
    rows: list[list[Cell]]
    documents: list[Document]
    extractions: list[dict[str, Extraction]] | None
    made_by: str
    warning: str

    def to_frame(self) -> Any:
        """The table as a pandas DataFrame."""
        import pandas

        return pandas.DataFrame(self.rows, columns=self.header)

    def write(self, path: PathLike) -> None:
        """Write the table as .csv, .tsv, .xlsx or .jsonl, or the page as .html."""
        if Path(path).suffix.lower() == ".html":
            from evalkit.findings.page import write_page

            write_page(self, path)
        else:
            write_table(path, self.header, self.rows)


def predict(
    model: PathLike,
    documents: DocumentsLike,
    *,
    task: str | Task | None = None,
    pretrained: str | None = None,
    device: str = "auto",
    tasks_dir: TasksDir = None,
    **layout: Any,
) -> Findings:
    """`model` is a saved model's folder, or a recipe to train on `task`. `layout` takes the fields of `Layout`."""
    texts = read_documents(documents, **layout)
    if blank := [document.id for document in texts if not document.text.strip()]:
        notify(f"{len(blank):,} documents have no text, and get empty rows ({some(blank)}).")
    loaded, asked, made_by = _model(model, task and get_task(task, tasks_dir), pretrained, device, tasks_dir)
    if getattr(getattr(loaded, "settings", None), "adapt", False):
        made_by += " (transductive)"
    if isinstance(loaded, Extractor):
        found = loaded.extract([document.text for document in texts], asked.questions)
        header = ["id", *(f"{name}{part}" for name in asked.questions for part in ("", "_offsets", "_confidence"))]
        rows: list[list[Cell]] = [
            [d.id, *(cell for one in row.values() for cell in _cells(d, one))]
            for d, row in zip(texts, found, strict=True)
        ]
        return Findings(header, rows, texts, found, made_by, asked.corpus.warning)
    if not hasattr(loaded, "date"):
        raise UsageError(
            f"{model} gives labels only; ordinal-dater gives a year, a range and the words that point there."
        )
    filled = [document for document in texts if document.text.strip()]
    dated = dict(zip((d.id for d in filled), loaded.date([d.text for d in filled]) if filled else [], strict=True))
    notify(
        f"The model knows the years {asked.dating_scale.first} to {asked.dating_scale.last} from {asked.corpus.title}, "
        "and dates every text within them."
    )
    rows = [
        [d.id, *one[:3], SEPARATOR.join(one.words)] if (one := dated.get(d.id)) else [d.id, None, None, None, None]
        for d in texts
    ]
    return Findings(["id", "year", "earliest", "latest", "words"], rows, texts, None, made_by, asked.corpus.warning)


def _model(
    model: PathLike, task: Any, pretrained: str | None, device: str, tasks_dir: TasksDir
) -> tuple[Model, Task, str]:
    if (Path(model) / MANIFEST).is_file():
        if pretrained:
            raise UsageError("A saved model has its own encoder; leave out --model.")
        loaded, learnt, run = load_model(Path(model), device)
        if task and task.kind != learnt.kind:
            raise UsageError(f"{model} is a {learnt.kind} model, and {task.name} is a {task.kind} task.")
        return (
            loaded,
            task if task and task.kind == "qa" else learnt,
            f"{run.recipe}{f' ({run.model})' if run.model else ''}, for {learnt.name}",
        )
    if task is None:
        raise FileError.at(
            model,
            None,
            f"not a saved model (no {MANIFEST}); "
            "make one with `evalkit baseline run --save`, or give a recipe and --task",
        )
    recipe = get_recipe(str(model))
    job = plan(recipe, task, Training(model=pretrained, device=device), tasks_dir)
    return train(recipe, job), task, f"{recipe.name}{f' ({job.model})' if job.model else ''}, for {task.name}"


def _cells(document: Document, extraction: Extraction) -> list[Cell]:
    """The spans, their offsets and their confidences; with no span, the confidence that there is none."""
    spans, none = extraction
    confidences = [span.confidence for span in spans] or [none]
    return [
        SEPARATOR.join(" ".join(document.text[span.start : span.end].split()) for span in spans),
        SEPARATOR.join(f"[{span.start}, {span.end})" for span in spans),  # a spreadsheet would make a date of 3-12
        SEPARATOR.join(f"{confidence:.2f}" for confidence in confidences if confidence is not None),
    ]
