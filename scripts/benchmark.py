"""Times the corrector, text in to edit events out, beside the encoder of the published TiSpell.

python scripts/benchmark.py PAGES.jsonl...
"""

import resource
import sys
import time
from pathlib import Path

import torch
from transformers import RobertaConfig, RobertaModel

from zhudag import Corrector
from zhudag.ingest import read_pages
from zhudag.rules.spelling import verdict

WINDOWS, TOKENS, CHARACTERS_A_TOKEN = 8, 384, 1.27


@torch.inference_mode()
def baseline() -> float:
    """Characters a second of RoBERTa with 6 layers of width 768, in fp32. Random weights time the same."""
    model = RobertaModel(RobertaConfig(num_hidden_layers=6, max_position_embeddings=TOKENS + 2)).eval()
    tokens, seconds = torch.randint(3, 1000, (WINDOWS, TOKENS)), []
    for _ in range(3):
        start = time.perf_counter()
        model(tokens)
        seconds.append(time.perf_counter() - start)
    return WINDOWS * TOKENS * CHARACTERS_A_TOKEN / min(seconds)


def main() -> None:
    corrector, rates = Corrector(device="cpu"), {}
    for path in map(Path, sys.argv[1:]):
        pages = list(read_pages([path]))
        verdict.cache_clear()  # so that no file gains from the one before
        start = time.perf_counter()
        for _ in corrector.correct_pages(pages):
            pass
        rates[path.name] = sum(len(page.text) for page in pages) / (time.perf_counter() - start)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB")
    published = baseline()
    print(f"published TiSpell: {published:,.0f} characters a second on {torch.get_num_threads()} threads")
    for name, rate in rates.items():
        print(f"{name}: {rate:,.0f} characters a second, {rate / published:.0f} times as fast")


if __name__ == "__main__":
    main()
