"""The one place that decides whether a path may be written.

A file is never written over an input, a part of a task or board, or a file that the kit did not write. A folder has
a manifest of what the kit wrote in it, and only those files are ever replaced or removed.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec

from evalkit.errors import FileError, UsageError
from evalkit.files import ledger
from evalkit.files.source import RECORD_SUFFIX, PathLike, is_litter, noted_inputs
from evalkit.files.stored import format_of, read_stored, write_stored
from evalkit.files.swap import DRAFT, change_folder, file_names, inside, locked, recover
from evalkit.files.write import is_stream, new_file, write_chunks, write_file, writing

MANIFEST = ".evalkit-manifest.json"

Inputs = Iterable[PathLike | None]


class FolderManifest(msgspec.Struct, frozen=True):
    """What the kit wrote in a folder, with each file's digest. It tells nothing that the files themselves do not."""

    format: int
    owner: str
    files: dict[str, str]


def check_output(path: PathLike | None, inputs: Inputs = ()) -> None:
    """Refuse a file that may not be written. Call it before long work, with the inputs that are yet to be read."""
    if path is None or os.fspath(path) == "-" or _is_unguarded(Path(path)):
        return
    with writing(path):
        _check_place(Path(path), inputs)
        _check_content(Path(path))


def write_output(path: PathLike, content: bytes | str | Iterable[bytes], inputs: Inputs = ()) -> None:
    """Write a file that the user has named, atomically, and remember it, so that the command can be run again."""
    path = Path(path)
    inputs = list(inputs)
    if _is_unguarded(path):
        write_file(path, content)
        return
    with writing(path):
        _check_place(path, inputs)
    with new_file(path) as draft:
        write_chunks(draft, content)
        _check_place(path, inputs)  # again: content that comes in pieces may have read more files
        digest = ledger.file_digest(draft)
        if not (path.is_file() and ledger.file_digest(path) == digest):
            _check_content(path)
        ledger.remember(path.resolve(), digest)  # first, so that a kill leaves no file that is taken for the user's


def check_folder(
    folder: PathLike, owner: str, *, names: Iterable[str] = (), inputs: Inputs = (), shared: bool = False
) -> None:
    """Refuse, before long work, a folder that `output_folder` would refuse. `names` are files that it will get."""
    folder = Path(folder)
    with writing(folder):
        listed = _claim(folder, owner, shared)
        _check_inputs(folder, listed, inputs)
        for name in names:
            _check_clash(folder, name, listed)


@contextmanager
def output_folder(
    folder: PathLike,
    owner: str,
    *,
    inputs: Inputs = (),
    editable: Collection[str] = (),
    keep: bool = False,
    shared: bool = False,
) -> Iterator[Path]:
    """Yield an empty draft. When the block ends well, its files take the place of those that the kit wrote before.

    `owner` says what the folder is: `task`, `release of NAME`, `site`, `model`, `sweep` and so on. A file that the user
    has edited is theirs, but for those in `editable`, whose edits the caller carries over. With `keep`, earlier files
    that the draft lacks stay. With `shared`, the first write may go to a folder that holds the user's files.
    """
    folder = Path(folder)
    stale: list[str] = []
    with ExitStack() as stack:
        stack.enter_context(writing(folder))
        if folder.is_dir():
            stack.enter_context(locked(folder))
        check_folder(folder, owner, inputs=inputs, shared=shared)
        draft = stack.enter_context(change_folder(folder, stale))
        yield draft
        listed = _claim(folder, owner, shared)
        listed |= {name: "" for name in editable if name in listed}
        written = {name: ledger.file_digest(draft / name) for name in file_names(draft) if name != MANIFEST}
        for name, digest in written.items():
            _check_clash(folder, name, listed, digest)
        if keep:
            written = _with_digests(folder, listed) | written
        stale += [name for name in listed if name not in written and _is_intact(folder, name, listed)]
        write_stored(draft / MANIFEST, FolderManifest(format_of(FolderManifest), owner, dict(sorted(written.items()))))


def written_files(folder: PathLike) -> list[str]:
    """The files that the kit wrote in one of its folders, without the manifest."""
    return list(_contents(Path(folder))[1])


def owners_of(folder: PathLike) -> list[str]:
    """What a folder is, such as `site`. Nothing, for one that is not the kit's."""
    return _contents(Path(folder))[0]


def _is_unguarded(path: Path) -> bool:
    """A stream has nothing to lose, and a draft's files are checked with its folder."""
    return is_stream(path) or any(part.endswith(DRAFT) for part in path.parts)


