import random

import pytest

from zhudag.errors import ZhudagError
from zhudag.store import queries
from zhudag.store.page_state import NotFoundError
from zhudag.store.records import TimestampedRecord, add_batch
from zhudag.store.releases import list_releases, use_release
from zhudag_events import EditEvent

TEXT = "བྱད་ཆུབ་སེམས་དཔའ།"
FIX = (2, 3, "ང")


def test_any_order_and_any_repetition_give_the_same_tables(open_desk, new_location):
    desks = [open_desk(new_location()) for _ in range(4)]
    make, rng, records = desks[0], random.Random(1), []
    for _ in range(40):  # few ids, texts and revisions, so that every kind of tie occurs
        page = make.page(
            TEXT + rng.choice(["", " ༡", " ༢"]),
            id=f"p{rng.randrange(5)}",
            revision=rng.randrange(-1, 2),
            volume=rng.choice(["a", "b", "c", None]),
            source=rng.choice(["ocr", "pdf"]),
        )
        changes = [change for change in [FIX, (4, 7, None), (12, 12, "ད")] if rng.random() < 0.7]
        event = make.event(page, *changes, model=rng.choice(["9", "10"]), error_rate=rng.random())
        records += [TimestampedRecord(record, rng.randrange(3)) for record in (page, page, event, event)]
    for desk in desks:
        arriving = records + rng.sample(records, 20)
        rng.shuffle(arriving)
        while arriving:
            size = rng.choice([1, 3, 30])
            batch, arriving = arriving[:size], arriving[size:]
            add_batch(desk.store, batch, [], {})
    first, *others = [desk.rows() | {"search_texts": None} for desk in desks]  # those are numbered as they come
    assert len(first["pages"]) == 5
    assert first["occurrences"]
    assert others == [first] * 3


def test_edits_wait_for_their_text_and_never_reach_another(desk):
    old, new = desk.page(TEXT), desk.page("བྱད་བཞིན།", revision=1)
    desk.store.add(events=[desk.event(old, FIX)])
    with pytest.raises(NotFoundError):
        desk.state()
    desk.store.add([old])
    assert desk.text("confident") == "བྱང་ཆུབ་སེམས་དཔའ།"
    desk.store.add([new])
    desk.store.add([old], [desk.event(old, FIX, model="2")])
    assert desk.text("confident") == new.text
    assert len(desk.rows("texts")["texts"]) == 2


def test_an_edit_that_does_not_fit_the_text_is_left_out(desk):
    page = desk.page(TEXT)
    forged = desk.event(desk.page("ཀཀཀ" * 20), FIX, (50, 50, "ཀ"))
    desk.store.add([page], [forged.model_copy(update={"text_sha256": desk.event(page).text_sha256})])
    assert desk.states() == []


def test_the_highest_version_is_current_until_another_is_pinned(any_desk):
    desk = any_desk
    desk.put(TEXT, (2, 3, "ན"), model="2027.10")
    desk.put(TEXT, FIX, model="2027.9")
    desk.put(TEXT, FIX, model="2027.9", id="v/not-replayed")
    desk.put(TEXT, FIX, model="2027.10", id="v/new")
    desk.put(TEXT, FIX, model="2027.10", id="v/typed", source="epub")

    def shown():
        with desk.store.reading() as connection:
            current = {each.profile: each.release for each in list_releases(connection) if each.current}
            return current, [row["release"] for row in queries.list_pages(connection, "v", "natural", 0, 9)]

    newest = ({"ocr": "2027.10", "typed": "2027.10"}, ["2027.10", "2027.10", "2027.9", "2027.10"])
    assert shown() == newest
    before = desk.rows()
    assert sum(use_release(desk.store, "2027.9", ["ocr", "typed"])) == 3
    assert shown() == ({"ocr": "2027.9", "typed": "2027.10"}, ["2027.9", None, "2027.9", "2027.10"])
    assert desk.text("confident").startswith("བྱང")
    list(use_release(desk.store, None, ["ocr", "typed"]))
    assert desk.rows() == before
    with pytest.raises(ZhudagError, match=r"2027\.9, 2027\.10"):
        use_release(desk.store, "2028", ["ocr"])


def test_releases_with_unlike_names_follow_each_other_as_they_were_first_used(open_desk, new_location):
    desk, late = open_desk(new_location()), open_desk(new_location())
    page = desk.put(TEXT, model="2027.02")
    uses = {"bdrc-1": "bdrc-1", "2027.01": "bdrc-1", "2027.03": "2027.03", "bdrc-2": "bdrc-2", "2027.10": "2027.10"}
    for release, shown in uses.items():
        desk.put(TEXT, model=release)
        assert desk.state().event.model == desk.rows("pages")["pages"][0].release == shown
    desk.put(TEXT, model="bdrc-1")
    assert desk.state().event.model == "2027.10"
    list(use_release(desk.store, "bdrc-1", ["ocr"]))
    assert desk.state().event.model == "bdrc-1"

    late.store.add([page], [desk.event(page, model="2027.03")], made=2)
    late.store.add([], [desk.event(page, model="bdrc-1")], made=3)
    other = desk.page(TEXT, id="v/2")
    late.store.add([other], [desk.event(other, model="bdrc-1")], made=1)
    assert {row.id: row.release for row in late.rows("pages")["pages"]} == {"v/1": "2027.03", "v/2": "bdrc-1"}


