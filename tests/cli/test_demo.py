import re

from zhudag import samples
from zhudag.ingest import read_pages


def test_each_sample_page_has_a_few_errors_and_is_no_ruin():
    pages = list(read_pages([samples.PAGES]))
    assert sorted(page.id for page in pages) == sorted(f"sample/{path.stem}" for path in samples.CLEAN.iterdir())
    for page in pages:
        clean = samples.clean_text(page.id)
        assert 2 <= samples.distance(page.text, clean) <= 0.04 * len(clean)


def test_your_own_files_go_through_the_broker_and_a_bad_one_is_reported(zhudag, fake_corrector, tmp_path):
    (tmp_path / "in.txt").write_text("བྱད་ཆུབ།\fEnglish\fཀ།", encoding="utf-8")
    result = zhudag("demo", "missing.txt", "in.txt", "--source", "ocr")
    assert result.status == 1
    assert "missing.txt: No such file" in result.err
    assert "[བྱད་ → བྱང་] ཆུབ།" in result.out
    assert re.search(r"in-\w+#2  skipped: not Tibetan", result.out)
    assert "3 pages read as ocr: 1 edited, 1 clean, 1 skipped." in result.out


def test_the_shipped_release_removes_errors_from_the_sample(zhudag):
    result = zhudag("demo")
    as_read, confident, suggested = map(int, re.findall(r"\d+", result.out.split("Wrong characters")[1])[:3])
    assert result.status == 0
    assert "5 pages read as ocr" in result.out
    assert confident < as_read
    assert suggested < as_read
