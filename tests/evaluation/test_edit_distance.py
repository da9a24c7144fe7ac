import json
import lzma
import random
import runpy
from itertools import islice
from pathlib import Path

import pytest
from rapidfuzz.distance import Levenshtein

from zhudag_trainer.evaluation.edit_distance import PageScorer
from zhudag_trainer.evaluation.metrics import on_clean_side, rates

SHARED = Path(__file__).parents[3] / "shared"
THEIR_NAMES = {"ser": "ser_out", "cer": "cer_out", "false_alarms_per_10k": "changes_per_10k"}


def half_corrected(noisy, clean, chance):
    """Half of the character errors mended, and some new ones."""
    pieces = []
    for _, start, end, clean_start, clean_end in Levenshtein.opcodes(noisy, clean):
        pieces.append(chance.choice([noisy[start:end], clean[clean_start:clean_end]]))
    return "".join(character for character in "".join(pieces) if chance.random() > 0.01)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared")
@pytest.mark.parametrize("name", ["woodblock", "manuscript", "typed", "clean-mantras"])
def test_the_figures_agree_with_the_reference_scorer(name):
    score = runpy.run_path(SHARED / "tools/score.py")["score"]
    with lzma.open(SHARED / f"data/dev/{name}.jsonl.xz") as lines:
        pairs = [json.loads(line) for line in islice(lines, 12)]
    pairs.append({side: "\n".join(pair[side] for pair in pairs[:6]) for side in ("noisy", "clean")})  # a long page
    chance = random.Random(0)
    for pair in pairs:
        output = half_corrected(pair["noisy"], pair["clean"], chance)
        counts = PageScorer(pair["noisy"], pair["clean"]).measure(output)
        ours, theirs = rates(counts + on_clean_side(counts)), score([(pair["noisy"], output, pair["clean"])])
        for rate in (*THEIR_NAMES, "ser_cut", "cer_cut", "helpful", "harmful", "pages_worse"):
            assert (ours[rate] or 0) == theirs[THEIR_NAMES.get(rate, rate)], rate


def test_bdrc_s_cer_caps_each_page_and_weighs_pages_alike():
    looping, long = ("ཀ་" * 50, "ཀ་"), ("ཀ་" * 49 + "ཁ་", "ཀ་ ་\n" * 50)
    first, second = (PageScorer(noisy, clean).measure(noisy) for noisy, clean in (looping, long))
    found = rates(first + second)
    assert (found["cer"], found["cer_bdrc"]) == (round(100 * 99 / 102, 2), 50.5)
