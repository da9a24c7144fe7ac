import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhudag.text import windows
from zhudag.text.sections import LONGEST, sections
from zhudag.text.view import Gap, segment
from zhudag_events import Page

seeded = settings(derandomize=True, deadline=None, max_examples=200)
texts = st.text(st.one_of(st.characters(min_codepoint=0x0F00, max_codepoint=0x0FDA), st.sampled_from("་། \n\r1a")))


def read(text):
    view = segment([text])
    return [(token, Gap(gap)) for token, gap in zip(view.tokens, view.gap, strict=True)]


def test_tokens_and_gaps():
    assert read("༄༅། །ན་མཿསརྦ་དང་། 12 ཤོག དེ\nནི་\r\nཀུན བ") == [
        ("།", Gap.SPACE),
        ("ན", Gap.TSHEG),
        ("མཿ", Gap.NONE),
        ("སརྦ", Gap.TSHEG),
        ("དང", Gap.TSHEG),
        ("།", Gap.FOREIGN),
        ("ཤོག", Gap.NONE),
        ("།", Gap.SPACE),
        ("དེ", Gap.BARE_LINE),
        ("ནི", Gap.LINE),
        ("ཀུན", Gap.SPACE),
        ("བ", Gap.END),
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("\u0f00་པ", "ཨོཾ་པ"),
        ("དང\u0f0c།", "དང་།"),
        ("སོ\u0f0e", "སོ། །"),
        ("\u0f43", "\u0f42\u0fb7"),
        ("ཀ\u0f73", "ཀ\u0f72\u0f71"),
        ("སངས༵་རྒྱ༷ས", "སངས་རྒྱས"),
        ("དེ་ནས་་་་ཀ", "དེ་ནས་ཀ"),
    ],
)
def test_encodings_of_one_spelling_look_alike(one, other):
    assert read(one) == read(other)


@seeded
@given(st.lists(texts, max_size=4))
def test_every_letter_is_in_one_token_that_maps_back(pages):
    view = segment(pages)
    rest = [list(page) for page in pages]
    for token, page, start, end in zip(view.tokens, view.page, view.start, view.end, strict=True):
        if token != "།":
            original = re.sub("[\u0f35\u0f37]", "", pages[page][start:end]).replace("\u0f00", "ཨོཾ")
            assert unicodedata.normalize("NFD", original) == token
        assert None not in rest[page][start:end]
        rest[page][start:end] = [None] * (end - start)
    assert not re.search("[\u0f40-\u0f84]", "".join(c for page in rest for c in page if c))


@seeded
@given(st.lists(texts, max_size=4))
def test_a_page_reads_the_same_in_any_batch(pages):
    view = segment(pages)
    assert list(zip(view.tokens, view.gap, strict=True)) == [token for page in pages for token in read(page)]


def test_cutting_keeps_the_offsets():
    view = segment(["ཀ", "1 སངསརྒྱས་ལ"]).cut(np.array([4]))
    assert view.tokens == ["ཀ", "སངས", "རྒྱས", "ལ"]
    assert (view.start.tolist(), view.end.tolist()) == ([0, 2, 5, 10], [1, 5, 9, 11])
    assert view.gap.tolist() == [Gap.END, Gap.CUT, Gap.TSHEG, Gap.END]


@settings(seeded, max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 2000), st.sampled_from([3, 11, 90, 5000])), min_size=1, max_size=3))
def test_each_token_is_decided_once_with_context_from_its_own_page(shapes):
    view = segment(["".join("ཀ།" if n % clause == 2 else "ཀ་" for n in range(size)) for size, clause in shapes])
    packed = windows.pack(view)
    assert (packed.token[packed.row] == np.arange(len(view))).all()
    assert np.bincount(packed.window[packed.token >= 0]).max() <= windows.SIZE
    token, padded = np.arange(len(view)), np.pad(packed.token, windows.SIZE, constant_values=-1)
    for step in (-windows.OVERLAP // 2 + 1, windows.OVERLAP // 2 - 1):
        on_page = np.pad(view.page, windows.SIZE, constant_values=-1)[token + step + windows.SIZE] == view.page
        assert (padded[packed.row + step + windows.SIZE] == token + step)[on_page].all()
    for window in np.unique(packed.window):
        assert len(set(view.page[packed.token[(packed.window == window) & (packed.token >= 0)]])) == 1


def test_windows_end_on_a_shad():
    is_shad = np.arange(3000) % 13 == 12
    spans = list(windows.spans(is_shad))
    assert len(spans) > 5
    assert all(is_shad[end - 1] for _, end in spans[:-1])


@pytest.mark.parametrize("unit", ["ཀ་ཁ། ", "ཀ་", "ཀ"])
def test_sections_cover_a_long_page_once(unit):
    page = Page(id="p", source="ocr", text=unit * 20_000, before="ག་" * 500, after="ང་")
    parts = sections(page)
    assert "".join(part.text[part.start : part.end] for part in parts) == page.text
    assert all(0 < part.end - part.start <= LONGEST for part in parts)
    assert [part.start + part.shift for part in parts[1:]] == [part.end + part.shift for part in parts[:-1]]
    assert parts[0].text.startswith("ག་")
    assert parts[-1].text.endswith("\nང་")
