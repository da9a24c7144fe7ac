import os
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhudag.ingest import InputError, read_entries, read_pages
from zhudag.ingest.readers import text as paging
from zhudag.ingest.readers.text import PAGE_CHARACTERS, paginate

CLAUSE = "བྱང་ཆུབ་སེམས་མཆོག་རིན་པོ་ཆེ། །"
TEXTS = st.text(st.sampled_from("ཀིྱ་།༔ \r\n\f\ufeffa") | st.characters(codec="utf-8"), max_size=120)
quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def saved(folder, text):
    path = folder / "text.txt"
    path.write_bytes(text.encode())
    return path


def test_a_short_file_is_one_typed_page_with_its_own_line_breaks(tmp_path):
    path = saved(tmp_path, " ཀ་\r\nཁ་\rག\n\n")
    os.utime(path, (0, 1_700_000_000.25))
    (page,) = read_pages([path])
    assert (page.text, page.source, page.revision, page.position) == (" ཀ་\r\nཁ་\rག\n\n", "typed", 1700000000250, 1)
    assert next(read_pages([path], "ocr")).source == "ocr"


def test_form_feeds_part_pages_and_blank_pages_keep_their_number(tmp_path):
    entries = list(read_entries([saved(tmp_path, "\ufeffཀ\n\fཁ\n\f\fག\f")]))
    assert [(entry.page.position, entry.line, entry.page.text) for entry in entries] == [
        (1, 1, "ཀ\n"),
        (2, 2, "ཁ\n"),
        (3, 3, ""),
        (4, 3, "ག"),
    ]
    assert (entries[1].page.before, entries[0].page.after) == ("ཀ\n", "ཁ\n\nག")


def test_long_text_is_cut_after_a_double_shad_and_carries_context(tmp_path):
    pages = list(read_pages([saved(tmp_path, CLAUSE * 2000)]))
    assert len(pages) == 7
    assert "".join(page.text for page in pages) == CLAUSE * 2000
    assert all(page.text.endswith("། །") and len(page.text) <= PAGE_CHARACTERS for page in pages)
    assert (pages[1].before, pages[1].after) == (pages[0].text[-200:], pages[2].text[:200])
    assert (pages[0].before, pages[-1].after) == ("", "")


@pytest.mark.parametrize("unit", ["ཀ་ཁ་ག་ང\r\n", "སྒྲུབ་", "སྒྲུ"])
def test_without_a_shad_the_cut_falls_at_a_line_break_a_tsheg_or_a_whole_stack(unit):
    pieces = list(paginate(["a" + unit * 9000]))
    assert len(pieces) > 2
    assert all(piece.endswith(unit) for piece in pieces)


@quick
@given(TEXTS, st.integers(1, 30))
def test_pieces_are_lossless_bounded_and_independent_of_chunks(text, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paging, "PAGE_CHARACTERS", 8)
        pieces = list(paginate(text[start : start + size] for start in range(0, len(text), size)))
        assert pieces == list(paginate([text]))
    assert "".join(pieces) == text
    assert all(len(piece.removesuffix("\f")) <= 8 and "\f" not in piece[:-1] for piece in pieces)


@quick
@given(TEXTS)
def test_entries_give_back_the_file(tmp_path_factory, text):
    entries = list(read_entries([saved(tmp_path_factory.getbasetemp(), text)]))
    assert "".join(entry.prefix + entry.page.text + entry.suffix for entry in entries) == text
    assert sum(entry.size for entry in entries) == len(text.encode())


def test_a_bad_byte_is_placed_and_no_page_of_its_file_is_given(tmp_path):
    path = tmp_path / "text.txt"
    path.write_bytes(f"{CLAUSE}\n".encode() * 3000 + b"\xe0\xbd\n")
    with pytest.raises(InputError, match=r"text\.txt, line 3001: this is not UTF-8"):
        next(read_pages([path]))


def test_memory_does_not_hold_the_file(tmp_path):
    path = saved(tmp_path, CLAUSE * 100_000)
    tracemalloc.start()
    characters = sum(len(page.text) for page in read_pages([path]))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert characters == len(CLAUSE) * 100_000
    assert peak < path.stat().st_size / 4


def test_only_a_form_feed_is_a_page_break(tmp_path):
    def breaks(text):
        return [page.break_before for page in read_pages([saved(tmp_path, text)])]

    assert breaks(CLAUSE * 400) == ["section", "none"]
    assert breaks(CLAUSE * 400 + "\f" + CLAUSE) == ["page", "none", "page"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_the_desktop_apps_single_file_is_read_by_its_page_numbers(tmp_path, encoding):
    text = f"\ufeff--- Page 1 ---\r\nཀ\r\nཁ\r\n--- Page 2 ---\r\n--- Page 4 ---\r\n{CLAUSE * 1000}\r\n--- Page 5 ---"
    (path := tmp_path / "book.txt").write_bytes(text.encode(encoding))
    entries = list(read_entries([path]))
    found = [(entry.page.label, entry.page.text) for entry in entries]
    assert found == [("1", "ཀ\r\nཁ"), ("2", ""), ("4", CLAUSE * 1000), ("5", "")]
    assert {(entry.page.source, entry.encoding) for entry in entries} == {("ocr", encoding)}
    assert "".join(entry.prefix + entry.page.text + entry.suffix for entry in entries) == text


def test_markdown_is_kept_as_it_is_with_its_notes_and_links_set_apart(load):
    text = "# ཀ\n\nཁ[^1]་[ག](#ང) **ཅ**\n\n[^1]: ཆ།\n"
    (page,), _ = load("book.md", text)
    assert page.text == text
    found = [(text[span.start : span.end], span.role) for span in page.spans]
    assert found == [("[^1]", "note"), ("](#ང)", "marked"), ("[^1]: ཆ།", "note")]
