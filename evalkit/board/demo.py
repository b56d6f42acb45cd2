"""The demo: the quick baselines on the embedded tasks, and their board."""

from pathlib import Path

from evalkit.baselines.run import run_quick
from evalkit.board.build import Built, build_board
from evalkit.board.rules import RULES, Rules
from evalkit.errors import FileError
from evalkit.files.source import PathLike
from evalkit.files.stored import FORMAT, read_stored, write_stored
from evalkit.files.write import check_replaceable
from evalkit.submissions.write import write_submission
from evalkit.tasks.registry import embedded_tasks

TITLE = "evalkit demo"


def demo(folder: PathLike = "evalkit-demo") -> Built:
    """Write a board to `folder`, with its runs in `runs/` and its site in `site/`. Nothing is downloaded."""
    folder = Path(folder)
    check_replaceable(folder, RULES)
    if (folder / RULES).is_file() and read_stored(folder / RULES, Rules).title != TITLE:
        raise FileError.at(folder, None, "this is another board; name a new folder")
    write_stored(folder / RULES, Rules(FORMAT, TITLE, [task.name for task in embedded_tasks()]))
    for run in run_quick():
        write_submission(run, folder / "runs" / f"{run.name}.jsonl")
    return build_board(folder, folder / "site")
