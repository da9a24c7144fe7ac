"""A pretrained transformers encoder under the edit heads. Its subwords are pooled to syllables."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from zhudag.sequences import chunks
from zhudag.text.alphabet import SHAD, TSHEG
from zhudag.text.view import Indices, View

_AT_ONCE = 16  # windows


class Backbone(nn.Module):
    """`config` is the encoder's. `tokenizer` is a tokenizer.json, whose truncation makes the overlapping windows."""

    def __init__(self, config: dict[str, Any], tokenizer: str, width: int) -> None:
        from transformers import AutoConfig, AutoModel  # slow, and the default model has no use for them

        super().__init__()
        self.pretrained = AutoModel.from_config(AutoConfig.for_model(**config), trust_remote_code=False)
        self.project = nn.Linear(self.pretrained.config.hidden_size, width)
        self._tokenizer = Tokenizer.from_str(tokenizer)

    def forward(self, view: View) -> Tensor:
        """[T, D] the mean of the subwords that share a character with each token, in every window that has them."""
        device = self.project.weight.device
        sums = torch.zeros(len(view), self.project.out_features, device=device)
        counts = torch.zeros(len(view), 1, device=device)
        windows = sorted(self._windows(view), key=lambda window: len(window[0]))  # so that little is padding
        for some in chunks(windows, _AT_ONCE):
            ids = pad_sequence([torch.tensor(window.ids) for window, _ in some], True, -1).to(device)
            padded = ids.masked_fill(ids < 0, self.pretrained.config.pad_token_id or 0)
            states = self.project(self.pretrained(input_ids=padded, attention_mask=ids >= 0).last_hidden_state)
            links = [_links(window, owner, row * ids.shape[1]) for row, (window, owner) in enumerate(some)]
            subword, token = torch.from_numpy(np.concatenate(links, 1)).to(device)
            sums = sums.index_add(0, token, states.flatten(0, 1).index_select(0, subword).float())
            counts.index_add_(0, token, counts.new_ones(len(token), 1))
        return sums / counts.clamp(min=1)

    def _windows(self, view: View) -> Iterator[tuple[Encoding, Indices]]:
        """Each with the token that each character of its page belongs to. Lost tshegs are put back in the text."""
        for first, last in pairwise(view.page_bounds(int(view.page[-1]) + 1).tolist()):
            if first < last:
                units = [
                    f"{token} " if token == SHAD else token if after == SHAD else token + TSHEG
                    for token, after in pairwise([*view.tokens[first:last], ""])
                ]
                encoding = self._tokenizer.encode("".join(units))
                owner = np.repeat(np.arange(first, last), [len(unit) for unit in units])
                yield from ((window, owner) for window in (encoding, *encoding.overflowing))


def _links(window: Encoding, owner: Indices, shift: int) -> Indices:
    """[2, links] a subword's place, plus `shift`, and a token that it overlaps. Special subwords cover nothing."""
    start, end = np.array(window.offsets).T
    subword = np.flatnonzero(end > start)
    first = owner[start[subword]]
    spanned = owner[end[subword] - 1] - first + 1
    step = np.arange(spanned.sum()) - np.repeat(spanned.cumsum() - spanned, spanned)
    return np.stack([np.repeat(subword + shift, spanned), np.repeat(first, spanned) + step])
