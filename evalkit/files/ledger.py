"""Which single files the kit has written, by the digests of their content. One that is edited is the user's."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from evalkit.files.source import MIB, RECORD_SUFFIX
from evalkit.places import home


class _Record(msgspec.Struct):
    """Enough of a run's record to know it by."""

    format: int
    sha256: str
    tasks: dict[str, object]


def file_digest(path: Path) -> str:
    """Blind to carriage returns, which git adds on Windows."""
    digest = sha256()
    with path.open("rb") as stream:
        while chunk := stream.read(MIB):
            digest.update(chunk.replace(b"\r", b""))
    return digest.hexdigest()


def remember(path: Path, digest: str) -> None:
    """Note the digest of what is about to be written to `path`."""
    if _is_noted(path, digest):
        return
    for ledger in _ledgers(path):
        with suppress(OSError):
            ledger.parent.mkdir(parents=True, exist_ok=True)
            with ledger.open("a", encoding="ascii") as stream:
                stream.write(f"{digest}\n")
            return


def is_ours(path: Path) -> bool:
    """A run with its record is known without a ledger: it may come from 0.1.0, or from another machine."""
    if path.name.endswith(RECORD_SUFFIX) and _record(path):
        return True
    if _is_noted(path, file_digest(path)):
        return True
    record = _record(path.with_name(path.name + RECORD_SUFFIX))
    return record is not None and record.sha256 == sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _ledgers(path: Path) -> list[Path]:
    """The second is written only where the cache cannot be."""
    return [home() / "outputs.txt", path.with_name(".evalkit-outputs.txt")]


def _is_noted(path: Path, digest: str) -> bool:
    for ledger in _ledgers(path):
        with suppress(OSError):
            if digest.encode() in ledger.read_bytes():
                return True
    return False


def _record(path: Path) -> _Record | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Record)
    except (OSError, ValueError, msgspec.MsgspecError, RecursionError):
        return None
