"""evalkit leaderboard export."""

from typing import TYPE_CHECKING

import click

from evalkit.cli import options
from evalkit.cli.options import Command, tell

if TYPE_CHECKING:
    from evalkit.bundles.export import Platform


@click.command(cls=Command)
@click.argument("board", type=click.Path(file_okay=False))
@click.option("--to", type=click.Choice(["codabench", "evalai"]), required=True, help="The platform.")
@click.option("-o", "--output", type=click.Path(dir_okay=False), required=True, help="The bundle, a .zip.")
@options.task_option("tasks", multiple=True, help="Only this task; repeat it.  [default: all of the board's]")
@click.option("--docker-image", help="For Codabench: an image with the kit's libraries, which are then left out.")
@options.tasks_dir
def export(
    board: str,
    to: "Platform",
    output: str,
    tasks: tuple[str, ...],
    docker_image: str | None,
    tasks_dir: tuple[str, ...],
) -> None:
    """Write a board as a bundle for Codabench or EvalAI, and rehearse its scoring. The bundle holds the gold.

    Codabench has one leaderboard, so each of several tasks gets a bundle of its own.

    Example: evalkit leaderboard export board --to codabench -o private/harbour.zip --tasks-dir private
    """
    from evalkit.bundles.export import export_board
    from evalkit.scoring.result import figure

    bundles = export_board(board, output, to=to, tasks=tasks, docker_image=docker_image, tasks_dir=tasks_dir)
    for bundle in bundles:
        click.echo(f"Wrote {bundle.path}.")
        for task, phase, metric, value in bundle.rehearsals:
            trial = f"{metric} {figure(metric, value)}"
            click.echo(f"  {task}, {phase}: a trial run has {trial}, as with `evalkit score`; an invalid one fails.")
    tell(*dict.fromkeys(notice for bundle in bundles for notice in bundle.notices))
