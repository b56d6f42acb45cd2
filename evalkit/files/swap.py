"""Changing several files of a folder as one step.

The new files are written to a hidden draft inside the folder. One rename, from draft to pending, decides the change.
The files are then moved into place, and if a kill stops that, `recover` finishes it. No other file is ever moved.
"""

import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from evalkit.errors import FileError
from evalkit.files.source import PathLike
from evalkit.files.write import writing

DRAFT = ".evalkit-draft"
PENDING = ".evalkit-pending"
_REMOVALS = ".evalkit-removals.json"

_held: set[tuple[int, Path]] = set()  # by thread, the folders that are locked


@contextmanager
def change_folder(folder: PathLike, remove: Iterable[str] = ()) -> Iterator[Path]:
    """Yield an empty draft. When the block ends well, its files go into `folder`, and those in `remove` go out.

    Nothing here asks whose files they are: `outputs.output_folder` does. `remove` is read when the block ends.
    """
    place = Path(folder).resolve()
    with writing(folder):
        if not place.exists():
            draft = place.with_name(f".{place.name[:100]}{DRAFT}")
            draft.mkdir(parents=True, exist_ok=True)
            with locked(draft), _emptied(draft):
                if not place.exists():  # or else another process has made it meanwhile
                    yield draft
                    draft.rename(place)
                    return
        with locked(place):
            recover(place)
            with _emptied(place / DRAFT) as draft:
                yield draft
                _prepare(draft, place, remove)
                draft.rename(place / PENDING)
            recover(place)


def recover(folder: PathLike) -> None:
    """Finish a change that was killed half-way. Call it before reading a folder; it usually costs one `stat`."""
    folder = Path(folder)
    pending = folder / PENDING
    if not os.path.lexists(pending):
        return
    with writing(folder), locked(folder):
        if pending.is_dir() and not pending.is_symlink():
            _remove_old(pending, folder)
            _move_new(pending, folder)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for other writers of a folder, where the system can lock one. No lock file is left to be published."""
    key = (threading.get_ident(), folder.resolve())
    with ExitStack() as stack:
        if key not in _held and sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # such as a network disk
                handle = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, handle)
                fcntl.flock(handle, fcntl.LOCK_EX)
                _held.add(key)
                stack.callback(_held.discard, key)
        yield


def file_names(folder: Path) -> list[str]:
    """Every file under a folder, hidden ones too, by its relative path."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir())


def inside(folder: Path, name: str) -> Path:
    """The path of a listed name. A list may come from a stranger, so neither `..` nor a link may lead out."""
    path = folder / name
    if path.name == ".." or not path.parent.resolve().is_relative_to(folder.resolve()):
        raise FileError.at(path, None, f"it leads out of {folder}, so evalkit will not change it; name a new folder")
    return path


@contextmanager
def _emptied(draft: Path) -> Iterator[Path]:
    """An empty draft, without what a killed command left in it. It is gone afterwards."""
    import shutil

    if draft.is_symlink():
        draft.unlink()
    draft.mkdir(exist_ok=True)
    for path in draft.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _prepare(draft: Path, folder: Path, remove: Iterable[str]) -> None:
    """Find whatever would stop the moves, while the change can still be given up."""
    names = file_names(draft)
    removals = sorted(set(remove) - set(names))
    for name in removals:
        inside(folder, name)
    for path in draft.rglob("*"):
        target = inside(folder, path.relative_to(draft).as_posix())
        if os.path.lexists(target) and target.is_dir() != path.is_dir():
            raise FileError.at(target, None, "it is in the way; move it, or name a new folder")
        if target.parent.is_dir() and not os.access(target.parent, os.W_OK):
            raise FileError.at(target.parent, None, "cannot be written: permission denied")
        if target.is_file():
            path.chmod(target.stat().st_mode)
    (draft / _REMOVALS).write_bytes(msgspec.json.encode(removals))


def _remove_old(pending: Path, folder: Path) -> None:
    listing = pending / _REMOVALS
    if not listing.is_file():
        return
    try:
        names = msgspec.json.decode(listing.read_bytes(), type=list[str])
    except msgspec.MsgspecError as error:
        raise FileError.at(listing, None, f"it is damaged ({error}); delete {pending}") from None
    for name in names:
        inside(folder, name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):  # it holds other files
                inside(folder, str(parent)).rmdir()
    listing.unlink()


def _move_new(pending: Path, folder: Path) -> None:
    import shutil

    for path in sorted(pending.rglob("*")):
        target = inside(folder, path.relative_to(pending).as_posix())
        if path.is_dir():
            target.mkdir(exist_ok=True)
        else:
            path.replace(target)
    shutil.rmtree(pending)
