"""Read files and folders in order, keeping going past what is bad."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from zhudag.ingest.document import Document, InputError, InputPage, RawPage, SourceSpan
from zhudag.ingest.files import find_files, open_document, unreadable
from zhudag.ingest.ids import Naming, Placement, UniqueIds
from zhudag.ingest.neighbours import with_context, with_volume_warnings
from zhudag.ingest.readers.dispatch import read_document
from zhudag.ingest.running_heads import with_furniture
from zhudag.ingest.volumes import is_one_page
from zhudag.ingest.wylie import from_wylie
from zhudag_events import Page, Source, describe_invalid

ErrorHandler = Callable[[InputError], None]

_SPAN_FIELDS = [field.name for field in fields(SourceSpan)]


def read_pages(
    paths: Iterable[str | Path],
    source: Source | None = None,
    *,
    report: ErrorHandler | None = None,
    wylie: bool = False,
    volume: str | None = None,
) -> Iterator[Page]:
    """Yield the pages of files, folders and `-` (standard input), lazily and in order.

    `source` supplies or overrides each page's source. A bad line or file raises `InputError`; given `report`, the error
    goes there instead and reading goes on. A second, different text under one id is such an error. With `volume`, the
    pages are the whole text of the volume of that name, and in a store they replace what it held.
    """
    inputs = list(map(Path, paths))
    naming = Naming(inputs, volume=volume)
    found = read_entries(inputs, source, report=report, wylie=wylie, naming=naming, ids=UniqueIds())
    return (each.page for each in found)


def read_entries(
    paths: Iterable[str | Path],
    source: Source | None = None,
    *,
    report: ErrorHandler | None = None,
    wylie: bool = False,
    naming: Naming | None = None,
    ids: UniqueIds | None = None,
    alone: bool = False,
) -> Iterator[InputPage]:
    """As `read_pages`, with each page's place in its input.

    `ids` is for pages that go to a topic or a store. Without it ids may repeat, and pages have no `volume_version`.
    `alone` is several times faster: it spares finding each page's furniture, context and warnings from its neighbours.
    """
    inputs = list(map(Path, paths))
    naming = naming or Naming(inputs)
    files = (
        [path] if isinstance(path, InputError) else _FileReader(path, naming, ids).read(source, wylie)
        for path in find_files(inputs)
    )
    items = chain.from_iterable(files)
    for item in _join_runs(items if alone else with_volume_warnings(with_context(with_furniture(items)))):
        if isinstance(item, InputPage):
            yield item
        elif report:
            report(item)
        else:
            raise item


class _FileReader:
    """Makes pages of what a file's reader finds."""

    def __init__(self, path: Path, naming: Naming, ids: UniqueIds | None) -> None:
        self._path, self._naming, self._ids = path, naming, ids
        self._placement: Placement | None = None
        self._is_page_file = False

    def read(self, source: Source | None, wylie: bool) -> Iterator[InputPage | InputError]:
        """A volume's last page says how many there are, unless any is missing. Only then can it replace a text."""
        items = from_wylie(self._items(source)) if wylie else self._items(source)
        last, faulty = None, False
        for item in self._ids.check(items) if self._ids else items:
            if last:
                yield last
            last, faulty = item, faulty or isinstance(item, InputError)
        is_complete = self._ids and self._naming.finish(self._path, faulty, self._is_page_file)
        if is_complete and self._ids and self._placement and isinstance(last, InputPage):
            version = self._naming.version(self._placement, pages=self._ids.count(last.page.volume))
            last = replace(last, page=last.page.model_copy(update={"volume_version": version}))
        if last:
            yield last

    def _items(self, source: Source | None) -> Iterator[InputPage | InputError]:
        try:
            with open_document(self._path, source) as document:
                found = read_document(document)
                opening = list(islice(found, 2))
                series = self._naming.series_of(document.path) if is_one_page(opening) else None
                self._is_page_file = series is not None
                # A bad page keeps its number, so that mending it changes no other page's id.
                for number, item in enumerate(chain(opening, found), 1):
                    if isinstance(item, RawPage) or (isinstance(item, InputPage) and self._naming.volume):
                        self._placement = self._placement or self._naming.place(document, series)
                    yield item if isinstance(item, InputError) else self._placed(document, item, number)
        except InputError as error:
            yield error
        except OSError as error:
            yield unreadable(self._path, error)

    def _placed(self, document: Document, item: RawPage | InputPage, number: int) -> InputPage | InputError:
        placement = self._placement
        if isinstance(item, InputPage):
            given: dict[str, Any] = dict(item.page) | self._naming.name_record(item.page)
        else:
            assert placement
            given = {
                "id": f"{placement.key}/{item.key}" if item.key else f"{placement.key}#{number}",
                "source": document.source or item.source,
                "text": item.text,
                "revision": document.revision,
                "volume": placement.volume,
            } | item.fields
        if placement:
            given["position"] = self._naming.position(placement, given.get("position"), number)
        if self._is_page_file and (series := self._naming.series_of(document.path)) and len(series.positions) > 1:
            given["break_before"] = "page"
        given["volume_version"] = self._naming.version(placement) if placement and self._ids else None
        span = {name: getattr(item, name) for name in _SPAN_FIELDS}
        if document.size != document.packed_size:
            span["size"] = item.size * document.packed_size // max(document.size, 1)
        try:
            return InputPage(Page.model_validate(given), document.name, **span)
        except ValidationError as error:
            return InputError(document.name, describe_invalid(error), number, "page")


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
