"""evalkit leaderboard ..., and evalkit demo."""

from typing import TYPE_CHECKING, Any

import click

from evalkit.cli import options
from evalkit.cli.options import Command, Group, tell

if TYPE_CHECKING:
    from evalkit.board.build import Built
    from evalkit.board.entries import Stored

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

    standings = built.standings
    for table in standings.tasks:
        title = table.task if len(standings.phases) < 2 else f"{table.task} ({table.phase})"
        click.echo(f"{title}\n{as_table(table)}")
    rows = [*(row for table in standings.tasks for row in table.rows), *standings.unplaced]
    tell(*dict.fromkeys(f"{row.label} is invalid: {row.note}" for row in rows if row.status == "invalid"))
    for move in built.moves:
        click.echo(move)
    if standings.is_preview:
        tell("This is a preview, for the organisers alone: do not publish it.")
    elif standings.is_sealed:
        tell(f"Scores are sealed until {standings.deadline}; --preview shows them.")
    click.echo(f"Site: {built.front_page}")


def _added(board: str, run: "Stored") -> str:
    from pathlib import Path

    from evalkit.board.rules import read_rules
    from evalkit.board.statuses import is_late, phases_of

    entry = run.entry
    phases = phases_of(read_rules(Path(board)), entry)
    notes = [f"late for {phase.name}" if is_late(entry, phase) else phase.name for phase in phases]
    notes += ["sealed"] * entry.sealed + [f"replaces {entry.replaces}"] * bool(entry.replaces)
    return f"Added {run.key} for {entry.team}: {', '.join(entry.tasks) or 'invalid'} ({', '.join(notes)})"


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
    "--stage",
    type=click.Choice(["train", "test", "gold"]),
    default="test",
    help="What the board's copy of your tasks holds: no test inputs, the inputs, or the gold too.",
)
@click.option("--install", default="", help="What pip is given to install the kit, such as git+https://HOST/KIT@TAG.")
@click.option("--workflow", "--github", is_flag=True, help="Also write GitHub workflows that take runs and publish.")
@click.option(
    "--seal/--no-seal",
    default=None,
    help="Encrypt the runs, so that rivals cannot read them.  [default: with --workflow and tasks of your own]",
)
@options.tasks_dir
def init(**arguments: Any) -> None:
    """Start a board. Its folder holds no test gold, and can be public.

    Example: evalkit leaderboard init board --task dadoeval-1a --deadline "2027-03-01 23:59 AoE"
    """
    from evalkit.board.rules import RULES
    from evalkit.board.start import init_board

    init_board(**arguments)
    click.echo(f"Made the board. Its rules are in {arguments['board']}/{RULES}.")


@leaderboard.command()
@_board
@click.argument("run", type=click.Path(allow_dash=True))
@click.option("--team", help="Whose run it is.  [default: from a name such as 1_team_2]")
@click.option("--name", help="What the run is called on the site.")
@options.task_option(help="The task, where the run does not name it.")
@click.option("--submitted", help="When it arrived, with a zone.  [default: now]")
@click.option("--phase", help="The phase that it is for.  [default: the one in which it arrived]")
@click.option("--replace", "replaces", metavar="KEY", help="The team's run that this one takes the place of.")
@click.option("--baseline", is_flag=True, help="The organisers' own: marked so, and bound by no limit or deadline.")
@click.option("--transductive", is_flag=True, help="The system looked at the unlabelled test inputs.")
@click.option("--keep-invalid", is_flag=True, help="List an invalid run with its reason, and do not refuse it.")
@options.encoding
@options.tasks_dir
@click.pass_context
def add(context: click.Context, /, **arguments: Any) -> None:
    """Validate a run, or a folder of them, and add it to the board.

    Example: evalkit leaderboard add board run.jsonl --team "Team Quill"
    """
    from evalkit.board.add import add_runs
    from evalkit.errors import FileError

    outcome = add_runs(**arguments)
    for run in outcome.added:
        click.echo(_added(arguments["board"], run))
    tell(*outcome.notices, *([FileError(outcome.refused)] if outcome.refused else []))
    context.exit(int(bool(outcome.refused) or not outcome.added))


