"""What a run learnt, how it did on held-out pages, and whether that is good enough to keep."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from zhudag.corrector import PageCorrector
from zhudag.errors import ZhudagError
from zhudag.messages import plural
from zhudag.text.alphabet import DOTTED_CIRCLE, SHAD, TSHEG
from zhudag_events import ApplyTier, ProfileName, apply
from zhudag_trainer.evaluation.edit_distance import PageScorer
from zhudag_trainer.evaluation.metrics import rates
from zhudag_trainer.noise.confusions import Confusions
from zhudag_trainer.pairs import Pair

_SHOWN = 10  # confusions
_FEWEST_TIMES = 3
_HARMFUL_MARGIN = 0.01  # of confident changes


class WorseReleaseError(ZhudagError):
    """The adapted model did worse than its base on held-out pages, and nothing was written."""


class Confusion(NamedTuple):
    letter: str
    reading: str  # empty if the letter is lost
    share: float  # of the letter's uses

    def __str__(self) -> str:
        letter, reading = (_shown(each) for each in (self.letter, self.reading))
        share = f"{self.share:.1%}" if self.share else "under 0.1%"
        if self.letter == TSHEG and self.reading.startswith(TSHEG) and (stray := self.reading.strip(TSHEG)):
            return f"a stray {'syllable ' * self.reading.endswith(TSHEG)}{_shown(stray)} ({share})"
        return f"{letter} {f'read as {reading}' if reading else 'lost'} ({share})"


def _shown(letters: str) -> str:
    names = {TSHEG: "tsheg", SHAD: "shad"}
    return names.get(letters) or DOTTED_CIRCLE * (letters[:1] > "ཬ") + letters


def commonest(confusions: Confusions) -> list[Confusion]:
    """A shad is left out, as it is never supplied."""
    letters = confusions.letters
    found = (
        Confusion(letter, reading, round(times / letters.seen[letter], 3))
        for (letter, reading), times in letters.misreadings.most_common()
        if times >= _FEWEST_TIMES and SHAD not in letter + reading
    )
    return list(found)[:_SHOWN]


class Score(NamedTuple):
    """Counts over the held-out pages, for each choice of edits."""

    confident: Counter[str]
    suggested: Counter[str]

    @classmethod
    def of(cls, corrector: PageCorrector, pairs: Sequence[Pair]) -> "Score":
        tiers: tuple[ApplyTier, ...] = ("confident", "suggested")
        score = cls(Counter(), Counter())
        for pair, event in zip(pairs, corrector.correct_pages(p.page(p.noisy) for p in pairs), strict=True):
            scorer = PageScorer(pair.noisy, pair.clean)
            for tier, counts in zip(tiers, score, strict=True):
                counts.update(scorer.measure(apply(pair.noisy, event, tier)))
        return score

    @property
    def metrics(self) -> dict[str, float]:
        return {
            name + suffix: rates(counts)[name] or 0.0
            for suffix, counts in zip(("", "_suggested"), self, strict=True)
            for name in ("ser_cut", "harmful")
        }


@dataclass(frozen=True)
class HeldOutScores:
    pages: int
    base: Score
    learnt: Score

    @property
    def is_worse(self) -> bool:
        """A few pages are a small sample: one tier may fall by as much as chance explains, if the other gains more."""
        tiers = [
            (old["syllable_errors"], new["syllable_errors"], old["changes"])
            for old, new in zip(self.base, self.learnt, strict=True)
        ]
        if sum(new - old for old, new, _ in tiers) > 0 or any(new - old > math.sqrt(n) for old, new, n in tiers):
            return True
        old, new = self.base.confident, self.learnt.confident
        allowed = ((old["harmful"] + 0.5) / (old["changes"] + 10) + _HARMFUL_MARGIN) * new["changes"]
        return new["harmful"] > max(allowed, old["harmful"]) + 2 * math.sqrt(allowed)

    def __str__(self) -> str:
        old, new = self.base.metrics, self.learnt.metrics

        def change(name: str) -> str:
            return f"{old[name]:.1f}% to {new[name]:.1f}%"

        errors = plural(self.base.confident["syllable_errors_in"], "wrong syllable")
        return (
            f"On {plural(self.pages, 'held-out reviewed page')} with {errors}, the errors removed go from"
            f" {change('ser_cut')} with confident edits, and from {change('ser_cut_suggested')} with suggestions too."
            f" Harmful confident changes go from {change('harmful')}."
        )


@dataclass(frozen=True)
class Sources:
    """What there was to learn from."""

    pages: int
    reviewed_pages: int
    accepted: int
    rejected: int
    retyped: int
    confirmed: int  # edits, by witnesses

    @property
    def has_labels(self) -> bool:
        return any([self.reviewed_pages, self.accepted, self.rejected, self.retyped, self.confirmed])

    def __str__(self) -> str:
        parts = [plural(self.pages, "page")]
        if self.reviewed_pages or self.accepted + self.rejected + self.retyped:
            parts[0] += f", {self.reviewed_pages:,} of them fully reviewed"
            parts.append(f"{self.accepted:,} accepted, {self.rejected:,} rejected and {self.retyped:,} retyped edits")
        if self.confirmed:
            parts.append(f"{plural(self.confirmed, 'edit')} that witnesses confirm")
        return f"Learning from {'; '.join(parts)}."


@dataclass(frozen=True)
class LearningReport:
    version: str
    sources: Sources
    confusions: list[Confusion]
    strength: float  # the share of the way from the base's weights to the trained ones
    raised: dict[ProfileName, float]  # the thresholds for confident edits that are above the base's
    new_syllables: list[str]
    held_out: HeldOutScores | None
    volumes: list[str]  # of the store that were learnt from; empty for all of them
    pinned: list[str]  # the profiles for which the store shows no newer release until its pin is moved

    def lines(self) -> Iterator[str]:
        if self.confusions:
            yield f"The commonest confusions: {', '.join(map(str, self.confusions))}."
        if not self.strength and self.sources.has_labels:
            yield "The release has the reviewed wording, and the base's weights."
        elif not self.strength:
            yield "The base finds as many of these errors already, or they are very few, so its weights stay the same."
        for profile, threshold in self.raised.items():
            yield (
                f"The book has few errors, so a confident edit on its {profile} pages now needs a confidence of"
                f" {threshold:.2f}. The others are suggested."
            )
        if self.new_syllables:
            some = " ".join(self.new_syllables[:_SHOWN]) + " …" * (len(self.new_syllables) > _SHOWN)
            yield f"It can now write {plural(len(self.new_syllables), 'more syllable')}: {some}"
        yield str(self.held_out or "Nothing was measured, as no page is marked as reviewed.")
