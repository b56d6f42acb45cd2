"""The JSON Schemas in `schemas/`, made from the types that read and write each format.

`python -m evalkit.formats` writes them again.
"""

from typing import Any

import msgspec

from evalkit.authoring.provenance import Provenance
from evalkit.baselines.recipes import Recipe
from evalkit.baselines.saved import Manifest
from evalkit.board.entries import Entry, Withdrawal
from evalkit.board.history import History
from evalkit.board.rules import Rules
from evalkit.board.standings import Standings
from evalkit.files.outputs import FolderManifest
from evalkit.files.stored import write_stored
from evalkit.places import bundled
from evalkit.scoring.compare import Comparison
from evalkit.scoring.result import Result
from evalkit.studies.grid import Grid
from evalkit.submissions.schema import DIALECT, submission_schema
from evalkit.tasks.definition import Corpus
from evalkit.tasks.document import Document
from evalkit.tasks.registry import built_in_tasks
from evalkit.tasks.submission import RunRecord

FORMATS = {
    "document": Document,
    "definition": Corpus,
    "source": Provenance,
    "manifest": FolderManifest,
    "run-record": RunRecord,
    "result": Result,
    "comparison": Comparison,
    "recipe": Recipe,
    "model": Manifest,
    "sweep": Grid,
    "board": Rules,
    "entry": Entry,
    "withdrawal": Withdrawal,
    "history": History,
    "standings": Standings,
}


def schemas() -> dict[str, dict[str, Any]]:
    """Each schema, by its path under `schemas/`."""
    made = {name: {"$schema": DIALECT} | msgspec.json.schema(shape) for name, shape in FORMATS.items()}
    made["submission"] = submission_schema()
    made |= {f"tasks/{task.name}": submission_schema(task) for task in built_in_tasks()}
    return {f"{name}.schema.json": schema for name, schema in made.items()}


if __name__ == "__main__":
    for path, content in schemas().items():
        write_stored(bundled("schemas") / path, content)
