"""Retrieval, alignment and independence, which need only the first stage of the shipped release."""

import random
import re
from itertools import pairwise

import numpy as np
import pytest
import torch

from zhudag import samples
from zhudag.model.tokens import PageInputs, Tokens
from zhudag.releases.manifest import SHIPPED, load_release
from zhudag.rules.checking import check
from zhudag.text.view import segment
from zhudag.witnesses.alignment import align
from zhudag.witnesses.base_text import base_text
from zhudag.witnesses.collation import collate
from zhudag.witnesses.packed import PackedTexts
from zhudag.witnesses.retrieval import retrieve
from zhudag.witnesses.seeds import pack, unpack
from zhudag_events import Page

SUTRA = samples.clean_text("heart-sutra") + samples.clean_text("dedication")


@pytest.fixture(scope="module")
def model():
    return load_release(SHIPPED).model


def cells_of(text):
    whole = PackedTexts([pack([text])[0].tobytes()])
    return PackedTexts([whole.packed[start:end].tobytes() for start, end in pairwise(whole.starts)])


def misread(text, rate, seed):
    """As OCR does: in patches, losing tshegs and vowels most of all."""
    rng = random.Random(seed)
    patches = [(patch, 2 * rate * rng.random()) for patch in re.findall(".{1,12}", text, re.S)]
    return "".join(
        rng.choice(["", "", "ད"] if letter > "་" else [""])
        if rng.random() < own * (1.7 if letter == "་" else 0.8)
        else letter
        for patch, own in patches
        for letter in patch
    )


def found(index, text):
    """The share of the text's syllables that each witness runs beside."""
    cells = cells_of(text)
    count, beside = len(cells.bounds) - 1, {}
    for passage in retrieve(index, cells, np.array([0, count])):
        name = index.cite(passage.position + len(passage.text) // 2)[0]
        beside.setdefault(name, set()).update(range(passage.first, passage.last))
    return {name: len(own) / count for name, own in beside.items()}


def speakers(model, index, text):
    """The witnesses that count as independent of the page and of each other."""
    page = Page(id="page", source="ocr", text=text)
    with torch.inference_mode():
        base = base_text(
            model(Tokens.of(check(segment([text]), [text]), model.device), PageInputs([page], [0], model.device))
        )
    collation = collate(base, retrieve(index, base.drafted, base.bounds), model.ngrams)
    middles = collation.position + np.diff(collation.texts.bounds) // 2
    return {index.cite(position)[0] for position in middles[collation.total(collation.covered) > 30].tolist()}


@pytest.mark.parametrize("seed", range(5))
def test_a_parallel_is_found_through_a_quarter_of_wrong_characters(index_of, work, seed):
    index = index_of(lhasa=[work(n, 450) for n in range(30)])
    assert found(index, misread(work(7, 450), 0.25, seed))["lhasa"] > 0.8


def test_a_page_is_followed_across_the_witness_s_pages_and_past_lost_text(index_of, work):
    text = work(1, 600)
    index = index_of(lhasa=[text[:900], text[900:]])
    assert found(index, text[300:1200] + text[1400:2000]) == {"lhasa": 1}


def test_a_page_may_span_two_works_and_quote_a_third(index_of, work):
    index = index_of(first=work(1), second=work(2), quoted=work(3))
    shares = found(index, work(1)[-600:] + work(9, 100) + work(3)[400:520] + work(8, 100) + work(2)[:600])
    assert shares.keys() == {"first", "second", "quoted"}
    assert shares["quoted"] < 0.15 < min(shares["first"], shares["second"])


def test_in_formulaic_text_the_true_parallel_comes_first(index_of, work):
    def litany(seed):
        return "".join(work(0, 14) + work(100 * seed + n, 3) for n in range(20))

    index, cells = index_of(sutra=[litany(seed) for seed in range(1, 60)]), cells_of(litany(50))
    best = retrieve(index, cells, np.array([0, len(cells.bounds) - 1]))[0]
    assert index.cite(best.position + len(best.text) // 2)[1] == "50a"
    assert best.last - best.first > 300


@pytest.mark.parametrize(
    ("witness", "expected"),
    [
        ("བདག་གིས་སྦྱིན་སོགས་བགྱིས་པའི་བསོད་ནམས", "བདག|གིས|སྦྱིན|སོགས|བགྱིས|པའི|བསོད|ནམས"),
        ("བདག་གིསསྦྱནསོགས་བགྱིས་བའི་བསོད་ནམས", "བདག|གིས|སྦྱན|སོགས|བགྱིས|བའི|བསོད|ནམས"),
        ("བདག་གིས་སྦྱིན་པ་ལ་སོགས་བགྱིས་བསོད་ནམས", "བདག|གིས|སྦྱིན་པ་ལ|སོགས|བགྱིས||བསོད|ནམས"),
        ("ཀ་ཁ་བདག་གིས་སྦྱིན་སོགས་བགྱིས་པའི་བསོད་ནམས་ཀྱིས", "བདག|གིས|སྦྱིན|སོགས|བགྱིས|པའི|བསོད|ནམས"),
    ],
)
def test_a_witness_is_divided_among_the_page_s_syllables(witness, expected):
    passage = PackedTexts([pack([witness])[0].tobytes()])
    spans = align(cells_of("བདག་གིས་སྦྱིན་སོགས་བགྱིས་པའི་བསོད་ནམས"), passage, np.array([0]), np.array([8]))
    assert "|".join(unpack(passage.plain[start:end]) for start, end in zip(*spans, strict=True)) == expected


def test_a_copy_or_a_light_revision_is_no_witness_but_another_reading_is(model, index_of):
    page = misread(SUTRA, 0.06, 1)
    revised = SUTRA[: SUTRA.index("བཅོམ")] + page[page.index("བཅོམ") :].replace("\n", " ")
    index = index_of(copy=page, revised=revised, second=misread(SUTRA, 0.06, 2), typed=SUTRA)
    assert speakers(model, index, page) == {"second", "typed"}


def test_two_copies_of_one_witness_count_once(model, index_of):
    second = misread(SUTRA, 0.06, 2)
    index = index_of(second=second, again=second.replace("བཅོམ", "ལྕོམ", 1))
    assert len(speakers(model, index, misread(SUTRA, 0.06, 1))) == 1


def test_a_clean_page_is_not_its_own_witness_either(model, index_of):
    assert speakers(model, index_of(own=SUTRA), SUTRA) == set()
