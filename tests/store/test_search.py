import random

import pytest

from zhudag.errors import ZhudagError
from zhudag.store import queries
from zhudag.store.decisions.actions import ConflictError
from zhudag.store.decisions.patterns import Pattern, decide_pattern
from zhudag.store.decisions.rules import list_rules, remove_rule
from zhudag.store.decisions.undo import redo, undo
from zhudag.store.search import concordance
from zhudag.store.search.concordance import Query, replace, search
from zhudag.store.search.matching import Phrase, index_terms

TEXT = "བྱད་ཆུབ་སེམས། འབྱད་ཆུབ་དང་བྱད་\nཆུབ་ཀྱི་བྱད\r\nཆུབ། བྱད་བཞིན།"


def find(desk, text, *window, **options):
    with desk.store.reading() as connection:
        return search(connection, Query(text, **options), *window)


def replace_all(desk, text, reading, *, keep_rule=False, skipped=(), **options):
    token = find(desk, text, **options).token
    return replace(desk.store, "Pema", Query(text, **options), reading, token, skipped=skipped, keep_rule=keep_rule)


def test_a_search_reads_across_lines_in_either_text_and_in_reading_order(any_desk):
    desk = any_desk
    for id in ("w/1", "v/10", "v/2"):
        desk.put(TEXT, (2, 3, "ང"), id=id)
    desk.decide("accepted", 0, id="v/2")
    found = find(desk, "བྱད་ཆུབ")
    assert [hit.page for hit in found.hits] == ["v/2"] * 2 + ["v/10"] * 3 + ["w/1"] * 3
    assert found.hits[0][4:8] == (26, "ཆུབ་སེམས། འབྱད་ཆུབ་དང་", "བྱད་\nཆུབ", "་ཀྱི་བྱད\r\nཆུབ། བྱད་")
    assert [hit for offset in range(0, 9, 2) for hit in find(desk, "བྱད་ཆུབ", offset, 2).hits] == found.hits
    assert [find(desk, "བྱད་ཆུབ", volume="v", side=side).total for side in ("corrected", "original")] == [5, 6]
    assert [hit.decided_by for hit in find(desk, "བྱང").hits] == [["Pema"]]
    desk.retype_span(4, 8, "ཆུབ་ཀྱི་ཆོས་", id="v/2", who="Tashi")
    assert [(hit.start, hit.decided_by) for hit in find(desk, "ཆོས").hits] == [(8, ["Tashi"])]
    assert [(hit.start, hit.decided_by) for hit in find(desk, "འབྱད", 0, 1).hits] == [(14, [])]
    assert find(desk, "བྱང", side="original").total == 0
    assert find(desk, "ྱད", volume="w", whole_syllables=False).total == 5
    undo(desk.store, "Pema")
    desk.store.remove("w")
    desk.put("ཀ\0 'NOT' %_*\"", id="v/2", revision=1)
    assert [find(desk, text).total for text in ("བྱང", "བྱད་ཆུབ", "\0 'NOT' %_*\"", ".*")] == [0, 3, 1, 0]
    for text, options in [(" ", {}), ("ཀ" * 501, {}), ("ྱད", {"whole_syllables": False}), ("ཀ", {"volume": "w"})]:
        with pytest.raises(ZhudagError):
            find(desk, text, **options)


@pytest.mark.parametrize(
    ("text", "phrase", "reading", "result"),
    [
        ("བྱད་ཆུབ། བྱད།", "བྱད་", "བྱང་", "བྱང་ཆུབ། བྱང།"),
        ("བྱད་ཆུབ།", "བྱད", "བྱང་", "བྱང་ཆུབ།"),
        ("ཀ་ལ་ལ་ག", "ལ", "", "ཀ་ག"),
        ("ཆོ་ས་དང", "ཆོ་ས", "ཆོས", "ཆོས་དང"),
        ("སེམསདཔའ།", "སེམསདཔའ", "སེམས་དཔའ", "སེམས་དཔའ།"),
        ("བྱད་\nཆུཔ་", "བྱད་ཆུཔ", "བྱང་ཆུབ", "བྱང་\nཆུབ་"),
        ("བྱད\nཆུཔ་", "བྱད་ཆུཔ", "བྱང་ཆུབ", "བྱང\nཆུབ་"),
        ("ཡིན།\nདེ", "ཡིན། དེ", "ཡིན། དེས", "ཡིན།\nདེས"),
        ("ང༌། \u0f52\u0f75་", "ང་། ད\u0fb7\u0f71\u0f74", "ཀ", "ཀ་"),
        ("ཀ | ཁ|", "|", "།", "ཀ ། ཁ།"),
    ],
)
def test_a_replacement_keeps_the_lines_and_doubles_no_tsheg(desk, text, phrase, reading, result):
    desk.put(text)
    assert replace_all(desk, phrase, reading)
    assert desk.text() == result


