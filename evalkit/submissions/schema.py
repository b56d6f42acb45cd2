"""The JSON Schema of a line of a run, for one task or for any."""

from typing import cast

from evalkit.kinds.base import Schema
from evalkit.kinds.qa.kind import ANSWER_PROPERTIES, ANSWER_SCHEMA
from evalkit.kinds.registry import kind_of
from evalkit.tasks.definition import Task

DIALECT = "https://json-schema.org/draft/2020-12/schema"

_ANY_TASK: Schema = ANSWER_SCHEMA | {
    "properties": ANSWER_PROPERTIES | {"prediction": {"type": ["string", "integer", "array", "null"]}}
}


def submission_schema(task: Task | None = None) -> Schema:
    """The clean form. `evalkit validate` takes other spellings too, and also checks the ids against the split."""
    own = kind_of(task).schema(task) if task else _ANY_TASK
    title = "A line of a run" + (f" for {task.name}, version {task.definition.version}" if task else "")
    properties: Schema = {
        "task": {"enum": [task.name, f"{task.name}@{task.definition.version}"]} if task else {"type": "string"},
        "id": {"type": "string", "minLength": 1},
    }
    properties |= cast(Schema, own["properties"])
    return {"$schema": DIALECT, "title": title, "type": "object"} | own | {"properties": properties}
