"""evalkit task ..."""

from typing import Any

import click

from evalkit.cli import options
from evalkit.cli.options import Group, show, tell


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

    rows = [
        [
            t.name,
            t.kind,
            t.language,
            t.definition.primary,
            t.definition.version,
            t.corpus.parts[t.definition.splits["test"]].documents if "test" in t.definition.splits else None,
        ]
        for t in list_tasks(tasks_dir)
    ]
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
    definition, kind = found.definition, kind_of(found)
    parts = {split: found.corpus.parts[part] for split, part in definition.splits.items()}
    if schema or format == "json":
        whole = (
            {"name": name}
            | msgspec.structs.asdict(definition)
            | {
                "splits": parts,
                "labels": kind.labels(found),
                "questions": found.questions,
                "licence": found.corpus.licence,
            }
        )
        click.echo(json_bytes(submission_schema(found) if schema else whole), nl=False)
        return
    click.echo(f"{name}, version {definition.version}: {definition.title}\nRanked by {definition.primary}.\n")
    show(
        ["split", "documents", "sha256"],
        [[split, part.documents, (part.sha256 or "not pinned")[:16]] for split, part in parts.items()],
        format,
    )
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


def _shares(context: click.Context, parameter: click.Parameter, given: str) -> list[int]:
    try:
        return [int(share) for share in given.replace("/", ",").split(",")]
    except ValueError:
        raise click.BadParameter("give three whole numbers, such as 60,10,30.") from None


@task.command()
@click.argument("folder", type=click.Path(file_okay=False))
@click.option("--kind", required=True, help="dating, qa, or a kind that a plug-in adds.")
@click.option(
    "--from",
    "source",
    type=click.Path(),
    required=True,
    help="A table, JSON Lines, SQuAD JSON, or a folder of texts or brat files.",
)
@click.option("--labels", type=click.Path(), help="For a folder of texts: the table of their ids and labels.")
@click.option("--slices", "step", type=click.IntRange(1), default=1, help="Date by slices of this many years.")
@click.option(
    "--period",
    "periods",
    multiple=True,
    callback=_periods,
    metavar="NAME=FIRST-LAST",
    help="Date by named periods; repeat it.",
)
@options.question
@click.option("--year-column", help="The column of dates, if it is not called year or date.")
@click.option("--group-column", help="The column that says what must stay in one split, if it is not called group.")
@options.layout
@click.option("--title", help="What the task is called on its pages.")
@click.option("--language", default="en", help="The texts' language code.")
@click.option("--licence", "--license", help="The corpus's licence.")
@click.option(
    "--metric", help="The metric to rank by.  [default: date_error for years, macro_f1 for classes, f1 for QA]"
)
@click.option("--shares", default="60,10,30", callback=_shares, help="Of train, dev and test.")
@click.option("--version", default="1", help="A correction needs a new version.")
@click.option(
    "--keep-ids", is_flag=True, help="Keep your ids in a dating task; be sure that they do not hint at the date."
)
def new(questions: list[tuple[str, str]], **arguments: Any) -> None:
    """Make a task of your own corpus. It is named after FOLDER, which holds its gold: keep it private.

    Example: evalkit task new private/letters --kind dating --from letters.csv --slices 10
    """
    from evalkit.authoring.new import new_task

    made = new_task(questions=dict(questions), **arguments)
    sizes = ", ".join(f"{split} {part.documents:,}" for split, part in made.corpus.parts.items())
    click.echo(f"Made {made.name} in {made.folder}: {sizes} documents.")
    tell(
        f"Fill in its card, {made.folder / 'README.md'}. Commands find the task with --tasks-dir {made.folder.parent}."
    )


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
def release(folder: str, output: str) -> None:
    """Copy a task for participants, without the test gold.

    Example: evalkit task release private/letters -o release
    """
    from evalkit.authoring.release import release_task

    click.echo(f"Wrote {release_task(folder, output)}, which has no test gold.")
