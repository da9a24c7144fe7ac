"""The text that witnesses are collated against: a batch's syllables, with all that the ranker made of them.

A *cell* is one syllable as the cutter left it. Shads are not cells, as editions punctuate as they please.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from zhudag.model.candidates import Op
from zhudag.model.network import Prediction
from zhudag.text.view import Gap, Indices, Mask
from zhudag.witnesses.packed import CLAUSE_END, END, PackedTexts
from zhudag.witnesses.seeds import SHAD

Floats = NDArray[np.float32]
Reading = tuple[int, int, bytes]  # for the cells from one up to another: packed syllables, each ending in a tsheg

_SLIGHT = 0.015
_UNLIKELY = 0.02  # the ranker's candidates below this count as not proposed


@dataclass(frozen=True)
class BaseText:
    """N cells on P pages."""

    token: Indices  # [N] in the prediction's pieces
    page: Indices  # [N]
    is_ocr: Mask  # [P]
    raw: list[bytes]  # [N] as the page has them, with a tsheg after each
    draft: list[bytes]  # [N] respelt, split and joined as the ranker chose; packed, with shads
    proposed: dict[Reading, float]  # the ranker's candidates, and their probabilities
    gap: NDArray[np.uint8]  # [N] what follows each
    closes: Mask  # [N] whether a shad follows, or the ranker thinks that one was lost
    joinable: Mask  # [N] whether nothing but a tsheg, if that, parts it from the next cell
    verdict: NDArray[np.uint8]  # [N]
    guard: NDArray[np.uint8]  # [N]
    wrong: Floats  # [N] the ranker's probability that the cell is wrong
    detected: Floats  # [N] the detector's, which also judges protected cells
    missing: Floats  # [N] the detector's, that a syllable is missing after it
    boundary: Floats  # [N] that a syllable ends with it

    def __len__(self) -> int:
        return len(self.token)

    @cached_property
    def bounds(self) -> Indices:
        """[P + 1] each page's first cell."""
        return np.searchsorted(self.page, np.arange(len(self.is_ocr) + 1))

    @cached_property
    def packed(self) -> PackedTexts:
        return PackedTexts(self.raw)

    @cached_property
    def drafted(self) -> PackedTexts:
        return PackedTexts(self.draft)

    @cached_property
    def is_cut(self) -> Mask:
        """[N] whether the page has no tsheg after the cell."""
        cut: Mask = self.gap == Gap.CUT
        return cut

    @cached_property
    def doubt(self) -> Floats:
        """[N] that the cell or the tsheg after it needs mending."""
        return np.maximum(self.wrong, self.boundary * self.is_cut)

    @cached_property
    def best_change(self) -> Floats:
        """[N] the probability of the ranker's likeliest candidate, other than to keep the cell."""
        best = np.zeros(len(self), np.float32)
        np.maximum.at(best, np.array([first for first, _, _ in self.proposed], int), list(self.proposed.values()))
        return best

    @cached_property
    def suspect(self) -> Mask:
        """[N] whether the model has even a slight doubt of the cell, or of the gap on either side."""
        before = np.roll(self.missing, 1) * (np.diff(self.page, prepend=-1) == 0)
        suspect: Mask = np.maximum.reduce([self.wrong, self.detected, self.missing, before]) >= _SLIGHT
        return suspect

    def mean_near(self, values: NDArray[np.generic], before: int, after: int) -> Floats:
        """For `values` [..., N], the mean from `before` cells back up to `after` cells on, within each cell's page."""
        cell, sums = np.arange(len(self)), np.zeros((*values.shape[:-1], len(self) + 1))
        np.cumsum(values, axis=-1, out=sums[..., 1:])
        low, high = self.bounds[self.page], self.bounds[self.page + 1]
        first, last = (cell - before).clip(low, high), (cell + after).clip(low, high)
        mean: Floats = ((sums.take(last, -1) - sums.take(first, -1)) / np.maximum(last - first, 1)).astype(np.float32)
        return mean


def base_text(prediction: Prediction) -> BaseText:
    pieces, ranking, encoding = prediction.pieces, prediction.ranking, prediction.encoding
    view = pieces.view
    token = np.flatnonzero(~view.is_shad)
    cell = np.where(view.is_shad, -1, np.cumsum(~view.is_shad) - 1).tolist()
    letters, first = view.letters.tobytes(), view.first.tolist()
    raw = [letters[first[t] : first[t + 1]] + END for t in token.tolist()]
    before_shad = np.append(view.is_shad[1:], False)[token] & (view.gap[token] != Gap.END)
    joinable = np.isin(view.gap[token], (Gap.TSHEG, Gap.CUT)) & ~before_shad

    wrong, probability = np.zeros(2 * len(view), np.float32), ranking.candidate_probability.cpu().numpy()
    wrong[ranking.chosen.slot.cpu().numpy()] = ranking.wrong.cpu().numpy()
    found = ranking.candidates
    slot, op, split, written = (each.cpu().numpy() for each in (found.slot, found.op, found.split, found.letters))
    likely = np.flatnonzero(
        (probability > _UNLIKELY) & (op != Op.KEEP) & (~view.is_shad[slot // 2] | (op == Op.INSERT))
    )
    likely = likely[np.argsort(op[likely] == Op.INSERT, kind="stable")]  # an insertion builds on the settled draft
    proposed: dict[Reading, float] = {}
    draft, closes, lead = list(raw), before_shad.copy(), (1 - wrong[2 * token]).tolist()
    joined: set[int] = set()
    columns = (each[likely].tolist() for each in (slot // 2, op, split, probability))
    for t, kind, at, p, row in zip(*columns, map(bytes, written[likely]), strict=True):
        c, size, new = cell[t], 1, row.replace(b"\0", b"") + END
        if kind == Op.INSERT:
            if new[0] == SHAD:
                closes[c] |= c >= 0 and p > 0.5
                continue
            c, new = (c, draft[c] + new) if c >= 0 else (cell[t + 1], new + draft[cell[t + 1]])
            p *= lead[c]
        elif kind == Op.SPLIT:
            new = letters[first[t] : at] + END + letters[at : first[t + 1]] + END
        elif kind == Op.DELETE or new[0] == SHAD:
            new = b""
        elif kind in (Op.JOIN, Op.SWAP):
            if not joinable[c]:
                continue
            size, new = 2, raw[c][:-1] + raw[c + 1] if kind == Op.JOIN else raw[c + 1] + raw[c]
        proposed[c, c + size, new] = proposed.get((c, c + size, new), 0) + p
        if p > lead[c] and new and kind in (Op.RESPELL, Op.SPLIT, Op.JOIN):
            draft[c], lead[c] = raw[c] if kind == Op.JOIN else new, p
            joined.add(c) if kind == Op.JOIN else joined.discard(c)
    wrong = wrong[2 * token]
    for c in joined:
        draft[c], draft[c + 1], wrong[c + 1] = raw[c][:-1], raw[c + 1], wrong[c]
    for c in np.flatnonzero(closes).tolist():
        draft[c] = draft[c].removesuffix(END) + CLAUSE_END

    heads = 1 - encoding.op.softmax(1)[:, Op.KEEP], encoding.missing.sigmoid(), prediction.boundary
    rules = view.gap[token], closes, joinable, pieces.checked.verdict[token], pieces.checked.guard[token]
    is_ocr = encoding.input.pages.is_ocr.cpu().numpy()
    return BaseText(
        token, view.page[token], is_ocr, raw, draft, proposed, *rules, wrong, *(h.cpu().numpy()[token] for h in heads)
    )
