"""evalkit data ..."""

from typing import TYPE_CHECKING, Unpack

import click

from evalkit.cli import options
from evalkit.cli.options import Group, show, tell

if TYPE_CHECKING:
    from evalkit.corpora.layout import LayoutOptions

_named_tasks = options.together(
    click.argument("names", nargs=-1, metavar="[TASK]...", shell_complete=options.complete_tasks),
    options.task_option("tasks", "A task; repeat it.", multiple=True),
)


def _chosen(names: tuple[str, ...], tasks: tuple[str, ...]) -> tuple[str, ...]:
    if not names + tasks:
        raise click.UsageError("Name a task; `evalkit task list` shows them.")
    return names + tasks


@click.group(cls=Group)
def data() -> None:
    """Fetch, preview, import, export and study the data.

    Example: evalkit data stats sotu-decade
    """


@data.command()
@_named_tasks
@options.tasks_dir
def fetch(names: tuple[str, ...], tasks: tuple[str, ...], tasks_dir: tuple[str, ...]) -> None:
    """Fetch and verify a task's data now; otherwise that happens on first use.

    Example: evalkit data fetch dadoeval-1a adverts-en
    """
    from evalkit.corpora.store import fetch_data

    for task in _chosen(names, tasks):
        for split, size in fetch_data(task, tasks_dir=tasks_dir).items():
            if isinstance(size, int):
                click.echo(f"{task} {split}: {size:,} documents")
            else:
                tell(f"{task} {split}: {size}")


@data.command()
@click.argument("source", type=click.Path(allow_dash=True))
@click.option("--kind", help="dating, qa or a plug-in's kind.  [default: both built-in kinds]")
@click.option("--show", "shown", type=click.IntRange(0), default=3, help="How many documents to show.")
@options.question
@options.layout
@click.pass_context
def preview(
    context: click.Context,
    /,
    source: str,
    kind: str | None,
    shown: int,
    questions: list[tuple[str, str]],
    **layout: "Unpack[LayoutOptions]",
) -> None:
    """Show how a file or folder would be read, with every problem and its place. Nothing is written.

    Example: evalkit data preview letters.xlsx --kind dating
    """
    from evalkit.authoring.preview import preview_data

    found = preview_data(source, kind, questions=dict(questions), **layout)
    click.echo(found.text(shown), nl=False)
    if found.is_refused:
        context.exit(1)


@data.command("import")
@click.argument("source", type=click.Path())
@options.task_option(required=True)
@click.option("--split", help="Put everything in this split, not where the task's rule would.")
@click.option("--replace", is_flag=True, help="Replace data that was imported before.")
@options.layout
@options.tasks_dir
def import_(
    source: str,
    task: str,
    split: str | None,
    replace: bool,
    tasks_dir: tuple[str, ...],
    **layout: "Unpack[LayoutOptions]",
) -> None:
    """Bring your own copy of the Runaways data: a table, SQuAD JSON, or an annotation tool's export.

    Example: evalkit data import adverts.csv --task runaways-en
    """
    from evalkit.authoring.exchange import import_data

    for name, size in import_data(source, task, split=split, replace=replace, tasks_dir=tasks_dir, **layout).items():
        click.echo(f"{task} {name}: {size:,} documents")


@data.command()
@options.task_option(required=True)
@options.split
@click.option("--gold/--no-gold", default=True, help="Without gold, there are only ids and texts.")
@click.option("--run", type=click.Path(), help="Export this run's predictions in place of the gold, to be corrected.")
@options.format_option("jsonl", "squad", "tsv", "brat", "label-studio")
@click.option(
    "-o",
    "--output",
    type=click.Path(allow_dash=True),
    default="-",
    help="The file to write; for brat, a folder or .zip.",
)
@options.tasks_dir
def export(
    task: str, split: str, gold: bool, run: str | None, format: str, output: str, tasks_dir: tuple[str, ...]
) -> None:
    """Write a split, or a run's predictions for it, in another tool's format.

    Example: evalkit data export --task sotu-year --split test --no-gold -o inputs.jsonl
    """
    from evalkit.authoring.exchange import export_data

    path = None if output == "-" else output
    if path is None and format == "brat":
        raise click.UsageError("brat takes a folder of files; name one, or a .zip, with -o.")
    content = export_data(task, split, gold=gold, format=format, run=run, output=path, tasks_dir=tasks_dir)
    if path is None:
        click.echo(content, nl=False)


@data.command()
@_named_tasks
@click.option("--split", "splits", multiple=True, help="Only this split; repeat it.")
@click.option("--per-class", type=click.IntRange(1), help="Sample this many documents of each label.")
@click.option("--plot", type=click.Path(dir_okay=False), help="Also draw it, as .svg, .png or .pdf.")
@options.format_option()
@options.tasks_dir
def stats(
    names: tuple[str, ...],
    tasks: tuple[str, ...],
    splits: tuple[str, ...],
    per_class: int | None,
    plot: str | None,
    format: str,
    tasks_dir: tuple[str, ...],
) -> None:
    """Sizes, label distributions, and measures of style that tell genres apart.

    Example: evalkit data stats dadoeval-1a dadoeval-1b --split test --per-class 20 --plot genres.svg
    """
    from evalkit.files.outputs import check_output
    from evalkit.studies.stats import SplitStats, corpus_stats

    check_output(plot)
    found = corpus_stats(_chosen(names, tasks), splits, per_class=per_class, tasks_dir=tasks_dir)
    if format == "json":
        show(SplitStats._fields, found, format)
    else:
        rows = [
            [field, *(row[n] for row in found)]
            for n, field in enumerate(SplitStats._fields)
            if field not in ("name", "labels")
        ]
        rows += [
            [label, *(row.labels.get(label) for row in found)]
            for label in dict.fromkeys(label for row in found for label in row.labels)
        ]
        show(["measure, then label", *(row.name for row in found)], rows, format)
    if plot:
        from evalkit.studies.plots import plot_stats

        plot_stats(found, plot)


