"""Make two small untrained models, to try `backbone` and `[rewriter]` where no real one can be downloaded.

    python scripts/make_small_models.py CLEAN.jsonl.xz FOLDER

FOLDER/roberta has a byte-level BPE tokenizer trained on the clean text. FOLDER/byt5 has ByT5's design and tokenizer.
"""

import argparse
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import torch
from transformers import (
    ByT5Tokenizer,
    RobertaConfig,
    RobertaForMaskedLM,
    RobertaTokenizer,
    T5Config,
    T5ForConditionalGeneration,
)

from zhudag_trainer.data.corpus import CleanPage
from zhudag_trainer.data.records import read_records

PAGES = 2000  # for the tokenizer


def make_roberta(texts: Iterable[str], folder: Path, width: int = 64, positions: int = 514) -> None:
    torch.manual_seed(0)
    tokenizer = RobertaTokenizer().train_new_from_iterator(texts, 2000, show_progress=False)
    config = RobertaConfig(
        vocab_size=len(tokenizer),
        max_position_embeddings=positions,
        hidden_size=width,
        intermediate_size=2 * width,
        num_hidden_layers=2,
        num_attention_heads=2,
        pad_token_id=tokenizer.pad_token_id,
    )
    RobertaForMaskedLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def make_byt5(folder: Path, width: int = 64) -> None:
    torch.manual_seed(0)
    tokenizer = ByT5Tokenizer()
    config = T5Config(
        vocab_size=len(tokenizer),
        d_model=width,
        d_kv=width // 2,
        d_ff=2 * width,
        num_layers=2,
        num_heads=2,
        feed_forward_proj="gated-gelu",
    )
    config.decoder_start_token_id = tokenizer.pad_token_id
    T5ForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clean", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    pages = islice(read_records(arguments.clean, CleanPage), PAGES)
    make_roberta((page.text for page in pages), arguments.folder / "roberta")
    make_byt5(arguments.folder / "byt5")


if __name__ == "__main__":
    main()
