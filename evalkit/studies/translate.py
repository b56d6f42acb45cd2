"""Translate-train: a QA task in another language, with its answers found again (Borenstein et al. 2023, A.2)."""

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
from evalkit.errors import FileError, ModelError, UsageError, some
from evalkit.files.outputs import check_folder, check_output, output_folder, written_files
from evalkit.files.render import markdown_text, render
from evalkit.files.source import PathLike
from evalkit.files.write_table import write_table
from evalkit.studies.comet import comet_command, comet_score
from evalkit.studies.translators import Translator, model_translator, table_translator
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, Span
from evalkit.tasks.registry import TasksDir, get_task

SAMPLE = 20  # translations for a native speaker to rate, as in the paper


class Translation(NamedTuple):
    """`counts` has, for each attribute, how many questions had an answer and how many of those were dropped."""

    task: str
    documents: dict[str, int]
    counts: dict[str, tuple[int, int]]
    sample_sheet: Path
    comet: float | None = None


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
    comet: str | None = None,
    device: str = "auto",
    encoding: str = "utf-8",
    tasks_dir: TasksDir = None,
) -> Translation:
    """Write a new task to `output` or, without one, fill the train split of the corpus's own task in that language.

    `comet` names a COMET model that needs no reference, to rate the translation with.
    """
    task = get_task(task, tasks_dir)
    sources = _source_splits(task, splits, size)
    documents = [document for split in sources.values() for document in split]
    asked = _questions(task, to, questions)
    target = _twin(task, to, splits) if output is None else _empty_folder(Path(output))
    if isinstance(target, Task):
        sheet = part_path(target, target.part("train")).with_suffix(".sample.xlsx")
        check_output(sheet)
    else:
        sheet = target / "sample.xlsx"
    if comet:
        comet_command()  # that it is missing is better said before hours of translating
    if translations is None:
        origin, translate = _by_model(model, task.language, to, device)
    else:
        origin = "Translated by the user"
        translate = table_translator(translations, [document.text for document in documents], encoding)
    texts = _texts_to_translate(sources)
    translated = dict(zip(texts, translate(texts), strict=True))
    made = {name: [_translated(document, translated) for document in split] for name, split in sources.items()}
    counts = _counts(task, sources, made)
    if isinstance(target, Task):
        store_splits(target, made, replace_data)
        name = target.name
    else:
        name = _write_task(target, task, to, asked, made, origin, counts)
    _write_sample(sheet, documents, translated)
    score = _rated(name, documents, translated, comet, device) if comet else None
    return Translation(name, {split: len(part) for split, part in made.items()}, counts, sheet, score)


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
    if not task.questions:
        raise UsageError(f"{task.name} is not a QA task.")
    return {split: few_shot(load_split(task, split), size, 0)[0] for split in splits}


def _texts_to_translate(splits: Splits) -> list[str]:
    """Every text, then every answer."""
    documents = [document for split in splits.values() for document in split]
    answers = (span.text for document in documents for spans in (document.answers or {}).values() for span in spans)
    return list(dict.fromkeys([*(document.text for document in documents), *answers]))


def _questions(task: Task, language: str, given: Mapping[str, str] | None) -> dict[str, str]:
    asked = dict(given or task.corpus.questions.get(language, {}))
    if lacking := [attribute for attribute in task.questions if attribute not in asked]:
        raise UsageError(
            f"{task.name} has no questions in {language} for {some(lacking)}; give them with --question ATTRIBUTE=TEXT."
        )
    return {attribute: asked[attribute] for attribute in task.questions}


def _twin(task: Task, language: str, splits: Sequence[str]) -> Task:
    """The corpus's own task in that language, which waits for a translated train split."""
    twins = [one for one in task.siblings() if one.language == language and one.definition.shares]
    if not twins or list(splits) != ["train"]:
        raise UsageError("Name a folder for the translated task with -o.")
    return twins[0]


def _empty_folder(folder: Path) -> Path:
    check_folder(folder, "task")
    if folder.exists() and written_files(folder):
        raise FileError.at(folder, None, "exists and is not empty; name a new folder")
    return folder


def _by_model(model: str | None, source: str, target: str, device: str) -> tuple[str, Translator]:
    """What the card will say of the translation, and its translator."""
    model = model or f"Helsinki-NLP/opus-mt-{source}-{target}"
    shown = Path(model).name if Path(model).is_dir() else model
    return f"Model-translated by {shown}", model_translator(model, source, target, device)


def _translated(document: Document, translated: dict[str, str]) -> Document:
    """A question whose every answer is lost has no gold; it never becomes "no answer"."""
    aligner = Aligner(translated[document.text])
    answers = {}
    for attribute, spans in (document.answers or {}).items():
        found = [again for span in spans if (again := find_again(aligner, span.text, translated[span.text]))]
        if found or not spans:
            answers[attribute] = tuple(dict.fromkeys(found))
    return replace(document, text=aligner.text, answers=None if document.answers is None else answers)


def _counts(task: Task, sources: Splits, made: Splits) -> dict[str, tuple[int, int]]:
    def answered(splits: Splits, attribute: str) -> int:
        return sum(bool((document.answers or {}).get(attribute)) for split in splits.values() for document in split)

    before = {attribute: answered(sources, attribute) for attribute in task.questions}
    return {attribute: (count, count - answered(made, attribute)) for attribute, count in before.items()}


def _write_task(
    folder: Path,
    source: Task,
    language: str,
    questions: dict[str, str],
    splits: Splits,
    origin: str,
    counts: dict[str, tuple[int, int]],
) -> str:
    """Gives the new task's name."""
    name = folder.resolve().name
    title = f"{source.definition.title}, in {language}. {origin}"
    parts = {split: split for split in splits}
    definition = replace(source.definition, title=title, language=language, splits=parts, shares=None)
    corpus = replace(source.corpus, reader=None, sources={}, questions={language: questions}, tasks={})
    with output_folder(folder, "task") as draft:
        write_folder(draft, corpus, splits, _card(source, title, counts), {name: definition})
    return name


def _write_sample(sheet: Path, documents: list[Document], translated: dict[str, str]) -> None:
    sample, _ = few_shot(documents, SAMPLE, 0)
    header = ["id", "original", "translation", "accuracy (1-5)", "fluency (1-5)"]
    write_table(sheet, header, [[one.id, one.text, translated[one.text], None, None] for one in sample])


def _rated(name: str, documents: list[Document], translated: dict[str, str], model: str, device: str) -> float:
    try:
        return comet_score({document.text: translated[document.text] for document in documents}, model, device)
    except ModelError as error:
        raise ModelError(f"{name} was made, but not rated. {error}") from None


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
        f"{source.definition.version}, whose card gives the source. Licence: {source.corpus.licence} "
        "A program found the answers again by fuzzy search. A question "
        f"whose answers were not found has no gold:\n\n{table}"
    )
