"""The examples are model-written; no Tibetan editor has checked them."""

import json
import lzma
import re
from pathlib import Path

import pytest

from zhudag import samples
from zhudag.ingest import read_pages
from zhudag_events import Page, apply

DEV = Path(__file__).parents[3] / "shared" / "data" / "dev"
PRAYERS = "".join(path.read_text("utf-8") for path in sorted(samples.CLEAN.iterdir()))
OLD_TIBETAN = "བཙན་པོ་འི་སྤྱན་སྔར་མྱྀ་གཆིག་མཆིསྟེ། དགུན་འདུན་མ་བསྡུས་ནས་དཔྱའ་བཅད་པར་ལོ་གཆྀག། འུང་ནས་བློན་ཆེན་པོ་འྀ་བཀས་པྱག་བཙལད་ཏོ།"
DZONGKHA = "ང་ནངས་པ་ཐིམ་ཕུག་ལུ་འགྱོ་ནི་ཨིན། ཆ་རོགས་ཚུ་ཡང་ ཁྱིམ་ནང་ཡོདཔ་ཨིན། ཁོ་གིས་ ལྟོ་ལེགས་ཤོམ་སྦེ་བཟོཝ་མས།"
SLIP = "སངསརྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ། །"
BROKEN_MAPS = {
    "stacks gain letters": lambda text: text.replace("ི", "ྱི").replace("ེ", "ྲེ"),
    "stacks lose letters": lambda text: re.sub("[ྱྲླྒྐ]", "", text),
    "vowels change places": lambda text: text.translate(str.maketrans("ིོ", "ོི")),
    "stacks are Latin letters": lambda text: re.sub("[ཀ-ཬ][ྐ-ྼ]+[ིེོུ]?", "ŧ ", text),
    "glyphs have shadows": lambda text: re.sub("([ཀ-ཬ][ཱ-ྼ]*|་)", r"\1\1", text),
}


