from urllib.parse import quote

from zhudag.store.decisions.terms import list_terms

TEXT = "\U0001f600 བྱད་ཆུབ་སེམསདཔའ།\nབྱད་བཞིན་མཛས་པ།"
CHANGES = [(4, 5, "ང"), (6, 9, None), (14, 14, "་", "suggested"), (21, 22, "ང")]
PAGE = "#/page?page=v/1"


def test_a_page_is_reviewed_by_keyboard_alone(desk, serve, new_editor):
    desk.put(TEXT, *CHANGES, error_rate=0.3, label="1a 2")
    desk.put(TEXT, id="v/2")
    desk.put(TEXT, id="a/1", error_rate=0.01)
    editor, url = new_editor(), serve(desk.store, images="https://images.invalid/{volume}/{label}.jpg")
    editor.open(url)
    assert editor.sees("td a") == ["v", "a"]
    editor.follow(".list.pages")
    editor.follow(".sheet")
    assert editor.sees(".gloss") == ["བྱང་", "སེམས་དཔའ", "བྱང་"]
    assert editor.tab.get_attribute("a.image", "href") == "https://images.invalid/v/1a%202.jpg"

    editor.press("a", "a", "r", "Enter", "a")  # the second does nothing: a flag cannot be accepted
    assert desk.states() == ["accepted", "rejected", "accepted", "accepted"]
    editor.press("u")
    editor.press("Shift+ArrowRight", "t")
    assert editor.tab.input_value("dialog textarea") == "བྱད་བཞིན་"
    editor.enter("བྱད་བཞིན་")
    editor.press("ArrowRight", "e")
    editor.enter("མཛེས་")
    assert "".join(editor.sees(".body")) == desk.text().replace("\n", "")
    editor.press("d")
    assert editor.sees("h1") == ["2"]

    assert desk.text() == "\U0001f600 བྱང་ཆུབ་སེམས་དཔའ།\nབྱད་བཞིན་མཛེས་པ།"
    assert desk.state().review.reviewer == "Pema"
    with desk.store.reading() as connection:
        assert [term.term for term in list_terms(connection)] == ["བྱད་བཞིན"]
    assert editor.tab.evaluate("[...document.fonts].map((font) => font.status)") == ["loaded"]
    assert all(request.startswith(url) for request in editor.requests)


def test_a_pattern_is_narrowed_decided_and_undone(desk, serve, new_editor):
    ids = ["v/1", "v/2", "w/1"]
    for id in ids:
        desk.put(TEXT, *CHANGES, id=id)
    editor = new_editor()
    editor.open(serve(desk.store) + PAGE)
    editor.press("p")
    assert editor.sees(".sample .found") == ["བྱད"] * 4
    editor.press("w")
    editor.press("1")
    assert editor.sees("h1") == ["བྱད་ཆུབ→བྱང་ཆུབ"]
    editor.press("Shift+A")
    assert editor.sees("#notice") == ["3 edits accepted. U undoes it."]
    assert [desk.states(id) for id in ids] == [["accepted", "open", "open", "open"]] * 3
    editor.press("u")
    assert [desk.states(id) for id in ids] == [["open"] * 4] * 3


def test_the_second_of_two_reviewers_is_shown_what_the_first_did(desk, serve, new_editor):
    desk.put(TEXT, *CHANGES)
    url = serve(desk.store, {"པདྨ": "a long password", "Tashi": "another long one"})
    pema = new_editor(http_credentials={"username": "པདྨ", "password": "a long password"})
    tashi = new_editor(http_credentials={"username": "Tashi", "password": "another long one"})
    pema.open(url + PAGE)
    tashi.open(url + PAGE)
    pema.press("a")
    tashi.press("r")
    assert "Look at it again" in tashi.sees("#notice.problem")[0]
    assert "པདྨ" in tashi.sees(".standing")[0]
    assert desk.states() == ["accepted", "open", "open", "open"]


def test_keys_work_under_a_tibetan_layout(desk, serve, new_editor):
    desk.put(TEXT, *CHANGES)
    editor = new_editor()
    editor.open(serve(desk.store) + PAGE)
    editor.tab.dispatch_event("body", "keydown", {"key": "ཪ", "code": "KeyR"})
    editor.press()
    assert desk.states()[0] == "rejected"


def test_text_and_names_stay_text_in_every_view(desk, serve, new_editor):
    odd = "<b id=x>?&#%\"'</b>"
    for number in (1, 2):
        desk.put(f"ཀ{odd}\0", (0, 1, odd), id=f"{odd}/{number}", label=odd, model=odd)
    desk.put("", id="empty/1", error_rate=None)
    editor, url = new_editor(), serve(desk.store)
    editor.open(url)
    assert editor.sees("td a") == [odd, "empty"]
    editor.follow(".list.pages")
    editor.press("3")
    editor.follow(".sample")
    editor.open(f"{url}#/page?page={quote(odd + '/1')}")
    assert ("".join(editor.sees(".body")), editor.sees(".gloss"), editor.sees("#x")) == (f"ཀ{odd}␀", [odd], [])

    editor.open(f"{url}#/page?page=empty/1")
    editor.press("j", "k", "l", "e")
    editor.enter("ཀ")
    assert desk.text(id="empty/1") == "ཀ"
    editor.open(f"{url}#/page?page=none")
    assert "no page 'none'" in editor.sees("main")[0]


def test_the_dock_tells_a_word_s_edits_apart(desk, serve, new_editor):
    desk.put("རྣམ་བན་དེ", (4, 5, None), (6, 6, None))
    editor = new_editor()
    editor.open(serve(desk.store) + PAGE)
    assert editor.sees(".which") == ["1 of 2 in this word"]
    editor.press("r")
    assert editor.sees(".which") == ["2 of 2 in this word"]
