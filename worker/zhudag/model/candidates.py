"""What might stand in each slot. Token t is slot 2t, and the gap after it is slot 2t + 1."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import pad

from zhudag.model.hashing import EDGE
from zhudag.model.lexicon import LONGEST, UNKNOWN
from zhudag.model.tensors import segment_max, take, where
from zhudag.text import alphabet

MOST_LETTERS = 2 * LONGEST + 1  # two syllables and the tsheg between them


class Op(IntEnum):
    KEEP = 0
    RESPELL = 1
    SPLIT = 2
    JOIN = 3  # with the next token
    DELETE = 4
    SWAP = 5  # with the next token
    INSERT = 6  # after the token. It has a logit of its own, as a token may be wrong and also lack a neighbour.


@dataclass(frozen=True)
class Candidates:
    """C candidates. Once merged they are in the order of their slots, and each slot's first is to keep it as it is."""

    slot: Tensor  # [C]
    op: Tensor  # [C]
    keys: Tensor  # [C, 2] of the tokens that would stand there, padded with EDGE
    letters: Tensor  # [C, MOST_LETTERS] what a respelling or an insertion writes, in the lexicon or not; 0 is nothing
    entry: Tensor  # [C] the lexicon entry of the first syllable that it writes, or UNKNOWN
    split: Tensor  # [C] the letter before which a token is split
    prior: Tensor  # [C, 2] the encoder's log-probabilities of the op, and of the letters given the op

    @classmethod
    def of(
        cls,
        op: Op,
        slot: Tensor,
        log_p_op: Tensor,
        first: Tensor | int = EDGE,
        second: Tensor | int = EDGE,
        *,
        letters: Tensor | None = None,
        entry: Tensor | int = UNKNOWN,
        split: Tensor | int = 0,
        log_p_given_op: Tensor | float = 0.0,
    ) -> "Candidates":
        zeros = torch.zeros_like(slot)
        keys = torch.stack([zeros + first, zeros + second], 1)
        letters = slot.new_zeros(len(slot), 1, dtype=torch.uint8) if letters is None else letters
        letters = pad(letters, (0, MOST_LETTERS - letters.shape[1]))
        prior = torch.stack([log_p_op, zeros + log_p_given_op], 1)
        return cls(slot, zeros + op, keys, letters, zeros + entry, zeros + split, prior)

    @classmethod
    def merged(cls, parts: Sequence["Candidates"]) -> "Candidates":
        """Within a slot, the candidates keep the order of `parts`."""
        joined = cls(*(torch.cat([getattr(part, field.name) for part in parts]) for field in fields(cls)))
        return joined[joined.slot.argsort(stable=True)]

    def __getitem__(self, index: Tensor) -> "Candidates":
        return Candidates(*(getattr(self, field.name).index_select(0, index) for field in fields(self)))

    @cached_property
    def keeps(self) -> Tensor:
        """[S] each slot's first candidate."""
        return where(self.op == Op.KEEP)

    @cached_property
    def group(self) -> Tensor:
        """[C] each candidate's slot, as an index into `keeps`."""
        return (self.op == Op.KEEP).cumsum(0) - 1

    @cached_property
    def takes_next(self) -> Tensor:
        """[C] whether the candidate also uses up the next token, and the gap before it."""
        return (self.op == Op.JOIN) | (self.op == Op.SWAP)

    def best(self, scores: Tensor) -> Tensor:
        """[S] the candidate with each slot's highest score; the first, if they tie."""
        is_top = scores == take(segment_max(scores, self.group, len(self.keeps)), self.group)
        from_end = torch.arange(len(scores), 0, -1, device=scores.device)
        return len(scores) - segment_max(from_end * is_top, self.group, len(self.keeps))

    def written(self) -> list[str]:
        """Each candidate's letters as text."""
        rows = pad(self.letters, (0, 1), value=255).cpu().numpy()  # 255 is no letter, and ends each row
        return alphabet.decode(rows[rows > 0]).split(chr(alphabet.BLOCK + 255))[:-1]