@leaderboard.command()
@click.argument("board", type=click.Path(file_okay=False), default="runs")
@click.option(
    "-o",
    "--output",
    "site",
    type=click.Path(file_okay=False),
    help="The site's folder.  [default: site, or site-preview]",
)
@click.option("--preview", is_flag=True, help="A private site, with the sealed scores and every figure.")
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
def verify(context: click.Context, /, **arguments: Any) -> None:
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
def check(context: click.Context, /, **arguments: Any) -> None:
    """Validate a board's runs without gold. NEW limits it to the files of a contribution.

    Example: evalkit leaderboard check board
    """
    from evalkit.board.check import check_board

    problems = check_board(**arguments)
    click.echo("\n".join(problems) or "The runs are valid.")
    context.exit(int(bool(problems)))


@leaderboard.command("list")
@_board
@options.format_option()
@options.tasks_dir
def list_(board: str, format: str, tasks_dir: tuple[str, ...]) -> None:
    """List a board's runs with their keys and statuses. No gold is needed.

    Example: evalkit leaderboard list board
    """
    from evalkit.board.check import Listing, list_runs

    options.show(Listing._fields, list_runs(board, tasks_dir=tasks_dir), format)


@leaderboard.command()
@_board
@click.argument("key")
@click.option("--reason", required=True, help="Why; the site shows it beside the run.")
def withdraw(board: str, key: str, reason: str) -> None:
    """Take a run out of the ranking. Nothing is deleted. KEY may be the beginning of one.

    Example: evalkit leaderboard withdraw board quill-3f2a --reason "Sent by mistake"
    """
    from evalkit.board.add import withdraw_run

    click.echo(f"Withdrew {withdraw_run(board, key, reason).key}.")


@leaderboard.command()
@_board
@click.option(
    "--stage",
    type=click.Choice(["train", "test", "gold"]),
    help="Release the test inputs, or the gold, in the board's copies.  [default: the board's stage]",
)
@click.option("--reason", default="", help="What was corrected; the site shows it.")
@options.tasks_dir
def update(**arguments: Any) -> None:
    """Follow the tasks' current versions, renew the board's copies, and record the corrections.

    Example: evalkit leaderboard update board --reason "Two misread dates" --tasks-dir private
    """
    from evalkit.board.update import update_board

    updated = update_board(**arguments)
    for correction in updated.corrections:
        step = f"{correction.task}: version {correction.before} -> {correction.after}"
        labels = sum(correction.changed_labels.values())
        click.echo(f"{step}; changed labels: {labels:,}; moved ranks: {len(correction.moves):,}")
        for move in correction.moves:
            click.echo(f"  {move.label}: {move.before or 'no rank'} -> {move.after or 'no rank'}")
    tell(*updated.notices)
    click.echo(f"The board is up to date, at the stage {updated.history.stage}. Build its site again.")


@leaderboard.command()
@_board
@options.tasks_dir
def seal(board: str, tasks_dir: tuple[str, ...]) -> None:
    """Encrypt a board's runs from now on. The private key is written beside the gold.

    Example: evalkit leaderboard seal board --tasks-dir private
    """
    from evalkit.board.start import seal_board

    seal_board(board, tasks_dir=tasks_dir)
    click.echo("The board's rules have a public key, to which `add` seals each run.")


@leaderboard.command()
@_board
def workflow(board: str) -> None:
    """Write the GitHub workflows that take runs from pull requests and publish the site.

    Example: evalkit leaderboard workflow board
    """
    from evalkit.board.github import write_workflows

    for path in write_workflows(board):
        click.echo(f"Wrote {path}")


@leaderboard.command()
@_board
@click.option("--event", required=True, type=click.Path(dir_okay=False), help="GitHub's file of the event.")
@click.option("--received", help="When GitHub recorded the event, with a zone.  [default: now]")
@options.tasks_dir
def receive(**arguments: Any) -> None:
    """Add the runs of a pull request, under its author's team and GitHub's time. The workflow calls this.

    Example: evalkit leaderboard receive . --event event.json --received 2027-03-01T12:00:00Z
    """
    from evalkit.board.github import receive_runs

    lines = [_added(arguments["board"], run) for run in receive_runs(**arguments)]
    click.echo("\n".join(lines) or "The runs are on the board already.")