def test_the_index_never_hides_a_match():
    rng = random.Random(0)
    for _ in range(2000):
        text = "".join(rng.choices(["ཀ", "ཁ", "ི", "་", "་", "། ", "a"], k=20))
        for at in rng.sample(range(20), 2):
            text = f"{text[:at]}\n{text[at:]}"
        start = rng.randrange(18)
        typed = text[start : start + rng.randrange(1, 9)].replace("\n", rng.choice(["", "་", " "])).strip()
        phrase = Phrase(typed, rng.random() < 0.7)
        if typed and (match := phrase.pattern.search(text)):
            assert phrase.terms <= index_terms(text), (text, phrase)
            assert phrase.replace(match, "ག་ང")[2].count("\n") == match[0].count("\n")


def test_all_or_the_ticked_hits_are_replaced_in_one_step(any_desk):
    desk = any_desk
    desk.put(TEXT, (2, 3, "ན"), (8, 12, None))
    desk.put(TEXT, id="v/2")
    desk.finish(id="v/2", who="Tashi")
    before, query, shown = desk.rows("pages", "occurrences"), Query("བྱད་ཆུབ"), find(desk, "བྱད་ཆུབ")
    assert replace(desk.store, "Pema", query, "བྱང་ཆུབ", shown.token, skipped=[shown.hits[1].key]) == 5
    assert desk.text() == TEXT.replace("བྱད་ཆ", "བྱང་ཆ", 1).replace("བྱད\r", "བྱང\r")
    assert (desk.states()[:3].count("open"), desk.state("v/2").review) == (1, None)
    assert undo(desk.store, "Pema").description == "replace བྱད་ཆུབ → བྱང་ཆུབ in 5 places on 2 pages"
    assert desk.rows("pages", "occurrences") == before

    desk.put(TEXT, id="v/3")
    with pytest.raises(ConflictError):
        replace(desk.store, "Pema", query, "བྱང་ཆུབ", shown.token)
    assert replace(desk.store, "Pema", query, "བྱང་ཆུབ", shown.token, only=[shown.hits[0].key]) == 1
    with pytest.raises(ConflictError):
        replace(desk.store, "Pema", query, "ཀ", shown.token, only=[shown.hits[0].key])
    assert replace_all(desk, "བྱད་ཆུབ", "ཕྱད་ཆུབ", side="original", volume="v") == 9
    assert desk.text().startswith("ཕྱད་ཆུབ་སེམས། འབྱད")


def test_too_many_hits_are_counted_in_part_and_not_replaced_unseen(desk, monkeypatch):
    monkeypatch.setattr(concordance, "MAX_PAGES", 2)
    for id in ("v/1", "v/2", "w/1", "w/2"):
        desk.put("བྱད།", id=id)
    assert not find(desk, "བྱད").complete
    with pytest.raises(ZhudagError, match="one volume at a time"):
        replace_all(desk, "བྱད", "བྱང")
    assert replace_all(desk, "བྱད", "བྱང", volume="w") == 2


def test_a_rule_is_offered_on_the_volume_s_later_pages(any_desk):
    desk = any_desk

    def open_edits():
        with desk.store.reading() as connection:
            return queries.totals(connection)["open"], list_rules(connection, "v")

    desk.put(TEXT)
    face = find(desk, "བྱད", volume="v").hits[-1].key
    assert replace_all(desk, "བྱད", "བྱང", volume="v", keep_rule=True, skipped=[face]) == 3
    assert desk.states() == ["accepted"] * 3 + ["rejected"]
    desk.put("བྱད་དང་བྱད་དང་བྱད་ཆུཔ།", (2, 3, "ན"), (9, 10, "ང"), (20, 21, "བ"), id="v/2")
    desk.put("བྱད།", id="w/1")
    assert [each.edit.kind for each in desk.state("v/2").annotations] == ["rule", "spelling", "rule", "spelling"]
    count, (rule,) = open_edits()
    assert (count, rule[1:4], desk.states("w/1")) == (4, ("བྱད", "བྱང", "Pema"), [])
    undo(desk.store, "Pema")
    assert (open_edits(), desk.text()) == ((3, []), TEXT)
    redo(desk.store, "Pema")
    assert decide_pattern(desk.store, "Tashi", Pattern("བྱད", "བྱང"), "accepted") == 3
    remove_rule(desk.store, "Tashi", rule.id)
    assert (open_edits(), desk.text(id="v/2")) == ((1, []), "བྱང་དང་བྱང་དང་བྱང་ཆུཔ།")
