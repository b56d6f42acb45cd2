"""What several commands share: options, their parsing and completion, and the layout of help."""

import json
from collections.abc import Callable, Sequence
from inspect import cleandoc
from typing import Any

import click

from evalkit.errors import EvalkitError

Decorator = Callable[[Any], Any]


class Command(click.Command):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.help = cleandoc(self.help or "").replace("\nExample:", "\n\b\nExample:")  # click never wraps after \b


class Group(Command, click.Group):
    command_class = Command
    group_class = type


def complete_tasks(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from evalkit.tasks.registry import list_tasks

    try:
        return [task.name for task in list_tasks(context.params.get("tasks_dir")) if task.name.startswith(typed)]
    except EvalkitError:
        return []


def complete_recipes(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from evalkit.places import bundled

    return sorted(path.stem for path in bundled("baselines").glob("*.toml") if path.stem.startswith(typed))


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def task_option(name: str = "task", help: str = "The task.", **options: Any) -> Decorator:
    return click.option("--task", name, metavar="TASK", help=help, shell_complete=complete_tasks, **options)


def format_option(*formats: str) -> Decorator:
    formats = formats or ("table", "json", "markdown", "latex", "csv")
    return click.option("--format", type=click.Choice(formats), default=formats[0], help="The form of the output.")


def pairs(context: click.Context, parameter: click.Parameter, given: Sequence[str]) -> list[tuple[str, str]]:
    """The values of a repeated NAME=VALUE option."""
    for one in given:
        if "=" not in one.strip("="):
            raise click.BadParameter(f'"{one}" should read {parameter.metavar}.')
    return [(name.strip(), value.strip()) for name, _, value in (one.partition("=") for one in given)]


def settings(context: click.Context, parameter: click.Parameter, given: Sequence[str]) -> dict[str, Any]:
    def typed(value: str) -> Any:
        try:
            return json.loads(value)
        except ValueError:
            return value

    return {name.replace("-", "_"): typed(value) for name, value in pairs(context, parameter, given)}


def show(header: Sequence[str], rows: Sequence[Sequence[Any]], format: str, digits: int = 2) -> None:
    """Print rows in any format. JSON and CSV keep full precision."""
    from evalkit.files.render import render
    from evalkit.files.stored import json_bytes

    if format == "json":
        click.echo(json_bytes([dict(zip(header, row, strict=True)) for row in rows]), nl=False)
        return
    if format != "csv":
        rows = [[f"{cell:.{digits}f}" if isinstance(cell, float) else cell for cell in row] for row in rows]
    text = render(header, rows, format)
    click.echo(text.encode(errors="backslashreplace") if format == "csv" else text, nl=False)


def tell(*messages: object) -> None:
    for message in messages:
        click.echo(str(message), err=True)


tasks_dir = click.option(
    "--tasks-dir", multiple=True, type=click.Path(exists=True, file_okay=False),
    help="A task's folder, or a folder of them; also EVALKIT_TASKS.",
)  # fmt: skip
split = click.option("--split", default="test", help="The split.")
seed = click.option("--seed", type=click.IntRange(0, 1_000_000), default=0, help="The seed of all that is random.")
device = click.option("--device", default="auto", help="auto, cpu, mps, cuda or cuda:N.")
model = click.option("--model", help="A pretrained model: a hub name or a folder.")
train_size = click.option("--train-size", type=click.IntRange(1), help="Use only this many training documents.")
encoding = click.option("--encoding", default="utf-8", help="The encoding of the files, such as cp1252 or utf-16.")
question = click.option(
    "--question",
    "questions",
    multiple=True,
    callback=pairs,
    metavar="ATTRIBUTE=TEXT",
    help="An attribute's question; repeat it.",
)
layout = together(  # the fields of LayoutOptions
    click.option("--text-column", help="The column of texts, if it is not called text."),
    click.option("--id-column", help="The column of ids, if it is not called id; without one, rows are numbered."),
    click.option("--year-column", help="The column of dates, if it is not called year or date."),
    click.option("--group-column", help="The column that says what must stay in one split, if it is not called group."),
    click.option("--split-column", help="The column that names each document's split, if it is not called split."),
    click.option("--tag-column", help="The column of IOB tags: its name in HIPE's files, its number in CoNLL's."),
    click.option("--sheet", help="The one sheet of a workbook to read."),
    click.option("--labels", type=click.Path(), help="For texts that come without: a table of their ids and labels."),
    encoding,
)
