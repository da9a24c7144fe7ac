"""The encoder, one position per syllable, and the heads that read it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from zhudag.model.candidates import Op
from zhudag.model.config import TOKEN_FEATURES, ModelConfig
from zhudag.model.features.blocks import FeatureLayer
from zhudag.model.features.tokens import TOKEN, EncoderInput
from zhudag.model.lexicon import SPELLING_FEATURES, UNKNOWN, Lexicon, spelling
from zhudag.model.tensors import CachingModule, convolve, on_rows, segment_sum, spare_rows
from zhudag.text import windows

_POOLED_AFTER = 1  # the block after which each row learns of its whole window
_FEWEST_ROWS = 128  # on fewer, PyTorch convolves by another method, and a page's rounding would depend on its batch
_RULED_OUT = -30  # added to the logit of respelling a token as itself


@dataclass(frozen=True)
class Encoding:
    input: EncoderInput
    entry: Tensor  # [T] in the lexicon
    token_embedding: Tensor  # [T, D] the token alone
    state: Tensor  # [T, D] the token in context
    op: Tensor  # [T, 6] logits of the ops before INSERT
    missing: Tensor  # [T] logit that a token is missing after this one
    boundary: Tensor  # [T] logit that a syllable does end here
    output_embeddings: Tensor  # [V, query_width] of each syllable that can be written


class Block(nn.Module):
    """A residual convolution over three rows, `step` apart."""

    def __init__(self, width: int, step: int) -> None:
        super().__init__()
        self.step = step
        self.norm = nn.LayerNorm(width)
        self.read = nn.Linear(3 * width, width)
        self.write = nn.Linear(width, width)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        """`x` is [N, D], and `real` [N, 1] is 0 for padding."""
        y = convolve(self.norm(x) * real, self.read, self.step)
        out: Tensor = x + self.write(relu(y, inplace=True))
        return out


class Encoder(CachingModule):
    """The attributes' names are those of the stored weights."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        width, query_width, lexicon_size = config.width, config.query_width, config.lexicon_size
        self.fill_size = config.fill_size
        self.identity = nn.Embedding(lexicon_size, width)
        self.letters = nn.EmbeddingBag(SPELLING_FEATURES, width, mode="sum")
        self.facts = FeatureLayer(TOKEN, TOKEN_FEATURES, config, width)
        self.blocks = nn.ModuleList(Block(width, step) for step in config.steps)
        self.notice = nn.Linear(width, width // 4)  # before pooling a window, and `broadcast` after
        self.broadcast = nn.Sequential(nn.Linear(width // 4 + 1, width), nn.ReLU(), nn.Linear(width, width))
        self.norm = nn.LayerNorm(width)
        self.detect = nn.Linear(width, Op.INSERT + 2)
        self.respell, self.fill = (
            nn.Sequential(nn.Linear(2 * width, 2 * width), nn.ReLU(), nn.Linear(2 * width, query_width))
            for _ in range(2)
        )
        self.answer_identity = nn.Embedding(lexicon_size, query_width)  # these two make the output embeddings
        self.answer_letters = nn.EmbeddingBag(SPELLING_FEATURES, query_width, mode="sum")
        self.backbone = None
        if config.backbone:
            from zhudag.model.backbone import Backbone  # it imports transformers, which takes seconds

            self.backbone = Backbone(config.backbone, config.tokenizer, width)

    def forward(self, given: EncoderInput) -> Encoding:
        tokens = given.tokens
        entry = given.lexicon.entry(tokens.key)
        x = self.facts.read(given)  # [T, D]
        embedding = self.identity(entry) + self.letters(*spelling(tokens.letters, tokens.first[:-1], tokens.first[1:]))
        embedding = embedding.to(x.dtype)
        x = x + embedding
        if self.backbone:
            x = x + self.backbone(tokens.view).to(x.dtype)

        packed = windows.pack(tokens.view)
        spare = 0, max(spare_rows(len(packed.token), x.device), _FEWEST_ROWS - len(packed.token))
        arrays = np.pad(packed.token, spare, constant_values=-1), np.pad(packed.window, spare, "edge"), packed.row
        token, window, row = (torch.from_numpy(array).to(x.device) for array in arrays)
        real = (token >= 0)[:, None].to(x.dtype)
        x = x.index_select(0, token.clamp(min=0))  # [N, D]
        for depth, block in enumerate(self.blocks):
            x = block(x, real)
            if depth == _POOLED_AFTER:
                x = x + self._window_pooling(x, real, window, int(packed.window[-1]) + 1)
        x = self.norm(x)
        state, detected = x.index_select(0, row), self.detect(x).index_select(0, row).float()
        heads = detected[:, : Op.INSERT], detected[:, -2], detected[:, -1]
        return Encoding(given, entry, embedding, state, *heads, self._output_embeddings(given.lexicon).to(x.dtype))

    def _window_pooling(self, x: Tensor, real: Tensor, window: Tensor, count: int) -> Tensor:
        """What each row should know of its whole window: above all how noisy it is, to hold back on a clean one."""
        sums = segment_sum(torch.cat([relu(self.notice(x)) * real, real], 1).float(), window, count)
        size = sums[:, -1:]
        pooled = torch.cat([sums[:, :-1] / size, size.rsqrt() * 4], 1)  # the means, and how far to trust them
        return on_rows(self.broadcast, pooled).index_select(0, window)

    def _output_embeddings(self, lexicon: Lexicon) -> Tensor:
        """Built from each syllable's letters as well as its identity. They are constant once training is over."""
        if not torch.is_inference_mode_enabled() or not self._constant:
            self._constant[:] = [self.answer_identity.weight + self.answer_letters(*lexicon.spelling)]
        return self._constant[0] if torch.is_inference_mode_enabled() else self._constant.pop()

    @cached_property
    def _constant(self) -> list[Tensor]:
        return []

    def respellings(self, encoding: Encoding, token: Tensor) -> Tensor:
        """[len(token), V] logits for what these tokens should be, given that they are wrong."""
        x = torch.cat([each.index_select(0, token) for each in (encoding.state, encoding.token_embedding)], 1)
        logits = on_rows(lambda x: self.respell(x) @ encoding.output_embeddings.T, x)
        own = encoding.entry[token, None]
        return logits.scatter_(1, own, logits.detach().gather(1, own) + (own != UNKNOWN) * _RULED_OUT)

    def fillings(self, encoding: Encoding, token: Tensor) -> Tensor:
        """[len(token), fill_size] logits for the syllable that is missing after these tokens."""
        sides = token, (token + 1).clamp(max=len(encoding.state) - 1)
        x = torch.cat([encoding.state.index_select(0, side) for side in sides], 1)
        return on_rows(lambda x: self.fill(x) @ encoding.output_embeddings[: self.fill_size].T, x)
