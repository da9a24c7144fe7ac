"""Repeated edits, search, replace and rules, in Chromium."""

from pathlib import Path

TEXT = "བྱད་ཆུབ་སེམས།\nབྱད་བཞིན།"
CHANGES = [(2, 3, "ང"), (16, 17, "ང")]
IDS = ["v/1", "v/2", "w/1"]


def fill(desk, ids=IDS):
    for id in ids:
        desk.put(TEXT, *CHANGES, id=id)


def test_a_pattern_is_narrowed_decided_and_undone_around_a_colleague(any_desk, visit):
    fill(any_desk)
    editor = visit(any_desk)
    editor.press("p")
    assert editor.sees(".hit .found") == ["བྱད"] * 4
    editor.press("w")
    editor.press("1")
    assert editor.sees("h1") == ["བྱད་ཆུབ→བྱང་ཆུབ"]
    editor.press("0")
    editor.tab.locator(".hit input").last.uncheck()
    editor.click("Accept 5")
    assert editor.notice == "5 edits accepted. U undoes it."
    assert any_desk.states("w/1") == ["accepted", "open"]
    any_desk.decide("rejected", 0, id="v/2", who="Tashi", overrule=True)
    editor.press("u")
    assert [any_desk.states(id) for id in IDS] == [["open", "open"], ["rejected", "open"], ["open", "open"]]
    assert "v/2" in editor.notice


def test_a_pattern_decides_just_the_edits_that_were_counted_and_all_can_be_seen(any_desk, visit):
    any_desk.put("བྱད་" * 120, *((at, at + 1, "ང") for at in range(2, 480, 4)))
    editor = visit(any_desk)
    editor.press("p")
    editor.press("n")
    assert len(editor.sees(".hit")) == 120
    fill(any_desk, ["v/2"])
    editor.click("Accept all 120")
    assert "it is now 122" in editor.notice
    assert set(any_desk.states()) == {"open"}
    editor.tab.uncheck(".concordance > .check input")
    editor.tab.locator(".hit input").first.check()
    editor.click("Reject 1")
    assert any_desk.states()[:2] + any_desk.states("v/2") == ["rejected", "open", "open", "open"]


def test_undo_after_deciding_nothing_undoes_nothing(any_desk, visit):
    fill(any_desk)
    editor = visit(any_desk)
    editor.press("p")
    editor.press("Shift+A")
    editor.tab.go_back()
    editor.tab.wait_for_selector(".pattern .empty")
    editor.press("Shift+R", "u")
    assert "nothing was undone" in editor.notice
    assert any_desk.states("v/2") == ["accepted"] * 2


def test_a_running_head_is_decided_once(desk, visit):
    for number, head in enumerate(["སྨན་གྱི་རྒྱུད། 1", "སྨན་ཀྱི་རྒྱུད། 2", "ལེའུ་གཉིས་པ། 3"], 1):
        event = desk.event(page := desk.page(f"{head}\nཀ", id=f"v/{number}"), (0, len(head), ""))
        edits = (event.edits[0].model_copy(update={"kind": "furniture"}),)
        desk.store.add([page], [event.model_copy(update={"edits": edits})])
    editor = visit(desk)
    editor.press("p")
    assert (editor.sees("h1"), len(editor.sees(".hit"))) == (["Running heads and page numbers"], 3)
    editor.press("1")
    editor.click("Accept all 2")
    assert [desk.states(f"v/{number}") for number in (1, 2, 3)] == [["accepted"], ["accepted"], ["open"]]


def test_a_recurring_misreading_is_mended_from_a_retype_and_kept_as_a_rule(any_desk, visit):
    texts = {"v/1": "ཀ་སྨན་པ་ཁ།", "v/2": "སྨན་\nཔ་སྨན་པར་སྨན་པ།", "v/3": "སྨན་པ།", "w/1": "སྨན་པ།"}
    for id, text in texts.items():
        any_desk.put(text, id=id)
    editor = visit(any_desk)
    editor.press("l", "Shift+ArrowRight", "e")
    editor.tab.fill("dialog textarea", "སྨིན་པ་")
    editor.click("Replace everywhere…")
    assert editor.sees(".hit .found") == ["སྨན་པ", "སྨན་↵པ", "སྨན་པ", "སྨན་པ"]
    editor.tab.locator(".hit input").last.uncheck()
    editor.tab.check("text=Keep as a rule")
    editor.click("Replace 3")
    editor.click("Download")
    with editor.tab.expect_download() as download:
        editor.press("Enter")
    assert download.value.suggested_filename == "v.txt"
    assert Path(download.value.path()).read_text("utf-8").split("\f") == ["ཀ་སྨིན་པ་ཁ།", "སྨིན་\nཔ་སྨན་པར་སྨིན་པ།", "སྨན་པ།"]

    editor.settle()
    editor.tab.select_option("[aria-label='In which text']", "original")
    editor.until("document.querySelectorAll('.hit').length === 4")
    editor.press("Escape", "u")
    assert {id: any_desk.text(id=id) for id in texts} == texts
    editor.press("Shift+U")
    any_desk.put("སྨན་པ་ག", id="v/4")
    editor.open(editor.tab.url.partition("#")[0] + "#/page?page=v/4")
    assert "rule" in editor.sees(".standing")[0]
    editor.press("a", "Escape")
    assert any_desk.text(id="v/4") == "སྨིན་པ་ག"
    editor.open(editor.tab.url.partition("#")[0] + "#/rules?volume=v")
    editor.click("Remove")
    assert editor.sees("td") == []


def test_a_replacement_reaches_no_new_hit_and_no_colleague_s_decision(any_desk, visit):
    fill(any_desk)
    any_desk.decide("rejected", 1, id="v/2", who="Tashi")
    editor = visit(any_desk, "volumes")
    editor.press("s")
    editor.tab.keyboard.type("བྱདu")  # which is no shortcut here
    assert editor.tab.input_value(":focus") == "བྱདu"
    editor.press("Backspace")
    editor.follow(".hit")
    assert editor.sees(".hit em") == ["decided by Tashi"]
    editor.tab.fill("[aria-label='Replace with']", "བྱེད")
    fill(any_desk, ["w/2"])
    editor.click("Replace 5")
    assert ("have changed" in editor.notice, any_desk.text()) == (True, TEXT)
    editor.click("Replace 7")
    assert [any_desk.text(id=id).count("བྱེད") for id in [*IDS, "w/2"]] == [2, 1, 2, 2]


def test_ticks_and_the_typed_reading_outlast_mending_one_hit_by_hand(desk, visit):
    desk.put("བྱད་ཆུབ། བྱད་བཞིན། བྱད་ཕྱོགས།")
    editor = visit(desk, "search?volume=v&text=བྱད&reading=བྱ")
    editor.tab.locator(".hit input").nth(1).uncheck()
    editor.tab.get_by_label("Replace with").fill("བྱང")
    editor.tab.locator(".hit a").first.click()
    editor.tab.wait_for_selector(".sheet")
    editor.press("e")
    editor.enter("བྱང་")
    editor.tab.go_back()
    editor.click("Replace 1")
    assert desk.text() == "བྱང་ཆུབ། བྱད་བཞིན། བྱང་ཕྱོགས།"
