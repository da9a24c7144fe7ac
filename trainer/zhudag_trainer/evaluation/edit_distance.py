"""The measures that need only texts: how far an output is from the proofread page, and which changes harmed it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import count

from rapidfuzz.distance import Levenshtein

from zhudag_trainer.evaluation.normalise import characters, syllables

# A change is tried with at least this many syllables on either side, and not against all of a very long page.
_CONTEXT = 500
_NEAR = 64  # the distance to expect, which makes rapidfuzz search a band that widens as needed

_Change = tuple[int, int, str]


class PageScorer:
    """Measures outputs for one page. Syllables are coded as one character each, which rapidfuzz reads fastest."""

    def __init__(self, given: str, proofread: str) -> None:
        codes = map(chr, count())
        self._codes: dict[str, str] = defaultdict(lambda: next(codes))
        self._before, self._truth, self._characters = self._code(given), self._code(proofread), characters(proofread)
        self._errors = _distance(self._before, self._truth)
        self._character_errors = _distance(characters(given), self._characters)
        self._effects: dict[_Change, int] = {}
        self._stretches: dict[tuple[int, int], tuple[str, int]] = {}

    def measure(self, output: str) -> Counter[str]:
        """Counts that add up over pages."""
        errors = _distance(characters(output), self._characters, self._character_errors)
        counts = self.measure_syllables(output)
        counts.update(
            characters=len(self._characters),
            character_errors_in=self._character_errors,
            character_errors=errors,
            page_cer_millionths=round(1e6 * min(errors / max(len(self._characters), 1), 1)),
        )
        return counts

    def measure_syllables(self, output: str) -> Counter[str]:
        """The same without the characters, which take most of the time on a long page."""
        after = self._code(output)
        errors = _distance(after, self._truth, self._errors)
        effects = [self._effect(change) for change in _changes(self._before, after)]
        return Counter(
            pages=1,
            syllables=len(self._truth),
            syllable_errors_in=self._errors,
            syllable_errors=errors,
            pages_worse=int(errors > self._errors),
            changes=len(effects),
            helpful=sum(effect < 0 for effect in effects),
            harmful=sum(effect > 0 for effect in effects),
        )

    def _code(self, text: str) -> str:
        return "".join(map(self._codes.__getitem__, syllables(text)))

    def _effect(self, change: _Change) -> int:
        """How many syllable errors this change adds when it is the only one made."""
        if change not in self._effects:
            start, end, written = change
            low = max(start // _CONTEXT - 1, 0) * _CONTEXT
            high = min((end // _CONTEXT + 2) * _CONTEXT, len(self._before))
            if (low, high) not in self._stretches:
                truth = self._truth[self._places[low] if low else 0 : self._places[high]]
                self._stretches[low, high] = truth, Levenshtein.distance(self._before[low:high], truth)
            truth, errors = self._stretches[low, high]
            changed = self._before[low:start] + written + self._before[end:high]
            self._effects[change] = Levenshtein.distance(changed, truth, score_cutoff=errors) - errors
        return self._effects[change]

    @cached_property
    def _places(self) -> list[int]:
        """Where each given syllable, and then the page's end, is in the proofread page."""
        places = []
        for block in Levenshtein.opcodes(self._before, self._truth, score_hint=_NEAR):
            places += [min(block.dest_start + step, block.dest_end) for step in range(block.src_end - block.src_start)]
        return [*places, len(self._truth)]


def _distance(one: str, other: str, expected: int = 0) -> int:
    return Levenshtein.distance(one, other, score_hint=expected + _NEAR)


def _changes(before: str, after: str) -> Iterator[_Change]:
    """Each unbroken run of changed syllables."""
    start = written = 0
    for kept in Levenshtein.editops(before, after).as_matching_blocks():
        if kept.a > start or kept.b > written:
            yield start, kept.a, after[written : kept.b]
        start, written = kept.a + kept.size, kept.b + kept.size
