"""Adds a rewriter's edits to a corrector's events. The corrector's own fixes all stay as they are."""

import math
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import tee

import numpy as np

from zhudag.corrector import PageCorrector
from zhudag.editing.builder import merge
from zhudag.rewriter.passages import AskedPassage, passages_of
from zhudag.rewriter.protocol import STAGE, Discarded, Rewriter, Unanswered
from zhudag.rules.terms import Terms, protected_cells, touches
from zhudag.text.sections import sections
from zhudag_events import Edit, EditEvent, Page, ProfileName, text_sha256

Outcome = list[Edit] | Discarded | Unanswered  # of one passage
Report = Callable[[Page, Sequence[Outcome]], None]


@dataclass(frozen=True)
class SecondOpinion:
    first: PageCorrector
    rewriter: Rewriter
    terms: Terms
    report: Report | None = None  # called once for each page that the rewriter was asked about
    volumes: Collection[str] = ()  # none means all
    only_unsure: bool = False  # only passages with an edit that is not confident
    seconds: float = math.inf  # for one call of `correct_pages`; later passages go unanswered

    @property
    def releases(self) -> Mapping[ProfileName, str]:
        return self.first.releases

    @property
    def identity(self) -> str:
        return text_sha256(f"{self.first.identity} {self.own_identity}")

    @property
    def label(self) -> str:
        return f"+{self.own_identity[:6]}-{self.rewriter.name}"

    @property
    def own_identity(self) -> str:
        return text_sha256(repr((self.rewriter.identity, sorted(self.volumes), self.only_unsure, self.terms.sha256)))

    def correct_pages(self, pages: Iterable[Page]) -> Iterator[EditEvent]:
        deadline = time.monotonic() + self.seconds
        pages, ahead = tee(pages)
        for page, event in zip(pages, self.first.correct_pages(ahead), strict=True):
            asked, stage = self._chosen(page, event), STAGE + self.rewriter.name
            replies = self.rewriter.rewrite([passage.text for passage in asked], deadline) if asked else []
            outcomes = [
                passage.edits(reply, stage) if isinstance(reply, str) else reply
                for passage, reply in zip(asked, replies, strict=True)
            ]
            if asked and self.report:
                self.report(page, outcomes)
            yield self._merged(page, event, outcomes)

    def _chosen(self, page: Page, event: EditEvent) -> list[AskedPassage]:
        if event.status == "skipped" or event.held_back or (self.volumes and page.volume not in self.volumes):
            return []
        found = [passage for section in sections(page) for passage in passages_of(section)]
        if not self.only_unsure:
            return found
        unsure = np.zeros(len(page.text) + 1, bool)
        unsure[[edit.start for edit in event.edits if edit.tier != "confident"]] = True
        return [passage for passage in found if unsure[passage.start : passage.end].any()]

    def _merged(self, page: Page, event: EditEvent, outcomes: Sequence[Outcome]) -> EditEvent:
        """An edit that so much as touches one of the first fixes may repair the same fault twice, so it is left out."""
        edits = event.edits
        if proposed := [edit for outcome in outcomes if isinstance(outcome, list) for edit in outcome]:
            fixes, covered = [edit for edit in edits if edit.tier != "flagged"], protected_cells(page, self.terms)
            for fix in fixes:
                covered[2 * fix.start : 2 * fix.end + 1] = True
            allowed = [
                edit
                for edit in proposed
                if page.text.startswith(edit.original, edit.start) and not touches(edit, covered)
            ]
            supplied = {edit.start for edit in allowed if edit.kind == "missing"}
            flags = [e for e in edits if e.tier == "flagged" and not (e.kind == "missing" and e.start in supplied)]
            edits = merge([*fixes, *allowed, *flags], len(page.text))
        # An endpoint need not answer alike twice, so the id hashes what came of each passage.
        event_id = text_sha256(f"{event.event_id} {self.own_identity} {outcomes!r}")
        status = "edited" if edits else event.status
        return EditEvent.model_validate(dict(event) | {"event_id": event_id, "edits": edits, "status": status})


class RewriterStats:
    """Counts passages by their outcome. `add` is a `Report`."""

    def __init__(self) -> None:
        self.asked, self.lost = 0, Counter[Discarded | Unanswered]()

    def add(self, page: Page, outcomes: Sequence[Outcome]) -> None:
        self.asked += len(outcomes)
        self.lost.update(outcome for outcome in outcomes if not isinstance(outcome, list))

    @property
    def unanswered(self) -> int:
        return sum(count for outcome, count in self.lost.items() if isinstance(outcome, Unanswered))

    def __str__(self) -> str:
        """`Second opinion on 9 of 12 passages; 3 thrown away, as it drops text.`"""
        clauses = [f"Second opinion on {self.asked - self.lost.total():,} of {self.asked:,} passages"]
        for outcome, count in self.lost.most_common():
            fate = "unanswered, as" if isinstance(outcome, Unanswered) else "with the reply thrown away, as"
            clauses.append(f"{count:,} {fate} {outcome.reason}")
        return "; ".join(clauses) + "."
