import json
import lzma
from pathlib import Path

import numpy as np
import pytest

from zhudag.rules.checking import check
from zhudag.rules.mechanical import mechanical_edits
from zhudag.rules.protection import Guard
from zhudag.rules.repetition import first_repeats
from zhudag.rules.spelling import Verdict, verdict
from zhudag.rules.triage import reason_to_skip
from zhudag.text.view import segment
from zhudag_events import Page

DEV = Path(__file__).parents[3] / "shared" / "data" / "dev"


def page(text, source="ocr", **fields):
    return Page(id="p", source=source, text=text, **fields)


def guarded(texts, guard):
    view = segment(texts)
    return [view.tokens[t] for t in np.flatnonzero((check(view, texts).guard == guard) & ~view.is_shad)]


@pytest.mark.parametrize(
    ("expected", "syllables"),
    [
        (Verdict.LEGAL, "བསྒྲུབས བེའུའི པོའིའོ དྭགས གྲྭ ནད"),
        (Verdict.ILLEGAL, "སངསརྒྱས ཡནི ུ བུམོ མྱིདམིགས"),
        (Verdict.SANSKRIT, "ཨོཾ བཛྲ སཏྭ སརྦ ཧཱུྃ མཿ ཐཾད ཧྥ ཕ༹ བཻཌཱུརྱ མཧཱབོདྷིསཏྭ ཙྪ ཨིནྡྲ ཏདྱ ཐམསྕད"),
        (Verdict.FOREIGN_STACK, "འདྐྱེན སྣཚོགསཾམཐོང"),
        (Verdict.ABBREVIATION, "ནམཁའ བྱུབ ལགསོ རྡོེ རྣམསུ གཞོནུར བདགི ཐམཅད"),
        (Verdict.ARCHAIC, "མྱེད དམྱིགས འདྀ གྱུརད མདོའ"),
    ],
)
def test_verdicts(expected, syllables):
    assert {syllable: verdict(syllable) for syllable in syllables.split()} == dict.fromkeys(syllables.split(), expected)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("དེ་ནས་ཨོཾ་མ་ཧེ་པདྨེ་ཞེས་དང་ཧཱུྃ", "ཨོཾ མ ཧེ པདྨེ ཧཱུྃ"),
        ("ཞེས། ཛ་ཡེ་པི་ཛ་ཡེ། གུ་ནུ་གུ་ནུ། ཅེས", "ཛ ཡེ པི ཛ ཡེ གུ ནུ གུ ནུ"),
        ("ཞེས། ཡཀྵ་སེན་པ་ཏ་ཡེ། ཅེས", "ཡཀྵ སེན པ ཏ ཡེ"),
        ("ཕོ་བྲང་དུ་གཤེགསྟེ་སྩལྟེ་གྱུརྟོ་སྟེ་ལྟེ", "གཤེགསྟེ སྩལྟེ གྱུརྟོ"),
        ("ཞེས། ཨེཝཾ མེ སུཏཾ ཝིཧརཏི ཏེན ཁོ། ཞེས", "ཨེཝཾ མེ སུཏཾ ཝིཧརཏི ཏེན ཁོ"),
        ("དེ་ནི་སུ་ལ་མི་ན་ཡང", ""),
        ("ཀུན་ཏུ་གྱུར་ཏོ། རབ་ཏུ་གྱིས་ཤིག", "ཏུ ཏོ ཤིག"),
        ("ཡི་དགས་དང་བ་དགས", "དགས"),
        ("ལོ་༡༩པ་དང་མņོང་(ཀ)", "པ མ ོང"),
        ("ལྡན་འད[12b]ས་ཀྱིས་ [ལ] ནམ\nཁའ", "འད ས ནམ ཁའ"),
        ("དེ་ད\nང་ལ\nཕྱག", "ད ང"),
    ],
)
def test_protection(text, kept):
    assert guarded([text], Guard.KEEP) == kept.split()


def test_among_abbreviations_or_old_spellings_nothing_is_confident():
    assert guarded(["ཐམས་ཆད་མྱེད་དེ་མྱི"], Guard.SUGGEST) == ["ཐམས", "ཆད", "དེ"]
    assert guarded(["སེཾདའ་རྣཾས་ལ་ཕྱལ"], Guard.SUGGEST) == ["ཕྱལ"]
    assert guarded(["ཐམས་ཆད་མྱེད", "མྱི་" + "དང་" * 17 + "མྱི", "ཨོཾ་ཞེས་དང་ཧཱུཾ"], Guard.SUGGEST) == []


