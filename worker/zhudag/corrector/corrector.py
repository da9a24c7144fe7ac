"""The corrector as its users see it. Importing this module does not import torch, which takes seconds."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, get_args

from zhudag.releases.catalogue import find_release
from zhudag.releases.manifest import Release
from zhudag.rules.terms import Terms
from zhudag.witnesses.index import WitnessIndex
from zhudag_events import EditEvent, Page, ProfileName, Source, text_sha256

if TYPE_CHECKING:
    from zhudag.corrector.pipeline import Estimate

Model = str | Path | Release | None


class PageCorrector(Protocol):
    """What the commands need of a corrector, with or without a rewriter."""

    @property
    def releases(self) -> Mapping[ProfileName, str]:
        """The version that corrects each profile's pages."""

    @property
    def identity(self) -> str:
        """A hash of all that the events depend on, apart from the pages."""

    @property
    def label(self) -> str:
        """A suffix for a replay's name, for what changes the edits beside the releases. Usually empty."""

    def correct_pages(self, pages: Iterable[Page]) -> Iterator[EditEvent]:
        """One event for each page, in order."""


class Corrector:
    """Proposes edits; `zhudag_events.apply` applies them.

    `model` is a release, its version, its folder or a Hugging Face id; by default the current release. A mapping gives
    the profiles `ocr` and `typed` one each. `device` is by default CUDA if present, else the CPU. No edit changes any
    of `terms`. `processes=None` starts one for each core. Your script then needs Python's `if __name__ == "__main__":`
    guard, and should make the corrector before it starts any thread. `bf16=False` keeps to fp32, which is slower where
    the release and the hardware both allow bf16. `witnesses` is an index of other editions, or its folder.
    """

    def __init__(
        self,
        model: Model | Mapping[ProfileName, Model] = None,
        *,
        device: str | None = None,
        terms: Iterable[str] = (),
        processes: int | None = 1,
        bf16: bool = True,
        witnesses: WitnessIndex | str | Path | None = None,
    ) -> None:
        releases, self.terms = _releases(model), Terms(terms)
        self.witnesses = WitnessIndex(witnesses) if isinstance(witnesses, str | Path) else witnesses

        # These are slow to import, so a mistyped name is reported first.
        from zhudag.corrector.devices import choose_device, usual_processes
        from zhudag.corrector.pipeline import Pipeline, ProfileRouter
        from zhudag.corrector.pool import ProcessPool

        self.device = choose_device(device)
        self.processes = processes or usual_processes(self.device)
        load = partial(Pipeline, device=self.device, terms=self.terms, bf16=bf16, index=self.witnesses)
        make = partial(ProfileRouter, releases, load)
        self._router = make()
        self._pool = ProcessPool(self._router, make, self.processes)
        pipelines = self._router.pipelines
        self.releases = {profile: pipeline.version for profile, pipeline in pipelines.items()}
        self.version = "+".join(dict.fromkeys(self.releases.values()))
        self.identity = text_sha256(repr([pipeline.identity for pipeline in pipelines.values()]))
        self.label = f"+{self.terms.sha256[:6]}-terms" if self.terms else ""
        self.label += f"+{self.witnesses.identity[:8]}-witnesses" if self.witnesses else ""

    def release_for(self, profile: ProfileName) -> Release:
        """The model and the manifest that correct a profile's pages."""
        return self._router.pipelines[profile].release

    def start_processes(self) -> None:
        """Start them now, and give them even the shortest input. If there are several, threads may then share them."""
        self._pool.start()

    def correct(self, text: str, source: Source = "ocr") -> EditEvent:
        return next(self.correct_pages([Page(id="text", source=source, text=text)]))

    def correct_pages(self, pages: Iterable[Page]) -> Iterator[EditEvent]:
        """One event for each page, in order. It reads some batches ahead, but no page's edits depend on its batch."""
        return self._pool.map(type(self._router).correct, self._router.batches(pages))

    def estimate_pages(self, pages: Iterable[Page]) -> Iterator["Estimate"]:
        """Each page's error rate, in order, for a fraction of the cost of correcting it."""
        return self._pool.map(type(self._router).estimate, self._router.batches(pages))


def _releases(model: Model | Mapping[ProfileName, Model]) -> dict[ProfileName, Release | Path]:
    named = {profile: model.get(profile) if isinstance(model, Mapping) else model for profile in get_args(ProfileName)}
    find = cache(find_release)  # a name is looked up once
    return {
        profile: name if isinstance(name, Release) else find(name) if name else find(profile=profile)
        for profile, name in named.items()
    }
