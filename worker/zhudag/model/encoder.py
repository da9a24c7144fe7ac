"""The encoder, one position per syllable, and the heads that read it."""

from dataclasses import dataclass
from enum import IntEnum

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, relu

from zhudag.model.backbone import Backbone
from zhudag.model.config import TiSpellConfig
from zhudag.model.keys import EDGE, chain
from zhudag.model.lexicon import SPELLING_FEATURES, UNKNOWN, Lexicon, spelling
from zhudag.model.metre import FIT, Metre
from zhudag.model.ngrams import EVIDENCE, ORDER, NgramTable
from zhudag.model.tokens import Tokens, spread
from zhudag.rules.spelling import Verdict
from zhudag.text import windows
from zhudag.text.view import Gap


class Op(IntEnum):
    KEEP = 0
    RESPELL = 1
    SPLIT = 2
    JOIN = 3  # with the next token
    DELETE = 4
    SWAP = 5  # with the next token
    INSERT = 6  # after the token. It has a logit of its own, as a token may be wrong and also lack a neighbour.


@dataclass(frozen=True)
class Encoding:
    entry: Tensor  # [T] in the lexicon
    spelt: Tensor  # [T, D] the token alone
    state: Tensor  # [T, D] the token in context
    op: Tensor  # [T, 6] logits
    missing: Tensor  # [T] logit that a token is missing after this one
    boundary: Tensor  # [T] logit that a syllable does end here


class Block(nn.Module):
    """A convolution over three rows, `step` apart."""

    def __init__(self, width: int, step: int) -> None:
        super().__init__()
        self.step = step
        self.norm = nn.LayerNorm(width)
        self.read = nn.Linear(3 * width, width)
        self.write = nn.Linear(width, width)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        y = pad(self.norm(x) * real, (0, 0, self.step, self.step))
        y = torch.cat([y[: len(x)], y[self.step : self.step + len(x)], y[2 * self.step :]], 1)
        out: Tensor = x + self.write(relu(self.read(y), inplace=True))
        return out


class Encoder(nn.Module):
    def __init__(self, config: TiSpellConfig) -> None:
        super().__init__()
        width, query_width, lexicon_size = config.width, config.query_width, config.lexicon_size
        self.fill_size = config.fill_size
        self.identity = nn.Embedding(lexicon_size, width)
        self.letters = nn.EmbeddingBag(SPELLING_FEATURES, width, mode="sum")
        self.facts = nn.Linear(EVIDENCE * ORDER * (ORDER + 1) // 2 + 2 * len(Gap) + len(Verdict) + 7 + 3 * FIT, width)
        self.blocks = nn.ModuleList(Block(width, step) for step in config.steps)
        self.notice = nn.Linear(width, width // 4)
        self.broadcast = nn.Sequential(nn.Linear(width // 4 + 1, width), nn.ReLU(), nn.Linear(width, width))
        self.norm = nn.LayerNorm(width)
        self.detect = nn.Linear(width, Op.INSERT + 2)
        self.respell, self.fill = (
            nn.Sequential(nn.Linear(2 * width, 2 * width), nn.ReLU(), nn.Linear(2 * width, query_width))
            for _ in range(2)
        )
        self.answer_identity = nn.Embedding(lexicon_size, query_width)
        self.answer_letters = nn.EmbeddingBag(SPELLING_FEATURES, query_width, mode="sum")
        self.backbone = Backbone(config.backbone, config.tokenizer, width) if config.backbone else None

    def forward(self, tokens: Tokens, cut: Tensor, is_ocr: Tensor, lexicon: Lexicon, ngrams: NgramTable) -> Encoding:
        """`cut` [T, 2] is the cutter's probability at each token's end and inside it. `is_ocr` is per page."""
        entry = lexicon.entry(tokens.key)
        spelt = self.identity(entry) + self.letters(*spelling(tokens.letters, tokens.first[:-1], tokens.first[1:]))
        keys, place = spread(tokens.key, tokens.page)
        facts = [evidence[place - back] for n, evidence in enumerate(ngrams.evidence(keys)) for back in range(n + 1)]
        facts += [nn.functional.one_hot(gap, len(Gap)) for gap in (tokens.gap, tokens.gap.roll(1))]
        facts += [nn.functional.one_hot(tokens.verdict, len(Verdict)), cut]
        facts += [is_ocr[tokens.page, None], tokens.editable[:, None]]
        # How common the text would be with this token joined to the next, swapped with it, or deleted.
        before, after = keys[place - 1], keys[place + 1]
        joined = tokens.speller(tokens.first[:-1], tokens.first[1:].roll(-1)) * (after != EDGE)
        facts += [ngrams.level(torch.stack([joined, chain(after, tokens.key), chain(before, after)], 1)) / 12]
        metre = Metre(keys)
        facts += [metre.fit(place, more) for more in (-1, 0, 1)]

        packed = windows.pack(tokens.view)
        token, window, row = (torch.from_numpy(a).to(entry.device) for a in (packed.token, packed.window, packed.row))
        real = (token >= 0)[:, None].to(spelt.dtype)
        x = spelt + self.facts(torch.cat(facts, 1))
        if self.backbone:
            x = x + self.backbone(tokens.view)
        x = x.index_select(0, token.clamp(min=0))  # [N, D]
        for depth, block in enumerate(self.blocks):
            x = block(x, real)
            if depth == 1:
                x = x + self._overview(x, real, window)
        state = self.norm(x.index_select(0, row))
        detected = self.detect(state).float()
        return Encoding(entry, spelt, state, detected[:, : Op.INSERT], detected[:, -2], detected[:, -1])

    def _overview(self, x: Tensor, real: Tensor, window: Tensor) -> Tensor:
        """What each row should know of its whole window: above all how noisy it is, to hold back on a clean one."""
        noticed = torch.cat([relu(self.notice(x)).float() * real, real], 1)
        sums = noticed.new_zeros(int(window[-1]) + 1, noticed.shape[1]).index_add(0, window, noticed)
        size = sums[:, -1:]
        overview: Tensor = self.broadcast(torch.cat([sums[:, :-1] / size, size.rsqrt() * 4], 1))
        return overview.index_select(0, window)

    def answers(self, lexicon: Lexicon) -> Tensor:
        """[V, Q] a vector for each syllable that can be written, built from its letters as well as its identity."""
        answers: Tensor = self.answer_identity.weight + self.answer_letters(*lexicon.spelling())
        return answers

    def respellings(self, encoding: Encoding, token: Tensor, answers: Tensor) -> Tensor:
        """[len(token), V] logits for what these tokens should be, given that they are wrong."""
        query = self.respell(torch.cat([t.index_select(0, token) for t in (encoding.state, encoding.spelt)], 1))
        own = encoding.entry[token, None]
        logits: Tensor = query @ answers.T
        return logits.scatter_add_(1, own, (own != UNKNOWN).to(logits.dtype) * -30)

    def fillings(self, encoding: Encoding, token: Tensor, answers: Tensor) -> Tensor:
        """[len(token), fill_size] logits for the mask after these tokens."""
        sides = [encoding.state.index_select(0, t) for t in (token, (token + 1).clamp(max=len(encoding.state) - 1))]
        logits: Tensor = self.fill(torch.cat(sides, 1)) @ answers[: self.fill_size].T
        return logits
