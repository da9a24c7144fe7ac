"""Where readings come from: the page, the ranker, the witnesses, and what several witnesses have between them."""

from collections import defaultdict

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein

from zhudag.model.features.ngrams import NgramTable
from zhudag.model.hashing import extend_hash
from zhudag.text.view import Indices, Mask
from zhudag.witnesses.base_text import Reading
from zhudag.witnesses.collation import RARE, Collation, levels
from zhudag.witnesses.judging.readings import Readings
from zhudag.witnesses.packed import END, PackedTexts
from zhudag.witnesses.seeds import FIRST_SIGN, ranges

_LONGEST, _MOST_CELLS = 160, 8  # bytes and cells of a reading
_LIKELY = 0.12  # from this probability, a candidate of the ranker's competes without any witness
_SUSPECT = 0.05  # from this doubt, a cell is examined whatever the witnesses read
_FAINT = 0.004  # below this doubt, a noisy witness needs another to second it
_SURE = 0.93
_CLEAN = 0.03  # the share of flaws up to which a witness's rare syllables are taken seriously anywhere
_MOST_TSHEGS = 3  # that are put back into one syllable of a witness
_HOPELESS = 0.04  # a reading that one round finds so unlikely does not go on to the next
_SETTLED = 0.9  # a chosen run that is less likely than this is crossed with the other witnesses' runs
_CROSSINGS = 8  # the most for one run


def gather(collation: Collation, ngrams: NgramTable) -> Readings:
    """The witnesses' readings, the ranker's and the page's, where a witness speaks. The ranker's are chosen."""
    base, spoken = collation.base, collation.spoken.tolist()
    found = {r for r, p in base.proposed.items() if p >= _LIKELY and spoken[r[0]] and spoken[r[1] - 1]}
    found |= _from_witnesses(collation, ngrams)
    examined = collation.spoken & ((base.doubt >= _SUSPECT) | base.is_cut)
    examined[[cell for first, last, _ in found for cell in range(first, last)]] = True
    own = {(cell, cell + 1, base.raw[cell]) for cell in np.flatnonzero(examined).tolist()}
    ordered = sorted(found | own)
    first, last = (np.array([reading[side] for reading in ordered], np.int64) for side in (0, 1))
    keeps = np.array([reading in own for reading in ordered], bool)
    ranked = np.array([base.proposed.get(reading, 0) for reading in ordered], np.float32)
    ranked[keeps] = 1 - base.wrong[first[keeps]]
    readings = Readings(first, last, [text for _, _, text in ordered], keeps, ranked, ranked, keeps)
    return readings.judged(ranked, (ranked * (last - first)).astype(np.float32))


def narrow(collation: Collation, readings: Readings, ngrams: NgramTable) -> Readings:
    """For the next round: the readings that still have a chance, and new ones for the doubtful runs."""
    hopeful = ~readings.keeps & (readings.chosen | (readings.probability > _HOPELESS))
    reading, cell = readings.cells
    contested = collation.base.is_cut.copy()
    contested[cell[hopeful[reading]]] = True
    hopeful |= readings.keeps & (contested[readings.first] | (readings.probability < 1 - _SUSPECT))
    return readings[np.flatnonzero(hopeful)].with_more(_crossings(collation, readings, ngrams))


def _crossings(collation: Collation, readings: Readings, ngrams: NgramTable) -> dict[Reading, float]:
    """Each doubtful run with one stretch, or all its rare syllables, as another witness has them."""
    runs = np.flatnonzero(readings.chosen & (readings.syllables > 1) & (readings.probability < _SETTLED))
    first, last = readings.first[runs], readings.last[runs] - 1
    run, lane = np.nonzero(
        (collation.covered[:, first] & (collation.passage[:, first] == collation.passage[:, last])).T
    )
    theirs = _pieces(collation, collation.start[lane, first[run]], collation.end[lane, last[run]])
    divided, own = _with_tshegs(theirs, ngrams), readings.packed
    rare = (levels(ngrams, own.syllable_keys) < RARE).tolist()
    crossed = defaultdict(list)
    for at, text in zip(runs[run].tolist(), theirs, strict=True):
        ours, other = readings.text[at].split(END), divided.get(text, text).split(END)
        mended, shift = list(ours), own.syllable_at[own.bounds[at]]
        for tag, a, b, c, d in reversed(Levenshtein.opcodes(ours, other).as_list()):
            steps = [(n, n + 1, c + n - a, c + n - a + 1) for n in range(a, b)] if tag == "replace" else [(a, b, c, d)]
            for start, end, low, high in reversed(steps) if tag != "equal" else ():
                crossed[at].append(ours[:start] + other[low:high] + ours[end:])
                if any(rare[shift + start : shift + end]):
                    mended[start:end] = other[low:high]
        crossed[at].insert(0, mended)
    return {
        (int(readings.first[at]), int(readings.last[at]), text): float(readings.probability[at]) / 2
        for at, found in crossed.items()
        for text in list(dict.fromkeys(map(END.join, found)))[: 1 + _CROSSINGS]
        if 0 < len(text) <= _LONGEST
    }


