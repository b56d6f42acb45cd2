"""Atomic writes: a reader, or a kill, finds the old content or the new one, never a part."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from evalkit.errors import FileError, UsageError
from evalkit.files.source import PathLike


def write_file(path: PathLike, content: bytes | str) -> None:
    data = content.encode() if isinstance(content, str) else content
    if Path(path).is_char_device() or Path(path).is_fifo():  # /dev/stdout must not be replaced
        Path(path).write_bytes(data)
        return
    with new_file(Path(path)) as draft:
        draft.write_bytes(data)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a path to write; it takes the place of `path` when the block ends well."""
    draft = _draft_of(path)
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if path.is_file():
            draft.chmod(path.stat().st_mode)
        draft.replace(path.resolve())
    except OSError as error:
        raise FileError.at(path, None, f"cannot be written: {(error.strerror or str(error)).lower()}") from None
    finally:
        if draft.exists():
            draft.unlink()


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
