"""The demo: the quick baselines on the embedded tasks, of both kinds, and their board."""

from pathlib import Path

from evalkit.baselines.run import run_quick
from evalkit.board.build import Built, build_board
from evalkit.board.rules import RULES, Rules
from evalkit.files.outputs import output_folder
from evalkit.files.source import PathLike
from evalkit.files.stored import format_of, write_stored
from evalkit.submissions.write import write_submission
from evalkit.tasks.registry import embedded_tasks

TITLE = "evalkit demo"


def demo(folder: PathLike = "evalkit-demo") -> Built:
    """Write a board to `folder`, with its runs in `runs/` and its site in `site/`. Nothing is downloaded."""
    folder = Path(folder)
    with output_folder(folder, "demo") as draft:
        write_stored(draft / RULES, Rules(format_of(Rules), TITLE, [task.name for task in embedded_tasks()]))
        for run in run_quick():
            write_submission(run, draft / "runs" / f"{run.name}.jsonl")
    return build_board(folder, folder / "site")
