"""The demo's sample: `clean/` has traditional prayers, and `prayers.jsonl` is what Tesseract read in their print.

`witnesses.jsonl` is what it read in two other prints of them. `scripts/make_sample.py` makes both from `clean/`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from rapidfuzz.distance import Levenshtein

from zhudag_events import ApplyTier, EditEvent, Page, apply

PAGES = Path(__file__).with_name("prayers.jsonl")
WITNESSES = Path(__file__).with_name("witnesses.jsonl")
CLEAN = Path(__file__).with_name("clean")


def clean_text(page_id: str) -> str:
    """What was typeset for the sample's page."""
    return (CLEAN / f"{page_id.removeprefix('sample/')}.txt").read_text(encoding="utf-8")


def distance(text: str, clean: str) -> int:
    """The number of wrong, missing and extra characters, white space aside."""
    return Levenshtein.distance("".join(text.split()), "".join(clean.split()))


def count_errors(results: Sequence[tuple[Page, EditEvent]]) -> dict[ApplyTier, int]:
    """The wrong characters left in the sample's pages after applying each tier."""
    return {
        tier: sum(distance(apply(page.text, event, tier), clean_text(page.id)) for page, event in results)
        for tier in get_args(ApplyTier)
    }
