import io
import json
import os
import sys
from pathlib import Path

import pytest

from zhudag_events import EditEvent, revert

pytestmark = pytest.mark.usefixtures("fake_corrector")

NOISY = "བྱད་ཆུཔ་ཀཀཀ།"
MENDED = "བྱང་ཆུཔ་ཀཀཀ།"


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())


def read(name):
    return Path(name).read_bytes().decode()


def records(*texts):
    return "".join(json.dumps({"id": f"p{n}", "source": "ocr", "text": text}) + "\n" for n, text in enumerate(texts))


def files():
    return sorted(path.name for path in Path().iterdir())


def test_jsonl_has_each_pages_event_and_text_in_input_order(zhudag):
    texts = [NOISY, "ཀ།\u2028ཁ།", "English", *[NOISY] * 5]
    write("in.jsonl", records(*texts))
    result = zhudag("correct", "in.jsonl", "-o", "out.JSONL")
    lines = [json.loads(line) for line in read("out.JSONL").splitlines()]
    assert (result.status, result.out) == (0, "")
    assert [line["id"] for line in lines] == [f"p{n}" for n in range(8)]
    assert set(lines[0]) == {*EditEvent.model_fields, "text"}
    assert lines[0]["text"] == MENDED
    assert [revert(line["text"], EditEvent.model_validate(line)) for line in lines] == texts
    assert "p2: skipped: not Tibetan" in result.err
    assert "8 pages read as ocr: 6 edited, 1 clean, 1 skipped. Edits: 6 confident, 6 suggested, 6 flagged" in result.err


@pytest.mark.parametrize(("tier", "text"), [("none", NOISY), ("confident", MENDED), ("suggested", "བྱང་ཆུབ་ཀཀཀ།")])
def test_apply_chooses_the_edits(zhudag, tier, text):
    write("in.txt", NOISY)
    assert zhudag("correct", "in.txt", "--apply", tier).out == text


def test_text_comes_back_byte_for_byte_apart_from_the_edits(zhudag):
    text = f"\ufeff{NOISY}\r\n\f\fEnglish\x1b[0m\r\f{NOISY * 3000} \n\f"
    write("in.txt", text)
    assert zhudag("correct", "in.txt", "-o", "out.txt").status == 0
    assert read("out.txt") == text.replace("བྱད", "བྱང")
    assert read("in.txt") == text


def test_form_feeds_part_files_and_records_in_text(zhudag):
    write("v/1.txt", "ཀ\f")
    write("v/2.txt", "\ufeffཁ\n")
    write("v/3.txt", "ག")
    write("v/4.jsonl", records("ང", "ཅ"))
    assert zhudag("correct", "v").out == "ཀ\fཁ\n\fག\fང\fཅ"


def test_a_pipe_gets_the_inputs_form_unless_told_otherwise(zhudag, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(records(NOISY).encode())))
    assert json.loads(zhudag("correct", "-").out)["text"] == MENDED
    write("in.txt", f"ཀ\n\f{NOISY}")
    line = zhudag("correct", "in.txt", "--format", "jsonl", "--source", "OCR").out.splitlines()[0]
    assert json.loads(line)["profile"]["name"] == "ocr"
    heading, row, *_ = zhudag("correct", "in.txt", "--format", "edits").out.splitlines()
    assert heading == "in.txt, page 2  3 edits"
    assert row.split() == ["2", "confident", "0.90", "spelling", "[བྱད་", "→", "བྱང་]", "ཆུཔ་ཀཀཀ།"]


@pytest.mark.parametrize(
    ("source", "out"),
    [("v/in.txt", "v/in.txt"), ("v", "v/in.txt"), ("v", "soft.txt"), ("v", "hard.txt"), ("-", "v/in.txt")],
)
def test_an_input_is_never_overwritten(zhudag, monkeypatch, source, out):
    write("v/in.txt", NOISY)
    Path("soft.txt").symlink_to("v/in.txt")
    Path("hard.txt").hardlink_to("v/in.txt")
    with Path("v/in.txt").open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        result = zhudag("correct", source, "-o", out)
    assert result.status == 1
    assert "is one of the inputs" in result.err
    assert read("v/in.txt") == NOISY


def test_an_input_is_never_appended_to(zhudag, monkeypatch):
    write("in.txt", NOISY)
    with Path("in.txt").open("a") as stdout, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stdout)
        assert zhudag("correct", "in.txt").status == 1
    assert read("in.txt") == NOISY


def test_an_interrupted_run_leaves_the_old_result_and_no_litter(zhudag):
    write("in.jsonl", records(*[NOISY] * 7, "fail"))
    write("out.jsonl", "old")
    assert zhudag("correct", "in.jsonl", "-o", "out.jsonl").status == 130
    assert (read("out.jsonl"), files()) == ("old", ["in.jsonl", "out.jsonl"])


def test_a_whole_run_replaces_the_old_result_and_keeps_it_private(zhudag):
    write("in.txt", NOISY)
    write("out.txt", "old")
    Path("out.txt").chmod(0o600)
    zhudag("correct", "in.txt", "-o", "out.txt")
    assert (read("out.txt"), Path("out.txt").stat().st_mode & 0o777) == (MENDED, 0o600)


