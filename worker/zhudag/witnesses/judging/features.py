"""What the network knows of each reading, and of each witness's vote on it, in named blocks.

A release lists the blocks that it reads. To add one, write a function here and train the `[witnesses]` stage again.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from zhudag.model.features.blocks import FeatureRegistry
from zhudag.model.features.ngrams import ORDER
from zhudag.model.tokens import REACH
from zhudag.rules.protection import Guard
from zhudag.rules.spelling import Verdict
from zhudag.text.view import Gap, Indices
from zhudag.witnesses.base_text import Floats
from zhudag.witnesses.collation import RARE
from zhudag.witnesses.judging.lattice import MOST_CONFUSIONS, Lattice, unshared
from zhudag.witnesses.seeds import SHAD, ranges

READING: FeatureRegistry[Lattice] = FeatureRegistry()  # a row for each reading
VOTE: FeatureRegistry[Lattice] = FeatureRegistry()  # a row for each reading and witness

CONFUSION_BUCKETS, SYLLABLE_BUCKETS = 4093, 2039  # primes

Column = NDArray[Any]


def symbols(x: Lattice) -> Tensor:
    """[C, MOST_CONFUSIONS + 2] rows of an embedding: the confusions, the reading and the page's letters. 0 is none."""
    own, raw = x.readings.packed, x.base.packed
    keys = (
        own.text_keys,
        raw.keys(raw.bounds[x.readings.first], raw.bounds[x.readings.last]),
    )
    syllables = [
        1 + CONFUSION_BUCKETS + side * SYLLABLE_BUCKETS + key % SYLLABLE_BUCKETS for side, key in enumerate(keys)
    ]
    return torch.from_numpy(
        np.column_stack([(x.confusions % CONFUSION_BUCKETS + 1) * (x.confusions > 0), *syllables]).astype(np.int16)
    )


@READING.add("shape", 14)
def _shape(x: Lattice) -> Tensor:
    """How the reading differs from the page in size and in letters."""
    r = x.readings
    cells, (lost, added) = r.last - r.first, x.unshared
    distance = np.maximum(lost, added)
    size = np.diff(r.packed.letter_at(r.packed.bounds))
    seen = size - lost + added
    counts = r.syllables, cells, size, seen, lost, added, distance
    kinds = r.keeps, r.syllables == 0, r.syllables == cells, r.syllables > cells, distance == 0, distance == 1
    return _columns(*map(np.log1p, counts), *kinds, distance / np.maximum(size, seen))


@READING.add("ranker", 16)
def _ranker(x: Lattice) -> Tensor:
    """What the first stage thought of the reading, of its cells, and of the gaps at either end."""
    base, r = x.base, x.readings
    (before, after), last = x.beside, r.last - 1
    edges = (each[at] for each in (base.missing, base.boundary, base.wrong) for at in (before, last))
    spans = (op.reduceat(each[r.cells[1]], _starts(r.last - r.first)) for op, each in (
        (np.minimum, base.wrong), (np.maximum, base.wrong), (np.maximum, base.detected), (np.minimum, base.boundary)
    ))  # fmt: skip
    odds = map(_odds, (r.ranked, *edges, *spans, base.wrong[after]))
    return _columns(*odds, r.ranked, r.ranked == 0, base.wrong[r.first], base.detected[r.first])


@READING.add("rules", len(Verdict) + len(Guard) + 2 * len(Gap) + 3)
def _rules(x: Lattice) -> Tensor:
    base, first, last, (before, after) = x.base, x.readings.first, x.readings.last - 1, x.beside
    guard = np.maximum(base.guard[first], base.guard[last])
    classes = (base.verdict[first], Verdict), (guard, Guard), (base.gap[before], Gap), (base.gap[last], Gap)
    one_hot = (values[:, None] == np.arange(len(kind)) for values, kind in classes)
    return _columns(*one_hot, base.closes[before], base.closes[last], base.guard[after] > 0)


@READING.add("page", 9)
def _page(x: Lattice) -> Tensor:
    """The profile, and how damaged the page is: as a whole and nearby, by the first stage and by the last round."""
    base, r = x.base, x.readings
    changed, page = 1 - x.by_cell(r.keeps, r.probability, 1), base.page[r.first]
    size = np.maximum(np.diff(base.bounds), 1)
    rates: list[Column] = [
        (np.bincount(base.page, each, len(size)) / size)[page] for each in (base.wrong, base.is_cut, changed)
    ]
    rates += [base.mean_near(each, 12, 13)[r.first] for each in (base.doubt, changed)]
    edge = np.minimum(r.first - base.bounds[page], base.bounds[page + 1] - r.last)
    logs = (np.log(rate + 0.001) / 3 + 1 for rate in rates)
    return _columns(*logs, base.is_ocr[page], np.log(size[page].clip(max=400)) / 3 - 2, 1 / (1 + edge), edge < 8)


