import pytest

from zhudag.store.decisions import actions
from zhudag.store.decisions.actions import ConflictError
from zhudag.store.decisions.patterns import Pattern, decide_pattern, pattern_for, pattern_stats
from zhudag.store.decisions.undo import undo
from zhudag_events import EditEvent

TEXT = "བྱད་ཆུབ་སེམསདཔའ།\nབྱད་བཞིན།"
CHANGES = [(2, 3, "ང"), (12, 12, "་"), (19, 20, "ང")]
PATTERN = Pattern("བྱད", "བྱང")


def stats(desk, pattern=PATTERN, *window):
    with desk.store.reading() as connection:
        return pattern_stats(connection, pattern, *window)


def test_a_pattern_decides_exactly_what_was_shown_or_refuses(any_desk):
    desk = any_desk
    desk.put(TEXT, *CHANGES)
    desk.put(TEXT, *CHANGES, id="v/2")
    desk.decide("rejected", 0, who="Tashi")

    def swap():
        desk.decide("open", 0, id="v/2", who="Tashi")
        desk.decide("rejected", 0, who="Tashi")

    for change in (
        lambda: desk.put(TEXT, *CHANGES, id="v/3"),
        lambda: undo(desk.store, "Tashi"),
        lambda: desk.decide("rejected", 0, id="v/2", who="Tashi"),
        swap,
    ):
        token = stats(desk).token
        change()
        with pytest.raises(ConflictError, match="have changed"):
            decide_pattern(desk.store, "Pema", PATTERN, "accepted", token)
    shown = stats(desk)
    desk.decide("rejected", 1, id="v/2", who="Tashi")  # another edit on one of the pages
    skipped = {(shown.samples[-1].state.page.id, shown.samples[-1].annotation.key)}
    assert decide_pattern(desk.store, "Pema", PATTERN, "accepted", shown.token, skipped) == shown.open - 1 == 4
    assert desk.states("v/3") == ["accepted", "open", "open"]
    assert decide_pattern(desk.store, "Pema", PATTERN, "rejected", only=()) == 0


def test_every_sample_can_be_seen_in_reading_order(any_desk, monkeypatch):
    ids = ["a/1", "a/2", "a/10", "b/1", "c/1", "c/2"]
    for id in reversed(ids):
        any_desk.put(TEXT, *CHANGES, id=id)
    for size in (1, 3, 5):
        found = [each for offset in range(0, 15, size) for each in stats(any_desk, PATTERN, offset, size).samples]
        assert [(each.state.page.id, each.words.start) for each in found] == [(id, at) for id in ids for at in (0, 17)]
    monkeypatch.setattr(actions, "_PAGES_A_TURN", 2)
    assert decide_pattern(any_desk.store, "Pema", PATTERN, "accepted") == 12
    assert undo(any_desk.store, "Pema").pages == 6


def test_a_running_head_is_decided_once_however_it_was_misread(any_desk):
    desk = any_desk
    heads = ["གསོ་རིག་རྒྱུད་བཞི། 1", "2 གསོ་རིག་རྒྱུད་བཞི།", "གསོ་རིག་རྒྱད་བཞ། 3", "ལེའུ་དང་པོ། 4", "ལེའུ་དད་པོ 5", "- 6 -", "༧"]
    for number, head in enumerate(heads):
        page = desk.page(f"{head}\n{TEXT}", id=f"v/{number}")
        event = desk.event(page, (0, len(head), "", "suggested")).model_dump()
        event["edits"][0]["kind"] = "furniture"
        desk.store.add([page], [EditEvent.model_validate(event)])
    pattern = pattern_for(state := desk.state(), state.annotations[0])
    shown = stats(desk, pattern)
    assert [each.words.original for each in shown.samples] == heads
    assert [count for _, count in shown.before] == [3, 2, 2]
    one = Pattern(pattern.original, pattern.replacement, "v", shown.before[0][0])
    assert decide_pattern(desk.store, "Pema", one, "accepted", stats(desk, one).token) == 3
    assert decide_pattern(desk.store, "Pema", pattern, "accepted") == 4
    assert {desk.text(id=f"v/{number}") for number in range(7)} == {f"\n{TEXT}"}
