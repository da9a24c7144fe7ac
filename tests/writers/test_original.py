"""For each format: reading the copy gives the corrected text, and undoing its edits gives the original."""

import io
import re
import runpy
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhudag.ingest import read_entries
from zhudag.ingest.readers import text as paging
from zhudag.writers.corrected import CorrectedPage, ReviewedEdit
from zhudag.writers.original import write_original
from zhudag_events import Edit

MAKE = runpy.run_path(Path(__file__).parents[2] / "scripts/make_inputs.py")
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)
LETTERS = st.lists(st.sampled_from(["ཀ", "ྱི", "་", "&amp;", "&#3904;"]), min_size=1, max_size=4).map("".join)


def edit(text, start, end, replacement):
    span = {"start": start, "end": end, "original": text[start:end], "kind": "spelling", "stage": "model"}
    if replacement is None:
        return Edit(**span, replacement=None, confidence=0.6, tier="flagged")
    signed = {"reviewer": "Pema <&>", "at": "2027-01-02T03:04:05Z"}
    return ReviewedEdit(**span, **signed, replacement=replacement, confidence=1, tier="confident")


def some_edits(data, text, replacements=("", "ི", "ག་<")):
    """Each keeps its line breaks. None is a flag."""
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=5)))
    edits = []
    for start, end in pairwise(cuts):
        if (new := data.draw(st.sampled_from([False, *replacements]))) is not False:
            breaks = re.sub("[^\r\n]", "", text[start:end])
            edits.append(edit(text, start, end, None if new is None else new + breaks))
    return edits