def _check_place(path: Path, inputs: Inputs) -> None:
    read = noted_inputs() if path.exists() else ()
    if any(_is_same(path, Path(one)) for one in [*inputs, *read] if one):
        raise UsageError(f"{path} is also an input, and would be lost; name another file.")
    if path.is_dir():
        raise FileError.at(path, None, "cannot be written: it is a folder; name a file")
    _check_writable(path, path.resolve().parent)


def _check_content(path: Path) -> None:
    """Refuse to replace what the file holds, unless it is an earlier output."""
    if not path.exists():
        return
    if whole := _part_of(path.resolve()):
        raise FileError.at(path, None, f"it is part of {whole}, and would be lost; name another file")
    if path.stat().st_size and not ledger.is_ours(path.resolve()):
        raise _not_ours(path, "name another file")


def _is_same(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def _check_writable(output: Path, folder: Path) -> None:
    nearest = next(place for place in [folder, *folder.parents] if place.exists())
    if not nearest.is_dir():
        raise FileError.at(output, None, f"cannot be written: {nearest} is not a directory")
    if not os.access(nearest, os.W_OK):
        raise FileError.at(output, None, "cannot be written: permission denied")


def _part_of(path: Path) -> str | None:
    """The task, board or other folder of the kit's that a file belongs to. Its content may well be in the ledger."""
    for folder in path.parents:
        name = path.relative_to(folder)
        if name.parts[0] in ("tasks.toml", "splits", "versions") and (folder / "tasks.toml").is_file():
            return f"the task in {folder}"
        is_entered = name.parts[0] in ("board.toml", "runs") and not path.name.endswith(RECORD_SUFFIX)
        if is_entered and (folder / "board.toml").is_file():
            return f"the board in {folder}"
        if (folder / MANIFEST).is_file():
            manifest = read_stored(folder / MANIFEST, FolderManifest)
            if name.as_posix() in (MANIFEST, *manifest.files):
                return f"the {manifest.owner} in {folder}"
    return None


def _not_ours(path: Path, way_out: str) -> FileError:
    cause = "evalkit did not write this file, or it has been edited since, and it would be lost"
    return FileError.at(path, None, f"{cause}; move or delete it, or {way_out}")


def _contents(folder: Path) -> tuple[list[str], dict[str, str]]:
    """A folder's owners, and the kit's files in it. A file's digest is empty where it is not known."""
    recover(folder)
    if (folder / MANIFEST).is_file():
        manifest = read_stored(folder / MANIFEST, FolderManifest)
        return [manifest.owner], dict(manifest.files)
    from evalkit.files.unlisted import recognise

    found = recognise(folder)
    return (found.owners, dict.fromkeys(found.files, "")) if found else ([], {})


def _claim(folder: Path, owner: str, shared: bool) -> dict[str, str]:
    """The kit's files in a folder that `owner` may write to."""
    _check_writable(folder, folder.resolve())
    if not folder.exists():
        return {}
    owners, listed = _contents(folder)
    if owners and owner not in owners:
        raise FileError.at(
            folder, None, f"it holds other things (the {owners[0]}), which would be lost; name a new or empty folder"
        )
    if not owners and not shared and not all(is_litter(path.name) for path in folder.iterdir()):
        raise FileError.at(folder, None, "exists and holds other things; name a new or empty folder")
    return listed


def _check_inputs(folder: Path, listed: Collection[str], inputs: Inputs) -> None:
    for one in filter(None, inputs):
        place = Path(one).resolve()
        if any((folder / name).resolve().is_relative_to(place) for name in listed):
            raise UsageError(f"{one} is also an input, and writing to {folder} would change it; name another folder.")


def _check_clash(folder: Path, name: str, listed: dict[str, str], new_digest: str | None = None) -> None:
    path = inside(folder, name)
    if not os.path.lexists(path) or _is_intact(folder, name, listed):
        return
    if not (path.is_file() and ledger.file_digest(path) == new_digest):
        raise _not_ours(path, "name another folder")


def _is_intact(folder: Path, name: str, listed: dict[str, str]) -> bool:
    if name not in listed or not inside(folder, name).is_file():
        return False
    return not listed[name] or listed[name] == ledger.file_digest(folder / name)


def _with_digests(folder: Path, listed: dict[str, str]) -> dict[str, str]:
    present = {name: digest for name, digest in listed.items() if inside(folder, name).is_file()}
    return {name: digest or ledger.file_digest(folder / name) for name, digest in present.items()}
