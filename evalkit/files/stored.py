"""The kit's own TOML and JSON files, read into typed objects. Each type has a format number of its own."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from evalkit.errors import Fault, FileError, quoted
from evalkit.files.source import read_source
from evalkit.files.swap import recover
from evalkit.files.write import write_file

T = TypeVar("T")

Content = dict[str, Any]  # a file as TOML or JSON gives it
Migration = Callable[[Content], Content]

FORMAT = 1  # of a type that has no migrations

_MIGRATIONS: dict[type, tuple[Migration, ...]] = {}


def migrations(*steps: Migration) -> Callable[[type[T]], type[T]]:
    """Decorate a stored type. The first step turns format 1 into format 2, and each one raises the type's format."""

    def register(shape: type[T]) -> type[T]:
        _MIGRATIONS[shape] = steps
        return shape

    return register


def format_of(shape: type) -> int:
    """The format that this release writes for a type."""
    return FORMAT + len(_MIGRATIONS.get(shape, ()))


def migrated(content: Content, shape: type) -> Content:
    """The content in today's format. The file itself is never rewritten."""
    found, newest = content.get("format", FORMAT), format_of(shape)
    if type(found) is not int or not FORMAT <= found <= newest:
        way_out = "upgrade" if type(found) is int and found > newest else "mend the number"
        raise msgspec.ValidationError(f"it has format {quoted(found)}, and this evalkit reads {newest}; {way_out}")
    for step in _MIGRATIONS.get(shape, ())[found - FORMAT :]:
        content = step(content)
    return content | {"format": newest} if "format" in content else content


def read_stored(path: Path, shape: type[T]) -> T:
    recover(path.parent)
    text = read_source(path).text()
    try:
        content = msgspec.toml.decode(text) if path.suffix == ".toml" else msgspec.json.decode(text)
        if isinstance(content, dict):
            content = migrated(content, shape)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise FileError.at(path, None, str(error)) from None
    except (LookupError, TypeError, AttributeError) as error:  # a migration met a file that never was valid
        raise FileError.at(path, None, f"it is not what its format says ({error!r}); restore it") from None
    try:
        return msgspec.convert(content, shape)
    except msgspec.ValidationError as error:
        from evalkit.files.schema_faults import schema_faults  # slow to import

        causes = schema_faults(content, shape) if path.suffix == ".toml" else []
        raise FileError([Fault(str(path), None, cause) for cause in causes or [str(error)]]) from None


def write_stored(path: Path, content: object) -> None:
    """For the kit's own places. A file that the user names goes through `outputs.write_output`."""
    write_file(path, msgspec.toml.encode(content) if path.suffix == ".toml" else json_bytes(content))


def json_bytes(content: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(content), indent=2) + b"\n"
