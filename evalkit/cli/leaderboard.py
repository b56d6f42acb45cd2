"""evalkit leaderboard ..., and evalkit demo."""

from typing import TYPE_CHECKING, Any

import click

from evalkit.cli import options
from evalkit.cli.options import Command, Group, tell

if TYPE_CHECKING:
    from evalkit.board.build import Built

_board = click.argument("board", type=click.Path(file_okay=False))


@click.command(cls=Command)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False),
    default="evalkit-demo",
    help="The folder for the runs and the site.",
)
def demo(output: str) -> None:
    """Run the quick baselines on the embedded tasks, score them and build a site, offline.

    Example: evalkit demo
    """
    from evalkit.board.demo import demo

    _show(demo(output))


def _show(built: "Built") -> None:
    from evalkit.board.downloads import as_table

    for task in built.standings.tasks:
        click.echo(f"{task.task}\n{as_table(task)}")
    rows = [*(row for task in built.standings.tasks for row in task.rows), *built.standings.unplaced]
    tell(*dict.fromkeys(f"{row.label} is invalid: {row.note}" for row in rows if row.status == "invalid"))
    for move in built.moves:
        click.echo(move)
    if built.standings.is_sealed:
        tell(f"Scores are sealed until {built.standings.deadline}; --preview shows them.")
    click.echo(f"Site: {built.front_page}")


@click.group(cls=Group)
def leaderboard() -> None:
    """Keep a campaign's runs, and publish their ranking as a static site.

    Example: evalkit leaderboard build runs -o site
    """


@leaderboard.command()
@_board
@options.task_option("tasks", "A task; repeat it.", multiple=True, required=True)
@click.option("--title", help="The campaign's name.")
@click.option("--runs-per-team", type=click.IntRange(0), default=2, help="For each task; 0 is no limit.")
@click.option("--deadline", help='With its zone: "2027-03-01 23:59 AoE", or UTC, +01:00, Europe/Rome.')
@click.option(
    "--workflow",
    "--github",
    is_flag=True,
    help="Also write a GitHub workflow that validates pull requests and publishes.",
)
@options.tasks_dir
def init(**arguments: Any) -> None:
    """Start a board. Its folder holds no test gold, and can be public.

    Example: evalkit leaderboard init board --task dadoeval-1a --deadline "2027-03-01 23:59 AoE"
    """
    from evalkit.board.rules import RULES, init_board

    init_board(**arguments)
    click.echo(f"Made the board. Its rules are in {arguments['board']}/{RULES}.")


@leaderboard.command()
@_board
@click.argument("run", type=click.Path(allow_dash=True))
@click.option("--team", help="Whose run it is.  [default: from a name such as 1_team_2]")
@click.option("--name", help="What the run is called on the site.")
@options.task_option(help="The task, where the run does not name it.")
@click.option("--submitted", help="When it arrived, with a zone.  [default: now]")
@click.option("--baseline", is_flag=True, help="The organisers' own: marked so, and bound by no limit or deadline.")
@click.option("--transductive", is_flag=True, help="The system looked at the unlabelled test inputs.")
@click.option("--keep-invalid", is_flag=True, help="List an invalid run with its reason, and do not refuse it.")
@options.encoding
@options.tasks_dir
@click.pass_context
def add(context: click.Context, **arguments: Any) -> None:
    """Validate a run, or a folder of them, and add it to the board.

    Example: evalkit leaderboard add board run.jsonl --team "Team Quill"
    """
    from evalkit.board.entries import add_runs
    from evalkit.errors import FileError

    outcome = add_runs(**arguments)
    for run in outcome.added:
        click.echo(f"Added {run.path} for {run.entry.team}: {', '.join(run.entry.tasks) or 'invalid'}")
    tell(*outcome.notices, *([FileError(outcome.refused)] if outcome.refused else []))
    context.exit(int(bool(outcome.refused) or not outcome.added))


@leaderboard.command()
@click.argument("board", type=click.Path(file_okay=False), default="runs")
@click.option("-o", "--output", "site", type=click.Path(file_okay=False), default="site", help="The site's folder.")
@click.option("--preview", is_flag=True, help="Show the scores before the deadline. Do not publish this.")
@options.tasks_dir
def build(**arguments: Any) -> None:
    """Score every run of a board, or of a plain folder of runs, and write the site.

    Example: evalkit leaderboard build board -o site
    """
    from evalkit.board.build import build_board

    _show(build_board(**arguments))


@leaderboard.command()
@_board
@click.argument("site", type=click.Path(file_okay=False), default="site")
@options.tasks_dir
@click.pass_context
def verify(context: click.Context, **arguments: Any) -> None:
    """Check a published site by scoring the board again.

    Example: evalkit leaderboard verify board site
    """
    from evalkit.board.build import verify_board

    differences = verify_board(**arguments)
    click.echo("\n".join(differences) or f"{arguments['site']} is what the board's runs score.")
    context.exit(int(bool(differences)))


@leaderboard.command()
@_board
@click.argument("new", nargs=-1, type=click.Path())
@click.option("--received", help="When the NEW runs arrived, with a zone.  [default: now]")
@options.tasks_dir
@click.pass_context
def check(context: click.Context, **arguments: Any) -> None:
    """Validate a board's runs without gold. NEW limits it to the files that a pull request adds.

    Example: evalkit leaderboard check board
    """
    from evalkit.board.build import check_board

    problems = check_board(**arguments)
    click.echo("\n".join(problems) or "The runs are valid.")
    context.exit(int(bool(problems)))
