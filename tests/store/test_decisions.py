import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from zhudag.errors import ZhudagError
from zhudag.store import queries
from zhudag.store.decisions import decide
from zhudag.store.decisions.actions import ConflictError, OverruleError
from zhudag.store.decisions.patterns import Pattern, decide_pattern, pattern_stats, repeated
from zhudag.store.decisions.terms import list_terms, protect
from zhudag.store.decisions.undo import undo
from zhudag.store.decisions.words import words

TEXT = "བྱད་ཆུབ་སེམསདཔའ།\nབྱད་བཞིན།"
CHANGES = [(2, 3, "ང"), (4, 7, None), (12, 12, "་", "suggested"), (19, 20, "ང")]


def test_decisions_record_who_and_when_and_undo_goes_back_step_by_step(any_desk):
    desk = any_desk
    desk.put(TEXT, *CHANGES)
    history = []
    for step in (
        lambda: desk.decide("accepted", 0, 2),
        lambda: desk.decide("rejected", 0),
        lambda: desk.retype(1, "ཆུབས་"),
        lambda: desk.decide("rejected", 3),
        desk.finish,
    ):
        history.append((desk.states(), desk.text(), desk.rows("pages", "volumes", "patterns", "occurrences")))
        step()
    assert desk.text() == "བྱད་ཆུབས་སེམས་དཔའ།\nབྱད་བཞིན།"
    assert all(d.reviewer == "Pema" and re.fullmatch(r"[-\d]{10}T[:\d]{8}Z", d.at) for d in desk.state().decisions)
    for earlier in reversed(history):
        assert undo(desk.store, "Pema").page == "v/1"
        assert (desk.states(), desk.text(), desk.rows("pages", "volumes", "patterns", "occurrences")) == earlier
    with pytest.raises(ZhudagError, match="nothing to undo"):
        undo(desk.store, "Pema")


def test_what_cannot_be_decided_is_refused_whole(desk):
    desk.put(TEXT, *CHANGES)
    before = desk.rows()
    for step, cause in [
        (lambda: desk.decide("accepted", 0, 1), "no replacement"),
        (lambda: desk.retype(0, "བྱང\n"), "line break"),
        (lambda: desk.retype(0, "ཀ" * 2001), "shorter"),
        (lambda: decide.retype(desk.store, desk.expected([0]), 1, 4, "ཀ"), "Look at it again"),
        (desk.finish, "4 left"),
    ]:
        with pytest.raises(ZhudagError, match=cause):
            step()
    assert desk.rows() == before


def test_insertions_at_one_place_keep_their_order(desk):
    desk.put("ཀཁ", (1, 1, "་"), (1, 1, "ག་"))
    desk.decide("accepted", 1)
    desk.decide("accepted", 0)
    desk.put("ཀཁ", model="2")
    assert desk.text() == "ཀ་ག་ཁ"


def test_no_word_begins_inside_a_stack():
    text = "ཧྐྵྨླྺྼྻྂ་ཨོཾ༔ ༢༘ཀ་ྲ é\u0301\r\nྐྱེ"
    pieces = [text[word.start : word.end] for word in words(text, [])]
    assert pieces == ["ཧྐྵྨླྺྼྻྂ་", "ཨོཾ", "༔", " ", "༢༘", "ཀ་ྲ", " ", "é\u0301", "\r\n", "ྐྱེ"]


def test_two_reviewers_never_overrule_each_other_unseen(any_desk):
    desk = any_desk
    desk.put(TEXT, *CHANGES)
    same, other = desk.expected([0], who="Tashi"), desk.expected([3], who="Tashi")
    desk.decide("accepted", 0)
    with pytest.raises(ConflictError):
        decide.decide(desk.store, same, "rejected")
    decide.decide(desk.store, other, "rejected")
    for step in (lambda: desk.decide("rejected", 0, who="Tashi"), lambda: desk.retype_span(0, 4, "ཀ་", who="Tashi")):
        with pytest.raises(OverruleError, match="Pema has accepted"):
            step()
    desk.decide("rejected", 0, who="Tashi", overrule=True)
    assert undo(desk.store, "Pema").kept == [("v/1", 2)]
    assert desk.states() == ["rejected", "open", "open", "rejected"]

    stale = desk.expected([2])
    desk.put(TEXT + "།", *CHANGES, revision=1)
    with pytest.raises(ConflictError, match="new text"):
        decide.decide(desk.store, stale, "accepted")


