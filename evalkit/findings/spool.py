"""Documents and findings on disk, so that memory does not grow with their number and a kill loses no finished work."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from hashlib import blake2b
from typing import NamedTuple

import msgspec

from evalkit.errors import FileError
from evalkit.kinds.checks import CHECKED
from evalkit.places import home


class Held(NamedTuple):
    """A user's document. `columns` has its cells, in which None stands for the text."""

    position: int
    id: str
    text: str
    columns: dict[str, str | None]


class Settled(NamedTuple):
    """A document with its finding as JSON, which is empty where it has no text, and its cells of checks."""

    held: Held
    finding: bytes
    checks: dict[str, str]
    check_order: int


class Spool:
    """One command's documents, in a temporary database that the system removes."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript("""
            CREATE TABLE held (position INTEGER PRIMARY KEY, id, text, columns);
            CREATE TABLE found (position INTEGER PRIMARY KEY, finding, checks, is_checked, doubt);
            CREATE TABLE queue (check_order INTEGER PRIMARY KEY, position INTEGER UNIQUE);
        """)
        self.count = 0
        self.check_names: set[str] = set()

    def hold(self, key: str, text: str, columns: dict[str, str | None]) -> None:
        self._db.execute("INSERT INTO held VALUES (?, ?, ?, ?)", (self.count, key, text, msgspec.json.encode(columns)))
        self.count += 1

    def held(self) -> Iterator[Held]:
        for *fields, columns in self._db.execute("SELECT * FROM held ORDER BY position"):
            yield Held._make([*fields, msgspec.json.decode(columns)])

    def settle(self, position: int, finding: bytes, checks: dict[str, str], doubt: float) -> None:
        row = (position, finding, msgspec.json.encode(checks), checks[CHECKED] == "yes", doubt)
        self._db.execute("INSERT INTO found VALUES (?, ?, ?, ?, ?)", row)
        self.check_names.update(checks)

    def put_in_order(self) -> None:
        self._db.execute(
            "INSERT INTO queue (position) SELECT position FROM found ORDER BY is_checked, doubt DESC, position"
        )

    def settled(self, *, in_check_order: bool) -> Iterator[Settled]:
        order = "check_order" if in_check_order else "queue.position"
        rows = self._db.execute(
            "SELECT position, id, text, columns, finding, checks, check_order "
            f"FROM queue CROSS JOIN held USING (position) CROSS JOIN found USING (position) ORDER BY {order}"
        )
        for position, key, text, columns, finding, checks, check_order in rows:
            held = Held(position, key, text, msgspec.json.decode(columns))
            yield Settled(held, finding, msgspec.json.decode(checks), check_order)


class Progress:
    """A model's finished findings, by the digests of their texts. They stay in the cache until they are written out."""

    def __init__(self, key: str) -> None:
        self._path = home() / "unfinished" / f"{key}.sqlite"

    def known(self, texts: Iterable[str]) -> dict[str, bytes]:
        query = "SELECT finding FROM done WHERE digest = ?"
        with self._open() as db:
            return {text: row[0] for text in texts if (row := db.execute(query, [_digest(text)]).fetchone())}

    def keep(self, texts: Sequence[str], findings: Sequence[bytes]) -> None:
        with self._open() as db:
            db.executemany("REPLACE INTO done VALUES (?, ?)", zip(map(_digest, texts), findings, strict=True))

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self._path, timeout=60)) as db, db:
                db.execute("PRAGMA synchronous = OFF")  # against a kill, the journal is enough
                db.execute("CREATE TABLE IF NOT EXISTS done (digest BLOB PRIMARY KEY, finding)")
                yield db
        except sqlite3.Error as error:
            raise FileError.at(self._path, None, f"{error}; make room on the disk, or delete this file") from None


def _digest(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=16).digest()
