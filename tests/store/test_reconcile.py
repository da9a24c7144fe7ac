"""A decision outlives the release that it was made under."""

import random
from contextlib import suppress
from itertools import pairwise

import pytest

from zhudag.errors import ZhudagError
from zhudag.store import tables
from zhudag.store.decisions.patterns import Pattern, decide_pattern
from zhudag.store.decisions.spans import Change, canonical, splice, trimmed, widened
from zhudag.store.decisions.undo import redo, undo
from zhudag.store.decisions.words import words
from zhudag.store.indexing import reindex
from zhudag.store.releases import use_release

TEXT = "བྱད་ཆུབ་ལ་ལ་སེམསདཔའ།"
ONE_REPAIR_TWO_WAYS = [
    ((2, 3, "ང"), (2, 3, "ང")),
    ((2, 3, "ང"), (0, 4, "བྱང་")),
    ((16, 16, "་"), (15, 16, "ས་")),
    ((8, 10, ""), (10, 12, "")),
    ((4, 4, "དང་"), (3, 3, "་དང")),
]


@pytest.mark.parametrize(("first", "second"), ONE_REPAIR_TWO_WAYS)
@pytest.mark.parametrize("choice", ["accepted", "rejected"])
def test_a_decided_repair_is_not_proposed_again(desk, first, second, choice):
    desk.put(TEXT, first)
    desk.decide(choice, 0)
    decided = desk.text()
    desk.put(TEXT, second, model="2")
    assert desk.states() == [choice]
    assert desk.text("suggested") == decided
    assert (decided == TEXT) == (choice == "rejected")


@pytest.mark.parametrize("later", [[], [(0, 3, "ཕྱད")], [(3, 3, "ས")], [(3, 4, "")], [(0, 3, None)]])
def test_an_accepted_edit_stands_whatever_the_next_release_says_of_its_syllable(desk, later):
    desk.put(TEXT, (2, 3, "ང"))
    desk.decide("accepted", 0)
    desk.put(TEXT, *later, (16, 16, "་"), model="2")
    assert desk.states() == ["accepted", "open"]
    assert desk.text("confident") == "བྱང་ཆུབ་ལ་ལ་སེམས་དཔའ།"
    desk.decide("open", 0)
    assert len(desk.states()) == len(later) + 1


def test_another_repair_of_a_rejected_place_is_open(desk):
    desk.put(TEXT, (2, 3, "ང"), (4, 7, None))
    desk.decide("rejected", 0, 1)
    desk.put(TEXT, (2, 3, "ན"), (4, 7, None), model="2")
    assert desk.states() == ["open", "rejected"]
    list(use_release(desk.store, "1", ["ocr"]))
    assert desk.states() == ["rejected", "rejected"]


def test_a_page_s_new_text_takes_over_the_decisions_whose_passages_are_unchanged(desk):
    desk.put(TEXT, (2, 3, "ང"))
    desk.decide("accepted", 0)
    desk.finish()
    desk.put("ཀ།\n" + TEXT, (5, 6, "ང"), revision=1)
    assert (desk.states(), desk.state().review, desk.state().outdated) == (["accepted"], None, 1)
    desk.put(TEXT.replace("ཆུབ", "བཞིན"), (2, 3, "ང"), revision=2)
    assert (desk.states(), desk.state().review, desk.state().outdated) == (["open"], None, 2)
    desk.put(TEXT, (2, 3, "ང"), revision=3)
    assert desk.states() == ["accepted"]
    assert desk.state().review.reviewer == "Pema"


def random_text(rng, size):
    return "".join(rng.choices(["ཀ", "ཀ", "ས", "ི", "་", "་", "།"], k=size))


def random_changes(rng, text):
    changes, at = [], 0
    while (at := at + rng.randrange(4)) <= len(text) and len(changes) < 8:
        end = min(at + rng.choice([0, 0, 1, 2]), len(text))
        changes.append((at, end, rng.choice([None, *(random_text(rng, size) for size in range(3))])))
        at = end
    return changes


def test_every_form_of_a_change_gives_the_same_text():
    rng = random.Random(0)
    for _ in range(500):
        text = random_text(rng, 12)
        for start, end, new in random_changes(rng, text):
            change = Change(start, end, 0, new)
            assert {splice(text, [form(text, change)]) for form in (trimmed, widened, canonical)} == {
                splice(text, [change])
            }


@pytest.mark.parametrize("seed", range(12))
def test_no_history_loses_an_accepted_change_or_makes_two_overlap(desk, seed):
    rng = random.Random(seed)
    text = random_text(rng, 14)
    desk.put(text, *random_changes(rng, text))
    for step in range(2, 50):
        state, who = desk.state(), rng.choice(["Pema", "Tashi"])
        pieces = words(text, state.annotations)
        readings = [word.reading(text, (m for m in word.annotations if m.state == "accepted")) for word in pieces]
        before = desk.text()
        assert "".join(readings) == before
        match rng.choice(["upgrade", "decide", "decide", "retype", "undo", "redo", "pattern"]):
            case "upgrade":
                desk.put(text, *random_changes(rng, text), model=str(step))
                assert desk.text() == before
            case "decide" if state.annotations:
                with suppress(ZhudagError):  # a flag cannot be accepted
                    choice = rng.choice(["accepted", "accepted", "rejected", "open"])
                    desk.decide(choice, rng.randrange(len(state.annotations)), who=who, overrule=True)
            case "retype":
                number = rng.randrange(len(pieces))
                readings[number] = rng.choice(["", readings[number]]) + random_text(rng, rng.randrange(3))
                desk.retype(number, readings[number], who=who)
                assert desk.text() == "".join(readings)
            case "undo":
                with suppress(ZhudagError):
                    undo(desk.store, who)
            case "redo":
                with suppress(ZhudagError):
                    redo(desk.store, who)
            case "pattern" if found := desk.rows("patterns")["patterns"]:
                row = rng.choice(found)
                assert decide_pattern(desk.store, who, Pattern(row.original, row.replacement), "rejected") == row.open
        state = desk.state()
        changes = [annotation.change for annotation in state.annotations]
        assert all(a.end <= b.start and a[:3] != b[:3] for a, b in pairwise(changes))
        assert sum(d.verdict == "accepted" for d in state.decisions) == desk.states().count("accepted")

    kept_up = desk.rows()
    with desk.store.writing() as connection:
        for table in (tables.pages, tables.volumes, tables.patterns, tables.occurrences):
            connection.execute(table.delete())
        reindex(connection, [state.key])
    assert desk.rows() == kept_up


def test_two_undos_cannot_bring_back_changes_that_overlap(desk):
    for release, who, change in [("1", "Pema", (2, 3, "ང")), ("2", "Tashi", (0, 3, "ཕྱད"))]:
        desk.put(TEXT, change, model=release)
        desk.decide("accepted", 0, who=who)
        desk.decide("open", 0, who=who)
    assert [undo(desk.store, who).pages for who in ("Pema", "Tashi")] == [1, 0]
    assert desk.text() == TEXT.replace("བྱད", "བྱང")
