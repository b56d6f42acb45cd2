"""The kit's own TOML and JSON files, read into typed objects."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec

from evalkit.errors import FileError
from evalkit.files.source import read_source
from evalkit.files.write import write_file

T = TypeVar("T")

FORMAT = 1  # of every stored file: definitions, recipes, boards, run records, models


def read_stored(path: Path, shape: type[T]) -> T:
    text = read_source(path).text()
    try:
        content = msgspec.toml.decode(text) if path.suffix == ".toml" else msgspec.json.decode(text)
        if isinstance(content, dict) and content.get("format", FORMAT) != FORMAT:
            raise FileError.at(
                path, None, f"it has format {content['format']}, and this evalkit reads {FORMAT}; upgrade"
            )
        return msgspec.convert(content, shape)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise FileError.at(path, None, str(error)) from None


def write_stored(path: Path, content: Any) -> None:
    write_file(path, msgspec.toml.encode(content) if path.suffix == ".toml" else json_bytes(content))


def json_bytes(content: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(content), indent=2) + b"\n"
