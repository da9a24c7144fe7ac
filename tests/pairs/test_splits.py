import json
from pathlib import Path

import pytest

from zhudag.errors import ZhudagError
from zhudag_trainer.config import PairSource
from zhudag_trainer.pairs import Pair, divide, load_pairs, read_pairs

DEV = Path(__file__).parents[3] / "shared" / "data" / "dev"


def pairs_in(docs):
    return [Pair(id=str(number), doc=doc, noisy=f"ཀ {number}", clean=f"ཁ {number}") for number, doc in enumerate(docs)]


def test_documents_stay_whole_and_always_fall_the_same_way():
    parts = divide(pairs_in(f"volume-{number % 20}" for number in range(200)))
    assert [len(part) for part in parts] == [160, 20, 20]
    # A release's figures are comparable with the next one's only while this holds.
    assert [sorted({pair.doc for pair in part}) for part in parts[1:]] == [
        ["volume-12", "volume-4"],
        ["volume-15", "volume-3"],
    ]


@pytest.mark.parametrize("docs", [[""] * 400, ["a"] * 300 + ["b"] * 100])
def test_with_few_documents_or_none_runs_of_pages_stay_whole(docs):
    parts = divide(pairs_in(docs))
    assert [len(part) for part in parts] == [320, 40, 40]
    assert [len({int(pair.id) // 10 for pair in part}) for part in parts] == [32, 4, 4]


def test_pairs_without_a_document_do_not_count_as_one_document():
    parts = divide(pairs_in([f"volume-{number}" for number in range(20)] + [""] * 400))
    assert all(any(not pair.doc for pair in part) for part in parts)


def test_no_part_is_empty_and_no_pair_is_lost():
    for count in range(3, 60):
        parts = divide(pairs := pairs_in([""] * count))
        assert all(parts)
        assert sorted((pair for part in parts for pair in part), key=lambda pair: int(pair.id)) == pairs


def test_a_source_needs_three_pairs_and_reports_its_drops(tmp_path):
    source = PairSource(name="few", path=tmp_path / "few.csv", profile="typed", share=0.1)
    source.path.write_text("source,target\nཀ,ཀ\nཁ,ཁ\nཁ,ཁ\n", "utf-8")
    with pytest.raises(ZhudagError, match=r"kept 2 of 3 pairs.*At least 3 are needed"):
        read_pairs(source)
    source.path.write_text("source,target\nཀ,ཀ\nཁ,ཁ\nཁ,ཁ\nག,ག\n", "utf-8")
    split = read_pairs(source)
    assert [pair.source for pair in split.train + split.validation + split.test] == ["typed"] * 3
    assert [dropped.reason for dropped in split.report.dropped] == ["duplicate"]


@pytest.mark.skipif(not DEV.is_dir(), reason="the shared data is absent")
def test_the_worst_real_ocr_is_kept_and_its_pages_out_of_step_are_not(tmp_path):
    imported = load_pairs(DEV / "woodblock.jsonl.xz")
    assert (len(imported.pairs), imported.dropped) == (300, [])
    shifted = zip(imported.pairs, imported.pairs[:1] + imported.pairs, strict=False)
    (tmp_path / "shifted.jsonl").write_text(
        "\n".join(json.dumps({"noisy": a.noisy, "clean": b.clean}) for a, b in shifted)
    )
    assert len(load_pairs(tmp_path / "shifted.jsonl", "ocr").dropped) > 290
