import random
from collections import Counter

import pytest
import torch

from zhudag.model.candidates import Op
from zhudag.model.features.ngrams import LEVEL_STEP, NgramTable
from zhudag.model.hashing import EDGE, extend_hash
from zhudag_trainer.data.batches import HostBatch
from zhudag_trainer.data.corpus import CleanPage, Corpus, fold_of
from zhudag_trainer.data.labels import label
from zhudag_trainer.data.ngram_counts import build_tables
from zhudag_trainer.noise.confusions import Confusions
from zhudag_trainer.pairs import Pair

CLEAN = "དེ་ནས་བཅོམ་ལྡན་འདས་ནི་ན་གཡོ་བ་མེད།"


@pytest.mark.parametrize(
    ("given", "instead", "expected"),
    [
        ("ལྡན", "ལྡན", []),
        ("ལྡན", "ལྔན", [("ལྔན", Op.RESPELL, "ལྡན")]),
        ("ལྡན་འདས", "ལྡནའདས", [("ལྡནའདས", Op.SPLIT, "ལྡན")]),
        ("གཡོ", "ག་ཡོ", [("ག", Op.JOIN, "གཡོ")]),
        ("ལྡན་", "ལྡན་ཀུ་", [("ཀུ", Op.DELETE, None)]),
        ("བཅོམ་ལྡན", "ལྡན་བཅོམ", [("ལྡན", Op.SWAP, "བཅོམ")]),
        ("ལྡན་", "", [("བཅོམ", Op.INSERT, "ལྡན")]),
        ("ནི་ན", "ན", [("འདས", Op.INSERT, "ནི")]),
    ],
)
def test_labels(given, instead, expected):
    pairs = [Pair(noisy=CLEAN, clean=CLEAN), Pair(noisy=CLEAN.replace(given, instead), clean=CLEAN)]
    batch = HostBatch.of(0, pairs).to(torch.device("cpu"))
    labels = label(batch.noisy, batch)
    name = dict(zip(batch.clean.key.tolist(), batch.clean.view.tokens, strict=True))
    found = []
    for t, token in enumerate(batch.noisy.view.tokens):
        if labels.op[t] != Op.KEEP:
            found.append((token, int(labels.op[t]), name.get(int(labels.target[t]))))
        if labels.missing[t, 0, 0] != EDGE:
            found.append((token, Op.INSERT, name[int(labels.missing[t, 0, 0])]))
    assert found == expected


def test_confusions_reproduce_an_engine_on_new_syllables():
    confusions = Confusions([Pair(noisy="དད་ལ་ཡད་མི།", clean="དང་ལ་ཡང་མི།")] * 50)
    assert {confusions.misread("སོང་", random.Random(seed)) for seed in range(20)} == {"སོད་"}
    assert confusions.relative_error_rate("སོང་") > 1 > confusions.relative_error_rate("མི་")


def test_tables_count_ngrams_and_leave_out_each_fold():
    rng = random.Random(0)
    docs = {f"doc-{n}": rng.choices(["ཀ", "ཁ", "ག", "ང", "ཅ", "ཆ"], [20, 9, 5, 3, 2, 1], k=400) for n in range(8)}
    corpus = Corpus.of([(CleanPage(doc=doc, text="་".join(text)) for doc, text in docs.items())])
    key = dict(zip(corpus.syllables, corpus.keys, strict=True))
    table = NgramTable(1)
    for left_out, table.buckets in enumerate(build_tables(corpus, 2, 50_000, lambda: None)):
        texts = [text for doc, text in docs.items() if fold_of(doc, 2) != left_out]
        counts = Counter(trigram for text in texts for trigram in zip(text, text[1:], text[2:], strict=False))
        for trigram in ((a, b, c) for a in key for b in key for c in key):
            level = table.level(extend_hash(extend_hash(key[trigram[0]], key[trigram[1]]), key[trigram[2]])[None])
            if counts[trigram] > 1:
                assert abs((level - 1) * LEVEL_STEP - torch.tensor(counts[trigram]).log()) <= LEVEL_STEP / 2
            else:
                assert level == 0
