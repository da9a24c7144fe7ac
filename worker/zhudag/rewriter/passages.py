"""Cuts a page into passages for a text-to-text model, and turns its replies into the edits that the rules allow."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np
from rapidfuzz.distance import Levenshtein

from zhudag.editing.spans import Change, TokenSpans, drops_old_ending
from zhudag.rewriter.protocol import Discarded
from zhudag.rules.checking import check
from zhudag.rules.protection import Guard, open_gaps
from zhudag.rules.spelling import has_old_achung, is_malformed
from zhudag.text.alphabet import CONSONANTS, SHAD, TSHEG, TSHEGS
from zhudag.text.sections import BLANK, Section
from zhudag.text.view import segment
from zhudag_events import Edit
from zhudag_events.edit import LINE_BREAKS

CONFIDENCE = 0.5  # of every edit: a rewriter gives no probability that could be calibrated
LONGEST = 200  # characters, which are 600 tokens to a model that reads bytes

# A passage ends before a syllable: one that opens a clause if possible.
_ENDS = [re.compile(f"(?s).*[{marks}](?=[{CONSONANTS}])") for marks in (f"{SHAD} ", rf"{TSHEGS}\s")]
_BREAK_IN_CLAUSE = re.compile(rf"(?<=[{TSHEGS}])[{LINE_BREAKS}]\s*")

_RUN = 9  # letters, or two to three syllables: the most that one place may gain or lose
_MOST_CHANGED = 0.3  # of a passage's letters, beyond one syllable's worth
_SYLLABLE = 4  # letters

_DROPS, _ADDS = Discarded("it drops text"), Discarded("it repeats or invents text")
_REWRITES = Discarded("it rewrites the passage")


def passages(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Spans that cover `text[start:stop]`. Training cuts its pairs in the same way."""
    while start < stop:
        end = stop
        if stop - start > LONGEST:
            found = (pattern.match(text, start + LONGEST // 3, start + LONGEST) for pattern in _ENDS)
            end = next((match.end() for match in found if match), start + LONGEST)
        yield start, end
        start = end


def on_one_line(passage: str) -> str:
    return " ".join(_BREAK_IN_CLAUSE.sub("", passage.replace(BLANK, "")).split())


@dataclass(frozen=True)
class ReplyChange:
    """The syllables `first` up to `last` of the passage become `written`."""

    first: int
    last: int
    written: Sequence[str]


def differences(syllables: Sequence[str], reply: str) -> list[ReplyChange] | Discarded:
    """The syllables that a reply changes, unless it is no proofreading. Its punctuation and spaces are ignored."""
    answer = [token for token in segment([reply]).tokens if token != SHAD]
    before, after = "".join(syllables), "".join(answer)
    if abs(growth := len(after) - len(before)) > _RUN + len(before) // 10 or not after:
        return _ADDS if growth > 0 else _DROPS
    if Levenshtein.distance(before, after) > _MOST_CHANGED * len(before) + _SYLLABLE:
        return _REWRITES
    found: list[ReplyChange] = []
    for same, run in groupby(Levenshtein.opcodes(syllables, answer), lambda block: block.tag == "equal"):
        blocks = list(run)
        if not same:
            first, last = blocks[0].src_start, blocks[-1].src_end
            written = answer[blocks[0].dest_start : blocks[-1].dest_end]
            growth = sum(map(len, written)) - sum(map(len, syllables[first:last]))
            # At either end, a model may have stopped early or run on.
            at_edge = (first == 0 or last == len(syllables)) and (first == last or not written)
            if abs(growth) > _RUN or at_edge:
                return _ADDS if growth > 0 else _DROPS
            found.append(ReplyChange(first, last, written))
            if len(found) > 1 and (swap := _as_swap(syllables, *found[-2:])):
                found[-2:] = [swap]
    return found


def _as_swap(syllables: Sequence[str], one: ReplyChange, other: ReplyChange) -> ReplyChange | None:
    """Alignment sees a swap as a syllable lost on one side of another, and gained on its other side."""
    old, written = syllables[one.first : other.last], [*one.written, *syllables[one.last : other.first], *other.written]
    return ReplyChange(one.first, other.last, written) if len(old) == 2 and written == [old[1], old[0]] else None


class AskedPassage:
    """`text` is what the rewriter is asked about. It stands at `start` to `end` in the page."""

    def __init__(self, reading: "_Reading", start: int, end: int) -> None:
        section, view = reading.section, reading.checked.view
        self.start, self.end = start + section.shift, end + section.shift
        self.text, self._reading = on_one_line(section.text[start:end]), reading
        self.tokens: list[int] = np.flatnonzero((view.start >= start) & (view.end <= end) & ~view.is_shad).tolist()

    def edits(self, reply: str, stage: str) -> list[Edit] | Discarded:
        """They may overlap. A change that the rules forbid is left out, and the others stand."""
        section = self._reading.section
        found = differences([self._reading.spans.tokens[t] for t in self.tokens], reply)
        if isinstance(found, Discarded):
            return found
        suggest = partial(Edit.of, section.text, shift=section.shift, confidence=CONFIDENCE, tier="suggested")
        return [
            suggest(change, kind=kind, stage=stage)
            for difference in found
            for kind, change in self._changes(difference)
            if change and section.start <= change[0] and change[1] <= section.end
        ]

    def _changes(self, difference: ReplyChange) -> Iterator[tuple[str, Change | None]]:
        reading, spans = self._reading, self._reading.spans
        tokens, written = self.tokens[difference.first : difference.last], list(difference.written)
        old = [spans.tokens[t] for t in tokens]
        if not tokens:
            after = self.tokens[difference.first - 1]
            if reading.open[after] and reading.allows([], written):
                yield "missing", spans.insert(after, TSHEG.join(written))
        elif len(old) == 2 and written == old[::-1]:
            if reading.allows(tokens, []) and tokens[1] == tokens[0] + 1:
                yield "swap", spans.swap(tokens[0])
        elif len(old) == len(written) and "".join(old) != "".join(written):
            for t, syllable in zip(tokens, written, strict=True):
                if reading.allows([t], [syllable]):
                    yield "spelling", spans.respell(t, syllable)
        elif not written:
            yield from (("extra", spans.delete(t)) for t in tokens if reading.allows([t], []))
        elif reading.allows(tokens, written):
            kind = "tsheg" if "".join(old) == "".join(written) else "spelling"
            yield kind, spans.replace(tokens[0], tokens[-1], written)


class _Reading:
    """A section as the rules see it."""

    def __init__(self, section: Section) -> None:
        self.section, self.checked = section, check(segment([section.text]), [section.text])
        self.spans = TokenSpans.of(self.checked.view, [section.text])
        self.open = open_gaps(self.checked.view, self.checked.verdict, self.checked.guard)

    def allows(self, tokens: Sequence[int], written: Sequence[str]) -> bool:
        old = [self.spans.tokens[t] for t in tokens]
        return not (
            any(self.checked.guard[t] == Guard.KEEP for t in tokens)
            or any(map(is_malformed, written))
            or any(map(has_old_achung, old))
            or any(drops_old_ending(token, syllable) for token in old for syllable in written)
        )


def passages_of(section: Section) -> list[AskedPassage]:
    """Those that have a syllable."""
    reading = _Reading(section)
    found = (AskedPassage(reading, *span) for span in passages(section.text, section.start, section.end))
    return [passage for passage in found if passage.tokens]
