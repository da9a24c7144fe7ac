"""The corrector as its users see it. Importing this module does not import torch, which takes seconds."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from zhudag.corrector import batching
from zhudag.locating import find_release
from zhudag.release import Release
from zhudag.rules.terms import Terms
from zhudag_events import EditEvent, Page
from zhudag_events.page import Source

if TYPE_CHECKING:
    from zhudag.corrector.pipeline import Estimate


class Corrector:
    """Proposes edits; `zhudag_events.apply` applies them.

    `model` is a release, its version, its folder or a Hugging Face id; by default the current release.
    `device` is by default CUDA if present, else the CPU. No edit changes any of `terms`.
    `processes=None` starts one for each core. Your script then needs Python's `if __name__ == "__main__":` guard.
    """

    def __init__(
        self,
        model: str | Path | Release | None = None,
        *,
        device: str | None = None,
        terms: Iterable[str] = (),
        processes: int | None = 1,
    ) -> None:
        release = model if isinstance(model, Release) else find_release(model)

        from zhudag.corrector.devices import choose_device, usual_processes
        from zhudag.corrector.pipeline import Pipeline
        from zhudag.corrector.pool import ProcessPool

        self.device = choose_device(device)
        self.processes = processes or usual_processes(self.device)
        make = partial(Pipeline, release, self.device, Terms(terms))
        pipeline, self._kind = make(), Pipeline
        self.version, self._pool = pipeline.version, ProcessPool(pipeline, make, self.processes)

    def correct(self, text: str, source: Source = "ocr") -> EditEvent:
        return next(self.correct_pages([Page(id="text", source=source, text=text)]))

    def correct_pages(self, pages: Iterable[Page]) -> Iterator[EditEvent]:
        """One event for each page, in order. It reads some batches ahead, but no page's edits depend on its batch."""
        return self._pool.map(self._kind.correct, self._batches(pages))

    def estimate_pages(self, pages: Iterable[Page]) -> Iterator["Estimate"]:
        """Each page's error rate, in order, for a fraction of the cost of correcting it."""
        return self._pool.map(self._kind.estimate, self._batches(pages))

    def _batches(self, pages: Iterable[Page]) -> Iterator[list[Page]]:
        return batching.batches(pages, lambda page: len(page.text), batching.CHARACTERS[self.device.type])
