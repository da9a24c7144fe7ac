"""Pages in, edit events out. The corrector knows nothing of Kafka, files or databases."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import torch

from zhudag.editing.findings import findings
from zhudag.editing.merging import merge
from zhudag.errors import ZhudagError
from zhudag.locating import find_release
from zhudag.model.tokens import Tokens
from zhudag.release import Release, Tuning, load_release
from zhudag.rules.mechanical import mechanical_edits
from zhudag.rules.protection import protected
from zhudag.rules.terms import Terms, touches
from zhudag.rules.triage import reason_to_skip
from zhudag.text.sections import Section, sections
from zhudag.text.view import segment
from zhudag_events import Edit, EditEvent, Page, Profile, profile_of, text_sha256
from zhudag_events.page import Source

_BATCH_CHARACTERS = {"cpu": 20_000, "cuda": 400_000}
_LEAST_COST = 50  # of a page, in characters, so that a run of empty pages fills a batch too

Item = TypeVar("Item")


@dataclass
class _Work:
    """What is known of one page so far."""

    page: Page
    reason: str | None
    edits: list[Edit] = field(default_factory=list)
    syllables: float = 0
    errors: float = 0


class Corrector:
    """Proposes edits; `zhudag_events.apply` applies them.

    `model` is a release, its version, its folder or a Hugging Face id; by default the current release.
    `device` is by default CUDA if present, else the CPU. No edit changes any of `terms`.
    """

    def __init__(
        self, model: str | Path | Release | None = None, *, device: str | None = None, terms: Iterable[str] = ()
    ) -> None:
        self._terms = Terms(terms)
        release = model if isinstance(model, Release) else load_release(find_release(model))
        self._device = choose_device(device)
        self._model = release.model.to(self._device).eval()
        self._syllables = self._model.lexicon.syllables()
        self._tunings = {name: release.manifest.profiles.get(name, Tuning()) for name in ("ocr", "typed")}
        self._identity = f"{version('zhudag')} {text_sha256(release.manifest.model_dump_json())}"
        self._identity += f" {self._terms.sha256}" if self._terms else ""
        self.version = release.manifest.version
        self.correct("སངསརྒྱས་ཆོས་དད་ཚོགས།")  # so that the first real page is not the slow one

    def correct(self, text: str, source: Source = "ocr") -> EditEvent:
        return next(self.correct_pages([Page(id="text", source=source, text=text)]))

    def correct_pages(self, pages: Iterable[Page]) -> Iterator[EditEvent]:
        """One event for each page, in order. It reads a batch ahead, but no page's edits depend on its batch."""
        limit = _BATCH_CHARACTERS.get(self._device.type, _BATCH_CHARACTERS["cpu"])
        for batch in _batches(((page, len(page.text)) for page in pages), 4 * limit):
            works = [_Work(page, reason_to_skip(page)) for page in batch]
            parts = []
            for work in works:
                if work.reason is None:
                    work.edits = mechanical_edits(work.page)
                    deleted = _deleted(work.edits)
                    parts += [((work, part, _within(part, deleted)), len(part.text)) for part in sections(work.page)]
            for some in _batches(parts, limit):
                self._run_model(some)
            yield from map(self._event, works)

    def _run_model(self, parts: Sequence[tuple[_Work, Section, list[int]]]) -> None:
        texts = [section.text for _, section, _ in parts]
        view = segment(texts, [(number, at) for number, (_, _, fixed) in enumerate(parts) for at in fixed])
        if not len(view):
            return
        profiles = [profile_of(work.page.source) for work, _, _ in parts]
        is_ocr = torch.tensor([profile == "ocr" for profile in profiles], device=self._device)
        with torch.inference_mode():
            prediction = self._model(Tokens.of(view, protected(view, texts), self._device), is_ocr)
        tunings = [self._tunings[profile] for profile in profiles]
        results = findings(prediction, [section for _, section, _ in parts], tunings, self._syllables)
        for (work, _, _), found in zip(parts, results, strict=True):
            work.edits += found.edits
            work.syllables += found.syllables
            work.errors += found.errors

    def _event(self, work: _Work) -> EditEvent:
        page, profile = work.page, profile_of(work.page.source)
        if self._terms and work.edits:
            covered = self._terms.cover(page.text)
            work.edits = [edit for edit in work.edits if not touches(edit, covered)]
        edits = merge(work.edits, len(page.text))
        return EditEvent(
            id=page.id,
            revision=page.revision,
            text_sha256=text_sha256(page.text),
            event_id=text_sha256(f"{self._identity} {page.model_dump_json()}"),
            model=self.version,
            profile=Profile(name=profile, figures=self._tunings[profile].figures),
            error_rate=round(min(work.errors / work.syllables, 1), 3) if work.syllables else None,
            status="skipped" if work.reason else "edited" if edits else "clean",
            reason=work.reason,
            edits=edits,
        )


def choose_device(name: str | None) -> torch.device:
    if name not in (None, "cpu") and not str(name).startswith("cuda"):
        raise ZhudagError(f"There is no device '{name}'. Use cpu, cuda, or cuda:N for one of several GPUs.")
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError as error:
        raise ZhudagError(f"There is no device '{name}': {error}") from None
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise ZhudagError(f"PyTorch finds no GPU for the device '{name}'. Check the driver, or use cpu.")
    return device


def _deleted(edits: list[Edit]) -> list[int]:
    """The page offsets, in order, of the characters that the rules' fixes delete."""
    return sorted(at for edit in edits if edit.tier == "confident" for at in range(edit.start, edit.end))


def _within(section: Section, offsets: list[int]) -> list[int]:
    """Those of the sorted page offsets that fall in a section, as offsets in its text."""
    first, last = (bisect_left(offsets, section.shift + at) for at in (0, len(section.text)))
    return [at - section.shift for at in offsets[first:last]]


def _batches(items: Iterable[tuple[Item, int]], limit: int) -> Iterator[list[Item]]:
    batch, size = [], 0
    for item, characters in items:
        batch.append(item)
        size += characters + _LEAST_COST
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
