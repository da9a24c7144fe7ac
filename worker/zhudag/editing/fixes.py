"""Turns the model's choices into edits, and decides which of them may be confident."""

from collections.abc import Iterator

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from zhudag.editing.alternatives import LEAST_CONFIDENCE
from zhudag.editing.builder import EditBuilder
from zhudag.editing.runs import Choice, RunRepair, run_repairs
from zhudag.editing.spans import Change, drops_old_ending
from zhudag.model.candidates import Candidates, Op
from zhudag.model.network import Prediction
from zhudag.releases.manifest import CalibrationTarget
from zhudag.rules.protection import Guard
from zhudag.rules.spelling import Verdict, has_old_achung, verdict
from zhudag.text.alphabet import SHAD, TSHEG
from zhudag.text.view import Gap

TARGETS: dict[Op, CalibrationTarget] = {
    Op.RESPELL: "respell",
    Op.SPLIT: "split",
    Op.JOIN: "join",
    Op.DELETE: "delete",
    Op.SWAP: "swap",
    Op.INSERT: "insert",
}
_KINDS = {
    Op.RESPELL: "spelling",
    Op.SPLIT: "tsheg",
    Op.JOIN: "tsheg",
    Op.DELETE: "extra",
    Op.SWAP: "swap",
    Op.INSERT: "missing",
}
# The print itself may lack a syllable, repeat it or misplace it. That is for an editor to rule on.
NEVER_CONFIDENT = {Op.DELETE, Op.SWAP, Op.INSERT}
_LIKELY_GAP = 0.25
_MOST_GROWTH = 2  # letters; a respelling into two syllables that adds more supplies one of them
_MOST_MISREAD = 2  # letters of a run that a confident edit may change, when it changes the number of syllables


