"""The JSON Schema of a line of a run, for one task or for any."""

import re
from typing import Any

from evalkit.tasks.definition import Task
from evalkit.tasks.scale import YEAR_MARGIN

DIALECT = "https://json-schema.org/draft/2020-12/schema"


def submission_schema(task: Task | None = None) -> dict[str, Any]:
    """The clean form. `evalkit validate` takes other spellings too, and also checks the ids against the split."""
    properties: dict[str, Any] = {
        "task": {"const": task.name} if task else {"type": "string"},
        "id": {"type": "string", "minLength": 1},
    }
    schema = {
        "$schema": DIALECT,
        "title": f"A line of a run{f' for {task.name}, version {task.definition.version}' if task else ''}",
        "type": "object",
        "properties": properties,
    }
    if task and (scale := task.scale):
        years = {"type": "integer", "minimum": scale.first - YEAR_MARGIN, "maximum": scale.last + YEAR_MARGIN}
        properties["prediction"] = years if scale.is_years else {"enum": list(scale.labels)}
        return schema | {"required": ["id", "prediction"]}
    if task:
        properties["id"]["pattern"] = f"^.+:({'|'.join(map(re.escape, task.questions))})$"
    offset = {"type": "integer", "minimum": 0, "description": "In Unicode code points; `end` is exclusive"}
    properties |= {
        "prediction": {"type": ["string", "null"] if task else ["string", "integer", "null"]},
        "start": offset,
        "end": offset,
        "no_answer_probability": {"type": "number"},
    }
    return schema | {"required": ["id"], "anyOf": [{"required": ["prediction"]}, {"required": ["start", "end"]}]}
