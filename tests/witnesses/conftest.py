import random

import pytest

from zhudag import samples
from zhudag.text.view import segment
from zhudag.witnesses import build_index
from zhudag_events import Page

SYLLABLES = sorted(set(segment([path.read_text("utf-8") for path in samples.CLEAN.iterdir()]).tokens) - {"།"})


@pytest.fixture
def work():
    """Makes the text of an imaginary work: legal syllables in an order that follows from the seed."""

    def make(seed, syllables=300):
        rng = random.Random(seed)
        return "".join(rng.choice(SYLLABLES) + ("། " if n % 9 == 8 else "་") for n in range(syllables))

    return make


@pytest.fixture
def index_of(tmp_path_factory):
    """Indexes each keyword's text, or list of pages, as a volume of that name."""

    def make(**volumes):
        pages = [
            Page(id=f"{name}/{number}", source="ocr", volume=name, label=f"{number}a", text=text)
            for name, texts in volumes.items()
            for number, text in enumerate([texts] if isinstance(texts, str) else texts, 1)
        ]
        return build_index(pages, tmp_path_factory.mktemp("index") / "index")

    return make
