import random

import pytest

from zhudag.errors import ZhudagError
from zhudag.store.decisions import decide
from zhudag.store.decisions.undo import undo
from zhudag.store.decisions.words import words
from zhudag_events import EditEvent

TEXT = "བྱད་ཆུབ་སེམ་དཔའ། །སེམས་ཅན་ཆེན་པོ།\nབྱད་བཞིན།"


def changes(desk):
    return [(*each.change[:2], each.change.replacement, each.state) for each in desk.state().annotations]


def test_retyping_keeps_to_its_syllable_and_spares_the_neighbours_edits(desk):
    desk.put("སངསརྒྱས་ཆོསདད་ཚོགསཀྱི་", (3, 3, "་"), (11, 11, "་"), (18, 18, "་"))
    desk.retype(1, "ཆོས་དང་")
    assert desk.text("confident") == "སངས་རྒྱས་ཆོས་དང་ཚོགས་ཀྱི་"


def test_no_retype_of_a_word_or_a_shad_closes_an_edit_of_another_word(desk):
    edits = [(3, 3, "་དག"), (4, 4, "དང་"), (7, 8, ""), (8, 11, None), (15, 15, "་"), (16, 17, ""), (18, 19, "ས")]
    for number, edit in enumerate(edits):
        desk.put(TEXT, edit, id=(id := f"v/{number}"))
        own = next(at for at, word in enumerate(words(TEXT, desk.state(id).annotations)) if word.annotations)
        for at in {abs(own - 1), own + 1}:
            old = desk.words(id)[at]
            for reading in ("", "༔", "ཀ" + old, old + "ཀྱི་", "ཀྱི་" + old):
                desk.retype(at, reading, id)
                assert desk.states(id).count("open") == 1, (edit, old, reading)
                undo(desk.store, "Pema")


def test_an_added_syllable_is_a_word_that_can_be_retyped(desk):
    desk.put(TEXT, (2, 3, "ང"), (4, 4, "འ"))
    desk.retype(0, "བྱད་ཀྱི་")
    assert (desk.words()[:3], desk.states()) == (["བྱད་", "ཀྱི་", "ཆུབ་"], ["open", "accepted", "open"])
    desk.retype(1, "གྱི་")
    desk.retype(1, "གྱི་ནི་")
    desk.retype(0, "བྱད་པ་")
    assert desk.words()[:5] == ["བྱད་", "པ་", "གྱི་", "ནི་", "ཆུབ་"]
    desk.retype(2, "")
    assert desk.text("confident").startswith("བྱང་པ་ནི་འཆུབ་")


def test_a_retyped_line_is_cut_into_the_places_that_differ(desk):
    desk.put(TEXT, (2, 3, "ང"), (11, 11, "ས"), (26, 29, None))
    desk.retype_span(0, 33, "བྱང་ཆུབ་སེམ་དཔའི། །སེམས་ཅན་ཆེན་པོ་ལ།")
    assert changes(desk) == [
        (2, 3, "ང", "accepted"),
        (11, 11, "ས", "open"),
        (12, 15, "དཔའི", "accepted"),
        (26, 29, None, "open"),
        (32, 32, "་ལ", "accepted"),
    ]
    desk.retype_span(0, 33, line := "ཀ་ཁ་ག་ང་ཅ་ཆ་ཇ་ཉ་ཏ་ཐ་ད་ན་པ་ཕ་")
    assert desk.text().startswith(line + "\n")
    assert max(map(len, desk.words())) <= 6


def test_any_retype_of_any_range_reads_as_typed(desk):
    rng = random.Random(0)
    desk.put(TEXT, (2, 3, "ང"), (4, 4, "དང་"), (11, 11, "ས"), (15, 15, "་"), (26, 29, None), (32, 36, "།\nཔྱ"))
    for _ in range(60):
        every, readings = words(TEXT, (state := desk.state()).annotations), desk.words()
        first = rng.randrange(len(every))
        chosen = slice(first, first + rng.randrange(1, 5))
        typed = [
            rng.choice([each, each, "ཀ་", each + "ཁ་", "", "།"]) if "\n" not in each else each
            for each in readings[chosen]
        ]
        seen = [state.annotations.index(each) for word in every[chosen] for each in word.annotations]
        decide.retype(desk.store, desk.expected(seen), every[first].start, every[chosen][-1].end, "".join(typed))
        readings[chosen] = typed
        assert desk.text() == "".join(readings) == "".join(desk.words())


@pytest.mark.parametrize(
    "step",
    [
        lambda desk: desk.retype(1, "ཆུབས་", who="Tashi"),
        lambda desk: desk.decide("open", 0, who="Tashi", overrule=True),
        lambda desk: desk.decide("rejected", 0, who="Tashi", overrule=True),
    ],
)
def test_the_reviewed_mark_comes_off_when_the_page_changes_and_returns_on_undo(desk, step):
    desk.put(TEXT, (2, 3, "ང"))
    desk.decide("accepted", 0)
    desk.finish()
    step(desk)
    assert (desk.state().review, desk.rows("volumes")["volumes"][0].reviewed) == (None, 0)
    undo(desk.store, "Tashi")
    assert desk.state().review.reviewer == "Pema"
    step(desk)
    desk.retype(2, "སེམས་", who="Dolma")
    assert undo(desk.store, "Tashi").kept == [("v/1", None)]
    assert desk.state().review is None


def test_alternatives_notes_and_weak_flags(any_desk, zhudag):
    desk, page = any_desk, any_desk.page(TEXT)
    event = desk.event(page, (2, 3, "ང"), (3, 4, ""), (8, 11, None)).model_dump()
    event["edits"][0]["alternatives"] = [{"replacement": "ན", "confidence": 0.05}]
    event["edits"][2]["confidence"] = 0.2
    desk.store.add([page], [EditEvent.model_validate(event)])
    with pytest.raises(ZhudagError, match="no such alternative"):
        decide.choose_alternative(desk.store, desk.expected([0]), 1)
    decide.choose_alternative(desk.store, desk.expected([0]), 0, "as in the scan")
    assert (desk.words()[0], desk.states()) == ("བྱན་", ["accepted", "open", "open"])
    desk.decide("rejected", 1)
    desk.finish()
    assert '"note": "as in the scan"' in zhudag("export", "--store", desk.store.location, "--format", "jsonl").out
    decide.set_note(desk.store, desk.expected([0]), "unsure")
    assert (desk.state().annotations[0].decision.note, desk.state().review.reviewer) == ("unsure", "Pema")
    with pytest.raises(ZhudagError, match="belongs to a decision"):
        decide.set_note(desk.store, desk.expected([2]), "?")
    desk.decide("rejected", 0)
    assert changes(desk)[0] == (2, 3, "ང", "rejected")
