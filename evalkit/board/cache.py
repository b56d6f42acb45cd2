"""What earlier builds of a board worked out. It tells of the gold and of sealed runs, so it stays private."""

from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from evalkit.errors import FileError
from evalkit.files.write import write_file
from evalkit.places import home

T = TypeVar("T")


class Cache(Generic[T]):
    """Values by the digest of all that they depend on. One that is absent, damaged or unwritable only costs time."""

    def __init__(self, folder: Path | None, shape: type[T]) -> None:
        self._folder = folder
        self._decoder = msgspec.msgpack.Decoder(shape)
        self._used: set[str] = set()

    def get(self, key: str) -> T | None:
        self._used.add(key)
        if self._folder is None:
            return None
        try:
            stored = (self._folder / key).read_bytes()
            content = stored[32:]
            return self._decoder.decode(content) if sha256(content).digest() == stored[:32] else None
        except (OSError, msgspec.MsgspecError):
            return None

    def put(self, key: str, value: T) -> T:
        """Returns the value as `get` will, so that a build gives the same bytes with the cache and without."""
        content = msgspec.msgpack.encode(value)
        if self._folder is not None:
            with suppress(OSError, FileError):
                (home() / "boards").mkdir(mode=0o700, parents=True, exist_ok=True)
                write_file(self._folder / key, sha256(content).digest() + content)
        return self._decoder.decode(content)

    def drop_unused(self) -> None:
        for path in self._folder.glob("[0-9a-f]" * 64) if self._folder else ():
            if path.name not in self._used:
                with suppress(OSError):
                    path.unlink()


def cache_folder(board: Path, purpose: str, public: list[Path]) -> Path | None:
    """None where the user's cache lies in a folder that is published."""
    if any(home().resolve().is_relative_to(folder.resolve()) for folder in public):
        return None
    return home() / "boards" / digest(str(board.resolve()), purpose)[:16]


def digest(*parts: object) -> str:
    """It covers the kit's own code, so that nothing outlives the code that made it."""
    return sha256(msgspec.msgpack.encode([_code(), *parts])).hexdigest()


@cache
def _code() -> bytes:
    sources = sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        sources.update(path.read_bytes())
    return sources.digest()