def test_of_two_texts_with_one_revision_the_later_is_shown(any_desk):
    for number in range(20):
        any_desk.put(f"{TEXT} {number % 12}")
        assert any_desk.text() == f"{TEXT} {number % 12}"


def test_the_fields_of_version_2_come_back(any_desk):
    box = {"start": 0, "end": 3, "left": 0.1, "top": 0.2, "right": 0.9, "bottom": 0.3}
    page = any_desk.page(TEXT, spans=[{"start": 0, "end": 3, "role": "marked"}], boxes=[box], break_before="none")
    event = any_desk.event(page, FIX).model_dump() | {"held_back": "It is Dzongkha."}
    event["edits"][0]["alternatives"] = [{"replacement": "ན", "confidence": 0.05}]
    event["edits"][0]["evidence"] = [{"witness": "lhasa", "page": "lhasa/1", "reading": "ང"}]
    any_desk.store.add([page], [event := EditEvent.model_validate(event)])
    assert (any_desk.state().page, any_desk.state().event) == (page, event)
    assert any_desk.state().annotations[0].edit.evidence


def test_a_release_s_latest_answer_is_shown_whenever_it_arrives(desk):
    page = desk.put(TEXT, FIX)
    for changes in [], [FIX], [FIX, (4, 7, "ཆུ", "suggested")]:  # a term is protected, then not; a rewriter joins
        desk.put(TEXT, *changes)
        assert desk.rows("pages")["pages"][0].open == len(desk.states()) == len(changes)
    desk.store.add(events=[desk.event(page)], made=0)
    assert desk.states() == ["open", "open"]


def test_a_text_that_comes_again_has_its_new_source_and_position(desk):
    for number in range(12):
        desk.put(TEXT, id=f"v/{number}", source="typed", position=number)
    for number in range(12):
        desk.put(TEXT, FIX, id=f"v/{number}", source="ocr", position=20 - number)
    with desk.store.reading() as connection:
        shown = [(row["id"], row["open"]) for row in queries.list_pages(connection, "v", "natural", 0, 20)]
    assert shown == [(f"v/{number}", 1) for number in reversed(range(12))]


def test_any_text_comes_back_as_it_went_in(any_desk):
    odd = "\0\1\2\3'\"%_\\ \ufffe\U0001f600\r"
    name = odd + "".join(random.Random(0).choices("abcdef0123456789", k=9000))
    page = any_desk.put(f"ཀ\0ཁ{odd}", (1, 2, "\1\0"), id=name, volume=odd, label=odd, model=odd)
    any_desk.decide("accepted", 0, id=name, who=odd)
    state = any_desk.state(name)
    assert (state.page, state.decisions[0].reviewer) == (page, odd)
    assert any_desk.text(id=name) == f"ཀ\1\0ཁ{odd}"
    with any_desk.store.reading() as connection:
        assert [row["name"] for row in queries.list_volumes(connection, "worst", 0, 9, "\0\1")] == [odd]
        assert queries.list_volumes(connection, "worst", 0, 9, "%%") == []
        assert queries.list_pages(connection, odd, "worst", 0, 9)[0]["id"] == name


def test_a_failed_call_stores_nothing(any_desk):
    def pages():
        yield from (any_desk.page(TEXT, id=f"v/{number}") for number in range(250))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        any_desk.store.add(pages())
    assert not any(any_desk.rows().values())


def test_lists_put_the_worst_first_and_pages_in_their_order(any_desk):
    for id, rate in {"a/10": 0.2, "a/2": None, "a/1": 0.1, "b/1": 0.3, "c/1": None}.items():
        any_desk.put(TEXT, FIX, id=id, error_rate=rate)
    with any_desk.store.reading() as connection:
        volumes = queries.list_volumes(connection, "worst", 0, 9)
        assert [(row["name"], row["error_rate"]) for row in volumes] == [("b", 0.3), ("a", 0.15), ("c", None)]
        assert [row["id"] for row in queries.list_pages(connection, None, "worst", 0, 3)] == ["b/1", "a/10", "a/1"]
        assert [state.page.id for state in queries.read_volume(connection, "a")] == ["a/1", "a/2", "a/10"]
        assert queries.neighbours(connection, any_desk.state("a/10")) == ("a/2", None)
        assert queries.totals(connection) == {"volumes": 3, "pages": 5, "open": 5, "accepted": 0, "reviewed": 0}