def test_on_a_noisy_page_only_old_spellings_and_abbreviations_are_out_of_reach():
    terms = "དང་ལྡནཱ་པ་ཐམཅད་" + "དང་" * 16 + "མྱེད་ཀུན་ཏུ་ལོ་༡༩པ་དང་"
    garbled = terms + "སངསརྒྱས་" * 10
    assert guarded([garbled], Guard.SUGGEST) == ["ལྡནཱ", "པ"]
    assert guarded([garbled], Guard.KEEP) == ["ཐམཅད", "མྱེད", "ཏུ"]
    assert guarded([terms + "སངསརྒྱས་" * 4], Guard.SUGGEST) == ["ལྡནཱ"]  # on a damaged page, only the Sanskrit
    # Neither a few errors, nor many on a long page, nor those of the next page, lift any protection.
    assert guarded([terms + "སངསརྒྱས་" * 3, garbled + "དང་" * 700, terms, "སངསརྒྱས་" * 50], Guard.SUGGEST) == []


@pytest.mark.parametrize(
    ("text", "source", "expected"),
    [
        ("ཆ ོས", "pdf", [(1, " ", "confident")]),
        ("ས\u00a0ྐུ", "ocr", [(1, "\u00a0", "confident")]),
        ("ཆ\nོས ལོ ིལ", "ocr", []),
        ("ནིིི་བྱུུང", "typed", [(2, "ིི", "confident"), (8, "ུ", "confident")]),
        ("ཨོ ཾ་ཡིན ི", "pdf", [(2, " ", "confident"), (8, " ", "flagged")]),
        ("ཆོོས", "typed", [(2, "ོ", "flagged")]),
        ("བེེ་རོ", "ocr", [(2, "ེ", "flagged")]),
        ("བ\uf123ས་ལ། PDF་ལ", "pdf", [(1, "\uf123", "flagged")]),
    ],
)
def test_mechanical_faults(text, source, expected):
    assert [(edit.start, edit.original, edit.tier) for edit in mechanical_edits(page(text, source))] == expected


