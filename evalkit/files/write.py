"""Atomic writes: a reader, or a kill, finds the old content or the new one, never a part."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from evalkit.errors import FileError, UsageError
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


def check_not_input(output: PathLike | None, inputs: Iterable[PathLike | None]) -> None:
    if output and Path(output).resolve() in {Path(path).resolve() for path in inputs if path}:
        raise UsageError(f"{output} is also an input, and would be lost; name another file.")


def check_replaceable(folder: Path, marker: str) -> None:
    """Refuse a folder that holds something, unless its `marker` file shows that we wrote it."""
    if folder.exists() and not (folder / marker).is_file() and (folder.is_file() or any(folder.iterdir())):
        raise FileError.at(folder, None, "exists and holds other things; name a new or empty folder")


@contextmanager
def new_folder(folder: Path, marker: str, replaces: tuple[str, ...] = ()) -> Iterator[Path]:
    """Yield an empty folder to fill; it takes the place of `folder` when the block ends well.

    What else stood in the old folder is kept, but for the names in `replaces`.
    """
    import shutil

    check_replaceable(folder, marker)
    draft, folder = _draft_of(folder), folder.resolve()
    draft.mkdir(parents=True)
    was_inside = Path.cwd() == folder
    try:
        yield draft
        if not folder.exists():
            draft.rename(folder)
            return
        ours = {*replaces, *(entry.name for entry in draft.iterdir())}
        shutil.copytree(folder, draft, True, lambda at, _: ours if Path(at) == folder else (), dirs_exist_ok=True)
        _swap(draft, folder)
        if was_inside:
            os.chdir(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _swap(first: Path, second: Path) -> None:
    """Exchange two folders: in one step where the system can, else by renames that keep both whole."""
    if sys.platform == "linux":
        import ctypes

        here, exchange = -100, 2  # AT_FDCWD, RENAME_EXCHANGE
        rename = getattr(ctypes.CDLL(None), "renameat2", None)
        if rename and rename(here, bytes(first), here, bytes(second), exchange) == 0:
            return
    aside = second.rename(_draft_of(second))
    first.rename(second)
    aside.rename(first)


def _draft_of(path: Path) -> Path:
    path = path.resolve()
    return path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}.tmp")
