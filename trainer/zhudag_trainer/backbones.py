"""A new model on a pretrained encoder. Its release holds the encoder and the tokenizer, and needs no download."""

from tokenizers import Tokenizer
from transformers import AutoModel

from zhudag.errors import ZhudagError
from zhudag.model.config import TiSpellConfig
from zhudag.model.tispell import TiSpell
from zhudag.pretrained import load_pretrained

_MOST_SUBWORDS = 512  # in a window
_RESERVED = 2  # positions that RoBERTa counts, but cannot use


def on_backbone(shape: TiSpellConfig, name: str) -> TiSpell:
    pretrained, wrapped = load_pretrained(name, AutoModel, "backbone")
    if pretrained.config.is_encoder_decoder or not hasattr(wrapped, "backend_tokenizer"):
        raise ZhudagError(f"The backbone '{name}' must be an encoder, such as RoBERTa, with a tokenizer.json.")
    positions = getattr(pretrained.config, "max_position_embeddings", _MOST_SUBWORDS + _RESERVED)
    size = min(_MOST_SUBWORDS, positions - _RESERVED)
    tokenizer = Tokenizer.from_str(wrapped.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(size, stride=size // 8)
    shape.backbone = {key: value for key, value in pretrained.config.to_dict().items() if key != "_name_or_path"}
    shape.tokenizer = tokenizer.to_str()
    model = TiSpell(shape)
    model.get_submodule("encoder.backbone.pretrained").load_state_dict(pretrained.state_dict())
    return model
