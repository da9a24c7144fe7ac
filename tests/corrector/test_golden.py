"""The shipped release's events on varied pages, so that no change of the code alters them unnoticed.

After a deliberate change, or for a new release, record them again with `pytest tests/corrector --record-golden`.
"""

import json
import random
import re
from pathlib import Path

import pytest

from zhudag import Corrector, samples
from zhudag_events import Page

GOLDEN = Path(__file__).with_name("golden.jsonl")
MISREADINGS = [("ང", "ད"), ("པ", "བ"), ("བ", "པ"), ("ོ", "ེ"), ("་", ""), ("ུ", ""), ("ྱ", ""), ("ས", "་ས"), ("ི", "ིི")]


def damaged(text, rate, rng):
    for right, wrong in MISREADINGS:
        text = re.sub(right, lambda found, wrong=wrong: wrong if rng.random() < rate else found[0], text)
    syllables = text.split("་")
    for at in range(len(syllables) - 2):
        if rng.random() < rate / 8:
            first, second = syllables[at : at + 2]
            syllables[at : at + 2] = rng.choice([(second, first), (f"{first}་{first}", second), ("", second)])
    return "་".join(filter(None, syllables))


def pages():
    rng = random.Random(0)
    yield from map(Page.model_validate_json, samples.PAGES.read_bytes().splitlines())
    for path in sorted(samples.CLEAN.iterdir()):
        text = path.read_text("utf-8")
        for source, rate in (("typed", 0), ("typed", 0.02), ("ocr", 0.06), ("ocr", 0.25)):
            yield Page(id=f"{path.stem} {source} {rate}", source=source, text=damaged(text, rate, rng))
        first, second, third = damaged(text, 0.1, rng).splitlines()[:3]
        yield Page(id=f"{path.stem} line", source="ocr", text=second, before=first, after=third)
    yield Page(id="mantra", source="ocr", text="ཨོཾ་བཛྲ་སཏྭ་ཧཱུྃ། [12a] ཞེས་བརྗོད་པས་སདས་རྒྱས་ཐཾད་མཉེས།")
    yield Page(id="english", source="epub", text="May all beings have happiness and its causes.")


def outcome(event):
    edits = [[e.start, e.original, e.replacement, e.kind, e.tier, e.confidence] for e in event.edits]
    return {"id": event.id, "status": event.status, "error_rate": event.error_rate, "edits": edits}


def test_the_shipped_release_gives_the_recorded_events(request):
    found = [outcome(event) for event in Corrector("shipped", bf16=False).correct_pages(pages())]
    if request.config.getoption("--record-golden"):
        GOLDEN.write_text("".join(json.dumps(each, ensure_ascii=False) + "\n" for each in found), "utf-8")
    for actual, line in zip(found, GOLDEN.read_text("utf-8").splitlines(), strict=True):
        # Processors round differently, which can move a confidence by its last digit.
        assert actual == json.loads(line, parse_float=lambda number: pytest.approx(float(number), abs=0.011))
