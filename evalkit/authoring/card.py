"""A task's card. The organiser finishes it, and the kit keeps its section of sizes true."""

import re
from collections.abc import Sequence

from evalkit.authoring.stages import used_parts
from evalkit.corpora.splits import Splits
from evalkit.files.render import Cell, markdown_text, render
from evalkit.kinds.registry import kind_of
from evalkit.tasks.definition import Task

UNSTATED = "not stated."

_SIZES = re.compile(r"(?s)## Sizes\r?\n.*?(?=\n## |\Z)")
_BY_COLUMN = "The organisers named each document's part."
_BY_SHARES = (
    "Whole groups go to the splits in the order of their hashes. "
    "Documents without a group are grouped with their near-duplicates."
)


def new_card(tasks: Sequence[Task], parts: Splits, has_split_column: bool) -> str:
    first = tasks[0]
    sections = [
        f"# {markdown_text(first.definition.title)}\n\n{_asks(first)}\n",
        "## Source\n\n"
        f"- Source and citation: {UNSTATED}\n"
        f"- Licence: {markdown_text(first.corpus.licence)}\n"
        f"- Labelled by: {UNSTATED}\n"
        f"- Content warning: {UNSTATED}\n",
        _sizes(tasks, parts),
        f"## Split rule\n\n{_BY_COLUMN if has_split_column else _BY_SHARES} "
        "What repeats the text of a public part is left out of the others.\n",
        f"## Known flaws\n\n{UNSTATED.capitalize()}\n",
    ]
    return "\n".join(sections)


def revised_card(before: Task, tasks: Sequence[Task], parts: Splits) -> str:
    """The card of `before`, with all that the organiser wrote."""
    card = before.card.replace(_asks(before), _asks(tasks[0]), 1)
    licences = [f"- Licence: {markdown_text(task.corpus.licence)}\n" for task in (before, tasks[0])]
    return _SIZES.sub(lambda _: _sizes(tasks, parts), card.replace(licences[0], licences[1], 1))


def _asks(task: Task) -> str:
    return f"{markdown_text(kind_of(task).authoring().asks(task))} Ranked by `{task.definition.primary}`."


def _sizes(tasks: Sequence[Task], parts: Splits) -> str:
    rows: list[list[Cell]] = []
    for name in used_parts(tasks):
        groups = {document.group_key for document in parts[name]}
        words = sum(len(document.text.split()) for document in parts[name])
        rows.append([name, len(parts[name]), len(groups), words])
    table = render(["part", "documents", "groups", "words"], rows, "markdown")
    section = f"## Sizes\n\nVersion {tasks[0].definition.version}.\n\n{table}"
    return section if len(tasks) == 1 else f"{section}\n{_task_table(tasks)}"


def _task_table(tasks: Sequence[Task]) -> str:
    rows: list[list[Cell]] = []
    for task in tasks:
        parts = [task.definition.splits.get(split, "") for split in ("train", "dev", "test")]
        rows.append([task.name, kind_of(task).authoring().asks(task), task.definition.primary, *parts])
    return render(["task", "asks", "ranked by", "train", "dev", "test"], rows, "markdown")