def volume(tmp_path, texts, source="typed", **fields):
    rows = ({"id": f"{n}", "source": source, "text": text, **fields} for n, text in enumerate(texts))
    (path := tmp_path / "pages.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return list(read_pages([path]))


@pytest.mark.parametrize("source", ["ocr", "pdf", "typed"])
@pytest.mark.parametrize(("text", "name"), [(OLD_TIBETAN, "Old Tibetan"), (DZONGKHA, "Dzongkha")])
def test_another_language_is_held_back_and_named(corrector, text, name, source):
    page = Page(id="p", source=source, text=text)
    for result in (*corrector.correct_pages([page]), *corrector.estimate_pages([page])):
        assert name in result.held_back
        assert (result.reason, result.error_rate) == (None, None)
    assert corrector.correct(text, source).edits == ()


def test_the_rules_fixes_are_still_suggested_there(corrector):
    text = DZONGKHA.replace("ཁྱིམ", "ཁྱ ིམ")
    event = corrector.correct(text, "pdf")
    assert (apply(text, event), apply(text, event, "suggested")) == (text, DZONGKHA)


@pytest.mark.parametrize(("quoted", "name"), [(OLD_TIBETAN, "Old Tibetan"), (DZONGKHA, "Dzongkha")])
def test_a_quotation_is_left_alone_and_the_rest_is_corrected(corrector, quoted, name):
    event = corrector.correct(SLIP + PRAYERS * 3 + quoted, "typed")
    assert f"Part of the text looks like {name}" in event.held_back
    assert event.edits[0].tier == "confident"
    assert event.edits[-1].end <= len(SLIP + PRAYERS * 3)


def test_one_sign_in_a_short_text_only_lowers_the_tier(corrector):
    event = corrector.correct(SLIP + "འདི་ཨིན།")
    assert "may be Dzongkha" in event.held_back
    assert [edit.tier for edit in event.edits] == ["suggested"]
    assert corrector.correct(SLIP + "འདི་ཨིན།" + PRAYERS).held_back is None


@pytest.mark.parametrize(
    "text", ["གཟུགས་མྱེད། ཚོར་བ་མྱེད། འདུ་ཤེས་མྱེད། མྱིག་མྱེད། དམྱིགས་སུ་མྱེད་དོ། །", "ཨོཾ་ཙུ་ལུ་ཚུ་ལུ་ཧུ་ལུ་ཧུ་ལུ་ཧྲཱྀཿཨ་མྲྀ་ཏ་ཀྲྀ་ཏ།"]
)
def test_the_canons_old_spellings_and_mantras_are_in_range(corrector, text):
    event = corrector.correct(SLIP + text)
    assert event.held_back is None
    assert apply(SLIP + text, event).startswith("སངས་རྒྱས")


@pytest.mark.parametrize("source", ["pdf", "typed"])
@pytest.mark.parametrize("fault", BROKEN_MAPS)
def test_broken_extraction_gets_no_edit_and_names_a_remedy(corrector, fault, source):
    event = corrector.correct(BROKEN_MAPS[fault](PRAYERS), source)
    assert event.edits == ()
    assert "pdf-cmap-fix" in (event.reason or event.held_back)


@pytest.mark.parametrize("source", ["pdf", "typed"])
def test_what_follows_a_lost_stack_and_a_space_is_not_taken_for_a_syllable(corrector, source):
    event = corrector.correct(PRAYERS + "དང་། ŧ ང་ཆུབ་སེམས་དཔའ་སེམས་དཔའ་ཆེན་པོ།", source)
    assert [(edit.original, edit.tier) for edit in event.edits if edit.start > len(PRAYERS)] == [("ŧ", "flagged")]


def test_accented_latin_words_among_tibetan_are_no_broken_font(corrector):
    event = corrector.correct("sanggyé སངས་རྒྱས། chö ཆོས། gendün དགེ་འདུན། mahā ཆེན་པོ། dorjé རྡོ་རྗེ།", "pdf")
    assert (event.status, event.held_back) == ("clean", None)


def test_noisy_ocr_is_corrected_and_as_typed_text_it_says_so(corrector):
    noisy = PRAYERS.replace("ང", "ད").replace("ས་", "ས")
    as_ocr, as_typed = corrector.correct(noisy), corrector.correct(noisy, "typed")
    assert as_ocr.held_back is None
    assert sum(edit.tier == "confident" for edit in as_ocr.edits) > 30
    assert (as_typed.edits, "--source ocr" in as_typed.held_back) == ((), True)


def test_a_few_slips_in_a_short_typed_text_are_corrected(corrector):
    text = "སངསརྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོགརྣམས་ལ། །"
    assert apply(text, corrector.correct(text, "typed")) == "སངས་རྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ། །"


def test_a_short_page_is_judged_with_its_neighbours_text(corrector):
    broken = BROKEN_MAPS["vowels change places"](PRAYERS)
    (event,) = corrector.correct_pages([Page(id="p", source="typed", text=SLIP, before=broken, after=broken)])
    assert (event.edits, bool(event.held_back)) == ((), True)


@pytest.mark.parametrize(
    ("line", "warning"),
    [(OLD_TIBETAN, "old_tibetan"), (DZONGKHA, "dzongkha"), (BROKEN_MAPS["glyphs have shadows"](SLIP), "garbled")],
)
def test_a_short_page_learns_what_its_volume_is(corrector, tmp_path, line, warning):
    pages = volume(tmp_path, [line] * 3 + [SLIP, PRAYERS] + [line] * 9, volume="v")
    assert [page.warnings for page in pages[3:5]] == [(warning,), ()]  # a full page speaks for itself
    (event,) = corrector.correct_pages([pages[3]])
    assert (event.edits, bool(event.held_back)) == ((), True)


def test_a_few_foreign_pages_do_not_hold_back_their_neighbours(tmp_path):
    assert not any(page.warnings for page in volume(tmp_path, [SLIP] * 6 + [DZONGKHA * 5] * 3 + [SLIP] * 6))


def test_a_volume_of_noisy_ocr_gets_no_warning(tmp_path):
    assert not any(page.warnings for page in volume(tmp_path, [PRAYERS.replace("ས་", "ས")] * 5, "ocr"))


@pytest.mark.skipif(not DEV.exists(), reason="needs ../shared/data")
@pytest.mark.parametrize("name", ["clean-old-tibetan", "clean-dzongkha"])
@pytest.mark.parametrize("size", [100, 2000])
def test_real_books_in_pages_of_any_size(corrector, tmp_path, name, size):
    rows = map(json.loads, lzma.decompress((DEV / f"{name}.jsonl.xz").read_bytes()).splitlines())
    text = "".join(row["clean"] for row in rows)
    pages = volume(tmp_path, re.findall(f"(?s).{{1,{size}}}[^་]*་?", text), "ocr")
    edits = [edit for event in corrector.correct_pages(pages) for edit in event.edits]
    assert len(edits) < 10 * text.count("་") / 10_000
    assert sum(edit.tier == "confident" for edit in edits) < 3 * text.count("་") / 10_000
