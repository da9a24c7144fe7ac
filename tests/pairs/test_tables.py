import csv
import gzip
import io
import json
import random

import pyarrow
import pyarrow.parquet
import pytest

from zhudag.errors import ZhudagError
from zhudag_trainer.data import records
from zhudag_trainer.pairs import Pair, load_pairs

TEXTS = [("བྱད་ཆུབ་སེམས་དཔའ།", "བྱང་ཆུབ་སེམས་དཔའ།"), ('སངསརྒྱས, "ཆོས"\nདང་ཚོགས།', 'སངས་རྒྱས, "ཆོས"\nདང་ཚོགས།')]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def as_json_lines(*objects):
    return "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in objects)


def texts(imported):
    return [(pair.noisy, pair.clean) for pair in imported.pairs]


@pytest.fixture
def load(tmp_path):
    def write_and_load(name, content, source="ocr"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_pairs(tmp_path / name, source)

    return write_and_load


TABLE = [("source", "target"), *TEXTS]
CSV = as_csv(TABLE)
JSON_LINES = as_json_lines(*({"source": noisy, "target": clean} for noisy, clean in TEXTS))
SAVED = {
    "plain.csv": CSV,
    "windows.CSV": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": "sep=;\n" + as_csv(TABLE, delimiter=";"),
    "tabs.tsv": as_csv(TABLE, delimiter="\t", quoting=csv.QUOTE_ALL),
    "titled.csv": "Proofreading, volume 3\n,\n\n" + CSV + ",\n\n",
    "padded.csv": as_csv([(" Source", "TARGET ", ""), *((f"{a} ", f" {b}", "") for a, b in TEXTS)]),
    "reordered.csv": as_csv([("", "target", "note", "source"), *((1, b, "x", a) for a, b in TEXTS)]),
    "joined.csv": "".join("\ufeff" + as_csv([TABLE[0], pair]) for pair in TEXTS),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "plain.jsonl": JSON_LINES,
    "windows.jsonl": "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "named.ndjson": as_json_lines(*({"Noisy": noisy, "CLEAN": clean} for noisy, clean in TEXTS)),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_same_pairs(load, name):
    imported = load(name, SAVED[name])
    assert (texts(imported), imported.dropped) == (TEXTS, [])
    assert imported.sha256 == load("reference.csv", CSV).sha256


def test_parquet(tmp_path):
    noisy, clean = zip(*TEXTS, ("ཀ།", None), strict=True)
    table = pyarrow.table({"Source": noisy, "target": clean, "doc": [7, 8, 9], "image": [b"\xff"] * 3})
    pyarrow.parquet.write_table(table, tmp_path / "pairs.parquet")
    imported = load_pairs(tmp_path / "pairs.parquet", "typed")
    assert texts(imported) == TEXTS
    assert [pair.doc for pair in imported.pairs] == ["7", "8"]
    assert imported.summary() == "kept 2 of 3 pairs; dropped 1: empty side (row 3)"

    pyarrow.parquet.write_table(table.drop_columns("target"), tmp_path / "pairs.parquet")
    with pytest.raises(ZhudagError, match="has the columns Source, doc, image"):
        load_pairs(tmp_path / "pairs.parquet")


def test_beside_noisy_and_clean_source_is_where_the_text_came_from(load):
    fields = {"id": "a/1", "doc": "a", "engine": "vision", "script": "uchen", "noisy": "ཀ་ཁ", "clean": "ཀ་ག"}
    line = as_json_lines({**fields, "source": "EPUB"})
    assert load("pairs.jsonl", line, None).pairs == [Pair(**fields, source="epub")]
    assert load("pairs.jsonl", line, "ocr").pairs == [Pair(**fields, source="ocr")]


def test_the_profile_is_never_guessed(load):
    with pytest.raises(ZhudagError, match=r"line 2: nothing says whether the text is OCR or typed\. Give --source"):
        load("pairs.csv", CSV, None)


def test_awkward_texts_survive_csv(load):
    rng = random.Random(0)
    pages = [f"ཀ{''.join(rng.choices(AWKWARD, k=30))}{number}" for number in range(200)]
    for delimiter in ",;\t":
        table = as_csv([TABLE[0], *zip(pages, pages, strict=True)], delimiter=delimiter)
        assert [pair.noisy for pair in load("pairs.csv", table).pairs] == pages


AWKWARD = "ཀགི་། ,;\t\"'\n\\"

BAD = {
    "headless.csv": (as_csv(TEXTS), "has no header"),
    "twice.csv": ("source,target,Target\nཀ,ཁ,ག\n", "two columns are named `target`"),
    "unquoted.csv": (CSV + "ཀ,ཁ,ག\n", "line 6: it has more cells than the header"),
    "unclosed.csv": (CSV + '"ཀ,ཁ\nག,ང\n', "line 6: unexpected end of data"),
    "utf16.csv": (CSV.encode("utf-16"), "not UTF-8"),
    "header-only.csv": ("source,target\n", "no usable pair: it is empty"),
    "question-marks.csv": ("source,target\n???,???\n", "no usable pair.*no Tibetan"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-20], "cannot be read"),
    "pages.jsonl": (as_json_lines({"id": "1", "source": "ocr", "text": "ཀ"}), "line 1: this is not a pair"),
    "cut.jsonl": (JSON_LINES[:-5], "line 2: Invalid JSON"),
    "array.json": ("[]", "line 1: this is a JSON array"),
    "deep.jsonl": ('{"noisy":' + "[" * 100_000, "line 1: Invalid JSON"),
    "number.jsonl": (as_json_lines({"noisy": 1, "clean": "ཀ"}), "line 1: noisy"),
    "pairs.parquet": (CSV, "cannot be read as Parquet"),
    "pairs.xlsx": ("PK", r"Save it as \.jsonl, \.csv"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_with_its_cause(load, name):
    content, cause = BAD[name]
    with pytest.raises(ZhudagError, match=f"{name}.*{cause}"):
        load(name, content)


def test_an_endless_line_is_refused(load, monkeypatch):
    monkeypatch.setattr(records, "MAX_LINE_CHARACTERS", 100)
    with pytest.raises(ZhudagError, match="line 3: over the limit of 100 characters"):
        load("pairs.jsonl", JSON_LINES + "x" * 200)


def test_what_is_dropped_is_reported_with_its_line(load):
    page, other = "སངས་རྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ།", "ཨོཾ་མ་ཎི་པདྨེ་ཧཱུཾ། ཞེས་བརྗོད་ཅིང་བསྔོ"
    rows = [
        (page, page),
        (page, " "),
        (page,),
        ("sangs rgyas", page),
        (page, other),
        (page, page[:8]),
        (page.replace("་", "༌"), page),
        (page * 6000, page * 6000),
        ("དད", "དང"),
    ]
    imported = load("pairs.csv", as_csv([TABLE[0], *rows]))
    assert texts(imported) == [rows[0], rows[-1]]
    assert imported.summary().split("; ") == [
        "kept 2 of 9 pairs",
        "dropped 2: empty side (line 3, line 4)",
        "dropped 1: no Tibetan (line 5)",
        "dropped 2: sides do not align (line 6, line 7)",
        "dropped 1: duplicate (line 8)",
        "dropped 1: too large (line 9)",
    ]
