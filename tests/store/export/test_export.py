import json
from xml.etree import ElementTree

import pytest

from zhudag import samples
from zhudag.ingest import read_pages
from zhudag.rules.terms import read_terms
from zhudag.store.decisions.terms import protect
from zhudag_trainer.pairs import load_pairs

TEXT = "བྱད་ཆུབ་སེམསདཔའ།\nབྱད་བཞིན་ལ་ལ། <&>"
TEI = "{http://www.tei-c.org/ns/1.0}"


@pytest.fixture
def export(desk, zhudag):
    """One page with an accepted, a flagged, a suggested, a rejected and a confident edit."""
    desk.put(TEXT, (2, 3, "ང"), (4, 7, None), (12, 12, "་", "suggested"), (19, 20, "ང"), (26, 28, ""), label="1a")
    desk.decide("accepted", 0)
    desk.decide("rejected", 3)
    return lambda *arguments: zhudag("export", "--store", desk.store.location, *arguments)


def test_only_accepted_edits_are_applied_unless_more_are_asked_for(export):
    plain = export()
    assert plain.out == "བྱང་ཆུབ་སེམསདཔའ།\nབྱད་བཞིན་ལ་ལ། <&>"
    assert "Left out 3 open edits" in plain.err
    assert export("--apply", "none").out == TEXT
    assert export("--apply", "confident").out == "བྱང་ཆུབ་སེམསདཔའ།\nབྱད་བཞིན་ལ། <&>"
    assert export("--apply", "suggested").out == "བྱང་ཆུབ་སེམས་དཔའ།\nབྱད་བཞིན་ལ། <&>"


def test_a_reviewed_page_takes_no_edit_that_came_later(export, desk):
    desk.decide("rejected", 1, 2, 4)
    desk.finish()
    desk.put(TEXT, (8, 9, "ཤ"), model="2", label="1a")
    assert export("--apply", "suggested").out == export().out


def test_tei_holds_both_readings_and_who_decided_goes_beside_it(export, tmp_path):
    assert export("-o", "v.xml", "--apply", "suggested").status == 0
    choices = ElementTree.parse(tmp_path / "v.xml").iter(f"{TEI}choice")
    assert [(old.text, new.text, new.get("cert")) for old, new in choices] == [
        ("ད", "ང", None),
        (None, "་", "low"),
        ("ལ་", None, None),
    ]
    edits = json.loads((tmp_path / "v.provenance.jsonl").read_text("utf-8"))["edits"]
    assert [(edit["state"], edit["applied"], edit.get("reviewer")) for edit in edits] == [
        ("accepted", True, "Pema"),
        ("open", False, None),
        ("open", True, None),
        ("rejected", False, "Pema"),
        ("open", True, None),
    ]


def test_text_that_xml_cannot_hold_still_gives_well_formed_tei(export, desk):
    desk.put("ཀ\0ཁ\uffff\r\n]]>", (1, 2, "་"), id="w/1", label='"\0<')
    desk.decide("accepted", 0, id="w/1")
    root = ElementTree.fromstring(export("--format", "tei", "--volume", "w").out.encode())
    assert [gap.get("n") for gap in root.iter(f"{TEI}gap")] == ["U+0000", "U+FFFF"]


def test_json_lines_can_be_read_in_again(export, desk, tmp_path):
    desk.put("ཀ་ཁ\u2028ག", id="v/2")
    export("-o", "all.jsonl")
    assert json.loads((tmp_path / "all.jsonl").read_text("utf-8").splitlines()[0])["original"] == TEXT
    assert [page.text for page in read_pages([tmp_path / "all.jsonl"])] == export().out.split("\f")


def test_reviewed_pages_become_pairs_that_the_trainer_takes(export, desk, tmp_path):
    desk.put(TEXT, id="v/unread")
    assert "No page is marked as reviewed" in export("--format", "pairs").err
    desk.decide("rejected", 1, 2, 4)
    desk.finish()
    assert export("--format", "pairs", "--apply", "confident").status == 1
    export("--format", "pairs", "-o", "pairs.jsonl")
    [pair] = load_pairs(tmp_path / "pairs.jsonl").pairs
    assert (pair.id, pair.doc, pair.source, pair.noisy, pair.clean) == ("v/1", "v", "ocr", TEXT, desk.text())


def test_the_corrector_reads_the_exported_terms(export, desk, tmp_path):
    for term in ("བྱད་བཞིན", "ཀརྨ"):
        protect(desk.store, "Pema", term)
    export("--format", "terms", "-o", "terms.txt")
    assert read_terms(tmp_path / "terms.txt") == ["ཀརྨ", "བྱད་བཞིན"]