@pytest.mark.parametrize(
    ("text", "source", "tier", "mended"),
    [
        ("སངས་རྒྱ ས་ཆོས", "pdf", "confident", "སངས་རྒྱས་ཆོས"),
        ("སངས་རྒྱ ས་ཆོས", "typed", "suggested", "སངས་རྒྱས་ཆོས"),
        ("ས ང ས ་རྒྱ ས ་ཆོ ས ་ད ང ་ཚོ ག ས ་ལ །", "typed", "confident", "སངས་རྒྱས་ཆོས་དང་ཚོགས་ལ།"),
        ("བྱ ང་དུ ་སྐྱ བས་སུ ། ཤོག ས་བཛྲ ་ཞིག །འདུ ག ང་", "epub", "confident", "བྱང་དུ་སྐྱབས་སུ། ཤོག ས་བཛྲ་ཞིག །འདུག ང་"),
        ("ཀ ཁ ག ང། ན མ། ཡོད་པར་གོ ངས་ ཧཱུྃ ཅི་ ཨཱཿ ་", "pdf", None, None),
        ("སངས་རྒྱ ས་ཆོས", "ocr", None, None),
        ("བཪ་ཪྙིང་ཪླུང་སཪྦ་ཀཱཪྻ་ཪྭ", "ocr", "confident", "བར་རྙིང་རླུང་སཪྦ་ཀཱཪྻ་ཪྭ"),
        ("ཧཾཱུ་ཨཾོ་ཆ◌ོས་ཆོ༹གས་ཇ༹་ཕ༹", "typed", "confident", "ཧཱུཾ་ཨོཾ་ཆོས་ཚོགས་ཛ་ཕ༹"),
        ("ཨོ༷་ཨཱཿཧཱུ༷", "ocr", "suggested", "ཨོཾ་ཨཱཿཧཱུཾ"),
        ("ཨོ༷་རྒྱ༷ན་པདྨ། ཨ༷་ཕ། ◌ི་ཞེས", "typed", None, None),
        ("རྒྱས་ོཆས་ིཀྱ", "pdf", "suggested", "རྒྱས་ཆོས་ཀྱི"),
    ],
)
def test_spaces_and_look_alikes(text, source, tier, mended):
    edits = sorted(mechanical_edits(page(text, source)), key=lambda edit: -edit.start)
    assert {edit.tier for edit in edits} == ({tier} if tier else set())
    for edit in edits:
        text = text[: edit.start] + edit.replacement + text[edit.end :]
    assert text == (mended or text)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (page(" \n"), "empty"),
        (page("bla ma dang dkon mchog la phyag 'tshal lo//"), "Wylie"),
        (page("BLA MA DANG DKON MCHOG LA PHYAG 'TSAL LO,,"), "ACIP"),
        (page("2.$-/A-L%-(2-?J3?-.0:-=-K$-:5=-=R,", "pdf"), "legacy font"),
        (page("Printed in Delhi, 1982"), "no Tibetan"),
        (page("སངས་Ûས་ཆོས་དང་ཚོགས་Äི་མཆོག", "pdf"), "font map"),
        (page("ཡབ་Kེ་>་མ་དིལ་མDེན་ནོ", "epub"), "font map"),
        (page("སྐྱེས་ཏྐྱེ། །མ་རྣམས་འདྐྱེན་པའི་བདྐྱེ་བ", "pdf"), "font map"),
        (page("སངས་(cid:212)ས་ཆོས་དང་ཚོགས་(cid:88)ི་མཆོག", "pdf"), "font map"),
        (page("ཀ་ཁ། ÅôÔÊ ¿ËÐÛ ºÊ¼ÛÔ ÆôÅ¼ ÔÊÐÛÅ ËÐ¾ÛÅ ºôÔÊ ÅôÔÊ ¿ËÐÛ", "pdf"), "legacy font"),
        (page("སངས་ƫ ས་ཆོས་དང་ཚོགས་ǉ ི་མཆོག", "pdf"), "pdf-cmap-fix"),
        (page("སངས་\u0f48ས་ཆོས་དང་ཚོགས་¹ི་མཆོག", "pdf"), "font map"),
        (page("སསངངསས་་རྒྱརྒྱསས་་ཆོཆོསས་་དདངང་་ཚོཚོགགསས་་ཀྱིཀྱི་་མམཆོཆོགག", "pdf"), "--source ocr"),
        (page("ཀ་ཁ་ག", warnings=("loop",)), "loop"),
    ],
)
def test_triage_skips_with_a_reason(given, cause):
    assert cause in reason_to_skip(given)


@pytest.mark.parametrize(
    "given",
    [
        page("སངས་Ûས་ཆོས་དང་ཚོགས་Äི་མཆོག", "ocr"),
        page("ཧ་" * 500),
        page("ཤོག"),
        page("ཆོས¹་དང་²ཚོགས་ཀྱི³་མཆོག§་ལ", "epub"),
        page("ཁོས་CDདང་TVཉོས་ནས་#ཆོས། ཨུཏྐྲྀཥྚ། སཏྐཱ་ར། ཙི་ཀི་ཏྐ།", "epub"),
        page("The word བྱང་ཆུབ means awakening, and " + "so the text goes on. " * 30, "epub"),
        page("ལོ་2020་ལ་(Lhasa)དུ་《ཐུབ》ཅེས་iPhone་ནང་北京ལ།", "pdf"),
    ],
)
def test_triage_lets_through(given):
    assert reason_to_skip(given) is None


@pytest.mark.skipif(not DEV.exists(), reason="needs ../shared/data")
def test_no_real_page_is_skipped():
    pairs = [json.loads(line) for path in DEV.glob("*.xz") for line in lzma.decompress(path.read_bytes()).splitlines()]
    assert len(pairs) > 1000
    assert [pair["id"] for pair in pairs if reason_to_skip(page(pair["noisy"], pair["source"]))] == []


def test_repetition():
    prose = np.random.default_rng(0).integers(1 << 62, size=33).tolist()
    pages = [prose[:30] * 2, prose[:30] * 2, prose[:30] + prose[30:] * 60, prose[:3], prose[:1] * 39]
    page = np.repeat(np.arange(len(pages)), list(map(len, pages)))
    assert first_repeats(np.concatenate(pages), page).tolist() == [120 + 33]
    assert first_repeats(page[:0], page[:0]).tolist() == []
