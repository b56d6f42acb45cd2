"""evalkit task ..."""

from typing import TYPE_CHECKING, Any

import click

from evalkit.cli import options
from evalkit.cli.options import Group, show, tell

if TYPE_CHECKING:
    from evalkit.authoring.stages import Stage


@click.group(cls=Group)
def task() -> None:
    """See the tasks, or make your own.

    Example: evalkit task list
    """


@task.command("list")
@options.format_option()
@options.tasks_dir
def list_(format: str, tasks_dir: tuple[str, ...]) -> None:
    """List the tasks.

    Example: evalkit task list
    """
    from evalkit.tasks.registry import list_tasks

    rows = []
    for found in list_tasks(tasks_dir):
        definition = found.definition
        size = found.corpus.parts[found.part("test")].documents if "test" in definition.splits else None
        rows.append([found.name, found.kind, found.language, definition.primary, definition.version, size])
    show(["task", "kind", "language", "primary", "version", "test_documents"], rows, format)


@task.command("show")
@click.argument("name", shell_complete=options.complete_tasks)
@click.option("--schema", is_flag=True, help="Print the JSON Schema of a line of a run.")
@options.format_option("table", "json")
@options.tasks_dir
def show_(name: str, schema: bool, format: str, tasks_dir: tuple[str, ...]) -> None:
    """Show a task: its labels or questions, its splits, and its data card.

    Example: evalkit task show dadoeval-1a
    """
    import msgspec

    from evalkit.files.stored import json_bytes
    from evalkit.kinds.registry import kind_of
    from evalkit.submissions.schema import submission_schema
    from evalkit.tasks.registry import get_task

    found = get_task(name, tasks_dir)
    definition = found.definition
    kind = kind_of(found)
    parts = {split: found.corpus.parts[part] for split, part in definition.splits.items()}
    if schema:
        click.echo(json_bytes(submission_schema(found)), nl=False)
        return
    if format == "json":
        whole = {"name": found.name} | msgspec.structs.asdict(definition)
        whole |= {"splits": parts, "labels": kind.labels(found), "questions": found.questions}
        click.echo(json_bytes(whole | {"licence": found.corpus.licence}), nl=False)
        return
    click.echo(f"{found.name}, version {definition.version}: {definition.title}\nRanked by {definition.primary}.\n")
    rows = [[split, part.documents, (part.sha256 or "not pinned")[:16]] for split, part in parts.items()]
    show(["split", "documents", "sha256"], rows, format)
    click.echo()
    show(*kind.authoring().legend(found), format)
    click.echo(f"\n{found.card}", nl=False)


def _periods(
    context: click.Context, parameter: click.Parameter, given: tuple[str, ...]
) -> dict[str, tuple[int, int]] | None:
    from evalkit.tasks.scale import parse_range

    periods = {name: span for name, years in options.pairs(context, parameter, given) if (span := parse_range(years))}
    if len(periods) < len(given):
        raise click.BadParameter("each period needs its own name and two years, such as Early=1801-1850.")
    return periods or None


def _shares(context: click.Context, parameter: click.Parameter, given: str | None) -> list[int] | None:
    try:
        return None if given is None else [int(share) for share in given.replace("/", ",").split(",")]
    except ValueError:
        raise click.BadParameter("give three whole numbers, such as 60,10,30.") from None


