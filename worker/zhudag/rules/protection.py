"""What the model may not touch. An error left in can be found later; a term silently modernised cannot."""

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from zhudag.rules.mantras import in_mantra
from zhudag.rules.spelling import Verdict, is_malformed, shares_a_stack
from zhudag.text.alphabet import TSHEGS
from zhudag.text.view import Gap, Mask, View

_KEPT_AFTER = {
    # After a hidden da-drag, and in imperatives, the particle goes against the simple rule.
    **dict.fromkeys(["ཏུ", "ཏོ", "ཏམ", "ཅིག", "ཅིང", "ཅེས"], ("ན", "ར", "ལ")),
    "ཤིག": ("ས",),
    # The old spellings of ཡི་དྭགས and རི་དྭགས.
    "དགས": ("ཡི", "རི"),
}
_PARTS_SYLLABLES = re.compile(rf"[{TSHEGS}\s]")
# A PDF that gives a Latin letter for a stack often leaves a space after it.
_LETTER_AND_SPACE = re.compile(rf"(?:(?<![A-Za-zÀ-ʯ])[À-ʯ]{{1,2}}|[ཀ-ྼ{TSHEGS}][A-Za-z]) \Z")
_INNER_ANUSVARA = re.compile("^[^\u0f71]+\u0f7e[སདན]")  # as in ཐཾད and རྣཾས
_OWN_LEAST, _OWN_REACH = 2, 8  # so many abbreviations or old spellings, within so many tokens
# Illegal syllables outside what is protected. Proofread pages have two at most.
_DAMAGED_SHARE, _DAMAGED_LEAST = 0.015, 4  # of the unprotected tokens
_NOISY_SHARE, _NOISY_LEAST = 0.1, 10  # of all tokens


class Guard(IntEnum):
    NONE = 0
    SUGGEST = 1  # no edit of it is confident
    KEEP = 2


def guards(view: View, judged: NDArray[np.uint8], texts: Sequence[str]) -> NDArray[np.uint8]:
    """[T] how each token is protected, given its verdict.

    Where OCR has damaged the Tibetan it has damaged the Sanskrit too, so the model may suggest repairs of that. On a
    noisy page, nearly all that looks like a fragment is a misreading as well.
    """
    kept = np.zeros(len(view), bool)
    kept[_fragments(view, texts)] = True
    kept[[t for t in np.flatnonzero(judged == Verdict.ILLEGAL).tolist() if shares_a_stack(view.tokens[t])]] = True
    for t in np.flatnonzero((view.gap == Gap.BARE_LINE) | (view.gap == Gap.FOREIGN)).tolist():
        kept[t : t + 2] |= _is_broken_after(view, t, texts[view.page[t]])
    sanskrit: Mask = ((judged >= Verdict.SANSKRIT) | in_mantra(view, judged)) & ~kept
    kept |= sanskrit
    illegal = np.bincount(view.page, (judged >= Verdict.ILLEGAL) & ~kept)
    damaged = illegal >= np.maximum(np.bincount(view.page, ~kept) * _DAMAGED_SHARE, _DAMAGED_LEAST)
    noisy = illegal >= np.maximum(np.bincount(view.page) * _NOISY_SHARE, _NOISY_LEAST)
    in_doubt = (noisy[view.page] | damaged[view.page] & sanskrit) & (judged <= Verdict.SANSKRIT)
    guard = kept * np.where(in_doubt, Guard.SUGGEST, Guard.KEEP)
    guard[~kept & _among_own_spellings(view, judged)] = Guard.SUGGEST
    hosted = [t for t, token in enumerate(view.tokens) if token in _KEPT_AFTER and _follows_its_host(view, t)]
    guard[hosted] = Guard.KEEP
    return guard.astype(np.uint8)


def open_gaps(view: View, judged: NDArray[np.uint8], guard: NDArray[np.uint8]) -> Mask:
    """[T] whether a missing syllable may be supplied after each token."""

    def either_side(holds: Mask) -> Mask:
        return holds | np.roll(holds, -1)

    found: Mask = (view.gap != Gap.FOREIGN) | either_side(guard == Guard.SUGGEST)  # there a digit may be a syllable
    found &= (view.gap != Gap.END) & either_side(guard != Guard.KEEP)
    # ཐཾད and ཡོངསུ only seem to lack a syllable.
    return found & ~either_side((judged == Verdict.SANSKRIT) | (judged == Verdict.ABBREVIATION))


def _among_own_spellings(view: View, judged: NDArray[np.uint8]) -> Mask:
    """Where a scribe abbreviates, or spells in the old way, a form that no rule knows may be meant too."""
    own = judged > Verdict.SANSKRIT
    signed = np.flatnonzero(judged == Verdict.SANSKRIT).tolist()
    own[[t for t in signed if _INNER_ANUSVARA.search(view.tokens[t])]] = True
    place = np.arange(len(view)) + view.page * _OWN_REACH  # pages lie out of each other's reach
    near = np.searchsorted(place[own], place + _OWN_REACH, "right") - np.searchsorted(place[own], place - _OWN_REACH)
    among: Mask = near >= _OWN_LEAST
    return among


def _follows_its_host(view: View, token: int) -> bool:
    return view.gap[token - 1] != Gap.END and view.tokens[token - 1].endswith(_KEPT_AFTER[view.tokens[token]])


def _is_broken_after(view: View, t: int, text: str) -> bool:
    """Whether this token and the next may be one syllable, divided by a line break or by something like [12b]."""
    if view.is_shad[t] or view.is_shad[t + 1]:
        return False
    if view.gap[t] == Gap.FOREIGN and not _PARTS_SYLLABLES.search(text, view.end[t], view.start[t + 1]):
        return True
    has_tsheg = text.startswith(tuple(TSHEGS), view.end[t])
    return not has_tsheg and not is_malformed(view.tokens[t] + view.tokens[t + 1])


def _fragments(view: View, texts: Sequence[str]) -> list[int]:
    """Tokens that touch a digit or another script's letter. They may be only part of a syllable."""
    near = (view.gap == Gap.FOREIGN) | (view.gap == Gap.END)
    tokens = np.flatnonzero((near | np.roll(near, 1)) & ~view.is_shad)
    places = zip(view.page[tokens].tolist(), view.start[tokens].tolist(), view.end[tokens].tolist(), strict=True)
    return [
        token
        for token, (page, start, end) in zip(tokens.tolist(), places, strict=True)
        if any(map(_is_foreign_letter, texts[page][max(start - 1, 0) : start] + texts[page][end : end + 1]))
        or _LETTER_AND_SPACE.search(texts[page], max(start - 4, 0), start)
    ]


def _is_foreign_letter(character: str) -> bool:
    if "\u0f40" <= character <= "\u0fbc":
        return False
    return character.isalnum() or character == "\ufffd" or unicodedata.category(character) == "Co"
