"""The span and replacement for each op, touching nothing between the syllables that the op does not need."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from zhudag.text.alphabet import CONSONANTS, IGNORED, SHAD, SIGNS, TSHEG, TSHEGS
from zhudag.text.view import Gap, View

Change = tuple[int, int, str]  # start, end, replacement

_MARKS = re.compile(f"[{IGNORED}]+")
_PLAIN_RUN = re.compile(f"(?:[{CONSONANTS}{SIGNS}][{TSHEGS}]? ?)+")
_STACKS = re.compile(f".[^{CONSONANTS}{TSHEGS}]*")


@dataclass(frozen=True)
class TokenSpans:
    """A view as lists, which are quicker than arrays to index one by one. Each method returns None if it cannot."""

    texts: list[str]
    page: list[int]
    start: list[int]
    end: list[int]
    gap: list[int]
    tokens: list[str]

    @classmethod
    def of(cls, view: View, texts: list[str]) -> "TokenSpans":
        return cls(texts, view.page.tolist(), view.start.tolist(), view.end.tolist(), view.gap.tolist(), view.tokens)

    def _text(self, t: int) -> str:
        return self.texts[self.page[t]]

    def respell(self, t: int, syllable: str) -> Change:
        text, start, end = self._text(t), self.start[t], self.end[t]
        written = _with_marks_of(text[start:end], syllable)
        if text.startswith(SHAD, end) and _needs_tsheg(syllable) and not _needs_tsheg(self.tokens[t]):
            return start, end, written + TSHEG
        if text.startswith(TSHEG + SHAD, end) and _needs_tsheg(self.tokens[t]) and not _needs_tsheg(syllable):
            return start, end + 1, written
        return start, end, written

    def replace(self, first: int, last: int, syllables: Sequence[str]) -> Change | None:
        """Any syllables for a run of tokens that has nothing but letters, and single tshegs and spaces."""
        start, end = self.start[first], self.end[last]
        if not _PLAIN_RUN.fullmatch(self._text(first), start, end):
            return None
        _, end, written = self.respell(last, syllables[-1])
        return start, end, TSHEG.join([*syllables[:-1], written])

    def join(self, t: int) -> Change:
        start, end = self.start[t], self.end[t + 1]
        return start, end, "".join(character for character in self._text(t)[start:end] if character not in TSHEGS)

    def swap(self, t: int) -> Change:
        text, start, end = self._text(t), self.start[t], self._after_marks(t + 1)
        middle = self._after_marks(t)
        between = text[middle : self.start[t + 1]]
        return start, end, text[self.start[t + 1] : end] + between + text[start:middle]

    def delete(self, t: int, with_cut: bool = False) -> Change | None:
        """The syllable goes with one of its tshegs. `with_cut` says that it is one the cutter would have supplied."""
        text, start, end = self._text(t), self.start[t], self.end[t]
        if self.tokens[t] == SHAD or _MARKS.search(text, start, end + 1):
            return None
        if with_cut:
            return start, end, ""
        before_shad = self.gap[t] != Gap.END and self.tokens[t + 1] == SHAD
        has_tsheg = text.startswith(tuple(TSHEGS), end)
        if has_tsheg and not before_shad:
            return start, end + 1, ""
        if self.gap[t - 1] == Gap.TSHEG and self.tokens[t - 1] != SHAD:
            start = start if _needs_tsheg(self.tokens[t - 1]) and before_shad else self._after_marks(t - 1)
            return start, end + has_tsheg, ""
        stands_alone = self.gap[t - 1] != Gap.CUT and self.gap[t] != Gap.CUT
        return (start, end + has_tsheg, "") if stands_alone else None

    def insert(self, t: int, syllable: str) -> Change | None:
        if self.tokens[t + 1] != SHAD:
            return self.start[t + 1], self.start[t + 1], syllable + TSHEG
        if self.tokens[t] == SHAD or self._text(t)[self.start[t + 1]].isspace():
            return None  # the space stands for a shad only after this very syllable
        syllable += TSHEG * _needs_tsheg(syllable)
        if self.gap[t] == Gap.NONE:
            return self.start[t + 1], self.start[t + 1], TSHEG + syllable
        return (self.start[t + 1], self.start[t + 1], syllable) if self.gap[t] == Gap.TSHEG else None

    def _after_marks(self, t: int) -> int:
        marks = _MARKS.match(self._text(t), self.end[t])
        return marks.end() if marks else self.end[t]


def drops_old_ending(token: str, syllable: str) -> bool:
    """ལའ may be the old spelling of ལ. It is not protected outright, as OCR also leaves it of ལའང."""
    return token == syllable + "འ" and not syllable.endswith("འ")


def _needs_tsheg(syllable: str) -> bool:
    """Before a shad."""
    return syllable.endswith(("ང", "ངོ", "ངུ", "ངེ", "ངི"))


def _with_marks_of(original: str, syllable: str) -> str:
    """Emphasis marks stay on the stack that they were on, or else on the last."""
    if not _MARKS.search(original):
        return syllable
    stacks = _STACKS.findall(syllable)
    for place, stack in enumerate(_STACKS.findall(original)):
        stacks[min(place, len(stacks) - 1)] += "".join(_MARKS.findall(stack))
    return "".join(stacks)
