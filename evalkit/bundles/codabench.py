"""A Codabench competition, version 2. It has one leaderboard, so a bundle has one task."""

import json
import shlex
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from string import Template

import yaml

from evalkit.board.board import Board
from evalkit.bundles import public
from evalkit.bundles.archive import Files, unzip, zipped
from evalkit.bundles.program import PYTHON, can_run_wheels, program_files, wheel_files
from evalkit.bundles.programs.worker import SCORES
from evalkit.bundles.rehearsal import Rehearsal, WorkerReply, rehearse, run_python
from evalkit.bundles.rounds import Round, timestamp

CONFIGURATION = "competition.yaml"
_COMMAND = "python3 $program/score.py $input/ref $input/res $output"
_SENDING = "Put the run alone in a zip, and upload that under My Submissions."


def bundle_files(board: Board, rounds: Sequence[Round], docker_image: str | None) -> Files:
    """Without an image of the organiser's own, the program carries its libraries, for a worker with no network."""
    program = program_files() | {"metadata.yaml": yaml.safe_dump({"command": _COMMAND}).encode()}
    if docker_image is None:
        program |= wheel_files()
    pages = {
        "Overview": public.overview(board, rounds),
        "Data": public.cards(rounds),
        "Evaluation": public.evaluation(rounds),
        "Take part": public.taking_part(board, rounds, _SENDING),
    }
    files = {_page_path(title): text.encode() for title, text in pages.items()}
    files["pages/terms.md"] = public.terms(rounds).encode()
    files["logo.png"] = public.logo()
    files["scoring_program.zip"] = zipped(program)
    files["starting_kit.zip"] = zipped(public.starting_kit(board, rounds, _SENDING))
    if data := public.public_data(board, rounds[0].task):
        files["public_data.zip"] = zipped(data)
    for one in rounds:
        files[_reference_path(one)] = one.reference()
    task = rounds[0].task
    downloads = {name: f"{name}.zip" for name in ("starting_kit", "public_data") if f"{name}.zip" in files}
    configuration = {
        "version": 2,
        "title": (board.rules.title if len(board.tasks) == 1 else f"{board.rules.title}: {task.name}")[:256],
        "description": task.definition.title,
        "image": "logo.png",
        "terms": "pages/terms.md",
        "docker_image": docker_image or f"python:{PYTHON}-slim",
        "make_programs_available": False,
        "can_participants_make_submissions_public": False,
        "pages": [{"title": title, "file": _page_path(title)} for title in pages],
        "tasks": [_task(index, one) for index, one in enumerate(rounds)],
        "phases": [_phase(index, one) | downloads for index, one in enumerate(rounds)],
        "leaderboards": [_leaderboard(rounds)],
    }
    return files | {CONFIGURATION: yaml.safe_dump(configuration, sort_keys=False).encode()}


def notices(rounds: Sequence[Round]) -> list[str]:
    if not any(one.is_sealed for one in rounds):
        return []
    return [
        "Codabench has one leaderboard for all phases, so it starts hidden: show it when the sealed phase ends. "
        "Codabench always shows participants the scores of their own runs."
    ]


def rehearse_bundle(bundle: Path, rounds: Sequence[Round], scratch: Path) -> list[Rehearsal]:
    """Follow the unpacked bundle's own configuration, and lay out the worker's folders."""
    configuration = yaml.safe_load((bundle / CONFIGURATION).read_bytes())
    rehearsals = []
    for one, phase in zip(rounds, configuration["phases"], strict=True):
        task = configuration["tasks"][phase["tasks"][0]]
        app = scratch / f"app-{phase['index']}"
        unzip((bundle / task["scoring_program"]).read_bytes(), app / "program")
        unzip((bundle / task["reference_data"]).read_bytes(), app / "input/ref")
        rehearsals.append(rehearse(one, scratch, partial(_work, app)))
    return rehearsals


def _work(app: Path, run: Path) -> WorkerReply:
    unzip(zipped({run.name: run.read_bytes(), "metadata": b"exitCode: null\n"}), app / "input/res")
    shutil.rmtree(app / "output", ignore_errors=True)
    (app / "output").mkdir()
    command = yaml.safe_load((app / "program/metadata.yaml").read_bytes())["command"]
    folders = {name: app / name for name in ("program", "input", "output")}
    arguments = [Template(word).substitute(folders) for word in shlex.split(command)[1:]]
    if not can_run_wheels():  # then the installed libraries stand in
        shutil.rmtree(app / "program/wheels", ignore_errors=True)
    if (app / "program/wheels").is_dir():
        arguments.insert(0, "-S")  # nothing that is installed here
    done = run_python(arguments, app / "program", app.parent / "home")
    scores = None if done.returncode else json.loads((app / "output" / SCORES).read_bytes())
    return WorkerReply(scores, done.stderr)


def _page_path(title: str) -> str:
    return f"pages/{title.lower().replace(' ', '-')}.md"


def _reference_path(one: Round) -> str:
    return f"reference_data/{one.phase.name}.zip"


def _task(index: int, one: Round) -> dict[str, object]:
    return {
        "index": index,
        "name": f"{one.task.name} ({one.phase.name})",
        "description": one.task.definition.title,
        "scoring_program": "scoring_program.zip",
        "reference_data": _reference_path(one),
    }


def _phase(index: int, one: Round) -> dict[str, object]:
    return {
        "index": index,
        "name": one.phase.name,
        "description": f"Runs for the {one.phase.split} split of {one.task.name}.",
        "start": timestamp(one.start),
        "end": one.end and timestamp(one.end),
        "tasks": [index],
        "max_submissions": one.limit,
        "max_submissions_per_day": one.limit,
        "hide_score_output": one.is_sealed,  # not `hide_output`, which would hide why a run is invalid
    }


def _leaderboard(rounds: Sequence[Round]) -> dict[str, object]:
    """The first column ranks."""
    metrics = {name: metric for one in rounds for name, metric in one.metrics.items()}
    columns = []
    for index, (name, metric) in enumerate(metrics.items()):
        sorting = "asc" if metric.better < 0 else "desc"
        columns.append({"index": index, "title": name, "key": name, "sorting": sorting, "precision": metric.digits})
    return {
        "title": rounds[0].task.name[:64],
        "key": "results",
        "submission_rule": "Force_Latest_Multiple",  # every valid run is listed, as on the board
        "hidden": any(one.is_sealed for one in rounds),
        "columns": columns,
    }
