"""Find the stored pages of a user's file. It is known by its text, so its name and its ids do not matter."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from zhudag.errors import ZhudagError
from zhudag.export.selection import SelectedPage
from zhudag.ingest import InputPage, Naming, read_entries
from zhudag.ingest.files import unpacked_name
from zhudag.sequences import chunks
from zhudag.store.keys import key_of
from zhudag.store.page_state import PAGES_AT_ONCE, PageState, load_states
from zhudag.store.queries import pages_with_text
from zhudag.writers.original import check_writable
from zhudag_events import text_sha256

_NUMBER = re.compile(r"#\d+\Z")  # with which the ids of one file's pages end
_BLANK_PAGES = 20  # that are compared with a blank file, if none has its name


class Original(NamedTuple):
    """A file, and the stored pages that it holds."""

    path: Path
    first: InputPage
    ids: list[str]


class OriginalFinder:
    """`volumes` limits the search, if there are any. `select` gives the edits that the export would apply."""

    def __init__(
        self, connection: Connection, root: Path, volumes: Collection[str], select: Callable[[PageState], SelectedPage]
    ) -> None:
        self._connection, self._naming, self._volumes, self._select = connection, Naming([root]), volumes, select

    def find(self, path: Path) -> Original:
        """Raises `ZhudagError` unless the store has every page of the file, and no more pages from that file."""
        endings, hashes = [], []
        first = longest = None
        for origin in self._read(path):
            endings.append(_ending(origin))
            hashes.append(text_sha256(origin.page.text))
            first, longest = first or origin, max(longest or origin, origin, key=lambda one: len(one.page.text))
        if not (first and longest):
            raise ZhudagError(f"{path} has no pages.")
        check_writable(first)
        # An OCR page stands alone, and may have been stored from a zip file or from a table.
        is_alone = len(hashes) == 1 and first.markup is not None and first.markup.format in ("page-xml", "hocr")
        matches = []
        for volume, page_id in self._candidates(path, longest.page.text):
            stem = page_id.removesuffix(_ending(longest))
            ids = [page_id] if is_alone else [stem + ending for ending in endings]
            if self._holds(ids, hashes) and (is_alone or not self._goes_on(stem, len(ids))):
                matches.append((volume, ids))
        if not matches:
            raise ZhudagError(
                f"{path} is not the file that was reviewed: no {'chosen ' if self._volumes else ''}volume of the store"
                " has exactly its text. Give the file that filled the store. If this is a later version of it, store it"
                " with `zhudag correct --store --volume NAME`, which carries the decisions over."
            )
        return Original(path, first, self._choose(path, first, matches))

    def pages(self, original: Original) -> Iterator[tuple[InputPage, SelectedPage]]:
        changed = ZhudagError(f"{original.path} changed while it was being read. Run the command again.")
        states = self._states(original.ids)
        for origin in self._read(original.path):
            if not (state := next(states, None)) or state.page.text != origin.page.text:
                raise changed
            yield origin, self._select(state)
        if next(states, None):
            raise changed

    def _candidates(self, path: Path, text: str) -> list[tuple[str, str]]:
        """A store may have any number of blank pages, and they are not all worth comparing."""
        if text:
            return self._with_text(text)
        return [each for each in self._blank_pages if _is_named(each[1], path)] or self._blank_pages[:_BLANK_PAGES]

    @cached_property
    def _blank_pages(self) -> list[tuple[str, str]]:
        return self._with_text("")

    def _with_text(self, text: str) -> list[tuple[str, str]]:
        found = pages_with_text(self._connection, text)
        return [(volume, page_id) for volume, page_id in found if not self._volumes or volume in self._volumes]

    def _choose(self, path: Path, first: InputPage, matches: list[tuple[str, list[str]]]) -> list[str]:
        """Pages of one volume that read the same are told apart by their files' names, or else by their labels."""
        if len({volume for volume, _ in matches}) == 1 and len(matches) > 1:
            named = [match for match in matches if _is_named(match[1][0], path)]
            labelled = [match for match in matches if next(self._states(match[1][:1])).page.label == first.page.label]
            matches = named or labelled or matches
        if len(matches) > 1 and len({self._outcome(ids) for _, ids in matches}) > 1:
            raise ZhudagError(
                f"The store has the text of {path} {len(matches):,} times, with different edits, in"
                f" {', '.join(list(dict.fromkeys(volume for volume, _ in matches))[:5])}."
                " Choose with --volume, and give page files the names that they were stored with."
            )
        return matches[0][1]

    def _outcome(self, ids: Sequence[str]) -> tuple[str, ...]:
        return tuple(text_sha256(self._select(state).corrected().text) for state in self._states(ids))

    def _holds(self, ids: Sequence[str], hashes: Sequence[str]) -> bool:
        return [text_sha256(state.page.text) for state in self._states(ids)] == hashes

    def _goes_on(self, stem: str, pages: int) -> bool:
        """Whether the stored file was longer. Blank pages, with which zhudag 0.2 padded a text, do not count."""
        while following := list(self._states([f"{stem}#{(pages := pages + 1)}"])):
            if following[0].page.text:
                return True
        return False

    def _states(self, ids: Sequence[str]) -> Iterator[PageState]:
        for some in chunks(ids, PAGES_AT_ONCE):
            yield from load_states(self._connection, [key_of(page_id) for page_id in some])

    def _read(self, path: Path) -> Iterator[InputPage]:
        return read_entries([path], naming=self._naming)


def _is_named(page_id: str, path: Path) -> bool:
    return page_id.endswith(f"/{unpacked_name(path).name}#1")


def _ending(origin: InputPage) -> str:
    """The part of a page's id that does not depend on what its volume is called."""
    page = origin.page
    return number[0] if (number := _NUMBER.search(page.id)) else page.id.removeprefix(page.volume or "")
