"""The proofread syllables where a model is likely to be weak. Only this part of the evaluation knows the model."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from zhudag.text.view import segment
from zhudag.text.windows import spans
from zhudag_trainer.evaluation.error_types import NOBODY, AlignedText

if TYPE_CHECKING:
    from zhudag.model.features.ngrams import NgramTable

PAGE_EDGE = 4  # syllables at each end

Unseen = Callable[[Sequence[str]], list[bool]]


def unseen_by(ngrams: "NgramTable") -> Unseen:
    """Which syllables the text that a release counted does not have."""
    from zhudag.model.hashing import keys_of

    def unseen(syllables: Sequence[str]) -> list[bool]:
        return (ngrams.level(keys_of(syllables).to(ngrams.buckets.device)) == 0).tolist()

    return unseen


def zones(corrected: AlignedText, unseen: Unseen | None) -> dict[str, set[int]]:
    """The syllables in each zone. The model windows a page after restoring its tshegs, hence the corrected page."""
    syllables = corrected.truth.syllables
    everywhere = range(len(syllables))
    found = {
        "everywhere": set(everywhere),
        "window edge": _in_two_windows(corrected),
        "page edge": {*everywhere[:PAGE_EDGE], *everywhere[-PAGE_EDGE:]},
    }
    if unseen:
        found["unseen in training"] = {at for at, is_unseen in enumerate(unseen(syllables)) if is_unseen}
    return found


def _in_two_windows(match: AlignedText) -> set[int]:
    view, letter_at = segment([match.given.text]), match.given.letter_at
    found: set[int] = set()
    for (_, end), (start, _) in pairwise(spans(view.is_shad)):
        if owners := set(match.owner[letter_at[view.start[start]] : letter_at[view.end[end - 1]]]) - {NOBODY}:
            found.update(range(min(owners), max(owners) + 1))
    return found
