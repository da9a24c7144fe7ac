"""The encoder of the published TiSpell, as BDRC runs it. Leaving out its heads and its tokenizer favours it."""

import time

import torch
from transformers import RobertaConfig, RobertaModel

_TOKENS, _CHARACTERS_A_TOKEN = 384, 1.27
_WINDOWS = {"cpu": 8, "cuda": 256}
_RUNS = 3


@torch.inference_mode()
def baseline_rate(device: torch.device) -> float:
    """Characters a second of RoBERTa with 6 layers of width 768, in fp32. Random weights time the same."""
    config = RobertaConfig(num_hidden_layers=6, vocab_size=1000, max_position_embeddings=_TOKENS + 2)
    model, seconds = RobertaModel(config).train(False).to(device), []
    tokens = torch.randint(3, config.vocab_size, (_WINDOWS[device.type], _TOKENS), device=device)
    for _ in range(_RUNS):
        start = time.perf_counter()
        model(tokens).pooler_output.cpu()  # which waits for a GPU to finish
        seconds.append(time.perf_counter() - start)
    return tokens.numel() * _CHARACTERS_A_TOKEN / min(seconds)
