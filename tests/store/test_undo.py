from concurrent.futures import ThreadPoolExecutor

import pytest

from zhudag.errors import ZhudagError
from zhudag.store.decisions.patterns import Pattern, decide_pattern
from zhudag.store.decisions.terms import list_terms, protect
from zhudag.store.decisions.undo import history, redo, undo

TEXT = "བྱད་ཆུབ་སེམསདཔའ།\nབྱད་བཞིན།"
CHANGES = [(2, 3, "ང"), (4, 7, None), (12, 12, "་", "suggested"), (19, 20, "ང")]


def test_steps_are_named_undone_and_redone_one_by_one(any_desk):
    desk = any_desk
    desk.put(TEXT, *CHANGES, label="3a")

    def seen():
        with desk.store.reading() as connection:
            terms = list_terms(connection)
        return desk.state().annotations, desk.state().review, terms, desk.rows("pages", "patterns", "occurrences")

    steps = {
        "accept 2 edits": lambda: desk.decide("accepted", 0, 2),
        "reject བྱད → བྱང": lambda: desk.decide("rejected", 0),
        "reopen བྱད → བྱང": lambda: desk.decide("open", 0),
        "protect ཆུབ": lambda: protect(desk.store, "Pema", "ཆུབ", rejecting=desk.expected([1])),
        "reject བྱད → བྱང on 1 page": lambda: decide_pattern(desk.store, "Pema", Pattern("བྱད", "བྱང"), "rejected"),
        "mark 3a as reviewed": desk.finish,
        "retype བཞིན → ཞིན": lambda: desk.retype(6, "ཞིན"),
    }
    states = [seen()]
    for step in steps.values():
        step()
        states.append(seen())
    for _ in range(2):
        assert [(undo(desk.store, "Pema").description, seen()) for _ in steps] == [*zip(steps, states, strict=False)][
            ::-1
        ]
        assert [(redo(desk.store, "Pema").description, seen()) for _ in steps] == [*zip(steps, states[1:], strict=True)]
    undo(desk.store, "Pema")
    with desk.store.reading() as connection:
        assert [step.description for step in history(connection, "Pema")] == list(steps)[-2:]
    desk.retype(0, "ཀ་")
    with pytest.raises(ZhudagError, match="nothing to redo"):
        redo(desk.store, "Pema")


def test_undoing_a_pattern_leaves_only_what_a_colleague_decided(any_desk):
    desk = any_desk
    for id in ("v/1", "v/2"):
        desk.put(TEXT, *CHANGES, id=id)
    decide_pattern(desk.store, "Pema", Pattern("བྱད", "བྱང"), "accepted")
    desk.decide("rejected", 3, who="Tashi", overrule=True)
    undone = undo(desk.store, "Pema")
    assert (undone.pages, undone.kept) == (2, [("v/1", 19)])
    assert (desk.states(), desk.states("v/2")) == (["open", "open", "open", "rejected"], ["open"] * 4)
    desk.retype(0, "ཕྱད་", who="Tashi")
    assert redo(desk.store, "Pema").kept[0] == ("v/1", 2)
    assert (desk.text(), desk.text(id="v/2")) == ("ཕྱད" + TEXT[3:], TEXT.replace("བྱད", "བྱང"))


def test_undoing_a_step_that_changed_nothing_changes_nothing(desk):
    desk.put(TEXT, *CHANGES)
    desk.decide("accepted", 0, 3)
    for step in (
        lambda: decide_pattern(desk.store, "Pema", Pattern("བྱད", "བྱང"), "rejected"),
        lambda: desk.decide("accepted", 0),
        lambda: desk.retype(0, "བྱང་"),
    ):
        step()
        assert undo(desk.store, "Pema").pages == 0
        assert desk.states() == ["accepted", "open", "open", "accepted"]


def test_three_undos_at_once_take_three_steps(any_desk):
    any_desk.put(TEXT, *CHANGES)
    for number in range(4):
        any_desk.decide("rejected", number)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(undo, [any_desk.store] * 3, ["Pema"] * 3))
    assert any_desk.states() == ["rejected", "open", "open", "open"]
