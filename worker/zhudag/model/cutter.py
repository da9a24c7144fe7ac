"""The first step of the character head: put back lost tshegs, so that the encoder sees one syllable a position.

A quarter of OCR's errors are lost tshegs, and a run of merged syllables hides all of them from the n-gram table.
"""

import torch
from torch import Tensor, nn

from zhudag.model.keys import chain
from zhudag.model.ngrams import LEVELS, NgramTable
from zhudag.model.tokens import Tokens
from zhudag.rules.spelling import Verdict

COMMON = 11  # a legal syllable with this level (150 uses) stays whole here; the ranker can still split it
_SIDE = 7  # letters read on each side of a possible cut: the longest native syllable, near enough
_PAIRED = 5  # the longest syllables looked up as a pair
_RUNS = (
    (1, 1),
    (2, 1),
    (1, 2),
    (2, 2),
    (3, 1),
    (1, 3),
    (3, 0),
    (0, 3),
    (4, 0),
    (0, 4),
    (3, 3),
)  # letters before, after


class Cutter(nn.Module):
    def __init__(self, width: int, buckets: int) -> None:
        super().__init__()
        self.letters = nn.Embedding(2 * _SIDE * 512, 8)
        self.runs = nn.Embedding(buckets, 12)
        inputs = 2 * _SIDE * (8 + 3) + len(_RUNS) * 12 + _PAIRED**2
        self.judge = nn.Sequential(
            nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, 1)
        )

    def forward(self, tokens: Tokens, ngrams: NgramTable) -> tuple[Tensor, Tensor]:
        """[P] letters before which a tsheg may have been lost, and [P] logits that it was."""
        odd = (ngrams.level(tokens.key) < COMMON) | (tokens.verdict == Verdict.ILLEGAL)
        token = (odd & tokens.editable).nonzero()[:, 0]
        which, letter = tokens.inner_stacks(token)
        start, end, at = tokens.first[token[which], None], tokens.first[token[which] + 1, None], letter[:, None]
        steps = torch.arange(1, _SIDE + 1, device=letter.device)

        # The letters on each side, marked where they belong to another token, and blank on another page.
        around = torch.cat([at - steps, at + steps - 1], 1)  # [P, 2 x SIDE]
        page = tokens.page.repeat_interleave(tokens.first.diff())
        inside = around.clamp(0, len(page) - 1)
        letters = tokens.letters[inside] + 256 * ((around < start) | (around >= end))
        letters *= (around == inside) & (page[inside] == page[at])
        letters += torch.arange(2 * _SIDE, device=letter.device) * 512

        # How common each syllable is that could end here or start here, and each pair of them.
        left, right = torch.maximum(at - steps, start), torch.minimum(at + steps, end)
        fits = torch.cat([at - steps >= start, at + steps <= end], 1)
        whole = torch.cat([at - steps == start, at + steps == end], 1)
        keys = torch.cat([tokens.speller(left, at), tokens.speller(at, right)], 1)
        level = ngrams.level(keys) * fits / LEVELS * 2
        pairs = ngrams.level(chain(keys[:, :_PAIRED, None], keys[:, None, _SIDE : _SIDE + _PAIRED]))
        pairs = pairs * (fits[:, :_PAIRED, None] & fits[:, None, _SIDE : _SIDE + _PAIRED]) / LEVELS * 3

        features = [self.letters(letters).flatten(1), self.runs(self._runs(letters)).flatten(1)]
        return letter, self.judge(torch.cat([*features, level, level * whole, whole, pairs.flatten(1)], 1))[:, 0]

    def _runs(self, letters: Tensor) -> Tensor:
        """[P, runs] hashes of the letters around each cut."""
        before, after = [letters[:, 0] * 0], [letters[:, 0] * 0]
        for step in range(4):
            before.append(chain(before[-1], letters[:, step]))
            after.append(chain(after[-1], letters[:, _SIDE + step]))
        runs = torch.stack([before[b] + after[a] * 1_000_003 for b, a in _RUNS], 1)
        return (chain(runs, runs.new_zeros(())) >> 33 & 0x7FFFFFFF) * self.runs.num_embeddings >> 31