def _names(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    """The values of a repeated option. An empty one says that there are none."""
    return [name for name in given if name] if given else None


_defining = options.together(  # the fields of TaskOptions and PublicOptions
    click.option("--kind", help="dating, qa, or a kind that a plug-in adds."),
    click.option("--slices", "step", type=click.IntRange(1), help="Date by slices of this many years; 1 is by year."),
    click.option(
        "--period", "periods", multiple=True, callback=_periods, metavar="NAME=FIRST-LAST",
        help="Date by named periods; repeat it.",
    ),
    options.question,
    click.option(
        "--many", multiple=True, callback=_names, metavar="ATTRIBUTE",
        help='An attribute that can have several values; repeat it, or give "" for none.  [default: as in the gold]',
    ),
    click.option("--title", help="What the task is called on its pages."),
    click.option("--language", help="The texts' language code.  [default: en]"),
    click.option(
        "--metric", help="The metric to rank by.  [default: date_error for years, macro_f1 for classes, f1 for QA]"
    ),
    click.option("--train", metavar="PART", help="The part to train on, if it is not called train."),
    click.option("--dev", metavar="PART", help='The part to tune on, if it is not called dev; "" for none.'),
    click.option("--test", metavar="PART", help="The part to score on, if it is not called test."),
    click.option(
        "--public", multiple=True, callback=_names, metavar="PART",
        help="Release this part with its gold, as train and dev are; repeat it.",
    ),
    click.option(
        "--public-column", "public_columns", multiple=True, callback=_names, metavar="COLUMN",
        help="Release this column of metadata, in every part; repeat it.",
    ),
)  # fmt: skip


@task.command()
@click.argument("folder", type=click.Path(file_okay=False))
@click.option(
    "--from", "source", type=click.Path(), required=True,
    help="The documents: a table, an annotation tool's export, or a folder of texts.",
)  # fmt: skip
@_defining
@options.layout
@click.option("--licence", "--license", help="The corpus's licence.")
@click.option("--shares", callback=_shares, help="Of train, dev and test.  [default: 60,10,30]")
@click.option("--version", help="A correction needs a new version, which inherits all that is not given.  [default: 1]")
@click.option(
    "--keep-ids/--opaque-ids", default=None, help="Whether participants see your own ids.  [default: opaque-ids]"
)
@click.pass_context
def new(context: click.Context, /, questions: list[tuple[str, str]], **arguments: Any) -> None:
    """Make a task of your own corpus. It is named after FOLDER, which holds its gold: keep it private.

    Example: evalkit task new private/letters --kind dating --from letters.csv --slices 10
    """
    from evalkit.authoring.new import new_task

    if context.get_parameter_source("encoding") is click.core.ParameterSource.DEFAULT:
        del arguments["encoding"]  # a new version inherits it
    made = new_task(questions=dict(questions) or None, **arguments)
    names = ", ".join(made.corpus.tasks)
    sizes = ", ".join(f"{name} {part.documents:,}" for name, part in made.corpus.parts.items())
    click.echo(f"Made {names} in {made.folder}: {sizes} documents.")
    if arguments["version"] and (made.folder / "versions").is_dir():
        tell("Release it again, and run `evalkit leaderboard update` on each board that has it.")
    else:
        tell(f"Fill in its card, {made.folder / 'README.md'}. Commands find it with --tasks-dir {made.folder.parent}.")


@task.command()
@click.argument("folder", type=click.Path(file_okay=False))
@click.argument("name")
@_defining
@click.option("--year-column", help="The column of dates, if it is not called year or date.")
def add(questions: list[tuple[str, str]], **arguments: Any) -> None:
    """Add the task NAME to the corpus in FOLDER. What is not given is as in the folder's first task.

    Example: evalkit task add private/letters letters-year --slices 1
    """
    from evalkit.authoring.add import add_task

    made = add_task(questions=dict(questions) or None, **arguments)
    sizes = []
    for split, part in made.definition.splits.items():
        sizes.append(f"{split} {made.corpus.parts[part].documents:,}" + ("" if part == split else f" ({part})"))
    click.echo(f"Added {made.name} to {made.folder}: {', '.join(sizes)} documents.")


@task.command()
@click.argument("folder", type=click.Path())
@click.pass_context
def check(context: click.Context, folder: str) -> None:
    """Look for leaks, duplicates, spans that do not match, and classes absent from train.

    Example: evalkit task check private/letters
    """
    from evalkit.authoring.check import check_task

    findings = check_task(folder)
    errors = sum(finding.is_error for finding in findings)
    click.echo("\n".join([*map(str, findings), f"{folder}: {errors} errors, {len(findings) - errors} warnings"]))
    context.exit(int(errors > 0))


@task.command()
@click.argument("folder", type=click.Path())
@click.option(
    "-o", "--output", type=click.Path(file_okay=False), required=True, help="The folder to give to participants."
)
@click.option(
    "--stage", type=click.Choice(["train", "test", "gold"]), default="test",
    help="Without the test inputs; with them; or, after the campaign, with their gold too.",
)  # fmt: skip
def release(folder: str, output: str, stage: "Stage") -> None:
    """Copy a folder's tasks for participants, unless that would give hidden gold away.

    Example: evalkit task release private/letters -o release
    """
    from evalkit.authoring.release import release_task

    has = {"train": "no test inputs", "test": "no test gold", "gold": "the test gold"}[stage]
    click.echo(f"Wrote {release_task(folder, output, stage=stage)}, which has {has}.")
