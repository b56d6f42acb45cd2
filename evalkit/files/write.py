"""Atomic writes: a reader, or a kill, finds the old content or the new one, never a part."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from evalkit.errors import FileError
from evalkit.files.source import PathLike


def write_file(path: PathLike, content: bytes | str | Iterable[bytes]) -> None:
    """For the kit's own places. A file that the user names goes through `outputs.write_output`."""
    if is_stream(Path(path)):
        with writing(path):
            write_chunks(Path(path), content)
        return
    with new_file(Path(path)) as draft:
        write_chunks(draft, content)


def write_chunks(path: Path, content: bytes | str | Iterable[bytes]) -> None:
    """Add to a draft or a stream."""
    if isinstance(content, str):
        content = content.encode()
    with path.open("ab") as stream:
        stream.writelines([content] if isinstance(content, bytes) else content)


def is_stream(path: Path) -> bool:
    """Such a path must not be replaced, even where the shell has pointed it at a file."""
    return path.is_char_device() or path.is_fifo() or path.as_posix() in ("/dev/stdout", "/dev/stderr")


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Turn the system's refusal, such as a full disk, into a message that names `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError.at(path, None, f"cannot be written: {(error.strerror or str(error)).lower()}") from None


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a path to write; it takes the place of `path` when the block ends well."""
    draft = _draft_of(path)
    with writing(path):
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            if path.is_file():
                draft.chmod(path.stat().st_mode)
            draft.replace(path.resolve())
        finally:
            draft.unlink(missing_ok=True)


def _draft_of(path: Path) -> Path:
    path = path.resolve()
    return path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}.tmp")
