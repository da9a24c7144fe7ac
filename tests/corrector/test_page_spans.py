"""What a page's `spans` do: marked places, furniture and notes."""

import re

import pytest

from zhudag_events import Page, Span, apply

ROLES = {"<>": "marked", "{}": "furniture", "()": "note"}


def page_of(markup, **fields):
    """Brackets stand for spans."""
    text, spans = "", []
    for piece in re.split(r"(<.*?>|\{[^}]*\}|\(.*?\))", markup):
        role = ROLES.get(piece[:1] + piece[-1:])
        piece = piece[1:-1] if role else piece
        spans += [Span(start=len(text), end=len(text) + len(piece), role=role)] if role else []
        text += piece
    return Page(id="p", source="ocr", text=text, spans=spans, **fields)


def corrected(corrector, markup, tier="suggested", **fields):
    page = page_of(markup, **fields)
    return apply(page.text, *corrector.correct_pages([page]), tier)


@pytest.mark.parametrize("place", ["<ཚོས>་", "ཚོ<ས>་", "ཚོ<>ས་", "<>ཚོས་", "ཚོས<>་", "ཚོས་<>", "<ཚ ོགས>་", "<ཚོས་>"])
def test_no_edit_touches_what_an_editor_marked(corrector, place):
    line = "སངསརྒྱས་ཆོས་དང་%sཀྱི་མཆོག་རྣམས་ལ། །"
    plain = page_of(line % place).text
    assert corrected(corrector, plain) != plain.replace("སངསརྒྱས", "སངས་རྒྱས")
    assert corrected(corrector, line % place) == plain.replace("སངསརྒྱས", "སངས་རྒྱས")


def test_nothing_is_supplied_at_a_gap(corrector):
    line = "དེ་ནས་བཅོམ་%sའདས་ཀྱིས་ཚེ་དང་ལྡན་པ་ཀུན་དགའ་བོ་ལ་བཀའ་སྩལ་པ།"
    assert corrected(corrector, line % "") == line % "ལྡན་"
    assert corrected(corrector, line % "<>") == line % ""


def test_the_syllable_after_a_marked_one_is_still_corrected(corrector):
    assert corrected(corrector, "བཅོམ་ལྡན་འདས་<ཀྱིས་>བྱད་ཆུབ་སེམས་དཔའ་ལ།") == "བཅོམ་ལྡན་འདས་ཀྱིས་བྱང་ཆུབ་སེམས་དཔའ་ལ།"


def test_furniture_is_suggested_a_line_at_a_time_and_has_no_edit_inside(corrector):
    page = page_of("{12\r\nསངསརྒྱས་ཆ ོས།}\nབཅོམ་ལྡན་འདས་ཀྱིས་བཀའ་སྩལ་པ།")
    (event,) = corrector.correct_pages([page])
    found = [(edit.original, edit.replacement, edit.kind, edit.tier) for edit in event.edits]
    assert found == [(line, "", "furniture", "suggested") for line in ("12", "སངསརྒྱས་ཆ ོས།")]


def test_a_sentence_is_read_across_furniture_and_the_page_break(corrector):
    markup, after = "དེ་ནས་བཅོམ་ལྡན་འདས་ཀྱིས་བྱད་\n{ཀྱི་རྣམ་ཐར། 12}", "ཆུབ་སེམས་དཔའ་ལ།"
    assert "བྱང" in corrected(corrector, markup, "confident", after=after)
    assert "བྱང" not in corrected(corrector, page_of(markup).text, "confident", after=after)


def test_a_sentence_is_read_across_a_note_which_is_corrected_apart(corrector):
    found = corrected(corrector, "བཅོམ་ལྡན་འདས་ཀྱིས་བྱད་(སངསརྒྱས་ཆོས་དང་ཚོགས།)ཆུབ་སེམས་དཔའ་ལ།")
    assert found == "བཅོམ་ལྡན་འདས་ཀྱིས་བྱང་སངས་རྒྱས་ཆོས་དང་ཚོགས།ཆུབ་སེམས་དཔའ་ལ།"


def test_a_note_mark_inside_a_syllable_survives(corrector):
    assert "བྱ12ད" in corrected(corrector, "བཅོམ་ལྡན་འདས་ཀྱིས་བྱ(12)ད་ཆུབ་སེམས་དཔའ་ལ།")
