"""Deciding, retyping and undoing in Chromium."""

from pathlib import Path

from zhudag.store.decisions.terms import list_terms
from zhudag_events import Alternative, Evidence

TEXT = "\U0001f600 བྱད་ཆུབ་སེམསདཔའ།\nབྱད་བཞིན་མཛས་པ།"
CHANGES = [(4, 5, "ང"), (6, 9, None), (14, 14, "་", "suggested"), (21, 22, "ང")]
PAGE = "#/page?page=v/1"
OPEN = ["open"] * 4


def terms_of(desk):
    with desk.store.reading() as connection:
        return [term.term for term in list_terms(connection)]


def put_with(desk, text, changes, fields, **about):
    """`fields` are those of each edit, and `about` the event's."""
    event = desk.event(page := desk.page(text), *changes)
    edits = tuple(edit.model_copy(update=own) for edit, own in zip(event.edits, fields, strict=True))
    desk.store.add([page], [event.model_copy(update={"edits": edits, **about})])


def word(editor, text, nth=0):
    return editor.tab.locator(f".word:text-is('{text}')").nth(nth)


def test_a_page_is_reviewed_by_keyboard_alone(any_desk, serve, new_editor):
    any_desk.put(TEXT, *CHANGES, error_rate=0.3)
    any_desk.put(TEXT, id="v/2")
    any_desk.put(TEXT, id="a/1", error_rate=0.01)
    editor = new_editor().open(url := serve(any_desk.store))
    assert editor.sees("td a") == ["v", "a"]
    editor.follow(".list.pages")
    editor.follow(".sheet")
    assert editor.glosses == ["བྱང་", "སེམས་དཔའ", "བྱང་"]

    editor.press("a", "a", "r", "Enter", "a")  # the second does nothing: a flag cannot be accepted
    assert any_desk.states() == ["accepted", "rejected", "accepted", "accepted"]
    editor.press("u", "Shift+ArrowRight", "t")
    assert editor.tab.input_value("dialog textarea") == "བྱད་བཞིན་"
    editor.enter("བྱད་བཞིན་")
    editor.press("ArrowRight", "e")
    editor.enter("མཛེས་")
    assert editor.text == any_desk.text() == "\U0001f600 བྱང་ཆུབ་སེམས་དཔའ།\nབྱད་བཞིན་མཛེས་པ།"
    editor.press("d")
    assert (editor.sees("h1"), any_desk.state().review.reviewer, terms_of(any_desk)) == (["2"], "Pema", ["བྱད་བཞིན"])
    assert editor.tab.evaluate("[...document.fonts].map((font) => font.status)") == ["loaded"]
    assert all(request.startswith(url) for request in editor.requests)


def test_each_undo_takes_back_one_whole_step_and_names_it(any_desk, visit):
    any_desk.put(TEXT, *CHANGES)
    any_desk.put(TEXT, *CHANGES, id="v/2")
    editor = visit(any_desk)
    editor.press("a", "r", "n")
    editor.press("t")
    editor.enter("བྱད")
    assert (terms_of(any_desk), any_desk.states("v/2")[0]) == (["བྱད"], "rejected")
    editor.press("u", "u", "u")
    assert (terms_of(any_desk), any_desk.states(), any_desk.states("v/2")) == ([], OPEN, OPEN)
    assert (editor.notice, editor.sees("h1")) == ("Undone: accept བྱད → བྱང.", ["1"])
    editor.click("Redo")
    assert any_desk.states() == ["accepted", *OPEN[1:]]

    editor.press("j", "a", "u")  # a flag cannot be accepted, so there is nothing to take back
    assert "nothing was undone" in editor.notice
    assert any_desk.states()[0] == "accepted"
    editor.click("Undo")
    assert any_desk.states() == OPEN


def test_a_colleague_is_overruled_only_on_purpose(any_desk, serve, new_editor, users):
    any_desk.put(TEXT, *CHANGES)
    url = serve(any_desk.store, users) + PAGE
    pema, tashi = new_editor("པདྨ").open(url), new_editor("Tashi").open(url)
    pema.press("a")
    tashi.press("r")
    assert "Look at it again" in tashi.notice
    assert "པདྨ" in tashi.sees(".standing")[0]
    tashi.press("r")
    tashi.press("r", "a", "Enter", "Space")
    assert "པདྨ accepted this" in tashi.sees("dialog")[0]
    assert any_desk.states() == ["accepted", *OPEN[1:]]
    tashi.press("y")
    tashi.until("!document.querySelector('dialog, [aria-busy=true]')")
    assert any_desk.states() == ["rejected", *OPEN[1:]]


def test_any_change_takes_the_reviewed_mark_off(any_desk, visit):
    any_desk.put("བྱད་ཆུབ་", (2, 3, "ང"))
    editor = visit(any_desk)
    editor.press("a", "d")
    assert any_desk.state().review
    editor.press("o")
    assert (any_desk.state().review, editor.sees(".finish span")) == (None, ["Mark reviewed"])
    editor.press("a", "d", "l", "e")
    editor.enter("ཕྱོགས་")
    assert (any_desk.state().review, editor.sees(".finish span")) == (None, ["Mark reviewed"])


def test_retyping_beside_an_open_edit_leaves_it_open(any_desk, visit):
    any_desk.put("ཀ་བྱད།", (4, 5, "ང"))
    editor = visit(any_desk)
    for old, new in [("།", "༎"), ("ཀ་", "ཀ་ཁ་"), ("ཁ་", "ག་")]:
        word(editor, old).dblclick()
        editor.enter(new)
        assert editor.sees(".word.confident") == ["བྱད"]
    assert editor.text == any_desk.text() == "ཀ་ག་བྱད༎"


