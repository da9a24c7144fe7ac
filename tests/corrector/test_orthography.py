"""The shipped release on small cases. They are model-labelled; no Tibetan editor has checked them."""

import json
from pathlib import Path

import pytest

from zhudag_events import Page, apply

CASES = [json.loads(line) for line in Path(__file__).with_name("orthography.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_case(corrector, case):
    event = corrector.correct(case["text"], case["source"])
    found = {
        "output": apply(case["text"], event),
        "suggested": apply(case["text"], event, "suggested"),
        "status": event.status,
        "marked": case.get("marked") if any(case.get("marked", "") in edit.original for edit in event.edits) else None,
    }
    assert case | {name: found[name] for name in found if name in case} == case


@pytest.mark.parametrize(
    ("text", "kind", "mended"),
    [
        ("བྱང་ཆུབ་སེམས་ད་པའ་ཆེན་པོ་རྣམས་ལ་ཕྱག་འཚལ་ལོ། །", "tsheg", "བྱང་ཆུབ་སེམས་དཔའ་ཆེན་པོ་རྣམས་ལ་ཕྱག་འཚལ་ལོ། །"),
        ("སེམས་ཅན་ཐམས་ལུགས་ཅད་བདེ་བ་དང་ལྡན་པར་གྱུར་ཅིག", "extra", "སེམས་ཅན་ཐམས་ཅད་བདེ་བ་དང་ལྡན་པར་གྱུར་ཅིག"),
        ("བཅོམ་ལྡན་འདས་ཀྱིས་བྱ༵ད་ཆུབ༵་སེམས་དཔའ་ལ།", "spelling", "བཅོམ་ལྡན་འདས་ཀྱིས་བྱ༵ང་ཆུབ༵་སེམས་དཔའ་ལ།"),
    ],
)
def test_repairs(corrector, text, kind, mended):
    event = corrector.correct(text)
    assert apply(text, event, "suggested") == mended
    assert [edit.kind for edit in event.edits if edit.replacement is not None] == [kind]


@pytest.mark.parametrize("source", ["ocr", "typed"])
def test_half_a_repair_is_not_applied(corrector, source):
    """Respelling ཆུབམས as ཆུབ would lose its last letters, unless the suggested སེམས went in too."""
    text = "དེ་ནས་བྱང་ཆུབམས་དཔའ་ཆེན་པོ་རྣམས་ལ།"
    assert "མས་དཔའ" in apply(text, corrector.correct(text, source))


def test_an_old_final_letter_is_not_dropped(corrector):
    text = "དེ་ནས་རྒྱལ་པོ་ལའ་འདི་སྐད་ཅེས་གསོལ་ཏོ། །"
    assert apply(text, corrector.correct(text), "suggested") == text


def test_an_illegal_syllable_is_never_passed_over(corrector):
    text = "དེ་ནས་ཁྱཛགཚིཝ་ལ་སོང་།"
    assert any(6 <= edit.start <= edit.end <= 13 for edit in corrector.correct(text, "typed").edits)


def test_a_loop_is_flagged_and_kept(corrector):
    text = "སངས་རྒྱས་ལ་ཕྱག་འཚལ་ལོ། །" * 40
    event = corrector.correct(text)
    assert [(edit.kind, edit.tier) for edit in event.edits] == [("repetition", "flagged")]


def test_neighbouring_pages_give_context_and_are_not_edited(corrector):
    page = Page(id="p", source="ocr", text="དེ་ནས་བཅོམ་ལྡན་འདས་ཀྱིས་བྱད་", before="སངསརྒྱས།", after="ཆུབ་སེམས་དཔའལ")
    (event,) = corrector.correct_pages([page])
    assert [(edit.original, edit.replacement) for edit in event.edits] == [("བྱད", "བྱང")]
