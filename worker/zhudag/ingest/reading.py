"""Read files and folders in order, keeping going past what is bad."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from zhudag.ingest.binding import bind, with_context
from zhudag.ingest.document import InputError, InputPage
from zhudag.ingest.files import find_files, open_document, unreadable
from zhudag.ingest.naming import Naming
from zhudag.ingest.readers.dispatch import read_document
from zhudag.ingest.unique import UniqueIds
from zhudag.ingest.volume_warnings import with_volume_warnings
from zhudag.ingest.wylie import from_wylie
from zhudag_events import Page, Source

Report = Callable[[InputError], None]


def read_pages(
    paths: Iterable[str | Path], source: Source | None = None, *, report: Report | None = None, wylie: bool = False
) -> Iterator[Page]:
    """Yield the pages of files, folders and `-` (standard input), lazily and in order.

    `source` supplies or overrides each page's source. A bad line or file raises `InputError`; given `report`, the error
    goes there instead and reading goes on. A second, different text under one id is such an error.
    """
    return (entry.page for entry in read_entries(paths, source, report=report, wylie=wylie, ids=UniqueIds()))


def read_entries(
    paths: Iterable[str | Path],
    source: Source | None = None,
    *,
    report: Report | None = None,
    wylie: bool = False,
    naming: Naming | None = None,
    ids: UniqueIds | None = None,
) -> Iterator[InputPage]:
    """As `read_pages`, with each page's place. Without `ids` they may repeat, for output not keyed by them."""
    items = _read_files(paths, source, naming or Naming())
    items = from_wylie(items) if wylie else items
    items = with_volume_warnings(with_context(map(ids.check, items) if ids else items))
    for item in _join_runs(items):
        if isinstance(item, InputPage):
            yield item
        elif report:
            report(item)
        else:
            raise item


def _read_files(paths: Iterable[str | Path], source: Source | None, naming: Naming) -> Iterator[InputPage | InputError]:
    for path in find_files(paths):
        if isinstance(path, InputError):
            yield path
            continue
        try:
            with open_document(path, source) as document:
                yield from bind(document, read_document(document), naming)
        except InputError as error:
            yield error
        except OSError as error:
            yield unreadable(path, error)


def _join_runs(items: Iterable[InputPage | InputError]) -> Iterator[InputPage | InputError]:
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
