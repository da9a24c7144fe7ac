import io
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhudag.ingest import read_pages
from zhudag.writers.corrected import CorrectedPage
from zhudag.writers.tei import write_tei
from zhudag_events import Edit, Page, TextMismatchError

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
TEXTS = st.text(st.sampled_from('ཀིྱ་། \t\r\n\f\0<&]>"\ufeff\uffff\x85𐀀'), max_size=20)


def edit(text, start, end, replacement, tier="confident"):
    span = {"start": start, "end": end, "original": text[start:end]}
    return Edit(**span, replacement=replacement, kind="spelling", stage="model", confidence=0.9, tier=tier)


def some_edits(data, text):
    """Each writes an X, and keeps its line breaks."""
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=6)))
    spans = zip(cuts[::2], cuts[1::2], strict=False)
    return [edit(text, a, b, "X" + re.sub("[^\n\r\f\x85]", "", text[a:b])) for a, b in spans]


def spliced(text, edits):
    for one in reversed(edits):
        text = text[: one.start] + one.replacement + text[one.end :]
    return text


def written(pages):
    write_tei(out := io.BytesIO(), "A <title>\0", [CorrectedPage(*page) for page in pages])
    return out.getvalue()


def saved(folders, content):
    path = folders.getbasetemp() / "text.xml"
    path.write_bytes(content)
    return [path]


def test_bdrcs_shape():
    text = "བྱད་ཆུཔ\nཀཀཀ"
    edits = [edit(text, 2, 3, "ང"), edit(text, 6, 7, "བ", "suggested"), edit(text, 8, 11, None, "flagged")]
    content = written(
        [(Page(id="1", source="ocr", text=text, label='1"a'), edits), (Page(id="2", source="ocr", text=""), [])]
    )
    assert ElementTree.fromstring(content).findtext(".//{*}title") == "A <title>\ufffd"
    assert content.decode().split('preserve">\n')[1].split("</p>")[0].splitlines() == [
        "<pb n='1\"a'/>",
        '<lb/>བྱ<choice><orig>ད</orig><corr>ང</corr></choice>་ཆུ<choice><orig>པ</orig><corr cert="low">བ</corr></choice>',
        "<lb/>ཀཀཀ",
        "<pb/>",
    ]


def test_a_carriage_return_is_a_line_end_even_where_an_edit_divides_it_from_its_line_feed():
    text = "ཀ\r\nཁ\rག\r\nང"
    content = written([(Page(id="1", source="ocr", text=text), [edit(text, 5, 7, "ཅ\r")])]).decode()
    assert "<lb/>ཀ\n<lb/>ཁ\n<lb/><choice><orig>ག</orig><corr>ཅ</corr></choice>\n<lb/>ང\n</p>" in content


def test_an_edit_for_another_text_is_refused():
    with pytest.raises(TextMismatchError):
        written([(Page(id="1", source="ocr", text="ཀ"), [edit("ཁ", 0, 1, "ག")])])


@quick
@given(st.lists(TEXTS, min_size=1, max_size=3), st.data())
def test_orig_gives_back_the_input_and_corr_the_correction(tmp_path_factory, texts, data):
    texts = [re.sub("\r\n?", "\n", text) for text in texts]
    pages = [(Page(id="-", source="ocr", text=text), some_edits(data, text)) for text in texts]
    content = written(pages)
    corrected = [spliced(page.text, edits) for page, edits in pages]
    assert [page.text for page in read_pages(saved(tmp_path_factory, content))] == corrected
    as_it_arrived = re.sub(rb"<corr>.*?</corr>|</?choice>|</?orig>", b"", content)
    assert [page.text for page in read_pages(saved(tmp_path_factory, as_it_arrived))] == texts