def _pieces(collation: Collation, start: Indices, end: Indices) -> list[bytes]:
    """The witnesses' text between these offsets, as readings."""
    pieces = (collation.texts.plain[a:b].strip(END) for a, b in zip(start.tolist(), end.tolist(), strict=True))
    return [piece and piece + END for piece in pieces]


def _from_witnesses(collation: Collation, ngrams: NgramTable) -> set[Reading]:
    """What each witness reads in a cell where it dissents, in a pair that it joins, and in a whole run of dissent."""
    base, covered = collation.base, collation.covered
    inner = (collation.syllables - collation.parted).clip(0)  # tshegs
    agrees = covered & collation.like_raw & (inner == 0)
    # Most of a noisy witness's dissent is its own misreading. It is heard where the model has doubts, unless a witness
    # bears out a sure draft. Elsewhere it is heard if none bears out the draft, and its reading is of known syllables.
    borne_out = (covered & collation.like_draft & (inner == 0)).any(0)
    sure = (np.maximum(1 - base.wrong, base.best_change) > _SURE) & (base.missing < 1 - _SURE)
    clean = (collation.flaws <= _CLEAN)[collation.passage]
    known = (collation.level >= RARE) | (inner > 0) | (collation.start == collation.end)
    seconded = ((collation.key[:, None] == collation.key) & covered).sum(1) > 1
    known &= seconded | (np.maximum(base.detected, base.missing) > _FAINT)
    heard = covered & (clean | base.suspect & ~(borne_out & sure) | known & ~borne_out)
    lane, cell = np.nonzero(heard & ~agrees)
    spans = [(lane, cell, cell + 1)]

    def or_next(mask: Mask) -> Mask:
        return mask | np.roll(mask, -1, -1)

    linked = covered & base.joinable & (collation.passage == np.roll(collation.passage, -1, 1))
    differs = covered & (~collation.like_draft | (inner > 0))
    # A noisy witness has mostly just lost a tsheg, so it joins cells only where the model also doubts their division.
    doubtful = or_next(heard & differs & base.suspect) | np.where(
        base.is_cut, base.boundary < 1 - _SUSPECT, base.suspect
    )
    joins = linked & ~collation.parted & (clean | doubtful)
    lane, cell = np.nonzero(joins)
    spans.append((lane, cell, cell + 2))
    # Where much is lost, a lone match inside a run may be chance, so a wider run goes on across it.
    differs &= heard
    lost = differs & (inner > 0)
    wider = differs | (np.roll(lost, 1, 1) & np.roll(differs, -1, 1)) | (np.roll(differs, 1, 1) & np.roll(lost, -1, 1))
    for inside in (differs, wider):
        edges = np.diff((linked & inside & np.roll(inside, -1, 1) | joins).astype(np.int8), prepend=0, append=0, axis=1)
        (lane, cell), (_, end) = np.nonzero(edges > 0), np.nonzero(edges < 0)
        spans.append((lane, cell, end + 1))

    lane, first, last = map(np.concatenate, zip(*spans, strict=True))
    start, end = collation.start[lane, first], collation.end[lane, last - 1]
    wanted = (end - start <= _LONGEST) & (last - first <= _MOST_CELLS) & ((end > start) | (last - first == 1))
    first, last, start, end = (each[wanted] for each in (first, last, start, end))
    pieces = _pieces(collation, start, end)
    found = set(zip(first.tolist(), last.tolist(), pieces, strict=True))
    divided = _with_tshegs(list(set(pieces)), ngrams)
    return found | {(a, b, divided[text]) for a, b, text in found if text in divided}


def _with_tshegs(texts: list[bytes], ngrams: NgramTable) -> dict[bytes, bytes]:
    """For those texts that have rare syllables made of common ones: the text with the tshegs that OCR has lost."""
    changed: dict[bytes, bytes] = {}
    current = texts
    for _ in range(_MOST_TSHEGS):
        packed = PackedTexts(current)
        rare = np.flatnonzero(levels(ngrams, packed.syllable_keys) < RARE)
        which, at = ranges(packed.starts[rare] + 1, np.diff(packed.starts)[rare] - 2)
        syllable, at = rare[which[packed.packed[at] < FIRST_SIGN]], at[packed.packed[at] < FIRST_SIGN]
        left, right = packed.keys(packed.starts[syllable], at), packed.keys(at, packed.starts[syllable + 1])
        pair = extend_hash(torch.from_numpy(left), torch.from_numpy(right)).numpy()
        own = levels(ngrams, np.stack([left, right, pair]))
        # Where neither side is a syllable yet, a long first one is the best start.
        score = own[0] + own[1] + 3 * own[2] * (own[1] > 0) + 4 * (at - packed.starts[syllable]) * (own[1] < RARE)
        order = np.lexsort((-score, syllable))
        order = order[own[0, order] >= RARE]
        best = at[order[np.diff(syllable[order], prepend=-1) != 0]]
        if not len(best):
            break
        text, number = (
            np.insert(packed.packed, best, END[0]).tobytes(),
            np.unique(np.searchsorted(packed.bounds, best, "right") - 1),
        )
        bounds = packed.bounds + np.searchsorted(best, packed.bounds)
        texts, current = [texts[n] for n in number], [text[bounds[n] : bounds[n + 1]] for n in number]
        changed.update(zip(texts, current, strict=True))
    return changed
