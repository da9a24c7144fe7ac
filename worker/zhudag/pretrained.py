"""Loads somebody's transformers model and its tokenizer, from a folder or from Hugging Face. None of its code runs."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer
from transformers.utils import logging

from zhudag.errors import ZhudagError


def load_pretrained(name: str, auto_class: Any, role: str) -> tuple[Any, Any]:
    """The model, in fp32 and without dropout, and the tokenizer. `role` is what the user knows the model as."""
    owner, slash, _ = name.partition("/")
    hub = name.startswith("hf://") or bool(slash and not Path(owner).is_dir())  # else `runs/v2` is a mistyped folder
    if not hub and not (Path(name) / "config.json").is_file():
        raise ZhudagError(
            f"The {role} '{name}' is neither a transformers model's folder, with a config.json,"
            " nor a Hugging Face id, as hf://owner/name."
        )
    where, _, revision = name.removeprefix("hf://").partition("@") if hub else (name, "", "")
    options = {"revision": revision or None, "trust_remote_code": False}
    logging.disable_progress_bar()
    try:
        model = auto_class.from_pretrained(where, dtype=torch.float32, **options)
        return model.eval(), AutoTokenizer.from_pretrained(where, **options)
    except Exception as error:  # the library has no error of its own for a bad file, or for the network
        cause = str(error).strip().partition("\n")[0]
        remedy = "Check the name and the network, and set HF_TOKEN for a private model" if hub else "Check its files"
        raise ZhudagError(f"The {role} '{name}' cannot be loaded ({cause}). {remedy}.") from None
