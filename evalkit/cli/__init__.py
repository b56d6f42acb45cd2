"""The command line: a thin layer that prints and exits. Each command imports what it needs when it runs."""

import atexit
import gc
from typing import Any

import click

from evalkit import __version__
from evalkit.cli import baseline, data, export, leaderboard, score, task
from evalkit.cli.options import Group
from evalkit.cli.terminal import plain_streams
from evalkit.errors import EvalkitError, UsageError
from evalkit.files.source import noting_inputs


class _Main(Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        with plain_streams():
            return super().main(*arguments, **options)

    def invoke(self, context: click.Context) -> Any:
        gc.set_threshold(100_000)  # a large run is millions of small objects, and none of them is garbage
        try:
            with noting_inputs():
                return super().invoke(context)
        except BrokenPipeError:
            raise
        except (EvalkitError, OSError, MemoryError) as error:
            click.echo(str(error) or "Out of memory.", err=True)
            context.exit(2 if isinstance(error, UsageError) else 1)


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="evalkit")
def main() -> None:
    """Score, compare and rank systems for historical NLP: dating, and attribute extraction.

    Example: evalkit demo
    """


@main.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script for shell completion.

    Example: eval "$(evalkit completion bash)"
    """
    from click.shell_completion import get_completion_class

    if completer := get_completion_class(shell):
        click.echo(completer(main, {}, "evalkit", "_EVALKIT_COMPLETE").source())


leaderboard.leaderboard.add_command(export.export)
for _command in (
    leaderboard.demo,
    task.task,
    data.data,
    score.validate,
    score.score,
    score.compare,
    baseline.baseline,
    leaderboard.leaderboard,
):
    main.add_command(_command)

atexit.register(gc.freeze)  # a last collection of all that was imported would add a twentieth to a score
