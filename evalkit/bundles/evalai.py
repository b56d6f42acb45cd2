"""An EvalAI challenge. Its limits are for each phase, so every round is a phase, with a leaderboard of its own."""

import json
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import yaml

from evalkit.board.board import Board
from evalkit.board.pages.prose import as_html
from evalkit.bundles import public
from evalkit.bundles.archive import Files, unzip, zipped
from evalkit.bundles.program import PYTHON, program_files
from evalkit.bundles.rehearsal import Rehearsal, WorkerReply, rehearse, run_python
from evalkit.bundles.rounds import Round, timestamp
from evalkit.submissions.read import SUFFIXES

CONFIGURATION = "challenge_config.yaml"
_SENDING = "Upload the run under Submit, to the phase that bears its task's name."
_NEVER = "2099-12-31 23:59:59"  # EvalAI wants an end for everything
_HOSTS_ONLY, _EVERYONE = 1, 3

# What the worker does with the script's zip: import it as a package, and call it.
_WORKER = """
import json, pathlib, sys
sys.path.insert(0, ".")
from challenge import evaluate
pathlib.Path("reply.json").write_text(json.dumps(evaluate(*sys.argv[1:], submission_metadata={})))
"""


def bundle_files(board: Board, rounds: Sequence[Round]) -> Files:
    pages = {
        "description": f"{public.overview(board, rounds)}\n{public.cards(rounds)}",
        "evaluation_details": public.evaluation(rounds),
        "terms_and_conditions": public.terms(rounds),
        "submission_guidelines": public.taking_part(board, rounds, _SENDING),
    }
    files = {f"templates/{name}.html": _html(text) for name, text in pages.items()}
    files["logo.png"] = public.logo()
    files["evaluation_script.zip"] = zipped(_script())
    for one in rounds:
        files[f"annotations/{_codename(one)}.zip"] = one.reference()
        files[f"templates/phases/{_codename(one)}.html"] = _html(public.evaluation([one]))
    for name, group in groupby(rounds, lambda one: one.task.name):
        own = list(group)
        kit = {f"starting_kit/{path}": data for path, data in public.starting_kit(board, own, _SENDING).items()}
        files[f"public/{name}.zip"] = zipped(public.public_data(board, own[0].task) | kit)
    numbered = list(enumerate(rounds, 1))
    configuration = {
        "title": board.rules.title[:100],
        "short_description": ", ".join(dict.fromkeys(one.task.definition.title for one in rounds)),
        **{name: f"templates/{name}.html" for name in pages},
        "image": "logo.png",
        "evaluation_script": "evaluation_script.zip",
        "remote_evaluation": False,
        "published": False,
        "start_date": min(timestamp(one.start) for one in rounds),
        "end_date": max(map(_end, rounds)),
        "leaderboard": [_leaderboard(number, one) for number, one in numbered],
        "challenge_phases": [_phase(number, one) for number, one in numbered],
        "dataset_splits": [{"id": n, "name": _name(one), "codename": _codename(one)} for n, one in numbered],
        "challenge_phase_splits": [_phase_split(number, one) for number, one in numbered],
    }
    return files | {CONFIGURATION: yaml.safe_dump(configuration, sort_keys=False).encode()}


def notices(rounds: Sequence[Round]) -> list[str]:
    lines = ["EvalAI hosts no downloads: publish the zips in the bundle's folder `public`, and nothing else of it."]
    if any(one.is_sealed for one in rounds):
        lines.append("The leaderboard of a sealed phase is for hosts only: make it public when the phase ends.")
    return lines


def rehearse_bundle(bundle: Path, rounds: Sequence[Round], scratch: Path) -> list[Rehearsal]:
    """Follow the unpacked bundle's own configuration. This Python stands in for the one that uv would fetch."""
    configuration = yaml.safe_load((bundle / CONFIGURATION).read_bytes())
    unzip((bundle / configuration["evaluation_script"]).read_bytes(), scratch / "challenge")
    rehearsals = []
    for one, phase in zip(rounds, configuration["challenge_phases"], strict=True):
        send = partial(_work, scratch, bundle / phase["test_annotation_file"], phase["codename"])
        rehearsals.append(rehearse(one, scratch, send))
    return rehearsals


def _work(scratch: Path, annotations: Path, codename: str, run: Path) -> WorkerReply:
    done = run_python(["-c", _WORKER, str(annotations), str(run), codename], scratch, scratch / "home")
    if done.returncode:
        return WorkerReply(None, done.stderr)
    (splits,) = json.loads((scratch / "reply.json").read_bytes())["result"]
    return WorkerReply(splits.get(codename), done.stderr)


def _script() -> Files:
    files = program_files()
    files["__init__.py"] = files["evalkit/bundles/programs/evaluate.py"]
    files["requirements.txt"] = b"uv>=0.5\n"
    files["python-version.txt"] = PYTHON.encode()
    return files


def _html(markdown: str) -> bytes:
    return as_html(markdown).encode()


def _name(one: Round) -> str:
    return f"{one.task.name}: {one.phase.name}"[:100]


def _codename(one: Round) -> str:
    return f"{one.task.name}-{one.phase.name}"


def _end(one: Round) -> str:
    return timestamp(one.end) if one.end else _NEVER


def _leaderboard(number: int, one: Round) -> dict[str, object]:
    metadata = {
        name: {"sort_ascending": metric.better < 0, "description": metric.description}
        for name, metric in one.metrics.items()
    }
    schema = {"labels": list(one.metrics), "default_order_by": one.task.definition.primary, "metadata": metadata}
    return {"id": number, "schema": schema}


def _phase(number: int, one: Round) -> dict[str, object]:
    return {
        "id": number,
        "name": _name(one),
        "codename": _codename(one),
        "description": f"templates/phases/{_codename(one)}.html",
        "test_annotation_file": f"annotations/{_codename(one)}.zip",
        "start_date": timestamp(one.start),
        "end_date": _end(one),
        "is_public": True,
        "is_submission_public": True,  # this lists a run on the leaderboard, and does not publish its file
        "leaderboard_public": not one.is_sealed,
        "max_submissions": one.limit,
        "max_submissions_per_month": one.limit,
        "max_submissions_per_day": one.limit,
        "allowed_submission_file_types": ", ".join([*SUFFIXES, ".txt"]),
        "is_partial_submission_evaluation_enabled": len(one.metrics) > 1,  # a metric may be undefined for a run
    }


def _phase_split(number: int, one: Round) -> dict[str, object]:
    primary = one.metrics[one.task.definition.primary]
    return {
        "challenge_phase_id": number,
        "leaderboard_id": number,
        "dataset_split_id": number,
        "visibility": _HOSTS_ONLY if one.is_sealed else _EVERYONE,
        "leaderboard_decimal_precision": primary.digits,
        "is_leaderboard_order_descending": primary.better > 0,
    }
