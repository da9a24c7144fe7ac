"""What might stand in each slot where the detector fires. Token t is slot 2t, and the gap after it is slot 2t + 1."""

from dataclasses import dataclass, fields
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from zhudag.model.encoder import Encoder, Encoding, Op
from zhudag.model.keys import EDGE, chain, pick
from zhudag.model.lexicon import UNKNOWN, Lexicon
from zhudag.model.ngrams import NgramTable
from zhudag.model.tokens import Tokens, spread
from zhudag.rules.protection import open_gaps
from zhudag.rules.spelling import Verdict
from zhudag.text.view import Gap

FIRES = -5.3  # log-probability of an error (0.005) from which a slot gets candidates
_WORTH_RANKING = -8.0  # log-probability of a candidate (0.0003)
_ATTESTED = 0.4  # log-probability for each level of a 4-gram
_MOST = 10  # syllables proposed for one slot
_ROWS = {"cpu": 256, "cuda": 8192}  # of the output layer at once; on a CPU, so few as to stay in the cache


@dataclass(frozen=True)
class Candidates:
    """C candidates in the order of their slots. Each slot's first candidate is to keep it as it is."""

    slot: Tensor  # [C]
    op: Tensor  # [C]
    keys: Tensor  # [C, 2] of the tokens written, padded with EDGE
    detail: Tensor  # [C] the lexicon entry that is written, or the letter before which a token is split
    prior: Tensor  # [C, 2] the encoder's log-probabilities of the op, and of the syllable given the op

    def __getitem__(self, index: Tensor) -> "Candidates":
        return Candidates(*(getattr(self, field.name).index_select(0, index) for field in fields(self)))

    @cached_property
    def keeps(self) -> Tensor:
        """[slots] each slot's first candidate."""
        return (self.op == Op.KEEP).nonzero()[:, 0]

    @cached_property
    def group(self) -> Tensor:
        """[C] each candidate's slot, as an index into `keeps`."""
        return (self.op == Op.KEEP).cumsum(0) - 1

    @property
    def entry(self) -> Tensor:
        """[C] the lexicon entry that is written, if any."""
        return self.detail * ((self.op == Op.RESPELL) | (self.op == Op.INSERT))

    def best(self, scores: Tensor) -> Tensor:
        """[slots] the candidate with each slot's highest score; the first, if they tie."""
        top = (scores == pick(greatest(scores, self.group, len(self.keeps)), self.group)).nonzero()[:, 0]
        return -greatest(-top, self.group[top], len(self.keeps))


def greatest(values: Tensor, group: Tensor, groups: int) -> Tensor:
    return values.new_zeros(groups).scatter_reduce_(0, group, values, "amax", include_self=False)


def _some(
    op: Op,
    slot: Tensor,
    prior: Tensor,
    first: Tensor | int = EDGE,
    second: Tensor | int = EDGE,
    detail: Tensor | int = 0,
    given: Tensor | float = 0.0,
) -> Candidates:
    zeros = torch.zeros_like(slot)
    keys, priors = torch.stack([zeros + first, zeros + second], 1), torch.stack([prior, zeros + given], 1)
    return Candidates(slot, zeros + op, keys, zeros + detail, priors)


def propose(tokens: Tokens, encoding: Encoding, encoder: Encoder, lexicon: Lexicon, ngrams: NgramTable) -> Candidates:
    op, key, editable = encoding.op.log_softmax(1), tokens.key, tokens.editable
    syllable = tokens.verdict != Verdict.SHAD
    missing = logsigmoid(encoding.missing)
    fired = editable & (op[:, 1:].logsumexp(1) > FIRES)
    open_gap = torch.from_numpy(open_gaps(tokens.view, tokens.checked.verdict, tokens.checked.guard)).to(key.device)
    token, gap = fired.nonzero()[:, 0], (open_gap & (missing > FIRES)).nonzero()[:, 0]
    found = [
        _some(Op.KEEP, 2 * token, op[token, Op.KEEP], key[token]),
        _some(Op.KEEP, 2 * gap + 1, logsigmoid(-encoding.missing[gap])),
    ]

    def where(kind: Op, allowed: Tensor) -> Tensor:
        return (fired & allowed & (op[:, kind] > _WORTH_RANKING)).nonzero()[:, 0]

    answers = encoder.answers(lexicon)
    keys, place = spread(key, tokens.page)
    around = keys.unfold(0, 4, 1)[place - 1]  # [T, 4] the two tokens on each side of each gap
    for kind, at, prior, logits in (
        (Op.RESPELL, where(Op.RESPELL, syllable), op[:, Op.RESPELL], encoder.respellings),
        (Op.INSERT, gap, missing, encoder.fillings),
    ):
        for rows in at.split(_ROWS[key.device.type]):
            promise = given = logits(encoding, rows, answers).float().log_softmax(1)
            if kind == Op.INSERT:
                promise = _with_attested(given, around[rows], lexicon, ngrams)
            promise, entry = promise.topk(_MOST, sorted=False)
            given = given.gather(1, entry)
            worth = (promise + prior[rows, None] > _WORTH_RANKING) & (entry != UNKNOWN)
            t, entry = rows[worth.nonzero()[:, 0]], entry[worth]
            slot = 2 * t + (kind == Op.INSERT)
            found.append(_some(kind, slot, prior[t], lexicon.keys[entry], detail=entry, given=given[worth]))

    t = where(Op.SPLIT, syllable)
    which, letter = tokens.inner_stacks(t)
    t = t[which]
    left, right = tokens.speller(tokens.first[t], letter), tokens.speller(letter, tokens.first[t + 1])
    splits = _some(Op.SPLIT, 2 * t, op[t, Op.SPLIT], left, right, letter)
    found.append(splits[(ngrams.level(chain(left, right)) > 0).nonzero()[:, 0]])

    pair = syllable & (syllable & editable).roll(-1)
    t = where(Op.JOIN, pair & ((tokens.gap == Gap.TSHEG) | (tokens.gap == Gap.CUT)))
    found.append(_some(Op.JOIN, 2 * t, op[t, Op.JOIN], tokens.speller(tokens.first[t], tokens.first[t + 2])))
    t = where(Op.SWAP, pair & (tokens.gap == Gap.TSHEG) & (key != key.roll(-1)))
    found.append(_some(Op.SWAP, 2 * t, op[t, Op.SWAP], key[t + 1], key[t]))
    t = where(Op.DELETE, editable)
    found.append(_some(Op.DELETE, 2 * t, op[t, Op.DELETE]))

    merged = Candidates(*(torch.cat([getattr(some, field.name) for some in found]) for field in fields(Candidates)))
    return merged[merged.slot.argsort(stable=True)]


def _with_attested(given: Tensor, around: Tensor, lexicon: Lexicon, ngrams: NgramTable) -> Tensor:
    """A gap has no letters to go on, so favour for ranking the syllables that the corpus has between its neighbours."""
    row, entry = ngrams.level(chain(chain(around[:, 1:2], lexicon.keys[: given.shape[1]]), around[:, 2:3])).nonzero().T
    (far_left, left, right, far_right), fill = around[row].T, lexicon.keys[entry]
    fours = [chain(chain(chain(far_left, left), fill), right), chain(chain(chain(left, fill), right), far_right)]
    bonus = (1 + ngrams.level(torch.stack(fours)).sum(0) * _ATTESTED).to(given.dtype)
    return given.index_put((row, entry), bonus, accumulate=True)
