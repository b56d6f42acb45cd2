"""The commands of the page "Take part", from the board's rules. A test runs them."""

import json
import shlex
from typing import NamedTuple

from evalkit.board.rules import Rules
from evalkit.board.standings import PhaseStatus, Standings
from evalkit.kinds.registry import kind_of
from evalkit.tasks.definition import TEACHING, Task

BOARD = "board"  # what a participant calls their copy of the board's folder
RUN = "run.jsonl"


class Guide(NamedTuple):
    """`waiting` says why a split cannot be had yet. `first_run` is empty where no baseline can make one."""

    phase: PhaseStatus
    install: str
    get_data: list[str]
    waiting: list[str]
    example: str
    first_run: str
    validate: str
    send: str


def guide(task: Task, standings: Standings, rules: Rules) -> Guide:
    phase = next((one for one in standings.phases if one.state == "open"), standings.phases[-1])
    figures = kind_of(task).figures()
    chosen = f"--task {task.name}@{task.definition.version}"
    if not task.is_built_in:
        chosen = f"--task {task.name} --tasks-dir {BOARD}/tasks"
    splits = [split for split in dict.fromkeys([*TEACHING, phase.split]) if split in task.definition.splits]
    waiting = {split: why for split in splits if (why := _why_absent(task, split, standings))}
    get_data = []
    for split in splits:
        if split in TEACHING and split not in waiting:
            get_data.append(f"evalkit data export {chosen} --split {split} -o {split}.jsonl")
    if phase.split not in waiting:
        get_data.append(f"evalkit data export {chosen} --split {phase.split} --no-gold -o inputs.jsonl")
    first_run = ""
    if figures.first_recipe and "train" in splits and not waiting:
        first_run = f"evalkit baseline run {figures.first_recipe} {chosen} --split {phase.split} -o {RUN}"
    team = '"Your team"'
    return Guide(
        phase=phase,
        install=f"pip install {shlex.quote(rules.install or '.')}",
        get_data=get_data,
        waiting=list(dict.fromkeys(waiting.values())),
        example=json.dumps({"task": task.name} | figures.example(task), ensure_ascii=False),
        first_run=first_run,
        validate=f"evalkit validate {RUN} {chosen} --split {phase.split}",
        send=f"evalkit leaderboard add {BOARD} {RUN} --task {task.name} --team {team}",
    )


def _why_absent(task: Task, split: str, standings: Standings) -> str | None:
    if task.is_built_in:
        return task.corpus.parts[task.part(split)].missing
    if standings.stage == "train" and not task.is_public(split):
        return f"The inputs of {split} are not released yet. They will appear in the board's folder."
    return None
