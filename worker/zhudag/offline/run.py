"""A run of `zhudag correct`: pages go through the corrector, are counted, and go into the store if there is one."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import tee
from typing import TYPE_CHECKING, Self

from zhudag.corrector import PageCorrector, loading
from zhudag.ingest import InputPage
from zhudag.ingest.readers.text_quality import LOOKS_LIKE_WYLIE
from zhudag.messages import Progress, log, plural
from zhudag.offline.inputs import InputSet
from zhudag.offline.summary import RunSummary
from zhudag.settings import Settings
from zhudag.writers.corrected import CorrectedPage
from zhudag.writers.edits import title_of
from zhudag_events import ApplyTier, EditEvent, Page, is_chosen

if TYPE_CHECKING:
    from zhudag.store import Store

_PAGES_A_TRANSACTION = 200


class CorrectionRun(ExitStack):
    """Entering it opens the store, loads the corrector unless one is given, and starts to report progress."""

    def __init__(
        self,
        inputs: InputSet,
        tier: ApplyTier,
        store: str | None,
        settings: Settings,
        corrector: PageCorrector | None,
        progress: Progress,
    ) -> None:
        super().__init__()
        self.inputs, self.tier, self.settings = inputs, tier, settings
        self._location, self._given, self._progress, self._done = store, corrector, progress, 0
        self.summary = RunSummary(faults=inputs.faults)
        self.store: Store | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._location is not None:
                import zhudag.store  # slow to import

                self.store = stack.enter_context(zhudag.store.Store(self._location))
                self.summary.store = self.store.location
            self.corrector = self._given or loading.load_corrector(self.settings, self.summary.rewriter.add)
            self._report = stack.enter_context(self._progress("Correcting", self.inputs.size()))
            self.push(stack.pop_all())
        return self

    def correct(self, pages: Iterator[InputPage]) -> Iterator[CorrectedPage]:
        """By the time that it ends, all are in the store."""
        pages, ahead = tee(pages)  # the corrector reads a batch ahead
        unstored: list[tuple[Page, EditEvent]] = []
        for origin, event in zip(pages, self.corrector.correct_pages(one.page for one in ahead), strict=True):
            if event.reason:
                warnings = f" The engine noted: {'; '.join(origin.page.warnings)}." if origin.page.warnings else ""
                remedy = " --wylie does that." if LOOKS_LIKE_WYLIE in event.reason else ""
                log.warning(f"{title_of(origin)}: skipped: {event.reason}{remedy}{warnings}")
            chosen = [edit for edit in event.edits if is_chosen(edit, self.tier)]
            yield CorrectedPage(origin.page, chosen, event, origin)
            self.summary.add(event)
            self.advance(origin.size)
            unstored.append((origin.page, event))
            if len(unstored) >= (_PAGES_A_TRANSACTION if self.store else 1):
                self._keep(unstored)
        self._keep(unstored)

    def advance(self, size: int) -> None:
        self._done += size
        self._report(self._done, plural(self.summary.statuses.total(), "page"))

    def _keep(self, results: list[tuple[Page, EditEvent]]) -> None:
        if self.store and results:
            from zhudag.store.records import outranked

            pages = [page for page, _ in results]
            self.store.add(pages, [event for _, event in results])
            with self.store.reading() as connection:
                if older := outranked(connection, pages):
                    log.warning(
                        f"The store keeps a newer text for {plural(len(older), 'page')}, such as {older[0].id}."
                        " To show these instead, save or touch their file again, or raise their `revision`."
                    )
        results.clear()