class Fixes:
    """Writes the fixes on `builder`. A confident edit must be safe to apply without the suggested ones around it."""

    def __init__(self, builder: EditBuilder, prediction: Prediction) -> None:
        view, ranking = builder.view, prediction.ranking
        self._builder = builder
        checked = prediction.pieces.checked
        self._guarded = (checked.verdict == Verdict.FOREIGN_STACK) | (checked.guard == Guard.SUGGEST)
        slot, op = ranking.chosen.slot.cpu().numpy(), ranking.chosen.op.cpu().numpy()
        token = slot // 2

        self.doubt = np.zeros(2 * len(view))  # that each slot is wrong as it stands
        self.doubt[slot] = builder.calibrate("doubt", token, ranking.wrong.cpu().numpy())
        self.settled = np.zeros(2 * len(view), bool)  # the slots that need no flag
        self._deleted = set(token[op == Op.DELETE].tolist())

        cuts = np.flatnonzero(view.gap == Gap.CUT)
        self.cut = np.zeros(len(view))  # the confidence in a tsheg of the cutter's after each token
        self.cut[cuts] = builder.calibrate("cut", cuts, prediction.boundary.cpu().numpy()[cuts])
        self._cuts: dict[int, float] = dict(zip(cuts.tolist(), self.cut[cuts].tolist(), strict=True))

        likely = (ranking.candidates.op != Op.KEEP) & (ranking.candidate_probability > LEAST_CONFIDENCE / 2)
        wanted = torch.from_numpy(~builder.left_alone).to(likely.device)
        index = (likely & wanted[ranking.candidates.slot // 2]).nonzero()[:, 0]
        for candidate in self._calibrated(ranking.candidates[index], ranking.candidate_probability[index]):
            if candidate.confidence >= LEAST_CONFIDENCE:
                self._offer(*candidate)
        choices = list(self._calibrated(ranking.chosen, ranking.probability))
        for repair in run_repairs(list(filter(self._may_join, choices)), builder.spans.tokens, builder.spans.page):
            self.settled[[choice.slot for choice in repair.choices]] = self._fix_run(repair)
        for choice in choices:  # a join may undo a cut, which the page's count of errors needs even if it is left alone
            if not self.settled[choice.slot] and (choice.op == Op.JOIN or not builder.left_alone[choice.slot // 2]):
                self.settled[choice.slot] = self._fix(*choice)
        for t, sure in self._cuts.items():
            place = builder.spans.start[t + 1]
            builder.fix(2 * t, (place, place, TSHEG), "tsheg", sure, safe=not self._is_guarded(t, t + 1))

    def _calibrated(self, candidates: Candidates, probability: Tensor) -> Iterator[Choice]:
        """Those that are changes."""
        slot, op, split, p = (t.cpu().numpy() for t in (candidates.slot, candidates.op, candidates.split, probability))
        written = np.array(candidates.written(), object)
        for kind, target in TARGETS.items():
            at = op == kind.value
            confidence = self._builder.calibrate(target, slot[at] // 2, p[at]).tolist()
            for each in zip(slot[at].tolist(), split[at].tolist(), written[at], confidence, strict=True):
                yield Choice(kind, *each)

    def _offer(self, op: Op, slot: int, split: int, written: str, confidence: float) -> None:
        """Keep a candidate as an alternative to whatever edit its slot gets."""
        t, token = slot // 2, self._builder.spans.tokens[slot // 2]
        barred = SHAD in written or (op != Op.INSERT and (has_old_achung(token) or drops_old_ending(token, written)))
        if op in (Op.RESPELL, Op.SPLIT, Op.INSERT) and not barred and (change := self._change(op, t, split, written)):
            self._builder.readings[slot].append((confidence, change))

    def _may_join(self, choice: Choice) -> bool:
        t, token = choice.slot // 2, self._builder.spans.tokens[choice.slot // 2]
        if choice.confidence < _LIKELY_GAP or SHAD in choice.written or self._builder.left_alone[t]:
            return False
        if choice.op == Op.INSERT:
            return True
        is_old = has_old_achung(token) or drops_old_ending(token, choice.written)
        return choice.op in (Op.RESPELL, Op.DELETE) and token != SHAD and not is_old

    def _fix_run(self, repair: RunRepair) -> bool:
        """It is safe if the page has nearly all its letters, so that no syllable is supplied or dropped."""
        (first, last, syllables, choices), spans = repair, self._builder.spans
        if (change := spans.replace(first, last, syllables)) is None:
            return False
        seen, written = "".join(spans.tokens[first : last + 1]), "".join(syllables)
        sure = [self._cuts.get(first - 1, 1), self._cuts.get(last, 1), *(choice.confidence for choice in choices)]
        safe = Levenshtein.distance(seen, written) <= _MOST_MISREAD and abs(len(seen) - len(written)) <= 1
        safe &= all(verdict(each) == Verdict.LEGAL for each in syllables)
        safe &= not self._is_guarded(first - (first - 1 in self._cuts), last + (last in self._cuts))
        is_as_written = spans.texts[spans.page[first]][change[0] : change[1]] == change[2]
        kind = "tsheg" if seen == written else "spelling"
        if not (is_as_written or self._builder.fix(2 * first, change, kind, min(sure), safe=safe)):
            return False
        for t in range(first, last):
            self._cuts.pop(t, None)
        return True

    def _fix(self, op: Op, slot: int, split: int, written: str, confidence: float) -> bool:
        """Whether the slot is settled."""
        t, token = slot // 2, self._builder.spans.tokens[slot // 2]
        if op == Op.JOIN and self._cuts.pop(t, None) is not None:
            self.cut[t] = 0
            return True
        if SHAD in written:
            return op == Op.INSERT  # a lost shad helps in reading the rest, but punctuation is not ours to add
        old_ending = op != Op.INSERT and has_old_achung(token)
        if old_ending and not written.startswith(token):  # only adding to it is suggested, as OCR leaves བྱའ of བྱའོ
            return True
        if op == Op.RESPELL and drops_old_ending(token, written):
            return False
        if op == Op.DELETE:
            return self._delete(t, confidence)
        safe = op not in NEVER_CONFIDENT and not old_ending
        if op != Op.INSERT:
            # A piece of a run is no surer than the tshegs that make it a syllable.
            last = t + (op in (Op.JOIN, Op.SWAP))
            confidence = min(confidence, self._cuts.get(t - 1, 1), self._cuts.get(last, 1))
            safe &= not self._is_guarded(t - (t - 1 in self._cuts), last + (last in self._cuts))
        if op == Op.RESPELL:
            syllables = written.split(TSHEG)
            safe &= all(verdict(each) == Verdict.LEGAL for each in syllables) and not self._trades_letters(t, written)
            safe &= len(syllables) == 1 or len("".join(syllables)) - len(token) <= _MOST_GROWTH
        change = self._change(op, t, split, written)
        return change is not None and self._builder.fix(slot, change, _KINDS[op], confidence, safe=safe)

    def _change(self, op: Op, t: int, split: int, written: str) -> Change | None:
        spans = self._builder.spans
        match op:
            case Op.RESPELL:
                return spans.respell(t, written)
            case Op.SPLIT:
                place = int(self._builder.view.origin[split])
                return place, place, TSHEG
            case Op.JOIN:
                return spans.join(t)
            case Op.SWAP:
                return spans.swap(t)
            case _:
                return spans.insert(t, written)

    def _delete(self, t: int, confidence: float) -> bool:
        """A piece of a run takes the nearest of the cutter's tshegs with it, if the run has one left."""
        cut = t
        while cut not in self._cuts and self._builder.spans.gap[cut - 1] == Gap.CUT:
            cut -= 1
        change = self._builder.spans.delete(t, with_cut=cut in self._cuts)
        if change is None or not self._builder.fix(2 * t, change, "extra", confidence, safe=False):
            return False
        self._cuts.pop(cut, None)
        return True

    def _is_guarded(self, first: int, last: int) -> bool:
        return bool(self._guarded[first : last + 1].any())

    def _trades_letters(self, t: int, written: str) -> bool:
        """Whether the respelling is half of a repair, giving letters to a missing syllable or taking an extra one's."""
        growth = len(written) - len(self._builder.spans.tokens[t])
        if growth < 0:
            return bool(max(self.doubt[2 * t - 1], self.doubt[2 * t + 1]) >= _LIKELY_GAP)
        page = self._builder.spans.page
        return growth > 0 and any(other in self._deleted and page[other] == page[t] for other in (t - 1, t + 1))
