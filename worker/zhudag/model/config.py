"""The model's shape, as a release's config.json records it.

A key that the file lacks has the value of release format 2, so these defaults never change.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, PositiveInt, model_validator

# The feature blocks that every model reads, in the order of the stored weights' columns. See `features/`.
TOKEN_FEATURES = ("ngrams", "gaps", "verdict", "cuts", "is_ocr", "editable", "edit_ngrams")
SLOT_FEATURES = ("neighbour_ngrams", "state", "kept_ngrams", "neighbour_uncertainty", "neighbours", "is_gap")
CANDIDATE_FEATURES = ("delta_vs_keep", "page_errors", "op", "syllable", "confusion")

# 0 and 2 are a page's even and odd tokens, and 1 and 3 the gaps after them.
SlotClass = Literal[0, 1, 2, 3]


class ModelConfig(BaseModel, frozen=True):
    model_type: Literal["zhudag-tispell"] = "zhudag-tispell"  # by which transformers knows it
    ngram_buckets: PositiveInt = 2_700_000  # 8 bytes each
    lexicon_size: PositiveInt = 4096
    fill_size: Annotated[int, Field(ge=32)] = 1024  # a missing syllable is sought among the commonest only
    cutter_width: PositiveInt = 192
    cutter_buckets: PositiveInt = 32768
    width: PositiveInt = 160
    # One convolution each, over tokens so far apart; at most `windows.PADDING`.
    steps: Annotated[tuple[Literal[1, 2], ...], Field(min_length=2)] = (1, 1, 2, 1)
    query_width: PositiveInt = 96
    ranker_width: PositiveInt = 128
    optional_features: tuple[str, ...] = ("metre",)  # further blocks, whose columns follow the others
    proposers: tuple[str, ...] = ("respell", "insert", "split", "join", "swap", "delete")
    pruning: Annotated[float, Field(ge=0)] = 0  # how much likelier an error must be on a noisy page to be examined
    turns: tuple[tuple[SlotClass, ...], ...] = ((0,), (2,), (1,), (3,))  # the slots that the ranker judges together
    sweeps: PositiveInt = 3  # how often it goes through the turns
    backbone: dict[str, Any] | None = None  # the configuration of a pretrained encoder, if there is one
    tokenizer: str = ""  # its tokenizer.json

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.fill_size > self.lexicon_size:
            raise ValueError("fill_size must be at most lexicon_size")
        if sorted(each for turn in self.turns for each in turn) != [0, 1, 2, 3]:
            raise ValueError("turns must hold each of 0, 1, 2 and 3 once")
        return self
