"""Where candidates come from. A release's config lists its proposers, and each offers one kind of repair."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from zhudag.model.candidates import Candidates, Op
from zhudag.model.encoder import Encoder, Encoding
from zhudag.model.hashing import SHAD_KEY, extend_hash
from zhudag.model.lexicon import UNKNOWN
from zhudag.model.tensors import segment_sum, take, top_k, where
from zhudag.rules.protection import open_gaps
from zhudag.rules.spelling import Verdict
from zhudag.text import alphabet
from zhudag.text.view import Gap

_LIKELY_ERROR = -5.3  # the log-probability of an error (0.005) from which a slot gets candidates
_LIKELY_CANDIDATE = -8.0  # the log-probability (0.0003) from which a candidate is ranked
_LEVEL_BONUS = 0.4  # log-probability for each level of a 4-gram that an insertion would complete
_GREAT_BONUS = 3  # a syllable that would need more than this to be ranked is not looked up
_MOST = 10  # syllables proposed for one slot
_WIDE_GAP = -2.3  # the log-probability of a missing syllable (0.1) from which two are proposed
_PHRASES = 3  # for one gap
_TSHEG = int(alphabet.encode(alphabet.TSHEG)[0])
_ROWS = {"cpu": 512, "cuda": 8192}  # of the output layer at once; on a CPU, so few as to stay in the cache


class ProposerInput:
    """The encoder's beliefs, and the slots that are worth examining."""

    def __init__(self, encoding: Encoding, encoder: Encoder, pruning: float) -> None:
        self.encoding, self.encoder = encoding, encoder
        tokens = self.tokens = encoding.input.tokens
        self.lexicon, self.ngrams = encoding.input.lexicon, encoding.input.ngrams
        self.log_p_op, self.log_p_missing = encoding.op.log_softmax(1), logsigmoid(encoding.missing)
        log_p_wrong = self.log_p_op[:, 1:].logsumexp(1)

        # Among many errors, the search for one more that is unlikely costs much and gains little.
        wrong = torch.stack([log_p_wrong.exp(), torch.ones_like(log_p_wrong)], 1)
        errors, size = segment_sum(wrong, tokens.page, tokens.pages).T
        stricter = take((pruning * errors / size).log1p(), tokens.page)
        self.least = _LIKELY_CANDIDATE + stricter  # [T]

        self.doubtful = tokens.editable & (log_p_wrong > _LIKELY_ERROR + stricter)  # [T]
        is_open = torch.from_numpy(open_gaps(tokens.view, tokens.checked.verdict, tokens.checked.guard))
        self.gaps = where(is_open.to(stricter.device) & (self.log_p_missing > _LIKELY_ERROR + stricter))
        self.is_syllable = tokens.verdict != Verdict.SHAD
        self.is_pair = self.is_syllable & (self.is_syllable & tokens.editable).roll(-1)  # with the next token

    def worth(self, op: Op, allowed: Tensor) -> Tensor:
        """[T] the allowed tokens for which the op is likely enough."""
        return self.doubtful & allowed & (self.log_p_op[:, op] > self.least)

    def chunks(self, token: Tensor) -> Sequence[Tensor]:
        return tuple(token.split(_ROWS[token.device.type]))

    @cached_property
    def fillings(self) -> "_Shortlist":
        """The likeliest syllables for each of `gaps`."""
        parts = []
        for token in self.chunks(self.gaps):
            log_p = self.encoder.fillings(self.encoding, token).float().log_softmax(1)
            score, entry = top_k(_with_attested(self, token, log_p), _MOST)
            parts.append((score, log_p.gather(1, entry), entry))
        return _Shortlist(*map(torch.cat, zip(*parts, strict=True)))


@dataclass(frozen=True)
class _Shortlist:
    """[slots, _MOST] lexicon entries."""

    score: Tensor  # decides which are ranked
    log_p: Tensor  # the encoder's, given the op
    entry: Tensor


def _with_attested(x: ProposerInput, token: Tensor, log_p: Tensor) -> Tensor:
    """A gap has no letters to go on, so favour the syllables that the corpus has between its neighbours."""
    row, entry = (log_p > take(x.least - x.log_p_missing - _GREAT_BONUS, token)[:, None]).nonzero().T
    place = take(take(x.tokens.place, token), row)
    far_left, left, right, far_right = (take(x.tokens.padded_keys, place + step) for step in (-1, 0, 1, 2))
    fill = take(x.lexicon.keys, entry)
    triple = extend_hash(extend_hash(left, fill), right)
    before = extend_hash(extend_hash(extend_hash(far_left, left), fill), right)
    levels = x.ngrams.level(torch.stack([triple, before, extend_hash(triple, far_right)]))
    return log_p.index_put((row, entry), (1 + levels[1:].sum(0) * _LEVEL_BONUS) * (levels[0] > 0), accumulate=True)


