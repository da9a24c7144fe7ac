"""Enters the wording that reviewers have settled into the n-gram table, and its new syllables into the lexicon."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from zhudag.model.features.ngrams import LEVELS, ORDER, WAYS, NgramTable, address, level_of
from zhudag.model.hashing import extend_hash, keys_of
from zhudag.model.lexicon import LONGEST, UNKNOWN
from zhudag.model.network import Network
from zhudag.text.view import Mask, View, segment
from zhudag_trainer.learning.examples import Example
from zhudag_trainer.learning.sampled_text import counts_of

_WEIGHT = 6  # uses in the corpus that one in the book itself is worth
_RECURRING = 2  # uses from which a syllable is worth an entry, and a phrase that is only partly settled is believed
_MOST_REPLACED = 0.05  # of the lexicon's entries, the rarest


def _tokens(examples: Sequence[Example]) -> tuple[View, Mask]:
    view = segment([example.mended for example in examples])
    offsets = np.cumsum([0, *(len(example.settled) for example in examples)])
    return view, np.concatenate([example.settled for example in examples])[offsets[view.page] + view.start]


def table_with_phrases(table: NgramTable, examples: Sequence[Example]) -> Tensor:
    """The buckets of a new table. A phrase that finds its bucket full displaces the rarest entry."""
    buckets = table.buckets.clone()
    if not examples:
        return buckets
    view, settled = _tokens(examples)
    syllables, sure, page = keys_of(view.tokens), torch.from_numpy(settled), torch.from_numpy(view.page)
    entries, ngrams, whole, partly = buckets.numpy().view(np.int16).reshape(-1, WAYS), syllables, sure, sure
    for n in range(ORDER):
        if n:
            ngrams, within = extend_hash(ngrams[:-1], syllables[n:]), page[:-n] == page[n:]
            whole, partly = whole[:-1] & sure[n:] & within, (partly[:-1] | sure[n:]) & within
        keys, uses = ngrams[partly].unique(return_counts=True)
        believed = (uses >= _RECURRING) | torch.isin(keys, ngrams[whole])
        keys, uses = keys[believed], uses[believed]
        levels = level_of(counts_of(table.level(keys)) + _WEIGHT * uses)
        homes, marks = address(keys, len(buckets))
        for home, mark, level in zip(homes.tolist(), marks.tolist(), levels.tolist(), strict=True):
            ranks = [-1 if entry & -LEVELS == mark else entry % LEVELS for entry in entries[home].tolist()]
            entries[home, ranks.index(min(ranks))] = mark | level
    return buckets


@torch.no_grad()
def widen_lexicon(model: Network, examples: Sequence[Example]) -> list[str]:
    """Let the model write the recurring syllables that it cannot yet, in place of its rarest. Returns them."""
    if not examples:
        return []
    view, settled = _tokens(examples)
    uses, syllables = Counter(np.array(view.tokens, object)[settled]), model.lexicon.syllables()
    known = set(syllables)
    new = [s for s, count in uses.most_common() if count >= _RECURRING and s not in known and len(s) <= LONGEST]
    rarest = range(len(syllables) - 1, round(len(syllables) * (1 - _MOST_REPLACED)), -1)
    places = dict(zip((entry for entry in rarest if syllables[entry] not in uses), new, strict=False))
    for entry, syllable in places.items():
        syllables[entry] = syllable
        for embedding in (model.encoder.identity, model.judge.entry):
            embedding.weight[entry] = embedding.weight[UNKNOWN]  # so it is read as it was before
        answers = model.encoder.answer_identity.weight
        answers[entry] = answers[rarest.stop :].mean(0)
    model.lexicon.letters.zero_()
    model.lexicon.fill(syllables[1:])
    model.eval()  # drops what was cached of the old lexicon
    return list(places.values())