def test_a_bad_line_fails_the_run_but_loses_no_page_and_replaces_no_result(zhudag):
    write("in.jsonl", records(NOISY) + "{oops\n" + records("ཀ", "ཁ"))
    result = zhudag("correct", "in.jsonl", "-o", "out.txt")
    assert result.status == 1
    assert "in.jsonl, line 2: this is not valid JSON" in result.err
    assert read("out.txt") == f"{MENDED}\fཀ\fཁ"

    write("out.txt", "old")
    assert "out.partial-1.txt" in zhudag("correct", "in.jsonl", "-o", "out.txt").err
    assert (read("out.txt"), read("out.partial-1.txt")) == ("old", f"{MENDED}\fཀ\fཁ")


@pytest.mark.parametrize(
    ("source", "out", "cause"),
    [
        ("missing.txt", "out.txt", "missing.txt: No such file"),
        ("in.txt", "nowhere/out.txt", "its folder exists"),
        (".", "results/", "is within the input"),
        ("in.txt", "in.txt/", "is a file"),
        ("in.txt", "my.sqlite", "give --store"),
        ("in.txt", "out.pdf", "Cannot write .pdf"),
    ],
)
def test_a_run_that_cannot_start_says_why_and_writes_nothing(zhudag, source, out, cause):
    write("in.txt", NOISY)
    result = zhudag("correct", source, "-o", out)
    assert (result.status, files()) == (1, ["in.txt"])
    assert cause in result.err


def test_a_named_pipe_is_written_to_and_not_replaced(zhudag):
    write("in.txt", NOISY)
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert zhudag("correct", "in.txt", "-o", "pipe").status == 0
        assert pipe.read().decode() == MENDED


def test_a_page_on_which_the_corrector_fails_is_reported_and_stops_no_other(zhudag):
    texts = [NOISY, "poison", *[NOISY] * 5, "poison", NOISY]
    write("in.jsonl", records(*texts))
    result = zhudag("correct", "in.jsonl", "-o", "out.jsonl", "--store", "my.sqlite")
    lines = [json.loads(line) for line in read("out.jsonl").splitlines()]
    assert [line["text"] for line in lines] == [text.replace(NOISY, MENDED) for text in texts]
    assert [line["id"] for line in lines if line["status"] == "skipped"] == ["p1", "p7"]
    assert result.status == 1
    assert "p7: the corrector failed on this page (IndexError: no such syllable)" in result.err


def test_a_reason_to_hold_back_names_a_few_pages_and_counts_the_rest(zhudag):
    write("in.jsonl", records(*["ཨིན།"] * 20, NOISY))
    result = zhudag("correct", "in.jsonl")
    assert (result.status, result.err.count("It is Dzongkha.")) == (0, 6)
    assert "20 pages in all were held back" in result.err
    assert "The engine noted" not in result.err  # that the volume is Dzongkha is our own finding
    assert "1 edited, 20 held back" in result.err


def test_furniture_is_removed_without_the_other_suggestions(zhudag):
    write("in.txt", f"༡༢\n{NOISY}")
    assert zhudag("correct", "in.txt").out == f"༡༢\n{MENDED}"
    assert zhudag("correct", "in.txt", "--remove-furniture", "--store", "s", "--format", "text").out == f"\n{MENDED}"
    assert zhudag("correct", "in.txt", "--remove-furniture", "--apply", "none").out == f"\n{NOISY}"
    assert "give --source ocr" in zhudag("correct", "in.txt", "--remove-furniture").err
    assert "give --source ocr" not in zhudag("correct", "in.txt", "--remove-furniture", "--source", "ocr").err
    assert zhudag("export", "--store", "s", "--remove-furniture").out == f"\n{NOISY}"
    assert zhudag("export", "--store", "s", "--remove-furniture", "--apply", "confident").out == f"\n{MENDED}"


@pytest.mark.parametrize("command", [("correct", "in.txt"), ("export", "--store", "mine", "--format", "text")])
@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("other.store", "names a database"),
        ("link.txt", "names a database"),
        ("other.store-wal", "names a database"),
        ("new.sqlite3", "names a database"),
        ("terms.txt", "`protected`"),
        ("settings.toml", "`config`"),
        ("release/README", "belongs to a release"),
    ],
)
def test_no_option_lets_a_result_replace_a_file_that_zhudag_works_from(zhudag, monkeypatch, command, out, cause):
    for name in "in.txt", "terms.txt", "release/release.json", "release/README":
        write(name, NOISY)
    write("settings.toml", 'protected = "terms.txt"')
    monkeypatch.setenv("ZHUDAG_CONFIG", "settings.toml")
    for store in "mine", "other.store":
        zhudag("correct", "in.txt", "--store", store)
    Path("link.txt").symlink_to("other.store")
    before = Path(out).exists() and Path(out).read_bytes()
    result = zhudag(*command, "-o", out, "--overwrite")
    assert (result.status, cause in result.err) == (1, True)
    assert (Path(out).exists() and Path(out).read_bytes()) == before


@pytest.mark.parametrize("content", [b"\x89PNG\r\n", b"%PDF-1.4", b"PK\3\4"])
def test_a_file_of_another_kind_is_replaced_only_when_asked(zhudag, content):
    write("in.txt", NOISY)
    Path("scan").write_bytes(content)
    assert "--overwrite" in zhudag("correct", "in.txt", "-o", "scan").err
    assert Path("scan").read_bytes() == content
    assert (zhudag("correct", "in.txt", "-o", "scan", "--overwrite").status, read("scan")) == (0, MENDED)
