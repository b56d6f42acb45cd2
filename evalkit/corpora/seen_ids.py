"""The ids that a stream has had so far, kept out of memory."""

from evalkit.corpora.account import Place


class IdsOnDisk:
    """The one method of a dict that finding a repeat needs, on a temporary file that SQLite removes itself."""

    def __init__(self) -> None:
        import sqlite3

        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE seen (id TEXT PRIMARY KEY, file INTEGER, line INTEGER) WITHOUT ROWID")
        self._files: dict[str, int] = {}

    def setdefault(self, key: str, place: Place) -> Place:
        file = self._files.setdefault(place.file, len(self._files))
        if self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", (key, file, place.line)).rowcount:
            return place
        file, line = self._database.execute("SELECT file, line FROM seen WHERE id = ?", (key,)).fetchone()
        return Place(list(self._files)[file], line)

    def close(self) -> None:
        self._database.close()
