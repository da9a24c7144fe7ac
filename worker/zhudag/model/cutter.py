"""The first step of the character head: put back lost tshegs, so that the encoder sees one syllable a position.

A quarter of OCR's errors are lost tshegs, and a run of merged syllables hides all of them from the n-gram table.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from zhudag.model.features.ngrams import LEVELS, NgramTable
from zhudag.model.hashing import extend_hash
from zhudag.model.tensors import on_rows, take
from zhudag.model.tokens import Tokens
from zhudag.rules.spelling import Verdict

_COMMON = 11  # a legal syllable with this level (150 uses) stays whole here; the ranker can still split it
_SIDE = 7  # letters read on each side of a possible cut: the longest native syllable, near enough
_PAIRED = 5  # the longest syllables looked up as a pair
_SYMBOLS = 512  # the 256 letters, in this token and in another
_LETTER_WIDTH, _RUN_WIDTH = 8, 12  # of the embeddings
# The runs of letters that have embeddings: how many before the cut, and how many after.
_RUNS = (1, 1), (2, 1), (1, 2), (2, 2), (3, 1), (1, 3), (3, 0), (0, 3), (4, 0), (0, 4), (3, 3)


@dataclass(frozen=True)
class Cuts:
    """P places where a tsheg may have been lost."""

    letter: Tensor  # [P] the letter after each
    logit: Tensor  # [P]


class Cutter(nn.Module):
    def __init__(self, width: int, buckets: int) -> None:
        super().__init__()
        self.letters = nn.Embedding(2 * _SIDE * _SYMBOLS, _LETTER_WIDTH)
        self.runs = nn.Embedding(buckets, _RUN_WIDTH)
        inputs = 2 * _SIDE * (_LETTER_WIDTH + 3) + len(_RUNS) * _RUN_WIDTH + _PAIRED**2
        self.judge = nn.Sequential(
            nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, 1)
        )

    def forward(self, tokens: Tokens, ngrams: NgramTable) -> Cuts:
        odd = (ngrams.level(tokens.key) < _COMMON) | (tokens.verdict == Verdict.ILLEGAL)
        token, letter = tokens.inner_stacks(odd & tokens.editable)
        start, end, at = tokens.first[token, None], tokens.first[token + 1, None], letter[:, None]
        steps = torch.arange(1, _SIDE + 1, device=letter.device)

        # The letters on each side, marked where they belong to another token, and blank on another page.
        around = torch.cat([at - steps, at + steps - 1], 1)  # [P, 2 x SIDE]
        page = take(tokens.page, tokens.token_of)
        inside = around.clamp(0, len(page) - 1)
        letters = take(tokens.letters, inside) + _SYMBOLS // 2 * ((around < start) | (around >= end))
        letters *= (around == inside) & (take(page, inside) == take(page, at))
        letters += torch.arange(2 * _SIDE, device=letter.device) * _SYMBOLS

        # How common each syllable is that could end here or start here, and each pair of them, scaled to about 1.
        left, right = torch.maximum(at - steps, start), torch.minimum(at + steps, end)
        fits = torch.cat([at - steps >= start, at + steps <= end], 1)  # [P, 2 x SIDE]
        whole = torch.cat([at - steps == start, at + steps == end], 1)
        keys = torch.cat([tokens.hash(left, at), tokens.hash(at, right)], 1)
        level = ngrams.level(keys) * fits / LEVELS * 2
        pairs = ngrams.level(extend_hash(keys[:, :_PAIRED, None], keys[:, None, _SIDE : _SIDE + _PAIRED]))
        pairs = pairs * (fits[:, :_PAIRED, None] & fits[:, None, _SIDE : _SIDE + _PAIRED]) / LEVELS * 3

        embedded = self.letters(letters).flatten(1), self.runs(self._runs(letters)).flatten(1)
        features = torch.cat([*embedded, level, level * whole, whole.float(), pairs.flatten(1)], 1)
        return Cuts(letter, on_rows(self.judge, features)[:, 0].float())

    def _runs(self, letters: Tensor) -> Tensor:
        """[P, runs] the embedding row of each run of letters around each cut."""
        before, after = [letters[:, 0] * 0], [letters[:, 0] * 0]
        for step in range(4):
            before.append(extend_hash(before[-1], letters[:, step]))
            after.append(extend_hash(after[-1], letters[:, _SIDE + step]))
        runs = torch.stack([before[b] + after[a] * 1_000_003 for b, a in _RUNS], 1)
        return (extend_hash(runs, runs.new_zeros(())) >> 33 & 0x7FFFFFFF) * self.runs.num_embeddings >> 31
