"""One page on its way through the pipeline: what the rules find, what the model adds, and which edits may stay."""

from collections.abc import Iterator
from typing import Any

from zhudag.editing.builder import merge
from zhudag.editing.flags import Findings
from zhudag.rules.furniture import page_furniture
from zhudag.rules.mechanical import mechanical_edits
from zhudag.rules.out_of_range import Census, HoldBack, explain_quotation, hold_back, is_garbled, language_near
from zhudag.rules.terms import Terms, protected_cells, touches
from zhudag.rules.triage import reason_to_skip
from zhudag.text.sections import Section, sections
from zhudag_events import Alternative, Edit, Page

# Its confidence is fixed, as the other rules' are.
_FURNITURE: dict[str, Any] = {"kind": "furniture", "stage": "rules", "confidence": 0.9, "tier": "suggested"}
_NEARLY_CLEAN = 0.015  # the most that such a page's error rate is
_SURE = 0.85


class PageWork:
    def __init__(self, page: Page) -> None:
        if found := page_furniture(page):
            page = page.model_copy(update={"spans": page.spans + found})
        self.page, self.reason = page, reason_to_skip(page)
        self.edits: list[Edit] = []  # they may overlap, and the earlier then wins
        self.sections: list[Section] = []  # for the model to read
        self.syllables = self._errors = self._syllables_in_context = self._errors_in_context = 0.0
        self._by_rules: HoldBack | None = None
        self._may_quote = False
        if self.reason is None:
            census = Census.of(page.text)
            self._by_rules, self._may_quote = hold_back(page, census), census.may_quote
            self.edits = [*_furniture_edits(page), *mechanical_edits(page)]
            # In another language, not even the model's count of errors means anything.
            if not (self._by_rules and self._by_rules.sure and self._by_rules.cause != "garbled"):
                self.sections = sections(page, self.edits)

    def add(self, found: Findings) -> None:
        """An edit of characters that the model did not read as they stand is left out."""
        self.edits += [edit for edit in found.edits if self.page.text.startswith(edit.original, edit.start)]
        self.syllables += found.syllables
        self._errors += found.errors
        self._syllables_in_context += found.syllables_in_context
        self._errors_in_context += found.errors_in_context

    @property
    def error_rate(self) -> float | None:
        return round(min(self._errors / self.syllables, 1), 3) if self.syllables else None

    @property
    def hold_back(self) -> HoldBack | None:
        counts = (self.syllables, self._errors), (self._syllables_in_context, self._errors_in_context)
        if not (self._by_rules and self._by_rules.sure) and any(is_garbled(self.page, *count) for count in counts):
            return self._by_rules._replace(sure=True) if self._by_rules else HoldBack("garbled")
        return self._by_rules

    def _worth_applying(self) -> list[Edit]:
        """On nearly clean OCR a few false edits cancel the whole gain, so the model's unsure ones become flags."""
        if self.page.source != "ocr" or self.error_rate is None or self.error_rate > _NEARLY_CLEAN:
            return self.edits
        return [_as_flag(edit) if _is_unsure(edit) else edit for edit in self.edits]

    def result(self, terms: Terms) -> tuple[tuple[Edit, ...], str | None]:
        """The edits for the page's event, and why any were held back."""
        edits, held = self._worth_applying(), self.hold_back
        if edits and (terms or self.page.spans):
            protected = protected_cells(self.page, terms)
            edits = [edit for edit in edits if not touches(edit, protected)]
        kept, why = self._outside_quotations(edits) if self._may_quote and not (held and held.sure) else (edits, None)
        if held:
            kept = [_as_suggestion(edit) for edit in kept if _outlasts(edit, held)]
            why = held.explain() if held.sure or kept != edits else None
        return merge(kept, len(self.page.text)), why

    def _outside_quotations(self, edits: list[Edit]) -> tuple[list[Edit], str | None]:
        languages = [None if _is_mechanical(edit) else language_near(self.page.text, edit.start) for edit in edits]
        kept = [edit for edit, language in zip(edits, languages, strict=True) if language is None]
        return kept, next((explain_quotation(language) for language in languages if language), None)


def _is_mechanical(edit: Edit) -> bool:
    return edit.stage == "rules" and edit.tier != "flagged" and edit.kind != "particle"


def _outlasts(edit: Edit, held: HoldBack) -> bool:
    """Mechanical fixes hold in any language. The model's surest are worth a look if the page may yet be in range."""
    return _is_mechanical(edit) or (edit.tier == "confident" and not held.sure)


def _is_unsure(edit: Edit) -> bool:
    return edit.stage == "model" and edit.replacement is not None and not edit.evidence and edit.confidence < _SURE


def _as_flag(edit: Edit) -> Edit:
    """Its reading stays on offer, as the first alternative."""
    reading = Alternative(replacement=edit.replacement or "", confidence=edit.confidence)
    flag = {"tier": "flagged", "replacement": None, "kind": "doubtful" if edit.original else "missing"}
    return edit.model_copy(update=flag | {"alternatives": (reading, *edit.alternatives[:2])})


def _as_suggestion(edit: Edit) -> Edit:
    return edit.model_copy(update={"tier": "suggested"})


def _furniture_edits(page: Page) -> Iterator[Edit]:
    """One for each line of a span, as no edit removes a line break."""
    for span in page.spans:
        start = span.start
        for line in page.text[span.start : span.end].splitlines(keepends=True) if span.role == "furniture" else ():
            if original := line.splitlines()[0]:
                yield Edit.of(page.text, (start, start + len(original), ""), **_FURNITURE)
            start += len(line)
