import pytest

from zhudag.errors import ZhudagError
from zhudag_trainer.pairs import load_pairs


@pytest.fixture
def load(tmp_path):
    def write_and_load(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_pairs(tmp_path, "ocr")

    return write_and_load


def test_files_pair_by_name_in_page_order(load):
    imported = load(
        {
            "Transcribed/v1/10.txt": "ཆོས་དད་ཚོགས།",
            "Transcribed/v1/2.TXT": "\ufeffབྱད་ཆུབ།\r\nསེམས།\r\n",
            "Transcribed/v1/2.jpg": b"\xff",
            "Transcribed/v1/3.txt": "ཀ།",
            "Transcribed/.DS_Store": b"\xff",
            "reviewed/v1/10.txt": "ཆོས་དང་ཚོགས།\n",
            "reviewed/v1/2.txt": "བྱང་ཆུབ།\nསེམས།",
            "reviewed/v1/4.txt": "ཁ།",
            "reviewed/notes.docx": b"\xff",
        }
    )
    assert [(pair.id, pair.doc, pair.noisy, pair.clean) for pair in imported.pairs] == [
        ("v1/2.txt", "v1", "བྱད་ཆུབ།\nསེམས།", "བྱང་ཆུབ།\nསེམས།"),
        ("v1/10.txt", "v1", "ཆོས་དད་ཚོགས།", "ཆོས་དང་ཚོགས།"),
    ]
    assert {dropped.place: dropped.reason for dropped in imported.dropped} == {
        "Transcribed/v1/3.txt": "no partner",
        "reviewed/v1/4.txt": "no partner",
        "reviewed/notes.docx": "not a .txt file",
    }


def test_form_feeds_part_pages(load):
    imported = load(
        {
            "transcribed/a.txt": "བྱད་ཆུབ།\fཆོས་དད།\f\n",
            "reviewed/a.txt": "བྱང་ཆུབ།\fཆོས་དང།",
            "transcribed/b.txt": "ཀ།\fཁ།",
            "reviewed/b.txt": "ཀ།",
        }
    )
    assert [(pair.id, pair.doc) for pair in imported.pairs] == [("a.txt#1", "a.txt"), ("a.txt#2", "a.txt")]
    assert imported.summary().endswith("dropped 1: sides do not align (b.txt)")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"transcribed/1.txt": "ཀ"}, "has no reviewed/"),
        ({"transcribed/1.txt": "ཀ", "reviewed/2.txt": "ཀ"}, "no usable pair.*no partner"),
        ({"transcribed/1.txt": "ཀ".encode("utf-16"), "reviewed/1.txt": "ཀ"}, r"1\.txt: this is not UTF-8"),
    ],
)
def test_a_bad_folder_is_refused_with_its_cause(load, files, cause):
    with pytest.raises(ZhudagError, match=cause):
        load(files)
