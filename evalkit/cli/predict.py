"""evalkit baseline predict"""

from typing import TYPE_CHECKING, Unpack

import click

from evalkit.cli import options
from evalkit.cli.options import Command, tell

if TYPE_CHECKING:
    from evalkit.corpora.layout import LayoutOptions
    from evalkit.findings.table import Order


@click.command(cls=Command)
@click.argument("model", shell_complete=options.complete_recipes)
@click.argument("documents", type=click.Path(allow_dash=True))
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    type=click.Path(dir_okay=False),
    help="A .csv, .tsv, .xlsx or .jsonl table, or an .html review page; repeat it.  [default: CSV on standard output]",
)
@click.option("--long", is_flag=True, help="Give a row for each value, with its context.")
@click.option(
    "--order",
    type=click.Choice(["check", "input"]),
    default="check",
    help="Of the rows: what is best checked first, or as they came.",
)
@options.question
@click.option("--language", default="en", help="The texts' language code, with --question and no task.")
@options.task_option(help="The task whose questions to ask, or on which to train a recipe.")
@click.option("--model", "pretrained", help="With a recipe: a hub name or a folder.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    callback=options.settings,
    metavar="NAME=VALUE",
    help="With a recipe: change a setting; repeat it.",
)
@options.device
@options.layout
@options.tasks_dir
def predict(
    model: str,
    documents: str,
    outputs: tuple[str, ...],
    long: bool,
    order: "Order",
    questions: list[tuple[str, str]],
    language: str,
    task: str | None,
    pretrained: str | None,
    settings: dict[str, object],
    device: str,
    tasks_dir: tuple[str, ...],
    **layout: "Unpack[LayoutOptions]",
) -> None:
    """Date your own documents, or extract their attributes.

    MODEL is a folder from `baseline run --save`, a recipe with --task, or qa-zero-shot or llm with --question.
    DOCUMENTS is a table, a workbook, or a folder of texts.

    Example: evalkit baseline predict dater my-letters/ -o dates.xlsx -o review.html
    """
    from evalkit.files.outputs import check_output
    from evalkit.files.render import delimited_lines
    from evalkit.files.write_table import check_suffix
    from evalkit.findings.apply import SUFFIXES, predict

    if len(dict(questions)) < len(questions):
        raise click.UsageError("Give each attribute one --question.")
    for output in outputs:
        check_suffix(output, SUFFIXES)
        check_output(output, [documents])
    findings = predict(
        model,
        documents,
        task=task,
        questions=dict(questions),
        language=language,
        pretrained=pretrained,
        settings=settings,
        device=device,
        tasks_dir=tasks_dir,
        **layout,
    )
    if outputs:
        findings.write(*outputs, long=long, order=order)
        count = f"{len(findings):,} document{'' if len(findings) == 1 else 's'}"
        tell(f"Wrote {', '.join(outputs)}: {count}, read by {findings.made_by}.")
        return
    for line in delimited_lines(*findings.stream(long=long, order=order)):
        click.echo(line.encode(), nl=False)
    findings.finish()
