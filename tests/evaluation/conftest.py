import re

import pytest

from zhudag_events import Edit, EditEvent, Profile, text_sha256
from zhudag_trainer.evaluation.page_counts import CorrectedPair
from zhudag_trainer.pairs import Pair

# [old>new], [old>new|0.6] or [old>new|0.6|rules]. A new of ? is a flag, and 0.9 or more is confident.
MARKUP = re.compile(r"\[([^>\]]*)>([^|\]]*)(?:\|([\d.]+))?(?:\|(\w+))?\]")


def _marked_up(markup):
    edits = []
    for found in MARKUP.finditer(markup):
        old, new, confidence = found[1], None if found[2] == "?" else found[2], float(found[3] or 0.95)
        start = len(MARKUP.sub(r"\1", markup[: found.start()]))
        tier = "flagged" if new is None else "confident" if confidence >= 0.9 else "suggested"
        change = {"start": start, "end": start + len(old), "original": old, "replacement": new}
        edits.append(Edit(**change, kind="spelling", stage=found[4] or "model", confidence=confidence, tier=tier))
    text = MARKUP.sub(r"\1", markup)
    about = {"id": "p", "revision": 0, "event_id": "e", "model": "marked-up", "profile": Profile(name="ocr")}
    return text, EditEvent(**about, text_sha256=text_sha256(text), status="edited" if edits else "clean", edits=edits)


@pytest.fixture(scope="session")
def case():
    """A case from its two sides, each with the corrector's edits marked up in it."""

    def build(noisy, clean, test_set="set", **labels):
        (noisy, event), (clean, clean_event) = _marked_up(noisy), _marked_up(clean)
        return CorrectedPair(test_set, Pair(noisy=noisy, clean=clean, **labels), event, clean_event)

    return build
