"""Sealed runs: libsodium's sealed boxes, which anyone can make with the board's public key and only its owner opens.

A box does not say who made it. So the team's name goes inside, and a box that a rival copies opens as the wrong team's.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from evalkit.board.entries import Entry
from evalkit.board.names import team_key
from evalkit.errors import DataError, FileError
from evalkit.files.write import writing

if TYPE_CHECKING:
    from nacl.public import PrivateKey

KEY_SUFFIX = ".key"


def new_key(folder: Path, name: str) -> str:
    """Write a private key that only its owner can read. Returns the public one."""
    from nacl.public import PrivateKey

    key = PrivateKey.generate()
    public = bytes(key.public_key).hex()
    path = folder / f"{name}-{public[:8]}{KEY_SUFFIX}"
    with writing(path), open(path, "x", opener=lambda place, flags: os.open(place, flags, 0o600)) as file:
        file.write(bytes(key).hex() + "\n")
    return public


def find_key(public: str | None, private: list[Path]) -> "PrivateKey":
    from nacl.public import PrivateKey

    for path in _key_files(private):
        try:
            key = PrivateKey(bytes.fromhex(path.read_text(encoding="ascii")))
        except ValueError:  # another program's key
            continue
        if bytes(key.public_key).hex() == public:
            return key
    if public is None:
        raise DataError("The board has sealed runs, but its rules have lost their `public_key`; restore that line.")
    raise DataError(
        f"The board's runs are sealed, and the file with their key (*-{public[:8]}{KEY_SUFFIX}) is not here: "
        "give the private folder with --tasks-dir or EVALKIT_TASKS."
    )


def _key_files(private: list[Path]) -> Iterator[Path]:
    for place in private:
        for pattern in (f"*{KEY_SUFFIX}", f"*/*{KEY_SUFFIX}"):
            yield from (path for path in sorted(place.glob(pattern)) if path.is_file())


def addressed(team: str, data: bytes) -> bytes:
    """What a seal holds."""
    return team_key(team).encode() + b"\n" + data


def seal(content: bytes, public: str) -> bytes:
    from nacl.public import PublicKey, SealedBox

    return SealedBox(PublicKey(bytes.fromhex(public))).encrypt(content)


def unseal(entry: Entry, box: bytes, key: "PrivateKey") -> bytes:
    """The file that was sent."""
    from nacl.exceptions import CryptoError
    from nacl.public import SealedBox

    try:
        content = SealedBox(key).decrypt(box)
    except CryptoError:
        raise FileError.at(entry.file, None, "the seal is damaged, or was made for another board") from None
    team, _, data = content.partition(b"\n")
    if team != entry.team_key.encode():
        raise FileError.at(entry.file, None, "the run was sealed by another team")
    return data
