"""evalkit data ..."""

from typing import Any

import click

from evalkit.cli import options
from evalkit.cli.options import Group, show, tell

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
    """Fetch, import, export and study the data.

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
            click.echo(
                f"{task} {split}: {size:,} documents" if isinstance(size, int) else f"{task} {split}: {size}",
                err=not isinstance(size, int),
            )


@data.command("import")
@click.argument("source", type=click.Path())
@options.task_option(required=True)
@click.option("--split", help="Put everything in this split, not where the task's rule would.")
@click.option("--replace", is_flag=True, help="Replace data that was imported before.")
@options.layout
@options.tasks_dir
def import_(**arguments: Any) -> None:
    """Bring your own copy of the Runaways data: a table, a folder of brat files, or SQuAD JSON.

    Example: evalkit data import adverts.csv --task runaways-en
    """
    from evalkit.authoring.exchange import import_data

    for split, size in import_data(**arguments).items():
        click.echo(f"{arguments['task']} {split}: {size:,} documents")


@data.command()
@options.task_option(required=True)
@options.split
@click.option("--gold/--no-gold", default=True, help="Without gold, there are only ids and texts.")
@options.format_option("jsonl", "squad", "tsv")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, allow_dash=True), default="-", help="The file to write."
)
@options.tasks_dir
def export(output: str, **arguments: Any) -> None:
    """Write a split to a file.

    Example: evalkit data export --task sotu-year --split test --no-gold -o inputs.jsonl
    """
    from evalkit.authoring.exchange import export_data
    from evalkit.files.write import write_file

    content = export_data(**arguments)
    click.echo(content, nl=False) if output == "-" else write_file(output, content)


@data.command()
@_named_tasks
@click.option("--split", "splits", multiple=True, help="Only this split; repeat it.")
@click.option("--per-class", type=click.IntRange(1), help="Sample this many documents of each label.")
@click.option("--plot", type=click.Path(dir_okay=False), help="Also draw it, as .svg, .png or .pdf.")
@options.format_option()
@options.tasks_dir
def stats(names: tuple[str, ...], tasks: tuple[str, ...], plot: str | None, format: str, **arguments: Any) -> None:
    """Sizes, label distributions, and measures of style that tell genres apart.

    Example: evalkit data stats dadoeval-1a dadoeval-1b --split test --per-class 20 --plot genres.svg
    """
    from evalkit.studies.stats import SplitStats, corpus_stats

    found = corpus_stats(_chosen(names, tasks), **arguments)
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
def agreement(format: str, **arguments: Any) -> None:
    """Pairwise F1 between annotators, for each attribute. ANNOTATORS are a table or a brat folder each.

    Example: evalkit data agreement --task wills-nl
    """
    from evalkit.studies.agreement import Agreement, agreement

    show(Agreement._fields, agreement(**arguments), format, digits=1)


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
@options.device
@options.encoding
@options.tasks_dir
def translate(questions: list[tuple[str, str]], template: str | None, **arguments: Any) -> None:
    """Translate a QA task, find its answers again, and write a sample for a native speaker to rate.

    Example: evalkit data translate --task adverts-en --to fr -o tasks/adverts-fr
    """
    from evalkit.studies.translate import translate_task, write_template

    if template:
        write_template(
            arguments["task"],
            template,
            splits=arguments["splits"],
            size=arguments["size"],
            tasks_dir=arguments["tasks_dir"],
        )
        return
    made = translate_task(questions=dict(questions), **arguments)
    show(["attribute", "answered", "dropped"], [[name, *pair] for name, pair in made.counts.items()], "table")
    sizes = ", ".join(f"{split} {size:,}" for split, size in made.documents.items())
    tell(f"Made {made.task}: {sizes} documents. To rate: {made.sample_sheet}")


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
    **layout: Any,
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