def copied(path, choose):
    """The copy, and the text that it should have. Long texts are cut into pages of a few letters."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paging, "PAGE_CHARACTERS", 16)
        origins = list(read_entries([path]))
    pages = [CorrectedPage(origin.page, choose(origin.page.text), origin=origin) for origin in origins]
    left_out = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("zhudag.writers.original.copying._Copier._leave_out", lambda _, __, one: left_out.append(id(one)))
        write_original(out := io.BytesIO(), pages)
    placed = (CorrectedPage(page.page, [one for one in page.edits if id(one) not in left_out]) for page in pages)
    return out.getvalue(), "".join(page.text for page in placed), len(left_out)


def saved(folders, name, content):
    (path := folders.getbasetemp() / name).write_bytes(content)
    return path


def letters(text):
    return "".join(text.split())


def text_of(folders, name, content):
    return "".join(origin.page.text for origin in read_entries([saved(folders, name, content)]))


@quick
@given(
    st.text(st.sampled_from("ཀི་། \r\n\f"), max_size=40),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]),
    st.data(),
)
def test_plain_text_changes_only_at_its_edits(tmp_path_factory, text, encoding, data):
    mark = "\ufeff" * (encoding == "utf-16-be")
    path = saved(tmp_path_factory, "a.txt", f"{mark}{text}".encode(encoding))
    assert copied(path, lambda _: [])[0] == path.read_bytes()
    copy, expected, _ = copied(path, lambda page: some_edits(data, page))
    assert copy.decode(encoding).replace("\f", "") == mark + expected


TEI = ["ཀ་", "ཁི", "། ", "\n", "\r\n  ", "&amp;", "&#3904;", "<lb/>", "<pb/>", "<!-- > < -->", "<hi>ག་ </hi>", "<gap/>"]
TEI += [
    "<![CDATA[ ]]>",
    "<note>ཆ <hi> </hi></note>",
    "<choice><sic>ད</sic><corr>ང</corr></choice>",
    "<unclear>ཇ</unclear>",
]


@settings(quick, max_examples=200)
@given(st.lists(st.sampled_from(TEI), max_size=15), st.sampled_from(["", ' xml:space="preserve"']), st.data())
def test_tei_gains_only_choices(tmp_path_factory, parts, space, data):
    content = f"\ufeff<TEI><text><p{space}>ཀ{''.join(parts)}<unclear>ཉ</unclear></p></text></TEI><!--end-->\n".encode()
    copy, expected, _ = copied(saved(tmp_path_factory, "a.xml", content), lambda page: some_edits(data, page))
    assert re.sub(rb"<choice><orig>([^<]*)</orig><corr>[^<]*</corr></choice>", rb"\1", copy) == content
    assert letters(text_of(tmp_path_factory, "a.xml", copy)) == letters(expected)
    assert not re.search(rb"<(unclear|corr|note)>[^/]*<choice>", copy)


def test_a_bdrc_etext_gets_whole_stacks_in_their_normalisation(tmp_path_factory):
    header = '<teiHeader><idno type="src_path">a.txt</idno></teiHeader>'
    content = f"<TEI>{header}<text><p><pb/>ཀ<pb/>ཀི་ཤ་ཁ།</p></text></TEI>".encode()
    edits = {"ཀི་ཤ་ཁ།": [(2, 2, "ྱ"), (3, 4, "ཥ"), (5, 7, "\u0f00།\xa0")]}
    copy, *_ = copied(saved(tmp_path_factory, "a.xml", content), lambda t: [edit(t, *one) for one in edits.get(t, [])])
    readings = re.findall("<orig>(.*?)</orig><corr>(.*?)</corr>", copy.decode())
    assert readings == [("ཀི", "ཀྱི"), ("ཤ", "&#xF65;"), ("ཁ།", "\u0f68\u0f7c\u0f7e། ")]


def tags(content):
    return re.findall(rb"<[^>]*>", content)


@quick
@given(
    st.lists(st.lists(LETTERS, min_size=1, max_size=3), min_size=1, max_size=3),
    st.sampled_from(["", " ", "\n  "]),
    st.data(),
)
def test_hocr_takes_every_edit_and_keeps_every_tag(tmp_path_factory, lines, space, data):
    word = f"<span class='ocrx_word' title='bbox 1 2 3 4'><b>{{}}</b></span>{space}".format
    page = "".join(f"<span class='ocr_line'>{''.join(map(word, line))}</span>\n" for line in lines)
    content = f"<html><body>{f'<div class=ocr_page>{page}</div>' * 2}</body></html>".encode()
    copy, expected, left_out = copied(saved(tmp_path_factory, "a.hocr", content), lambda page: some_edits(data, page))
    assert (tags(copy), left_out) == (tags(content), 0)
    assert letters(text_of(tmp_path_factory, "a.hocr", copy)) == letters(expected)


def test_hocr_loses_all_the_indentation_that_a_deleted_space_stood_for(tmp_path_factory):
    content = "<div class='ocr_page'><b>ཀ </b>\n <i> ི</i></div>".encode()
    copy, *_ = copied(saved(tmp_path_factory, "a.hocr", content), lambda text: [edit(text, 1, 2, "")])
    assert copy.decode() == "<div class='ocr_page'><b>ཀ</b><i>ི</i></div>"


@quick
@given(st.lists(st.lists(LETTERS, min_size=1, max_size=3), min_size=1, max_size=3), st.data())
def test_page_xml_keeps_its_words_lines_and_regions_in_step(tmp_path_factory, lines, data):
    reading = "<TextEquiv><Unicode>{}</Unicode></TextEquiv>".format
    word = f'<Word><Coords points="1,2 3,4"/>{reading("{}")}</Word>'.format
    region = "".join(f"<TextLine>{''.join(map(word, line))}{reading(' '.join(line))}</TextLine>" for line in lines)
    whole = reading("&#13;\n".join(map(" ".join, lines)))
    content = f"<PcGts><Page><TextRegion>{region}{whole}</TextRegion></Page></PcGts>".encode()
    copy, expected, left_out = copied(saved(tmp_path_factory, "p.xml", content), lambda page: some_edits(data, page))
    assert (tags(copy), left_out) == (tags(content), 0)
    for level in "TextRegion", "TextLine", "Word":
        readings = ElementTree.fromstring(copy).iterfind(f".//{level}/TextEquiv/Unicode")
        assert letters("".join(each.text or "" for each in readings)) == letters(expected)


RUNS = [
    "<w:r><w:t>{}</w:t></w:r>",
    '<w:r w:rsidR="1">\n <w:rPr><w:sz w:val="16"/><w:rPrChange w:id="{{id}}"><w:rPr/></w:rPrChange></w:rPr>'
    " <w:t>{}</w:t> </w:r>",
    '<w:r><w:rPr><w:b/></w:rPr><w:tab/><w:t xml:space="preserve">{} </w:t><w:br/><w:t>ཁ</w:t><w:cr/></w:r>',
    "<w:hyperlink><w:r><w:t>{}</w:t></w:r></w:hyperlink>",
    '<w:ins w:id="{{id}}" w:author="Other"><w:r><w:t>{}</w:t></w:r></w:ins>',
    '<w:moveTo w:author="Other"><w:r><w:t>{}</w:t></w:r></w:moveTo>',
    "<w:r><w:t>ག</w:t><w:pict>"
    "<w:txbxContent><w:p><w:r><w:t>{}</w:t></w:r></w:p></w:txbxContent></w:pict><w:t>ང</w:t></w:r>",
    "</w:p><w:p>",
]


def rejected(element, path=()):
    """Each letter and each other element, with its run's properties, as if Pema's changes were rejected."""
    is_ours = element.get(f"{W}author") == "Pema <&>"
    if element.tag in (f"{W}t", f"{W}delText"):
        yield from ((letter, path) for letter in element.text or "")
    elif not (is_ours and element.tag == f"{W}ins") and element.tag != f"{W}rPr" and "comment" not in element.tag:
        style = [(each.tag, each.get(f"{W}val")) for each in element.iterfind(f"{W}rPr//")]
        if element.tag not in (f"{W}r", f"{W}ins") and not is_ours:  # an earlier insertion may be divided
            yield element.tag, path
        for child in element:
            yield from rejected(child, path if is_ours else (*path, element.tag, *style))


@quick
@given(st.lists(st.tuples(st.sampled_from(RUNS), LETTERS), max_size=6), st.data())
def test_word_gains_only_tracked_changes_and_comments(tmp_path_factory, runs, data):
    body = "".join(run.format(text).replace("{id}", str(number)) for number, (run, text) in enumerate(runs))
    body += '<w:r><w:footnoteReference w:id="1"/></w:r>'
    note = '<w:footnote w:id="1"><w:p><w:r><w:t>ཅ་ཆ</w:t></w:r></w:p></w:footnote>'
    path = saved(
        tmp_path_factory, "a.docx", MAKE["word_with"](f"<w:p><w:r><w:t>ཀ</w:t></w:r>{body}</w:p>", footnotes=note)
    )
    copy, expected, _ = copied(path, lambda page: some_edits(data, page, ("", "ི", "ག་<", None)))
    with ZipFile(path) as old, ZipFile(io.BytesIO(copy)) as new:
        assert new.namelist()[: len(old.namelist())] == old.namelist()
        parts = {name: ElementTree.fromstring(new.read(name)) for name in new.namelist()}
        for name in "word/document.xml", "word/footnotes.xml":
            assert list(rejected(parts[name])) == list(rejected(ElementTree.fromstring(old.read(name))))
    assert letters(text_of(tmp_path_factory, "b.docx", copy)) == letters(expected)

    def ids(*tags):
        return sorted(each.get(f"{W}id") for part in parts.values() for tag in tags for each in part.iter(W + tag))

    assert ids("comment") == ids("commentRangeStart") == ids("commentRangeEnd") == ids("commentReference")
    assert len(every := ids("ins", "del", "rPrChange", "comment")) == len(set(every))


def reviewed_word_file(folders, name="a.docx"):
    small = '<w:r><w:rPr><w:szCs w:val="16"/></w:rPr><w:t>ཀཀཀ་སེམས</w:t></w:r><w:r><w:footnoteReference w:id="1"/></w:r>'
    note = '<w:footnote w:id="1"><w:p><w:r><w:t>མཆན</w:t></w:r></w:p></w:footnote>'
    content = MAKE["word_with"](f"<w:p><w:r><w:t>ཀྱ་</w:t></w:r>{small}</w:p>", footnotes=note)
    edits = {"ཀྱ་ཀཀཀ་སེམས": [(2, 2, "ི"), (3, 6, None)], "མཆན": [(0, 3, None)]}
    return copied(saved(folders, name, content), lambda text: [edit(text, *one) for one in edits.get(text, [])])[0]


def test_a_tracked_change_covers_whole_stacks_and_earlier_comments_stay(tmp_path_factory):
    path = saved(tmp_path_factory, "b.docx", reviewed_word_file(tmp_path_factory))
    with ZipFile(io.BytesIO(copied(path, lambda text: [edit(text, len(text) - 1, len(text), None)])[0])) as again:
        body, comments = (ElementTree.fromstring(again.read(f"word/{name}.xml")) for name in ("document", "comments"))
    assert ["".join(body.find(f".//{W}{change}").itertext()) for change in ("del", "ins")] == ["ཀྱ", "ཀྱི"]
    assert body.find(f".//{W}ins").get(f"{W}date") == "2027-01-02T03:04:05Z"
    assert len(comments) == 4


def test_a_second_review_may_change_what_the_first_inserted(tmp_path_factory):
    path = saved(tmp_path_factory, "b.docx", reviewed_word_file(tmp_path_factory))
    copy, expected, left_out = copied(path, lambda text: [edit(text, 2, 3, "ུ")] if text.startswith("ཀྱི") else [])
    assert (text_of(tmp_path_factory, "c.docx", copy), left_out) == (expected, 0)
    body = ElementTree.fromstring(ZipFile(io.BytesIO(copy)).read("word/document.xml"))
    assert (body.findtext(f".//{W}ins/{W}del//{W}delText"), body.find(f".//{W}ins//{W}ins")) == ("ཀྱི", None)
    assert all(map(len, body.iter(f"{W}ins")))


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_shows_the_changes_the_comment_and_the_footnote(tmp_path_factory, tmp_path):
    (tmp_path / "a.docx").write_bytes(reviewed_word_file(tmp_path_factory))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "fodt", "a.docx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)
    opened = ElementTree.parse(tmp_path / "a.fodt")
    assert [opened.findtext(f".//{{*}}{kind}//{{*}}creator") for kind in ("deletion", "insertion")] == ["Pema <&>"] * 2
    first, second = ("".join(comment.itertext()) for comment in opened.iterfind(".//{*}annotation"))
    assert ("This may be wrong" in first, "In the note, མཆན may be wrong" in second) == (True, True)
    assert "མཆན" in "".join(opened.find(".//{*}note-body").itertext())