def test_each_volume_gets_a_file_of_its_own_inside_the_folder(export, desk, tmp_path):
    names = ["../up", "/root", "a/b", "a_b", "I1", "i1", ".", "\0", "ཀ" * 300]
    for name in names:
        desk.put(name, id=name, volume=name)
    assert "one volume" in export("-o", "all.xml").err
    assert export("-o", "texts").status == 0
    files = {path.name: path.read_text("utf-8") for path in (tmp_path / "texts").iterdir()}
    assert sorted(files.values()) == sorted([*names, desk.text()])
    assert {"v.txt", "a_b.txt"} <= files.keys()
    assert len({name.lower() for name in files}) == len(files)


def test_nothing_is_overwritten_unasked_and_the_store_never(export, desk, tmp_path):
    (tmp_path / "v.txt").write_text("the original")
    for arguments, cause in [
        (["-o", "v.txt"], "--overwrite"),
        (["-o", "."], "--overwrite"),
        (["-o", desk.store.location, "--format", "text", "--overwrite"], "the store itself"),
        (["-o", "v.docx"], "--format"),
        (["-o", "no/v.txt"], "no folder"),
        (["--volume", "x"], "no volume 'x'"),
    ]:
        result = export(*arguments)
        assert (result.status, cause in result.err) == (1, True)
    assert (tmp_path / "v.txt").read_text() == "the original"
    export("-o", "v.txt", "--overwrite")
    assert (tmp_path / "v.txt").read_text("utf-8") == desk.text()


def test_a_dash_is_standard_output_and_a_slash_makes_a_folder(export, desk, tmp_path):
    assert export("-o", "-").out == desk.text()
    assert export("-o", "texts.v2/").status == 0
    assert (tmp_path / "texts.v2" / "v.txt").read_text("utf-8") == desk.text()


def test_a_folder_of_pairs_has_no_empty_file(export, desk, tmp_path):
    desk.put(TEXT, id="read/1")
    desk.finish(id="read/1")
    export("--format", "pairs", "-o", "pairs")
    assert [path.name for path in (tmp_path / "pairs").iterdir()] == ["read.jsonl"]


def test_the_demo_s_sample_stays_out_of_the_user_s_exports(desk, zhudag):
    def exported(*arguments):
        lines = zhudag("export", "--store", desk.store.location, "--format", *arguments).out.splitlines()
        return [json.loads(line)["id"] for line in lines]

    desk.store.add(read_pages([samples.PAGES]))
    desk.finish(id="sample/refuge")
    assert len(exported("jsonl")) == 5
    desk.put(TEXT)
    assert (exported("jsonl"), exported("pairs")) == (["v/1"], [])
    assert exported("pairs", "--volume", "sample") == ["sample/refuge"]
    desk.put(TEXT, id="sample/mine")
    assert "sample/mine" in exported("jsonl")


@pytest.mark.parametrize("name", ["pairs.csv", "pairs.TSV"])
def test_pairs_as_a_table_stay_text_in_a_spreadsheet_and_load_unchanged(desk, zhudag, tmp_path, name):
    desk.put(text := f'=1+1 "{TEXT * 3}",\nཀ')
    desk.finish()
    assert zhudag("export", "--store", desk.store.location, "--format", "pairs", "-o", name).status == 0
    assert "\"'=1+1" in (tmp_path / name).read_text("utf-8")
    assert [(pair.id, pair.noisy) for pair in load_pairs(tmp_path / name).pairs] == [("v/1", text)]


@pytest.mark.parametrize(
    ("form", "name"), [("jsonl", "x.csv"), ("pairs", "x.parquet"), ("text", "x.xml"), ("tei", "x.gz")]
)
def test_no_file_is_named_as_another_format(export, tmp_path, form, name):
    assert (export("--format", form, "-o", name).status, (tmp_path / name).exists()) == (1, False)


def test_a_cut_in_a_long_text_is_no_page_break(desk, zhudag):
    for position, (text, before) in enumerate([("ཀ། ", "section"), ("ཁ།\r\n", "none"), ("ག", "none"), ("ང", "page")]):
        desk.put(text, id=f"v/{position}", position=position, break_before=before)
    assert zhudag("export", "--store", desk.store.location).out == "ཀ། ཁ།\r\nག\fང"
    tei = zhudag("export", "--store", desk.store.location, "--format", "tei").out
    assert 'preserve">\n<lb/>ཀ། ཁ།\n<lb/>ག\n<pb/>\n<lb/>ང\n</p>' in tei
