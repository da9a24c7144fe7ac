import gzip
import lzma
import random
import tracemalloc
from contextlib import suppress
from pathlib import Path

import pytest

from zhudag.ingest import InputError, read_pages

PAGES = ["བྱང་ཆུབ་སེམས་མཆོག་རིན་པོ་ཆེ། །\nམ་སྐྱེས་པ་རྣམས་སྐྱེ་གྱུར་ཅིག", "སྐྱེས་པ་ཉམས་པ་མེད་པ་དང་། །", "གོང་ནས་གོང་དུ་འཕེལ་བར་ཤོག <&>"]
SOURCES = {
    ".txt": "typed",
    ".md": "typed",
    ".zip": "ocr",
    ".docx": "typed",
    ".jsonl": "ocr",
    ".csv": "typed",
    ".parquet": "ocr",
    ".xml": "typed",
    ".hocr": "ocr",
    ".epub": "epub",
    ".pdf": "pdf",
}
SAMPLES = Path(__file__).parents[3] / "shared/samples"
REAL = {
    "quartz-spaced-cmap-p1.pdf": (1, "རྡོ་རྗེ་རྣལ་འབྱོར་མའི་སྒྲུབ་ཐབས"),
    "TI1461-01-001.patched.pdf": (1, "བསྒོམས་པ་ལས་བྱུང་བ"),
    "TI1461-01-001.pdf": (0, "broken font map"),
    "issue16-p1.pdf": (0, "broken font map"),
    "noToUnicode.pdf": (0, "broken font map"),
    "withnames.pdf": (0, "legacy font"),
    "Prayer_to_Marpa_Lotsawa.epub": (3, "དངོས། །\nདཔལ་དགྱེས་མཛད"),
    "eText-example-Volume-8-Tsele-367.xml": (1, "༣༦༧༽ ༄། བྱ་བཏང"),
    "tibetan_preserve.xml": (3, "ཨོཾ་སྭ་སྟི།"),
    "google_vision_36940497.json": (1, "\nལུགས་བཞི་ཡོ\n"),
    "hocr_google_books_W1KG10193_I1KG10195_00000010.html": (1, "* བདེན་གཉས་ཤོང་རྟ་ གཙོ\n2\n"),
    "hocr_internet_archive_W22084_v1.html": (16, "བཅོམ་ལྡནའདས་"),
    "pagexml_transkribus_stok_37990016.xml": (1, "།སྙོམས་\nཔར་ཞུགས"),
}


@pytest.mark.parametrize("suffix", SOURCES)
def test_each_format_gives_its_pages_with_their_source_and_context_packed_or_not(load, make, suffix):
    content = make.FORMATS[suffix](PAGES)
    pages, errors = load(f"volume{suffix}", content)
    assert ([page.text for page in pages], errors) == (PAGES, [])
    assert {page.source for page in pages} == {SOURCES[suffix]}
    assert (pages[1].before, pages[1].after) == (PAGES[0], PAGES[2])
    assert {page.source for page in load(f"volume{suffix.upper()}", content, "epub")[0]} == {"epub"}
    for packed, _ in (
        load(f"volume{suffix}.gz", gzip.compress(content)),
        load(f"volume{suffix}.xz", lzma.compress(content)),
    ):
        assert [(page.id, page.text) for page in packed] == [(page.id, page.text) for page in pages]


@pytest.mark.parametrize("suffix", SOURCES)
def test_a_damaged_file_gives_pages_or_a_fault_and_nothing_else(tmp_path, make, suffix):
    whole, chance, path = make.FORMATS[suffix](PAGES), random.Random(0), tmp_path / f"volume{suffix}"
    refused = 0
    for _ in range(60):
        content = bytearray(whole[: chance.choice([len(whole), chance.randint(1, len(whole))])])
        for _ in range(chance.randrange(4)):
            content[chance.randrange(len(content))] = chance.randrange(256)
        path.write_bytes(content)
        refused += 1
        with suppress(InputError):
            assert list(read_pages([path]))
            refused -= 1
    assert refused


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet", ".xml", ".hocr"])
def test_ten_times_the_pages_take_no_more_memory(tmp_path, make, suffix):
    def peak(count):
        path = tmp_path / f"volume{suffix}"
        path.write_bytes(make.FORMATS[suffix](["\n".join([PAGES[1] * 16] * 2)] * count))
        tracemalloc.start()
        assert sum(1 for _ in read_pages([path])) == count
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)  # imports
    assert peak(700) < 1.5 * peak(70)


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the real files in ../shared/samples")
@pytest.mark.parametrize("name", REAL)
def test_a_real_file_gives_its_pages_or_the_right_diagnosis(name):
    count, expected = REAL[name]
    errors = []
    pages = list(read_pages([SAMPLES / name], report=errors.append))
    assert (len(pages), len(errors)) == (count, not count)
    assert expected in "".join([*map(str, errors), *(page.text for page in pages)])


def test_a_page_converted_from_wylie_outranks_the_unconverted_one(tmp_path):
    (path := tmp_path / "a.txt").write_text("byang chub\fཀ", encoding="utf-8")
    pairs = zip(read_pages([path]), read_pages([path], wylie=True), strict=True)
    assert [(new.id == old.id, new.revision - old.revision) for old, new in pairs] == [(True, 1), (True, 0)]