@READING.add("rivals", 13)
def _rivals(x: Lattice) -> Tensor:
    """How the last round judged the reading, its rivals and its neighbours."""
    r = x.readings
    own, chosen = x.by_cell(r.keeps, r.probability, 1), x.by_cell(r.chosen, r.probability, 1)
    passed_over = x.by_cell(~r.chosen, r.probability, 0)
    growth = x.current.syllables - 1.0
    (before, after), last = x.beside, r.last - 1
    judged = r.probability, own[r.first], own[before], own[after], passed_over[r.first]
    odds = map(_odds, (*judged, chosen[r.first], chosen[last], chosen[before], chosen[after]))
    return _columns(*odds, r.probability, r.chosen, growth[before].clip(max=2), growth[after].clip(max=2))


@READING.add("habits", 4)
def _habits(x: Lattice) -> Tensor:
    """How often the page has the same letter confusions in other cells, and how often it had the chance."""
    r, letters = x.readings, x.current.packed[:-1] & 127
    reading, place = np.nonzero(x.confusions)
    confusion, page = x.confusions[reading, place] & (1 << 14) - 1, x.base.page[r.first[reading]]
    weight = (r.probability * (r.last - r.first == 1))[reading]
    elsewhere = _group_totals(page << 14 | confusion, weight) - _group_totals(
        r.first[reading] << 14 | confusion, weight
    )
    page_of = np.repeat(x.base.page, np.diff(x.current.bounds))
    chances = np.bincount(page_of << 7 | letters, minlength=len(x.base.is_ocr) << 7)[page << 7 | confusion >> 7]
    count, rate = np.full((2, len(r), MOST_CONFUSIONS), np.nan, np.float32)
    count[reading, place], rate[reading, place] = np.log1p(elsewhere), np.log((elsewhere + 0.05) / (chances + 10)) / 4
    return _columns(*(np.nan_to_num(op.reduce(each, 1)) for each in (count, rate) for op in (np.fmin, np.fmax)))


@READING.add("ngrams", 12 * ORDER + 2)
def _ngrams(x: Lattice) -> Tensor:
    """The corpus's evidence on the reading among its chosen neighbours, and how that compares with its rivals'."""
    r, (keys, start, end) = x.readings, x.context
    start, end, size = start[r.first], end[r.last - 1], r.syllables
    # Each reading gets a window of its own: REACH keys, its syllables, and REACH more.
    window, step = ranges(np.full(len(r), -REACH), size + 2 * REACH)
    own = len(keys) + r.packed.syllable_at[r.packed.bounds[:-1]]
    source = np.where(step < 0, start[window], np.where(step < size[window], own[window], (end - size)[window])) + step
    keys = np.append(np.concatenate([keys, r.packed.syllable_keys])[source], 0)
    at = _starts(size + 2 * REACH) + REACH
    kept, chosen = (
        np.flatnonzero(among)[np.searchsorted(r.first[among], r.first, "right") - 1] for among in (r.keeps, r.chosen)
    )
    columns, score = [], np.zeros(len(r), np.float32)
    for back, tensor in enumerate(x.ngrams.evidence(torch.from_numpy(keys).to(x.ngrams.buckets.device))):
        evidence, count = tensor.cpu().numpy(), (size + back)[:, None]
        overlapping = np.column_stack([at - back, at + size]).ravel()
        mean = np.add.reduceat(evidence, overlapping)[::2] * (count > 0) / np.maximum(count, 1).astype(np.float32)
        least = np.minimum.reduceat(evidence[:, 0], overlapping)[::2] * (count[:, 0] > 0)
        ends = evidence[at - back, 0], evidence[at + size - 1, 0]
        columns += [mean, mean - mean[chosen], mean[kept], least, *ends]
        score += (mean[:, 0] - mean[:, 2]) * (back > 0)
    leads = (score - x.by_cell(among, score, 0)[r.first] for among in (r.last > 0, ~r.chosen))
    return _columns(*columns, *(lead / 2 for lead in leads))


@READING.add("votes", 6)
def _votes(x: Lattice) -> Tensor:
    reading, (first, last), (letters, syllables) = x.votes[0], x.places, x.agrees
    kept = x.collation.like_raw[first] & x.collation.like_raw[last]
    speak, *votes = (np.bincount(reading, each, len(x.readings)) for each in (None, letters, syllables, kept))
    return _columns(*map(np.log1p, (speak, *votes)), votes[0] / np.maximum(speak, 1), votes[0] == 0)


