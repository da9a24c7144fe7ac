"""A transformers text-to-text model, such as ByT5, in this process."""

import hashlib
import math
import time
from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoModelForSeq2SeqLM

from zhudag.pretrained import load_pretrained
from zhudag.rewriter.protocol import CUT_SHORT, OUT_OF_TIME, Reply, Unanswered
from zhudag.sequences import chunks
from zhudag_events import text_sha256

_AT_ONCE = 16  # passages, all of one page, so that no page's edits depend on its batch


class Seq2Seq:
    """The model's own generation settings, such as its beams, are kept. It never samples."""

    def __init__(self, name: str, device: torch.device) -> None:
        model, self._tokenizer = load_pretrained(name, AutoModelForSeq2SeqLM, "rewriter")
        weights = hashlib.sha256()
        for parameter in model.parameters():
            weights.update(parameter.detach().contiguous().numpy().data)
        self.name = Path(name).resolve().name if Path(name).is_dir() else name.removeprefix("hf://")
        self.identity = text_sha256(f"{self.name} {weights.hexdigest()} {model.generation_config.num_beams}")
        self._model = model.to(device)

    def rewrite(self, passages: Sequence[str], deadline: float) -> list[Reply]:
        return [reply for run in chunks(passages, _AT_ONCE) for reply in self._generate(run, deadline)]

    @torch.inference_mode()
    def _generate(self, passages: Sequence[str], deadline: float) -> list[Reply]:
        if (seconds := deadline - time.monotonic()) <= 0:
            return [OUT_OF_TIME] * len(passages)
        try:
            inputs = self._tokenizer(list(passages), padding=True, return_tensors="pt").to(self._model.device)
            output = self._model.generate(
                input_ids=inputs.input_ids,
                attention_mask=inputs.attention_mask,
                do_sample=False,
                num_return_sequences=1,
                max_length=inputs.input_ids.shape[1] * 5 // 4 + 16,  # a longer reply would be thrown away
                max_new_tokens=None,
                max_time=seconds if math.isfinite(seconds) else None,
            )[:, 1:]  # some models start with their end token
            texts = self._tokenizer.batch_decode(output, skip_special_tokens=True)
        except (RuntimeError, IndexError, ValueError, MemoryError) as error:
            return [Unanswered(f"the model failed ({type(error).__name__})")] * len(passages)
        if time.monotonic() >= deadline:
            return [OUT_OF_TIME] * len(passages)
        ended = (output == self._tokenizer.eos_token_id).any(1).tolist()
        return [text if whole else CUT_SHORT for text, whole in zip(texts, ended, strict=True)]
