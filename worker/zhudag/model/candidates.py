"""What might stand in each slot where the detector fires. Token t is slot 2t, and the gap after it is slot 2t + 1."""

from dataclasses import dataclass, fields

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from zhudag.model.encoder import Encoder, Encoding, Op
from zhudag.model.keys import EDGE, chain
from zhudag.model.lexicon import UNKNOWN, Lexicon
from zhudag.model.ngrams import NgramTable
from zhudag.model.tokens import Tokens
from zhudag.rules.spelling import Verdict
from zhudag.text.view import Gap

FIRES = -5.3  # log-probability of an error (0.005) from which a slot gets candidates
_WORTH_RANKING = -9.2  # log-probability of a candidate (0.0001)
_MOST = 20  # syllables proposed for one slot
_ROWS = 256  # of the output layer at once, to stay in the cache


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
    open_gap = (tokens.gap != Gap.FOREIGN) & (tokens.gap != Gap.END) & (editable | editable.roll(-1))
    abridged = (tokens.verdict == Verdict.SANSKRIT) | (tokens.verdict == Verdict.ABBREVIATION)
    open_gap &= ~(abridged | abridged.roll(-1))  # ཐཾད and ཡོངསུ only seem to lack a syllable
    token, gap = fired.nonzero()[:, 0], (open_gap & (missing > FIRES)).nonzero()[:, 0]
    found = [
        _some(Op.KEEP, 2 * token, op[token, Op.KEEP], key[token]),
        _some(Op.KEEP, 2 * gap + 1, logsigmoid(-encoding.missing[gap])),
    ]

    def where(kind: Op, allowed: Tensor) -> Tensor:
        return (fired & allowed & (op[:, kind] > _WORTH_RANKING)).nonzero()[:, 0]

    answers = encoder.answers(lexicon)
    for kind, at, prior, logits in (
        (Op.RESPELL, where(Op.RESPELL, syllable), op[:, Op.RESPELL], encoder.respellings),
        (Op.INSERT, gap, missing, encoder.fillings),
    ):
        for rows in at.split(_ROWS):
            given, entry = logits(encoding, rows, answers).float().log_softmax(1).topk(_MOST, sorted=False)
            worth = (given + prior[rows, None] > _WORTH_RANKING) & (entry != UNKNOWN)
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