@VOTE.add("agreement", 16)
def _agreement(x: Lattice) -> Tensor:
    """How near the witness is to the reading and to the page, and whether it divides its syllables there too."""
    c, (first, last), reading = x.collation, x.places, x.votes[0]
    start, end, raw = c.start[first], c.end[last], x.base.packed
    is_seen = c.texts.keys(start, end) == raw.keys(raw.bounds[first[1]], raw.bounds[last[1] + 1])
    # The letters that only the witness has and those that it lacks, against the reading and against the page.
    odd = np.zeros((2, 2, len(reading)), np.float32)
    lost, added = x.unshared
    odd[0][:, is_seen] = added[reading[is_seen]], lost[reading[is_seen]]
    odd[1][:, x.agrees[0]] = lost[reading[x.agrees[0]]], added[reading[x.agrees[0]]]
    neither = np.flatnonzero(~is_seen & ~x.agrees[0])
    witnessed = c.texts.letters_between(start[neither], end[neither])
    for side, letters in enumerate((x.letters, x.seen)):
        odd[side][:, neither] = unshared(witnessed, [letters[at] for at in reading[neither].tolist()])
    edges = c.texts.ends_syllable(start), c.parted[last], c.texts.packed[end - 1] == SHAD, start == end
    rare = (c.level[first] < RARE) & (c.texts.syllable_at[end] - c.texts.syllable_at[start] <= 1)
    sizes = *np.log1p(odd).reshape(4, -1), *np.log1p(odd.max(1))
    return _columns(*x.agrees, *sizes, is_seen, *edges, c.like_draft[first], c.level[first] / 16, rare)


@VOTE.add("local_match", 14)
def _local_match(x: Lattice) -> Tensor:
    """How well the witness follows the chosen readings on either side, and whether it has any text there."""
    c, (first, last), base = x.collation, x.places, x.base
    page, columns = base.page[first[1]], []
    low, high = (first[0] * len(base) + base.bounds[at] for at in (page, page + 1))  # in the flattened table
    start, end = first[0] * len(base) + first[1], last[0] * len(base) + last[1] + 1
    for values, reaches in ((x.like_current, (1, 2, 5, 16)), (c.like_raw & c.covered, (2,)), (c.covered, (4,))):
        sums = np.append(np.int32(0), np.cumsum(values, dtype=np.int32))
        for reach in reaches:
            for a, b in ((np.maximum(start - reach, low), start), (end, np.minimum(end + reach, high))):
                columns.append((sums[b] - sums[a]) / np.maximum(b - a, 1))
    surplus = (np.diff(x.current.bounds) - (c.end - c.start)) * c.covered  # as where either has lost some text
    sides = (surplus[x.votes[1], cell[x.votes[0]]] for cell in x.beside)
    return _columns(*columns, *(np.arcsinh(side) / 2 for side in sides))


@VOTE.add("witness", 7)
def _witness(x: Lattice) -> Tensor:
    """The passage as a whole: its length, its noisiness, and how often it has gone its own way or been followed."""
    c, like = x.collation, x.like_current
    sound = c.parted & (c.level >= RARE)
    dissent, followed, variants, same = (
        c.total(each) for each in (~c.like_raw, ~c.like_raw & like, ~like & sound, like)
    )
    cells = c.total(c.covered)
    shares = c.flaws, (variants + 0.5) / (cells + 10), (cells - same + 1) / (cells + 10), (dissent + 1) / (cells + 10)
    logs = (np.log(share.clip(0.002)) / 2 + 1.5 for share in shares)
    shared = (c.total(x.base.doubt * c.verbatim) + 0.25) / (c.total(x.base.doubt) + 1)  # of the page's likely errors
    table = _columns(*logs, np.log1p(cells.clip(max=400)) / 2 - 2, shared, (followed + 0.5) / (dissent + 2))
    return table[torch.from_numpy(c.passage[x.places[0]])]


def _columns(*columns: Column) -> Tensor:
    return torch.from_numpy(np.concatenate([np.atleast_2d(each.T) for each in columns], dtype=np.float32)).T


def _odds(probability: Column) -> Column:
    bounded = probability.clip(1e-4, 1 - 1e-4)
    odds: Column = np.log(bounded / (1 - bounded)) / 4
    return odds


def _starts(sizes: Indices) -> Indices:
    starts: Indices = np.cumsum(sizes) - sizes
    return starts


def _group_totals(group: Indices, weight: Floats) -> Column:
    """For each element, the total of its group."""
    inverse = np.unique(group, return_inverse=True)[1]
    totals: Column = np.bincount(inverse, weight)[inverse]
    return totals