@data.command()
@click.argument("annotators", nargs=-1, type=click.Path())
@options.task_option(help="A task with doubly labelled documents, or whose normaliser to use.")
@click.option("--language", default="en", help="The texts' language code, without --task.")
@options.layout
@options.format_option()
@options.tasks_dir
def agreement(
    annotators: tuple[str, ...],
    task: str | None,
    language: str,
    format: str,
    tasks_dir: tuple[str, ...],
    **layout: "Unpack[LayoutOptions]",
) -> None:
    """Pairwise F1 between annotators, for each attribute. ANNOTATORS are a file or a folder each.

    Example: evalkit data agreement --task wills-nl
    """
    from evalkit.studies.agreement import Agreement, agreement

    rows = agreement(annotators, task, language=language, tasks_dir=tasks_dir, **layout)
    show(Agreement._fields, rows, format, digits=1)


@data.command()
@options.task_option(help="The QA task to translate.", required=True)
@click.option("--to", required=True, help="The language code to translate into, such as fr or nl.")
@click.option("-o", "--output", type=click.Path(file_okay=False), help="The new task's folder; runaways-en needs none.")
@click.option("--split", "splits", multiple=True, default=["train"], help="The split to translate; repeat it.")
@click.option("--size", type=click.IntRange(1), help="Only this many documents of each split.")
@click.option("--model", help="A translation model.  [default: Helsinki-NLP/opus-mt for the pair]")
@click.option("--translations", type=click.Path(), help="Your own: a table with the columns text and translation.")
@click.option("--template", type=click.Path(dir_okay=False), help="Only write such a table, for you to fill in.")
@options.question
@click.option("--replace", "replace_data", is_flag=True, help="Replace an earlier translation of runaways-en.")
@click.option(
    "--comet",
    is_flag=False,
    flag_value="Unbabel/wmt22-cometkiwi-da",
    metavar="[MODEL]",
    help="Also rate the translation with a COMET model that needs no reference.",
)
@options.device
@options.encoding
@options.tasks_dir
def translate(
    task: str,
    to: str,
    output: str | None,
    splits: tuple[str, ...],
    size: int | None,
    model: str | None,
    translations: str | None,
    template: str | None,
    questions: list[tuple[str, str]],
    replace_data: bool,
    comet: str | None,
    device: str,
    encoding: str,
    tasks_dir: tuple[str, ...],
) -> None:
    """Translate a QA task, find its answers again, and write a sample for a native speaker to rate.

    Example: evalkit data translate --task adverts-en --to fr -o tasks/adverts-fr
    """
    from evalkit.studies.translate import translate_task, write_template

    if template:
        write_template(task, template, splits=splits, size=size, tasks_dir=tasks_dir)
        return
    made = translate_task(
        task, to, output, splits=splits, size=size, model=model, translations=translations, questions=dict(questions),
        replace_data=replace_data, comet=comet, device=device, encoding=encoding, tasks_dir=tasks_dir,
    )  # fmt: skip
    show(["attribute", "answered", "dropped"], [[name, *pair] for name, pair in made.counts.items()], "table")
    sizes = ", ".join(f"{split} {count:,}" for split, count in made.documents.items())
    tell(f"Made {made.task}: {sizes} documents. To rate: {made.sample_sheet}")
    if made.comet is not None:
        tell(f"COMET, by {comet}: {made.comet:.3f}")


@data.command()
@click.argument("source", required=False, type=click.Path())
@options.task_option(help="Measure a task's split, in place of SOURCE.")
@options.split
@click.option("--model", "models", multiple=True, required=True, help="A masked language model; repeat it.")
@click.option("--size", type=click.IntRange(1), help="Only this many documents.")
@options.device
@options.layout
@options.format_option()
@options.tasks_dir
def perplexity(
    source: str | None,
    task: str | None,
    split: str,
    models: tuple[str, ...],
    size: int | None,
    device: str,
    format: str,
    tasks_dir: tuple[str, ...],
    **layout: "Unpack[LayoutOptions]",
) -> None:
    """Pseudo-perplexity of a corpus under masked language models.

    Example: evalkit data perplexity --task adverts-en --split dev --size 20 --model google-bert/bert-base-cased
    """
    from evalkit.corpora.splits import few_shot
    from evalkit.corpora.store import load_split
    from evalkit.corpora.user_files import read_documents
    from evalkit.studies.perplexity import Perplexity, pseudo_perplexity

    if bool(source) == bool(task):
        raise click.UsageError("Give either your documents or --task.")
    documents = read_documents(source, **layout) if source else load_split(task or "", split, tasks_dir=tasks_dir)
    texts = [document.text for document in few_shot(documents, size, 0)[0]]
    show(Perplexity._fields, [pseudo_perplexity(texts, model, device=device) for model in models], format)
