"""What each stage of training minimises. A loss is the sum of the named terms, each per token."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from zhudag.model.encoder import Encoding, Op
from zhudag.model.keys import EDGE
from zhudag.model.lexicon import UNKNOWN
from zhudag.model.tispell import Prediction, TiSpell
from zhudag.model.tokens import Tokens
from zhudag.text.view import Gap
from zhudag_trainer.alignment import align
from zhudag_trainer.batches import Batch
from zhudag_trainer.labels import Labels, label

Loss = Callable[[TiSpell, Batch], dict[str, Tensor]]


def _binary(logits: Tensor, truth: Tensor, where: Tensor | None = None) -> Tensor:
    return binary_cross_entropy_with_logits(logits.float(), truth.float(), where, reduction="sum")


def cutter_loss(model: TiSpell, batch: Batch) -> dict[str, Tensor]:
    letter, logits = model.cutter(batch.noisy, model.ngrams)
    opens = torch.from_numpy(align(batch.noisy.view, batch.clean.view, len(batch.is_ocr)).opens).to(letter.device)
    return {"cut": _binary(logits, opens[letter]) / len(batch.noisy)}


def encoder_loss(model: TiSpell, batch: Batch) -> dict[str, Tensor]:
    pieces, encoding = model.encode(batch.noisy, batch.is_ocr)
    return _encoder_terms(model, pieces, encoding, label(pieces, batch.clean, len(batch.is_ocr)))


def ranker_loss(model: TiSpell, batch: Batch) -> dict[str, Tensor]:
    prediction = model(batch.noisy, batch.is_ocr)
    return _ranker_terms(model, prediction, label(prediction.pieces, batch.clean, len(batch.is_ocr)))


def joint_loss(model: TiSpell, batch: Batch) -> dict[str, Tensor]:
    """All three at once. The encoder also learns to tell the ranker what the counts cannot."""
    prediction = model(batch.noisy, batch.is_ocr)
    labels = label(prediction.pieces, batch.clean, len(batch.is_ocr))
    encoder_terms = _encoder_terms(model, prediction.pieces, prediction.encoding, labels)
    return cutter_loss(model, batch) | encoder_terms | _ranker_terms(model, prediction, labels)


def _encoder_terms(model: TiSpell, pieces: Tokens, encoding: Encoding, labels: Labels) -> dict[str, Tensor]:
    answers = model.encoder.answers(model.lexicon)
    lacks = labels.missing[:, 0] != EDGE
    wrong, gaps = ((labels.op == Op.RESPELL) & pieces.editable).nonzero()[:, 0], lacks.nonzero()[:, 0]
    respelt, filled = model.lexicon.entry(labels.target[wrong]), model.lexicon.entry(labels.missing[gaps, 0])
    filled[filled >= model.config.fill_size] = UNKNOWN
    terms = {
        "op": cross_entropy(encoding.op, labels.op, reduction="none") @ pieces.editable.float(),
        "missing": _binary(encoding.missing, lacks),
        "boundary": _binary(encoding.boundary, labels.boundary, pieces.gap == Gap.CUT),
        "respell": cross_entropy(model.encoder.respellings(encoding, wrong, answers).float(), respelt, reduction="sum"),
        "fill": cross_entropy(model.encoder.fillings(encoding, gaps, answers).float(), filled, reduction="sum"),
    }
    return {name: term / len(pieces) for name, term in terms.items()}


def _ranker_terms(model: TiSpell, prediction: Prediction, labels: Labels) -> dict[str, Tensor]:
    """Every turn counts, in the context that the ranker's own choices made, so that it learns how far to trust one."""
    loss = model.judge.direct.weight.sum() * 0  # a batch may have nothing to rank
    for turn in prediction.ranking.judgements:
        right = labels.allow(turn.candidates)
        found = torch.zeros_like(turn.log_other).index_add(
            0, turn.candidates.group[right], turn.log_p[right].exp() + 1e-20
        )
        loss = loss - torch.where(found > 0, found.clamp(min=1e-20).log(), turn.log_other).sum()
    return {"rank": loss / len(prediction.pieces)}
