"""A run of `zhudag correct`: pages go through the corrector, are counted, and go into the store if there is one."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING

from zhudag.cli import loading
from zhudag.cli.rendering import title_of
from zhudag.cli.tally import Tally
from zhudag.cli.terminal import plural, say, tracking
from zhudag.ingest import InputPage
from zhudag.ingest.readers.text_quality import LOOKS_LIKE_WYLIE
from zhudag.writers.dispatch import Results
from zhudag_events import EditEvent, Page

if TYPE_CHECKING:
    from zhudag.store import Store

_PAGES_A_TRANSACTION = 200


class Correcting(ExitStack):
    """Opens the store, loads the model and shows progress through `size` bytes, until it is closed."""

    def __init__(
        self,
        model: str | None,
        protected: Path | None,
        store: str | None,
        size: int | None,
        rewriter_flags: Mapping[str, object],
    ) -> None:
        super().__init__()
        self.tally, self._done = Tally(), 0
        self.store: Store | None = None
        with ExitStack() as stack:
            if store is not None:
                import zhudag.store

                self.store = stack.enter_context(zhudag.store.Store(store))
            corrector = loading.load_corrector(model, protected)
            self._corrector, self.hearings = loading.add_rewriter(corrector, protected=protected, **rewriter_flags)
            self._report = stack.enter_context(tracking("Correcting", size))
            self.push(stack.pop_all())

    @cached_property
    def identity(self) -> list[str]:
        """Changes with the releases, the rewriter, the protected terms and the program, as event ids do."""
        pages = [Page(id="-", source="ocr", text=""), Page(id="-", source="typed", text="")]
        return [event.event_id for event in self._corrector.correct_pages(pages)]

    @property
    def unanswered(self) -> int:
        """How many passages the rewriter has not answered so far."""
        return self.hearings.unanswered if self.hearings else 0

    def results(self, entries: Iterator[InputPage]) -> Results:
        """By the time that it ends, all are in the store."""
        entries, ahead = tee(entries)  # the corrector reads a batch ahead
        unstored: list[tuple[Page, EditEvent]] = []
        for entry, event in zip(entries, self._corrector.correct_pages(one.page for one in ahead), strict=True):
            if event.reason:
                warnings = f" The engine noted: {'; '.join(entry.page.warnings)}." if entry.page.warnings else ""
                remedy = " --wylie does that." if LOOKS_LIKE_WYLIE in event.reason else ""
                say(f"{title_of(entry)}: skipped: {event.reason}{remedy}{warnings}", "yellow")
            yield entry, event
            self.tally.add(event)
            self.advance(entry.size)
            unstored.append((entry.page, event))
            if len(unstored) >= (_PAGES_A_TRANSACTION if self.store else 1):
                self._keep(unstored)
        self._keep(unstored)

    def advance(self, size: int) -> None:
        self._done += size
        self._report(self._done, plural(self.tally.statuses.total(), "page"))

    def _keep(self, results: list[tuple[Page, EditEvent]]) -> None:
        if self.store and results:
            from zhudag.store.records import outranked

            pages = [page for page, _ in results]
            self.store.add(pages, [event for _, event in results])
            with self.store.reading() as connection:
                if older := outranked(connection, pages):
                    say(
                        f"The store keeps a newer text for {plural(len(older), 'page')}, such as {older[0].id}."
                        " To show these instead, save or touch their file again, or raise their `revision`.",
                        "yellow",
                    )
        results.clear()
