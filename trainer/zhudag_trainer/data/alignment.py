"""Aligns noisy pages with their proofread forms, letter by letter."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from zhudag.text.alphabet import TSHEG
from zhudag.text.view import Indices, View


def spelt_out(view: View, pages: int) -> list[str]:
    """Each page as its tokens, with a tsheg after every one."""
    bounds = view.page_bounds(pages).tolist()
    return [TSHEG.join([*view.tokens[a:b], ""]) for a, b in pairwise(bounds)]


def counterparts(noisy: str, clean: str) -> Indices:
    """For each character of `noisy`, the place in `clean` that it stands for, or -1."""
    extra, lost = np.zeros(len(noisy), bool), np.zeros(len(clean), bool)
    edits = list(Levenshtein.editops(noisy, clean))
    extra[[edit.src_pos for edit in edits if edit.tag == "delete"]] = True
    lost[[edit.dest_pos for edit in edits if edit.tag == "insert"]] = True
    places = np.full(len(noisy), -1)
    places[~extra] = np.flatnonzero(~lost)
    return places


@dataclass(frozen=True)
class LetterAlignment:
    """It holds however the noisy letters are cut into tokens."""

    owner: Indices  # [L] the proofread token that each noisy letter belongs to, or -1
    exact: Indices  # [L] 1 where the letter is right

    @property
    def opens(self) -> Indices:
        """[L] 1 where a letter is the first of its proofread token. A stray letter goes with those before it."""
        reached = np.maximum.accumulate(self.owner)
        return (np.diff(reached, prepend=-1) > 0).astype(np.int64)


def align(noisy: View, clean: View, pages: int) -> LetterAlignment:
    places, offset = [], 0
    for given, proofread in zip(spelt_out(noisy, pages), spelt_out(clean, pages), strict=True):
        found = counterparts(given, proofread)
        places.append(np.where(found < 0, -1, found + offset))
        offset += len(proofread)
    place = np.concatenate(places)[np.arange(len(noisy.letters)) + noisy.token_of]
    letter_at = np.full(offset + 1, -1)  # -1 for the tshegs, and for place -1
    letter_at[np.arange(len(clean.letters)) + clean.token_of] = np.arange(len(clean.letters))
    letter = letter_at[place]
    owner = clean.token_of[letter]
    owner[(letter < 0) | (noisy.is_shad[noisy.token_of] != clean.is_shad[owner])] = -1
    return LetterAlignment(owner, (clean.letters[letter] == noisy.letters).astype(np.int64))
