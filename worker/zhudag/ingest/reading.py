"""Read files and folders in order, keeping going past what is bad."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from zhudag.ingest.document import Entry, InputError
from zhudag.ingest.files import find_files, open_document, unreadable
from zhudag.ingest.formats import reader_for
from zhudag_events import Page, Source, text_sha256

Report = Callable[[InputError], None]


def read_pages(
    paths: Iterable[str | Path], source: Source | None = None, *, report: Report | None = None
) -> Iterator[Page]:
    """Yield the pages of files, folders and `-` (standard input), lazily and in order.

    `source` supplies or overrides each page's source. A bad line or file raises `InputError`; given `report`, the error
    goes there instead and reading goes on. A second, different text under one id is such an error.
    """
    return (entry.page for entry in read_entries(paths, source, report=report))


def read_entries(
    paths: Iterable[str | Path], source: Source | None = None, *, report: Report | None = None, unique: bool = True
) -> Iterator[Entry]:
    """As `read_pages`, with each page's place. `unique=False` lets ids repeat, for output that is not keyed by them."""
    items = _read_files(paths, source)
    for item in _join_runs(_refuse_repeated_ids(items) if unique else items):
        if isinstance(item, Entry):
            yield item
        elif report:
            report(item)
        else:
            raise item


def _read_files(paths: Iterable[str | Path], source: Source | None) -> Iterator[Entry | InputError]:
    for path in find_files(paths):
        if isinstance(path, InputError):
            yield path
            continue
        try:
            with open_document(path, source) as document:
                yield from reader_for(path, document.name, document.content)(document)
        except InputError as error:
            yield error
        except OSError as error:
            yield unreadable(path, error)


def _refuse_repeated_ids(items: Iterable[Entry | InputError]) -> Iterator[Entry | InputError]:
    """A compacted topic keeps one record for each id, so a second text would silently erase the first."""
    # SQLite's unnamed database spills to a temporary file, so millions of ids take no memory.
    with closing(sqlite3.connect("", check_same_thread=False)) as seen:
        seen.execute("CREATE TABLE pages (id TEXT PRIMARY KEY, sha256 TEXT, name BLOB) WITHOUT ROWID")
        for item in items:
            if isinstance(item, Entry):
                row = item.page.id, text_sha256(item.page.text), item.name.encode(errors="backslashreplace")
                if not seen.execute("INSERT OR IGNORE INTO pages VALUES (?, ?, ?)", row).rowcount:
                    sha256, name = seen.execute("SELECT sha256, name FROM pages WHERE id = ?", row[:1]).fetchone()
                    if sha256 != row[1]:
                        cause = f"the id {item.page.id!r} already has another text in {name.decode()}"
                        item = InputError(item.name, f"{cause}. Give each page an id of its own", item.line)
            yield item


def _join_runs(items: Iterable[Entry | InputError]) -> Iterator[Entry | InputError]:
    """Make one error of successive lines with the same fault: a wrong export is wrong on every line."""
    run: InputError | None = None
    for item in items:
        if run and isinstance(item, InputError) and item.line and (item.name, item.cause) == (run.name, run.cause):
            run.last_line = item.line
            continue
        if run:
            yield run
        run = item if isinstance(item, InputError) and item.line else None
        if not run:
            yield item
    if run:
        yield run
