"""The model's shape. The defaults fit a release in 30 MB and train in a few hours on one CPU core."""

from typing import Any

from transformers import PreTrainedConfig


class TiSpellConfig(PreTrainedConfig):
    model_type = "zhudag-tispell"

    ngram_buckets: int = 2_700_000  # 8 bytes each
    lexicon_size: int = 4096
    fill_size: int = 1024  # a missing syllable is sought among the commonest only
    cutter_width: int = 192
    cutter_buckets: int = 32768
    width: int = 160
    steps: list[int] | tuple[int, ...] = (1, 1, 2, 1)  # one convolution each; at most `windows.PADDING`
    query_width: int = 96
    ranker_width: int = 128
    backbone: dict[str, Any] | None = None  # the configuration of a pretrained encoder, if there is one
    tokenizer: str = ""  # its tokenizer.json