def test_typed_text_outlasts_a_refusal_and_a_server_that_is_down(any_desk, visit):
    any_desk.put(TEXT, *CHANGES)
    editor = visit(any_desk)
    editor.press("e")
    editor.enter("བྱེད་\nཀ")
    assert "line break" in editor.sees("dialog .problem")[0]
    editor.tab.context.set_offline(True)
    editor.enter("བྱེད་")
    assert "does not answer" in editor.sees("dialog .problem")[0]
    editor.tab.context.set_offline(False)
    any_desk.decide("accepted", 0, who="Tashi")
    editor.press("Enter")
    assert editor.sees("dialog .warning") == ["Tashi accepted this. Saving overrules that."]
    assert editor.tab.input_value("dialog textarea") == "བྱེད་"
    editor.press("Enter")
    assert (editor.sees("dialog"), any_desk.text()[2:7]) == ([], "བྱེད་")


def test_a_double_click_on_a_button_is_one_action(any_desk, visit):
    any_desk.put("ཀ་ཀ་", (0, 1, "ཁ"), (2, 3, "ཁ"))
    any_desk.put("ཀ", id="v/2")
    editor = visit(any_desk)
    editor.click("Accept", clicks=2)
    assert any_desk.states() == ["accepted", "open"]
    editor.click("Accept confident")
    editor.click("Mark reviewed", clicks=2)
    assert (bool(any_desk.state().review), any_desk.state("v/2").review) == (True, None)
    editor.open(editor.tab.url.partition("#")[0] + "#/terms")
    for term in ("ཀརྨ", "པདྨ"):
        editor.click("Protect a term")
        editor.enter(term)
    editor.click("Remove", clicks=2)
    assert terms_of(any_desk) == ["ཀརྨ"]
    with editor.tab.expect_download() as download:
        editor.click("Download the list")
    assert Path(download.value.path()).read_text("utf-8") == "ཀརྨ\n"


def test_readings_are_chosen_by_digit_with_the_witnesses_in_view(any_desk, visit):
    others = (Alternative(replacement="ས", confidence=0.2), Alternative(replacement="ར", confidence=0.1))
    witnesses = tuple(Evidence(witness=name, page="12a", reading="བྱས") for name in ("Derge", "Lhasa"))
    fields = {"alternatives": others, "evidence": witnesses}
    put_with(any_desk, "བྱད་བྱད་བྱད་", [(2, 3, "ང"), (6, 7, None), (10, 11, "ང")], [fields] * 3)
    editor = visit(any_desk)
    assert editor.sees(".choice [lang]") == ["བྱང་", "བྱས་", "བྱར་"]
    assert editor.sees(".witness") == ["བྱསDerge 12a, Lhasa 12a"]
    editor.press("3", "1", "c")  # a flag's first reading is its first alternative
    editor.enter("So in the colophon")
    assert any_desk.text() == "བྱར་བྱས་བྱང་"
    assert editor.sees(".details .note") == ["Note So in the colophon"]


def test_weak_flags_can_be_hidden_and_block_nothing(any_desk, visit):
    changes, fields = [(0, 1, None), (2, 3, None), (4, 6, "")], [{"confidence": 0.2}, {}, {"kind": "furniture"}]
    put_with(any_desk, "ཀ་ཁ\n12", changes, fields, held_back="it looks like Dzongkha")
    editor = visit(any_desk)
    assert "held back" in editor.sees(".remark")[0] and "Dzongkha" in editor.sees(".remark")[0]
    editor.click("Hide weak flags")
    editor.press("j")
    assert (editor.sees(".word.weak"), editor.sees(".word.furniture"), editor.sees(".here")) == ([], ["12"], ["ཁ"])
    editor.press("r", "a", "d")
    assert (any_desk.states(), bool(any_desk.state().review)) == (["open", "rejected", "accepted"], True)


def test_a_tibetan_layout_presses_keys_and_an_input_method_does_not(desk, visit):
    desk.put(TEXT, *CHANGES)
    editor = visit(desk)
    for composing in ({"key": "Process", "keyCode": 229}, {"key": "a", "isComposing": True}):
        editor.tab.dispatch_event("body", "keydown", {"code": "KeyA"} | composing)
    editor.press("e")
    keyboard = editor.tab.context.new_cdp_session(editor.tab)
    keyboard.send("Input.imeSetComposition", {"text": "rgya", "selectionStart": 4, "selectionEnd": 4})
    for key, code in [("Enter", 229), ("Enter", 13), ("Escape", 27), ("u", 85)]:
        keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": code})
    keyboard.send("Input.insertText", {"text": "རྒྱ"})
    assert (editor.tab.input_value("dialog textarea"), desk.states()) == ("བྱད་རྒྱ", OPEN)
    editor.press("Escape")
    editor.until("!document.querySelector('dialog, [aria-busy=true]')")
    editor.tab.dispatch_event("body", "keydown", {"key": "ཪ", "code": "KeyR"})
    editor.settle()
    assert desk.states()[0] == "rejected"


def test_the_dock_tells_a_word_s_edits_apart(desk, visit):
    desk.put("རྣམ་བན་དེ", (4, 5, None), (6, 6, None))
    editor = visit(desk)
    assert editor.sees(".which") == ["1 of 2 in this word"]
    editor.press("r")
    assert editor.sees(".which") == ["2 of 2 in this word"]
