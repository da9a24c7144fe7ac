"""A compacted topic and the store keep one text current for each id, so a second would silently displace the first."""

import sqlite3
import weakref

from zhudag.ingest.document import InputError, InputPage
from zhudag_events import text_sha256


class UniqueIds:
    """The ids that a run has met."""

    def __init__(self) -> None:
        # SQLite's unnamed database spills to a temporary file, so millions of ids take no memory.
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.execute("CREATE TABLE pages (id TEXT PRIMARY KEY, sha256 TEXT, name BLOB) WITHOUT ROWID")
        weakref.finalize(self, self._seen.close)

    def check(self, item: InputPage | InputError) -> InputPage | InputError:
        """The item, or an error in its place if its id has had another text."""
        if isinstance(item, InputError):
            return item
        row = item.page.id, text_sha256(item.page.text), item.name.encode(errors="backslashreplace")
        if self._seen.execute("INSERT OR IGNORE INTO pages VALUES (?, ?, ?)", row).rowcount:
            return item
        sha256, name = self._seen.execute("SELECT sha256, name FROM pages WHERE id = ?", row[:1]).fetchone()
        if sha256 == row[1]:
            return item
        cause = f"the id {item.page.id!r} already has another text in {name.decode()}. Give each page an id of its own"
        return InputError(item.name, cause, item.line if item.is_record else None)
