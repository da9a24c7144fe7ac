"""One batch of pages through triage, the rules and the model, in one process."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import torch

from zhudag.corrector.devices import (
    BATCH_CHARACTERS,
    batch_cost,
    has_bf16,
    keep_freed_memory,
    one_thread,
    paused_collector,
)
from zhudag.corrector.page_work import PageWork
from zhudag.editing.error_rate import estimates
from zhudag.editing.flags import Findings, findings
from zhudag.editing.ocr_confidence import logit_bias
from zhudag.model.tokens import PageInputs, Tokens
from zhudag.releases.manifest import ProfileCalibration, Release, load_release
from zhudag.rules.checking import check
from zhudag.rules.terms import Terms
from zhudag.sequences import chunks
from zhudag.text.sections import Section
from zhudag.text.view import segment
from zhudag.witnesses.base_text import base_text
from zhudag.witnesses.index import WitnessIndex
from zhudag.witnesses.stage import WitnessStage
from zhudag_events import EditEvent, Page, Profile, ProfileName, profile_of, text_sha256

Result = TypeVar("Result")


@dataclass(frozen=True)
class Estimate:
    """How damaged a page is. `error_rate` is None if it has no syllable, is in another language, or was skipped."""

    id: str
    volume: str | None
    syllables: int
    error_rate: float | None
    reason: str | None
    held_back: str | None  # why the page is out of the model's range


_Examine = Callable[[Tokens, PageInputs, Sequence[Section]], list[Findings]]


class Pipeline:
    def __init__(
        self, release: Release | Path, device: torch.device, terms: Terms, bf16: bool, index: WitnessIndex | None
    ) -> None:
        self.release = release = release if isinstance(release, Release) else load_release(release)
        self.model, self.device, self.version = release.model.to(device).eval(), device, release.manifest.version
        self._terms = terms
        self._calibrations = defaultdict(ProfileCalibration, release.manifest.profiles)
        self._bf16 = bf16 and release.manifest.bf16 and has_bf16(device)
        arithmetic = f"{device.type} {'bf16' if self._bf16 else 'fp32'}"  # each rounds in its own way
        manifest = text_sha256(release.manifest.model_dump_json())
        self.identity = f"{version('zhudag')} {manifest} {terms.sha256} {arithmetic}"
        self.identity += f" {index.identity}" if index else ""
        self._witnesses = WitnessStage(release, index) if index else None
        keep_freed_memory()
        self.correct([Page(id="warm", source="ocr", text="སངསརྒྱས་ཆོས་དད་ཚོགས།")])  # so no real page is the slow one

    def correct(self, pages: list[Page]) -> list[EditEvent]:
        return [self._event(work) for work in self._work(pages, self._find)]

    def estimate(self, pages: list[Page]) -> list[Estimate]:
        return [_estimate(work) for work in self._work(pages, self._detect)]

    def _find(self, tokens: Tokens, inputs: PageInputs, sections: Sequence[Section]) -> list[Findings]:
        calibrations = [self._calibrations[profile_of(page.source)] for page in inputs.pages]
        prediction = self.model(tokens, inputs)
        bias = logit_bias(prediction.pieces.view, inputs.pages, inputs.shift, self.release.manifest.confidences)
        decision = self._witnesses.decide(base_text(prediction)) if self._witnesses else None
        return findings(prediction, sections, calibrations, bias, decision)

    def _detect(self, tokens: Tokens, inputs: PageInputs, sections: Sequence[Section]) -> list[Findings]:
        return [Findings([], *count) for count in estimates(self.model.encode(tokens, inputs), sections)]

    @torch.inference_mode()
    def _work(self, pages: list[Page], examine: _Examine) -> list[PageWork]:
        works = [PageWork(page) for page in pages]
        parts = [(work, section) for work in works for section in work.sections]
        # A batch is read at once, unless a huge page has swollen it.
        limit = BATCH_CHARACTERS[self.device.type] * 3 // 2
        for some in chunks(parts, limit, lambda part: batch_cost(part[1])):
            owners, sections = zip(*some, strict=True)
            texts = [section.text for section in sections]
            if len(view := segment(texts)):
                inputs = PageInputs([work.page for work in owners], [each.shift for each in sections], self.device)
                with torch.autocast(self.device.type, torch.bfloat16, enabled=self._bf16):
                    results = examine(Tokens.of(check(view, texts), self.device), inputs, sections)
                for work, found in zip(owners, results, strict=True):
                    work.add(found)
        return works

    def _event(self, work: PageWork) -> EditEvent:
        page, profile = work.page, profile_of(work.page.source)
        edits, held_back = work.result(self._terms)
        return EditEvent(
            id=page.id,
            revision=page.revision,
            text_sha256=text_sha256(page.text),
            event_id=text_sha256(f"{self.identity} {page.model_dump_json(exclude={'volume_version'})}"),
            model=self.version,
            profile=Profile(name=profile, figures=self._calibrations[profile].figures),
            error_rate=work.error_rate,
            status="skipped" if work.reason else "edited" if edits else "clean",
            reason=work.reason,
            edits=edits,
            held_back=held_back,
        )


def _estimate(work: PageWork) -> Estimate:
    held_back = held.explain() if (held := work.hold_back) and held.sure else None
    return Estimate(work.page.id, work.page.volume, round(work.syllables), work.error_rate, work.reason, held_back)


class ProfileRouter:
    """Sends each page to the pipeline of its profile's release. A release that serves both is loaded once."""

    @one_thread()
    def __init__(self, releases: Mapping[ProfileName, Release | Path], load: Callable[..., Pipeline]) -> None:
        ocr = load(releases["ocr"])
        self.device, typed = ocr.device, ocr if releases["typed"] == releases["ocr"] else load(releases["typed"])
        self.pipelines: dict[ProfileName, Pipeline] = {"ocr": ocr, "typed": typed}

    def batches(self, pages: Iterable[Page]) -> Iterator[list[Page]]:
        return chunks(pages, BATCH_CHARACTERS[self.device.type], batch_cost)

    def correct(self, pages: list[Page]) -> list[EditEvent]:
        return self._route(Pipeline.correct, pages)

    def estimate(self, pages: list[Page]) -> list[Estimate]:
        return self._route(Pipeline.estimate, pages)

    @one_thread()
    @paused_collector()
    def _route(self, task: Callable[[Pipeline, list[Page]], list[Result]], pages: list[Page]) -> list[Result]:
        routes = [self.pipelines[profile_of(page.source)] for page in pages]
        results = {
            pipeline: iter(task(pipeline, [page for page, to in zip(pages, routes, strict=True) if to is pipeline]))
            for pipeline in set(routes)
        }
        return [next(results[pipeline]) for pipeline in routes]
