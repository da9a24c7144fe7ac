"""A run of `zhudag correct`: pages go through the corrector, are counted, and go into the store if there is one."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple, Self, get_args

from zhudag.corrector import PageCorrector, loading
from zhudag.corrector.isolation import FaultIsolator
from zhudag.errors import ZhudagError
from zhudag.ingest import InputError, InputPage
from zhudag.ingest.readers.text_quality import LOOKS_LIKE_WYLIE
from zhudag.messages import Tracker, log, plural
from zhudag.offline.inputs import InputSet
from zhudag.offline.summary import NAMED_PAGES, RunSummary, reason_of
from zhudag.rules.furniture import PRINTED
from zhudag.rules.out_of_range import Cause
from zhudag.settings import Settings
from zhudag.writers.corrected import CorrectedPage
from zhudag.writers.edits import title_of
from zhudag_events import ApplyTier, Edit, EditEvent, Page, Profile, is_chosen, profile_of, text_sha256

if TYPE_CHECKING:
    from zhudag.store import Store

_PAGES_A_TRANSACTION = 200
_FAILED = "The corrector failed on this page."


class PageVersion(NamedTuple):
    id: str
    sha256: str
    revision: int

    @classmethod
    def of(cls, page: Page) -> Self:
        return cls(page.id, text_sha256(page.text), page.revision)


class CorrectionRun(ExitStack):
    """Entering it opens the store, loads the corrector unless one is given, and starts to report progress."""

    def __init__(
        self,
        inputs: InputSet,
        tier: ApplyTier,
        furniture: bool,
        store: str | None,
        settings: Settings,
        corrector: PageCorrector | None,
        progress: Tracker,
    ) -> None:
        super().__init__()
        self.inputs, self.settings, self._tier, self._furniture = inputs, settings, tier, furniture
        self.choice = f"{tier}+furniture" if furniture and tier != "suggested" else tier
        self._location, self._given, self._progress, self._done = store, corrector, progress, 0
        self.summary = RunSummary(faults=inputs.faults)
        self.store: Store | None = None
        self._told_of_source = False

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._location is not None:
                import zhudag.store  # slow to import

                self.store = stack.enter_context(zhudag.store.Store(self._location))
                self.summary.store = self.store.location
                self._volumes = zhudag.store.VolumeReport()
                stack.callback(self._tell_of_volumes)
            self.corrector = self._given or loading.load_corrector(self.settings, self.summary.rewriter.add)
            self._report = stack.enter_context(self._progress("Correcting", self.inputs.size()))
            self.push(stack.pop_all())
        return self

    def correct(self, pages: Iterator[InputPage]) -> Iterator[CorrectedPage]:
        """By the time that it ends, all are in the store."""
        unstored: list[tuple[Page, EditEvent]] = []
        for origin, event in self._events(pages):
            self.summary.add(event)
            self._explain(origin, event)
            yield CorrectedPage(origin.page, list(filter(self._is_written, event.edits)), event, origin)
            self.advance(origin.size)
            unstored.append((origin.page, event))
            if len(unstored) >= (_PAGES_A_TRANSACTION if self.store else 1):
                self._keep(unstored)
        self._keep(unstored)

    def store_has(self, versions: Sequence[PageVersion]) -> bool:
        """Whether the store, if there is one, holds these texts or later ones."""
        if not self.store:
            return True
        from zhudag.store.keys import key_of
        from zhudag.store.page_state import load_states

        with self.store.reading() as connection:
            for page_id, sha256, revision in versions:
                held = [PageVersion.of(state.page) for state in load_states(connection, [key_of(page_id)])]
                if not any(one.sha256 == sha256 or one.revision > revision for one in held):
                    return False
        return True

    def _is_written(self, edit: Edit) -> bool:
        is_flag = edit.replacement is None and self._tier != "none"
        return is_flag or is_chosen(edit, self._tier, furniture=self._furniture)

    def _events(self, pages: Iterator[InputPage]) -> Iterator[tuple[InputPage, EditEvent]]:
        """When the corrector fails, the pages that it had read ahead are corrected apart, to find the one to blame."""
        waiting: deque[InputPage] = deque()
        reader_errors: list[Exception] = []

        def feed() -> Iterator[Page]:
            try:
                for origin in pages:
                    waiting.append(origin)
                    yield origin.page
            except Exception as error:  # no fault of the corrector's
                reader_errors.append(error)

        while True:
            try:
                for event in self.corrector.correct_pages(feed()):
                    yield waiting.popleft(), event
                break
            except ZhudagError:
                raise
            except Exception:
                if not waiting:
                    raise
            for result in FaultIsolator(self.corrector, lambda _: b"").correct([origin.page for origin in waiting]):
                origin = waiting.popleft()
                yield origin, self._failed(origin, result) if isinstance(result, str) else result.event
        if reader_errors:
            raise reader_errors[0]

    def _failed(self, origin: InputPage, failure: str) -> EditEvent:
        cause = f"the corrector failed on this page ({failure}), so it is left as it was. Please report this"
        self.inputs.report(InputError(title_of(origin), cause))
        page, profile = origin.page, profile_of(origin.page.source)
        return EditEvent(
            id=page.id,
            revision=page.revision,
            text_sha256=text_sha256(page.text),
            event_id=text_sha256(f"{self.corrector.identity} {page.model_dump_json()} {_FAILED}"),
            model=self.corrector.releases[profile],
            profile=Profile(name=profile),
            status="skipped",
            reason=_FAILED,
        )

    def _explain(self, origin: InputPage, event: EditEvent) -> None:
        if self._furniture and origin.page.source not in PRINTED and not self._told_of_source:
            self._told_of_source = True
            log.warning(
                f"{origin.name} is read as {origin.page.source}, in which running heads are not looked for."
                " If it has them, give --source ocr or --source pdf."
            )
        reason = reason_of(event)
        if reason and event.reason != _FAILED and self.summary.reasons[reason] <= NAMED_PAGES:
            noted = [warning for warning in origin.page.warnings if warning not in get_args(Cause)]  # those are ours
            warnings = f" The engine noted: {'; '.join(noted)}." if noted else ""
            remedy = " --wylie does that." if LOOKS_LIKE_WYLIE in reason else ""
            log.warning(f"{title_of(origin)}: {reason}{remedy}{warnings}")

    def advance(self, size: int) -> None:
        self._done += size
        self._report(self._done, plural(self.summary.statuses.total(), "page"))

    def _tell_of_volumes(self) -> None:
        self.summary.store_shows_all = self._volumes.shows_all
        for message in self._volumes.messages():
            log.info(message)

    def _keep(self, results: list[tuple[Page, EditEvent]]) -> None:
        if self.store and results:
            self.store.add([page for page, _ in results], [event for _, event in results], report=self._volumes)
        results.clear()
