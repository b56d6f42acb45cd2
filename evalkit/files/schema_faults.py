"""Every fault of a file that people edit, from its published schema. msgspec stops at the first."""

from collections.abc import Iterator
from difflib import get_close_matches

import msgspec
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match

from evalkit.errors import quoted


def schema_faults(content: object, shape: type) -> list[str]:
    validator = Draft202012Validator(msgspec.json.schema(shape))
    faults = []
    for error in validator.iter_errors(msgspec.to_builtins(content)):
        cause = _cause(error)
        faults += [_place(cause) + message for message in _messages(cause)]
    return list(dict.fromkeys(faults))


def _cause(error: ValidationError) -> ValidationError:
    """For a value that may have several forms, the fault of the nearest one. TOML has no null."""
    return best_match(cause for cause in error.context if cause.validator_value != "null") or error


def _place(error: ValidationError) -> str:
    """Such as `phases[2].split`, counted from 1."""
    steps = [f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in error.absolute_path]
    return f"`{''.join(steps).removeprefix('.')}`: " if steps else ""


def _messages(error: ValidationError) -> Iterator[str]:
    if error.validator != "additionalProperties":
        yield error.message.replace(repr(error.instance), quoted(error.instance), 1)
        return
    known = list(error.schema["properties"])
    for key in error.instance:
        if key not in known:
            close = get_close_matches(key, known, n=1)
            fix = f'did you mean "{close[0]}"?' if close else f"choose from {', '.join(known)}"
            yield f"there is no field {quoted(key)}; {fix}"
