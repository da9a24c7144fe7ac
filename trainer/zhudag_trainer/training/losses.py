"""What each stage of training minimises, per token."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from zhudag.model.candidates import Op
from zhudag.model.cutter import Cuts
from zhudag.model.encoder import Encoding
from zhudag.model.lexicon import UNKNOWN
from zhudag.model.network import Network, Prediction
from zhudag.model.tensors import segment_sum, where
from zhudag.text.view import Gap
from zhudag_trainer.data.batches import DeviceBatch
from zhudag_trainer.data.labels import Labels, label

Loss = Callable[[Network, DeviceBatch], Tensor]


def cutter_loss(model: Network, batch: DeviceBatch) -> Tensor:
    return _cutter_term(model.cutter(batch.noisy, model.ngrams), batch)


def encoder_loss(model: Network, batch: DeviceBatch) -> Tensor:
    encoding = model.encode(batch.noisy, batch.pages)
    return _encoder_term(model, encoding, label(encoding.input.tokens, batch))


def ranker_loss(model: Network, batch: DeviceBatch) -> Tensor:
    prediction = model(batch.noisy, batch.pages)
    return _ranker_term(model, prediction, label(prediction.pieces, batch))


def joint_loss(model: Network, batch: DeviceBatch) -> Tensor:
    """All three at once. The encoder also learns to tell the ranker what the counts cannot."""
    cuts = model.cutter(batch.noisy, model.ngrams)
    prediction = model(batch.noisy, batch.pages, cuts)
    labels = label(prediction.pieces, batch)
    return (
        _cutter_term(cuts, batch)
        + _encoder_term(model, prediction.encoding, labels)
        + _ranker_term(model, prediction, labels)
    )


def _binary(logits: Tensor, truth: Tensor, counted: Tensor | None = None) -> Tensor:
    return binary_cross_entropy_with_logits(logits, truth.float(), counted, reduction="sum")


def _cutter_term(cuts: Cuts, batch: DeviceBatch) -> Tensor:
    opens = torch.from_numpy(batch.alignment.opens).to(cuts.letter.device)
    return _binary(cuts.logit, opens[cuts.letter]) / len(batch.noisy)


def _encoder_term(model: Network, encoding: Encoding, labels: Labels) -> Tensor:
    pieces, lacks = encoding.input.tokens, labels.lacks
    wrong, gaps = where((labels.op == Op.RESPELL) & pieces.editable), where(lacks)
    respelt = model.lexicon.entry(labels.target[wrong])
    filled = model.lexicon.entry(labels.missing[gaps].diagonal(0, 1, 2))
    filled[filled >= model.config.fill_size] = UNKNOWN
    terms = (
        (cross_entropy(encoding.op, labels.op, reduction="none") * pieces.editable).sum(),
        _binary(encoding.missing, lacks),
        _binary(encoding.boundary, labels.boundary, pieces.gap == Gap.CUT),
        cross_entropy(model.encoder.respellings(encoding, wrong), respelt, reduction="sum"),
        -model.encoder.fillings(encoding, gaps).float().log_softmax(1).gather(1, filled).mean(1).sum(),  # either end
    )
    return torch.stack(terms).sum() / len(pieces)


def _ranker_term(model: Network, prediction: Prediction, labels: Labels) -> Tensor:
    """Every turn counts, in the context that the ranker's own choices made, so that it learns how far to trust one."""
    loss = model.judge.direct.weight.sum() * 0  # a batch may have nothing to rank
    for turn in prediction.ranking.scores:
        right = (turn.log_p.exp() + 1e-20) * labels.allow(turn.candidates)
        found = segment_sum(right, turn.candidates.group, len(turn.log_other))
        loss = loss - torch.where(found > 0, found.clamp(min=1e-20).log(), turn.log_other).sum()
    return loss / len(prediction.pieces)