def _from_lexicon(x: ProposerInput, op: Op, token: Tensor, log_p_op: Tensor, shortlist: _Shortlist) -> Candidates:
    likely = shortlist.score + take(log_p_op, token)[:, None] > take(x.least, token)[:, None]
    at = where(likely & (shortlist.entry != UNKNOWN))
    t, entry = take(token, at // _MOST), take(shortlist.entry, at)
    return Candidates.of(
        op,
        2 * t + (op == Op.INSERT),
        take(log_p_op, t),
        take(x.lexicon.keys, entry),
        letters=x.lexicon.letters.index_select(0, entry),
        entry=entry,
        log_p_given_op=take(shortlist.log_p, at),
    )


def _respell(x: ProposerInput) -> Candidates:
    token = where(x.worth(Op.RESPELL, x.is_syllable))
    parts = [top_k(x.encoder.respellings(x.encoding, chunk).log_softmax(1), _MOST) for chunk in x.chunks(token)]
    log_p, entry = map(torch.cat, zip(*parts, strict=True))
    return _from_lexicon(x, Op.RESPELL, token, x.log_p_op[:, Op.RESPELL], _Shortlist(log_p, log_p.float(), entry))


def _insert(x: ProposerInput) -> Candidates:
    return _from_lexicon(x, Op.INSERT, x.gaps, x.log_p_missing, x.fillings)


def _insert_two(x: ProposerInput) -> Candidates:
    """Two of a gap's likely syllables, where the corpus has them in a row with each neighbour."""
    wide = where(take(x.log_p_missing, x.gaps) > _WIDE_GAP)
    token, lexicon = take(x.gaps, wide), x.lexicon
    log_p, entry = top_k(x.encoder.fillings(x.encoding, token).float().log_softmax(1), 2 * _MOST)
    keys = take(lexicon.keys, entry)
    log_p = log_p.masked_fill((entry == UNKNOWN) | (keys == SHAD_KEY), -torch.inf)
    left, right = (take(x.tokens.padded_keys, take(x.tokens.place, token) + step)[:, None] for step in (0, 1))
    shortlists = []
    for pair in (extend_hash(left, keys), extend_hash(keys, right)):
        best = (log_p + x.ngrams.level(pair).float().log()).topk(_MOST // 2).indices
        shortlists.append([each.gather(1, best) for each in (log_p, keys, entry)])
    (log_p_a, a, entry_a), (log_p_b, b, entry_b) = shortlists
    a, b, left, right = a[:, :, None], b[:, None], left[:, None], right[:, None]  # [gaps, first, second]
    triples = [extend_hash(extend_hash(left, a), b), extend_hash(extend_hash(a, b), right)]
    levels = x.ngrams.level(torch.stack([*triples, extend_hash(triples[0], right)])).flatten(2)
    log_p = (log_p_a[:, :, None] + log_p_b[:, None]).flatten(1)
    score, pair = (log_p + levels.sum(0) * _LEVEL_BONUS + (levels[:2].amin(0) > 0).log()).topk(_PHRASES)
    at = where(score.isfinite())
    row, pair = at // _PHRASES, take(pair, at)
    first, second = entry_a[row, pair // (_MOST // 2)], entry_b[row, pair % (_MOST // 2)]
    letters = torch.cat([pad(lexicon.letters[first], (0, 1), value=_TSHEG), lexicon.letters[second]], 1)
    t, keys_written = token[row], (lexicon.keys[first], lexicon.keys[second])
    given = {"letters": letters, "entry": first, "log_p_given_op": log_p[row, pair]}
    return Candidates.of(Op.INSERT, 2 * t + 1, x.log_p_missing[t], *keys_written, **given)


def _split(x: ProposerInput) -> Candidates:
    """Into two syllables that the corpus has in a row."""
    tokens = x.tokens
    t, letter = tokens.inner_stacks(x.worth(Op.SPLIT, x.is_syllable))
    left, right = tokens.hash(tokens.first[t], letter), tokens.hash(letter, tokens.first[t + 1])
    splits = Candidates.of(Op.SPLIT, 2 * t, x.log_p_op[t, Op.SPLIT], left, right, split=letter)
    return splits[where(x.ngrams.level(extend_hash(left, right)) > 0)]


def _join(x: ProposerInput) -> Candidates:
    tokens = x.tokens
    t = where(x.worth(Op.JOIN, x.is_pair & ((tokens.gap == Gap.TSHEG) | (tokens.gap == Gap.CUT))))
    return Candidates.of(Op.JOIN, 2 * t, x.log_p_op[t, Op.JOIN], tokens.hash(tokens.first[t], tokens.first[t + 2]))


def _swap(x: ProposerInput) -> Candidates:
    key = x.tokens.key
    t = where(x.worth(Op.SWAP, x.is_pair & (x.tokens.gap == Gap.TSHEG) & (key != key.roll(-1))))
    return Candidates.of(Op.SWAP, 2 * t, x.log_p_op[t, Op.SWAP], key[t + 1], key[t])


def _delete(x: ProposerInput) -> Candidates:
    t = where(x.worth(Op.DELETE, x.tokens.editable))
    return Candidates.of(Op.DELETE, 2 * t, x.log_p_op[t, Op.DELETE])


# A proposer's candidates are for the tokens in `doubtful` and the gaps in `gaps`.
PROPOSERS: dict[str, Callable[[ProposerInput], Candidates]] = {
    "respell": _respell,
    "insert": _insert,
    "insert_two": _insert_two,
    "split": _split,
    "join": _join,
    "swap": _swap,
    "delete": _delete,
}


def propose(x: ProposerInput, proposers: Sequence[str]) -> Candidates:
    token = where(x.doubtful)
    keep_tokens = Candidates.of(Op.KEEP, 2 * token, x.log_p_op[token, Op.KEEP], x.tokens.key[token])
    keep_gaps = Candidates.of(Op.KEEP, 2 * x.gaps + 1, logsigmoid(-x.encoding.missing[x.gaps]))
    return Candidates.merged([keep_tokens, keep_gaps, *(PROPOSERS[name](x) for name in proposers)])