def test_of_many_who_decide_one_edit_at_once_while_pages_arrive_one_wins(open_desk, new_location):
    location = new_location()
    with ThreadPoolExecutor(8) as pool:
        desks = list(pool.map(open_desk, [location] * 4))  # they also race to make the store
        desks[0].put(TEXT, *CHANGES)
        sights = [desks[0].expected([0], who=f"editor {number}") for number in range(4)]
        steps = [pool.submit(decide.decide, d.store, s, "accepted") for d, s in zip(desks, sights, strict=True)]
        arrivals = [pool.submit(desks[n % 4].put, TEXT, *CHANGES, id=f"v/{n // 2}") for n in range(24)]
    assert sorted(type(step.exception()).__name__ for step in steps) == ["ConflictError"] * 3 + ["NoneType"]
    assert all(arrival.result() for arrival in arrivals)
    with desks[0].store.reading() as connection:
        assert queries.totals(connection) == {"volumes": 1, "pages": 12, "open": 47, "accepted": 1, "reviewed": 0}


def test_a_reader_neither_waits_for_a_writer_nor_sees_its_work_half_done(any_desk):
    desk = any_desk
    desk.put(TEXT, *CHANGES)
    with desk.store.writing():
        assert desk.states() == ["open"] * 4
    with desk.store.reading() as connection:
        before = queries.totals(connection)
        desk.put(TEXT, id="v/2")
        assert queries.totals(connection) == before


def test_a_pattern_is_decided_at_once_and_undone_at_once(any_desk):
    desk = any_desk
    for id in ("v/1", "v/2", "v/3", "w/1"):
        desk.put(TEXT, *CHANGES, id=id)
    desk.decide("rejected", 0, id="v/3", who="Tashi")
    desk.put(TEXT, id="v/4", model="0")
    desk.finish(id="v/4")
    desk.put(TEXT, *CHANGES, id="v/4")
    with desk.store.reading() as connection:
        assert repeated(connection, "v", 0, 1) == [{"original": "བྱད", "replacement": "བྱང", "open": 5}]
        found = pattern_stats(connection, Pattern("བྱད", "བྱང"))
    assert (found.open, len(found.samples), found.after) == (7, 7, [("བཞིན", 4), ("ཆུབ", 3)])

    assert decide_pattern(desk.store, "Pema", Pattern("བྱད", "བྱང", "v", after="ཆུབ"), "accepted") == 2
    ids = ["v/1", "v/2", "v/3", "v/4", "w/1"]
    assert [desk.states(id)[0] for id in ids] == ["accepted", "accepted", "rejected", "open", "open"]
    assert desk.text() == TEXT.replace("བྱད་ཆུབ", "བྱང་ཆུབ")

    desk.decide("rejected", 1, 2, 3, id="v/2", who="Tashi")
    desk.finish(id="v/2", who="Tashi")
    assert undo(desk.store, "Pema")[:3] == ("accept བྱད → བྱང on 2 pages", 1, [("v/2", 2)])
    assert [desk.states(id)[0] for id in ids[:2]] == ["open", "accepted"]


def test_protected_terms_can_be_added_removed_and_undone(any_desk):
    def listed():
        with any_desk.store.reading() as connection:
            return [(term.term, term.reviewer) for term in list_terms(connection)]

    protect(any_desk.store, "Pema", " བྱད་བཞིན་ ")
    protect(any_desk.store, "Tashi", "བྱད་བཞིན")
    assert listed() == [("བྱད་བཞིན", "Pema")]
    protect(any_desk.store, "Tashi", "བྱད་བཞིན", False)
    assert listed() == []
    undo(any_desk.store, "Tashi")
    assert listed() == [("བྱད་བཞིན", "Pema")]
    for bad in ("", "byad", "ཀ\nཁ", "ཀ # ཁ", "ཀ, ཁ", "ཀ་" * 200):
        with pytest.raises(ZhudagError):
            protect(any_desk.store, "Pema", bad)
