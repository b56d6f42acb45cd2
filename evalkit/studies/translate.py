"""Translate-train: a QA task in another language, with its answers found again (Borenstein et al. 2023, A.2)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from evalkit.authoring.exchange import store_splits
from evalkit.authoring.folder import write_folder
from evalkit.corpora.align import Aligner
from evalkit.corpora.splits import Splits, few_shot
from evalkit.corpora.store import load_split, part_path
from evalkit.corpora.user_files import DocumentsLike
from evalkit.errors import FileError, UsageError, some
from evalkit.files.render import markdown_text, render
from evalkit.files.source import PathLike
from evalkit.files.write import new_folder
from evalkit.files.write_table import write_table
from evalkit.studies.translators import model_translator, table_translator
from evalkit.tasks.definition import DEFINITION, Task
from evalkit.tasks.document import Document, Span
from evalkit.tasks.registry import TasksDir, get_task

SAMPLE = 20  # translations for a native speaker to rate, as in the paper


class Translation(NamedTuple):
    """`counts` has, for each attribute, how many questions had an answer and how many of those were dropped."""

    task: str
    documents: dict[str, int]
    counts: dict[str, tuple[int, int]]
    sample_sheet: Path


def translate_task(
    task: str | Task,
    to: str,
    output: PathLike | None = None,
    *,
    splits: Sequence[str] = ("train",),
    size: int | None = None,
    model: str | None = None,
    translations: DocumentsLike | None = None,
    questions: Mapping[str, str] | None = None,
    replace_data: bool = False,
    device: str = "auto",
    encoding: str = "utf-8",
    tasks_dir: TasksDir = None,
) -> Translation:
    """Write a new task to `output` or, without one, fill the train split of the corpus's own task in that language."""
    task = get_task(task, tasks_dir)
    asked = dict(questions or task.corpus.questions.get(to, {}))
    if lacking := [attribute for attribute in task.questions if attribute not in asked]:
        raise UsageError(
            f"{task.name} has no questions in {to} for {some(lacking)}; give them with --question ATTRIBUTE=TEXT."
        )
    twin = next((one for one in task.siblings() if one.language == to and one.definition.shares), None)
    if output is None and (twin is None or list(splits) != ["train"]):
        raise UsageError("Name a folder for the translated task with -o.")
    if output is not None and Path(output).exists() and any(Path(output).iterdir()):
        raise FileError.at(output, None, "exists and is not empty; name a new folder")
    sources = _source_splits(task, splits, size)
    texts = _texts_to_translate(sources)
    if translations is not None:
        origin, translate = (
            "Translated by the user",
            table_translator(translations, [d.text for s in sources.values() for d in s], encoding),
        )
    else:
        model = model or f"Helsinki-NLP/opus-mt-{task.language}-{to}"
        origin, translate = (
            f"Model-translated by {Path(model).name if Path(model).is_dir() else model}",
            model_translator(model, task.language, to, device),
        )
    translated, answered, dropped = dict(zip(texts, translate(texts), strict=True)), Counter[str](), Counter[str]()
    made = {
        name: [_translated(document, translated, answered, dropped) for document in split]
        for name, split in sources.items()
    }
    counts = {attribute: (answered[attribute], dropped[attribute]) for attribute in task.questions}
    if output is None and twin:
        store_splits(twin, made, replace_data)
        name, sheet = twin.name, part_path(twin, twin.part("train")).with_suffix(".sample.xlsx")
    else:
        folder = Path(output or "")
        name, sheet = folder.resolve().name, folder / "sample.xlsx"
        title = f"{task.definition.title}, in {to}. {origin}"
        definition = replace(
            task.definition, title=title, language=to, splits={split: split for split in made}, shares=None
        )
        corpus = replace(
            task.corpus, reader=None, sources={}, questions={to: {a: asked[a] for a in task.questions}}, tasks={}
        )
        with new_folder(folder, DEFINITION) as draft:
            write_folder(draft, corpus, made, _card(task, title, counts), {name: definition})
    sample, _ = few_shot([document for split in sources.values() for document in split], SAMPLE, 0)
    header = ["id", "original", "translation", "accuracy (1-5)", "fluency (1-5)"]
    write_table(
        sheet, header, [[document.id, document.text, translated[document.text], None, None] for document in sample]
    )
    return Translation(name, {split: len(documents) for split, documents in made.items()}, counts, sheet)


def write_template(
    task: str | Task,
    path: PathLike,
    *,
    splits: Sequence[str] = ("train",),
    size: int | None = None,
    tasks_dir: TasksDir = None,
) -> None:
    """The table that `translations` takes, with its second column empty."""
    if Path(path).exists():
        raise FileError.at(path, None, "exists, and may hold your translations; name a new file")
    texts = _texts_to_translate(_source_splits(get_task(task, tasks_dir), splits, size))
    write_table(path, ["text", "translation"], [[text, None] for text in texts])


def _source_splits(task: Task, splits: Sequence[str], size: int | None) -> Splits:
    if task.kind != "qa":
        raise UsageError(f"{task.name} is not a QA task.")
    return {split: few_shot(load_split(task, split), size, 0)[0] for split in splits}


def _texts_to_translate(splits: Splits) -> list[str]:
    """Every text, then every answer."""
    documents = [document for split in splits.values() for document in split]
    answers = (span.text for document in documents for spans in (document.answers or {}).values() for span in spans)
    return list(dict.fromkeys([*(document.text for document in documents), *answers]))


def _translated(
    document: Document, translated: dict[str, str], answered: Counter[str], dropped: Counter[str]
) -> Document:
    """A question whose every answer is lost has no gold; it never becomes "no answer"."""
    aligner, answers = Aligner(translated[document.text]), {}
    for attribute, spans in (document.answers or {}).items():
        found = tuple(
            dict.fromkeys(filter(None, (find_again(aligner, span.text, translated[span.text]) for span in spans)))
        )
        answered[attribute] += bool(spans)
        if found or not spans:
            answers[attribute] = found
        else:
            dropped[attribute] += 1
    return replace(document, text=aligner.text, answers=None if document.answers is None else answers)


def find_again(aligner: Aligner, answer: str, translation: str) -> Span | None:
    """The translated answer, or else the original (names stay as they are): first as it is, then by fuzzy search."""
    words = len(answer.split())
    return (
        aligner.find(translation)
        or aligner.find(answer)
        or aligner.find_fuzzy(translation, words)
        or aligner.find_fuzzy(answer, words)
    )


def _card(source: Task, title: str, counts: dict[str, tuple[int, int]]) -> str:
    table = render(["attribute", "answered", "dropped"], [[name, *pair] for name, pair in counts.items()], "markdown")
    return (
        f"# {markdown_text(title)}\n\n{source.corpus.warning}\n\nA translation of `{source.name}`, version "
        f"{source.definition.version}, "
        "whose card gives the source. Licence: "
        f"{source.corpus.licence} A program found the answers again by fuzzy search. A question "
        f"whose answers were not found has no gold:\n\n{table}"
    )
