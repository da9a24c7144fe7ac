"""The mouse, the scan, the reviewer's place and narrow windows, in Chromium."""

import io
import mimetypes
from urllib.parse import quote

import pytest
from PIL import Image

from zhudag_events import LineBox

LETTERS = "ཀཁགངཅཆཇཉཏཐདནཔཕབམཙཚཛཞཟའཡརལཤསཧ"
LONG = "\n".join(f"{letter}ི་{letter}ུ་{letter}ེ་{letter}ོ།" for letter in LETTERS)
SCROLL = "document.querySelector('.sheet').scrollTop"


def middle(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_double_click_in_the_top_or_bottom_row_retypes_that_syllable(desk, visit):
    desk.put(LONG)
    editor = visit(desk)
    sheet = editor.box(".sheet")
    for edge in (sheet["y"] + 16, sheet["y"] + sheet["height"] - 16):
        x, y = middle(editor.box(".word:text-is('པུ་')"))
        editor.tab.evaluate(f"{SCROLL} += {y - edge}")
        editor.tab.mouse.dblclick(x, edge, delay=40)
        assert editor.tab.input_value("dialog textarea") == "པུ་"
        editor.click("Cancel")


def test_a_dragged_phrase_is_copied_found_and_retyped_as_text(desk, visit):
    desk.put("ཀ་བྱད་ཆུབ་སེམས་དཔའ།\nཁ་ག", (4, 5, "ང"))
    editor = visit(desk)
    editor.tab.context.grant_permissions(["clipboard-read"])
    first, last = editor.box(".word:text-is('བྱད་')"), editor.box(".word:text-is('སེམས་')")
    editor.tab.mouse.move(first["x"] + 1, middle(first)[1])
    editor.tab.mouse.down()
    editor.tab.mouse.move(last["x"] + last["width"] - 1, middle(last)[1], steps=3)
    editor.tab.mouse.up()
    editor.press("Control+c")
    assert editor.tab.evaluate("navigator.clipboard.readText()") == "བྱད་ཆུབ་སེམས་"
    editor.click("Retype")
    assert editor.tab.input_value("dialog textarea") == "བྱད་ཆུབ་སེམས་"
    editor.click("Cancel")
    editor.press("l", "Shift+ArrowLeft", "Control+c")
    assert editor.tab.evaluate("navigator.clipboard.readText()") == "སེམས་དཔའ"
    assert editor.tab.evaluate("find('ཀ་བྱད་ཆུབ', false, false, true)")
    assert editor.tab.inner_text(".sheet") == desk.text()


def test_a_whole_line_is_retyped_in_a_field_that_fits_and_stays_a_line(desk, visit):
    desk.put("ཀ་" * 3 + "\nཁ")
    editor = visit(desk, width=640)
    editor.press("Shift+ArrowRight", "Shift+ArrowRight", "e")
    editor.tab.fill("dialog textarea", line := "སེམས་ཅན་ཐམས་ཅད་" * 6)
    assert editor.tab.eval_on_selector("textarea", "it => it.clientHeight > 100 && it.scrollHeight <= it.clientHeight")
    editor.press("Enter")
    assert editor.text == f"{line}\nཁ"
    assert editor.tab.eval_on_selector(".sheet", "it => it.scrollWidth <= it.clientWidth")


@pytest.mark.parametrize("width", [640, 1280])
def test_no_word_or_name_moves_a_button_or_overflows(desk, visit, width):
    volume = "W22084-I0918-a1b2c3-3fa2c1d94be0"
    desk.put("ཀ་" + "བཀྲ" * 30, (0, 1, "ཁ"), (2, 3, "མ"), id=f"{volume}/09180494.tif")
    editor = visit(desk, f"page?page={volume}/09180494.tif", width)
    before = editor.box(".actions button")
    editor.press("j")
    assert editor.box(".actions button") == before
    right = "buttons => Math.max(...buttons.map((button) => button.getBoundingClientRect().right))"
    assert editor.tab.eval_on_selector_all("button", right) <= width
    editor.press("Escape")
    editor.press("Escape")
    assert editor.box("td a")["height"] < 50


def test_the_reviewer_s_place_is_kept(desk, visit):
    desk.put(LONG)
    for number in range(2, 60):
        desk.put("ཀ", id=f"v/{number}", error_rate=0.2)
    editor = visit(desk, "pages?volume=v")
    editor.press("n")
    editor.press(*"jjjjjjjj")
    editor.follow(".sheet")
    editor.tab.click(".word:text-is('ཚེ་')")
    editor.settle()
    place = editor.tab.evaluate(SCROLL), ["ཚེ་"]
    assert place[0] > 500

    def back():
        editor.tab.go_back()
        editor.until("document.querySelector('h1').textContent === '1'")

    for leave_and_return in (
        editor.tab.reload,
        lambda: editor.press("n", "n", "b", "b"),
        lambda: editor.press("n") or back(),
    ):
        leave_and_return()
        editor.tab.wait_for_selector(".here")
        assert (pytest.approx(editor.tab.evaluate(SCROLL), abs=1), editor.sees(".here")) == place
    editor.press("Escape")
    assert (editor.sees(".list footer")[0].count("51 to 59"), editor.sees("a:focus")) == (1, ["1"])


def test_the_scan_follows_the_page_and_marks_the_line(any_desk, visit, tmp_path):
    boxes = [
        LineBox(start=at, end=at + 2, left=0.1, right=0.9, top=top, bottom=top + 0.2)
        for at, top in [(0, 0.1), (3, 0.6)]
    ]
    pecha = Image.new("RGB", (1200, 200), "red")
    pecha.paste("blue", (0, 100, 1200, 200))
    pecha.save(tmp_path / "1.tif")
    Image.new("L", (500, 700)).save(tmp_path / "2.jpg")
    for number in (1, 2, 3):
        any_desk.put("ཀ་\nཁ་", id=f"v/{number}", label=f"{number}.tif", boxes=boxes)
    editor = visit(any_desk, images=tmp_path)
    editor.tab.wait_for_selector(".current-line")
    strip = "it => [...it.getContext('2d').getImageData(50, it.height / 2, 1, 1).data].map((value) => value > 128)"
    assert editor.tab.eval_on_selector(".strip canvas", strip) == [True, False, False, True]
    editor.press("l")
    assert editor.tab.eval_on_selector(".strip canvas", strip) == [False, False, True, True]
    image, line = editor.box(".viewer img"), editor.box(".current-line")
    assert (line["y"] - image["y"]) / image["height"] == pytest.approx(0.6, abs=0.01)
    assert editor.box(".scan")["y"] + editor.box(".scan")["height"] <= editor.box(".text")["y"]

    editor.press("+", "+")
    zoomed, (x, y) = editor.box(".viewer img"), middle(editor.box(".viewer"))
    assert zoomed["width"] > 1.9 * image["width"]
    editor.tab.mouse.move(x, y)
    editor.tab.mouse.down()
    editor.tab.mouse.move(x - 80, y)
    editor.tab.mouse.up()
    assert editor.box(".viewer img")["x"] == pytest.approx(zoomed["x"] - 80, abs=1)

    editor.press("0", "n")
    editor.until("document.querySelector('.viewer img')?.naturalWidth === 500")
    assert editor.box(".scan")["x"] + editor.box(".scan")["width"] <= editor.box(".text")["x"]
    editor.press("n")
    editor.tab.wait_for_selector(".scan.missing")
    assert (editor.sees(".reason"), editor.sees("img")) == (["No scan is named like 3.tif."], [])


def test_a_very_long_page_keeps_its_place_too(desk, visit):
    desk.put("\n".join(["ཀ་" * 120] * 30 + ["ཁ་"] + ["ཀ་" * 120] * 5), (30 * 241, 30 * 241 + 1, "ག"))
    editor = visit(desk)
    in_view = """it => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))).then(() => {
        const { x, y, height } = it.getBoundingClientRect();
        return document.elementFromPoint(x + 5, y + height / 2) === it;
    })"""
    assert editor.tab.eval_on_selector(".here", in_view)
    editor.tab.reload()
    assert editor.tab.wait_for_selector(".here").evaluate(in_view)


def test_a_pdf_s_pages_are_shown_in_turn(desk, visit, tmp_path):
    Image.new("L", (100, 200)).save(tmp_path / "v.pdf", save_all=True, append_images=[Image.new("L", (600, 100))])
    for number in (1, 2):
        desk.put("ཀ", id=f"v/{number}", position=number)
    editor, shape = visit(desk, images=tmp_path / "v.pdf"), "image => image.naturalWidth / image.naturalHeight"
    assert editor.tab.wait_for_selector(".viewer img").evaluate(shape) == pytest.approx(0.5, abs=0.01)
    editor.press("n")
    assert editor.tab.wait_for_selector(".viewer img").evaluate(shape) == pytest.approx(6, abs=0.01)
    assert editor.sees(".scan .name") == ["v.pdf, page 2"]


def test_the_browser_loads_the_template_s_image_itself(desk, serve, new_editor):
    desk.put("ཀ", label="1a 2")
    Image.new("L", (40, 10)).save(content := io.BytesIO(), "PNG")
    editor = new_editor()
    editor.tab.route("https://images.invalid/v/1a%202.png", lambda route: route.fulfill(body=content.getvalue()))
    editor.open(serve(desk.store, image_url="https://images.invalid/{volume}/{label}.png") + "#/page?page=v/1")
    assert editor.tab.wait_for_selector(".viewer img").evaluate("image => image.naturalWidth") == 40


def test_a_failed_sign_in_and_a_wrong_table_of_media_types_give_pages(
    desk, serve, chromium, new_editor, users, monkeypatch
):
    desk.put("ཀ")
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    url = serve(desk.store, users)
    with chromium.new_page(http_credentials={"username": "Pema", "password": "mistyped"}) as stranger:
        assert stranger.goto(url).status == 401
        assert (stranger.text_content("p")[:7], stranger.text_content("a")) == ("Sign in", "Try again")
    editor = new_editor("Pema")
    editor.tab.context.new_cdp_session(editor.tab).send("Network.clearBrowserCache")
    assert editor.open(url).sees("td a") == ["v"]


def test_text_and_names_stay_text_in_every_view(desk, serve, new_editor):
    odd = "<b id=x>?&#%\"'</b>"
    for number in (1, 2):
        desk.put(f"ཀ{odd}\0", (0, 1, odd), id=f"{odd}/{number}", label=odd, model=odd)
    desk.put("", id="empty/1", error_rate=None)
    editor = new_editor().open(url := serve(desk.store))
    assert editor.sees("td a") == [odd, "empty"]
    editor.follow(".list.pages")
    editor.press("3")
    editor.follow(".hit")
    editor.open(f"{url}#/page?page={quote(odd + '/1')}")
    assert (editor.text, editor.sees(".dock .new"), editor.sees("#x")) == (f"ཀ{odd}␀", [odd], [])

    editor.open(f"{url}#/page?page=empty/1")
    editor.press("j", "k", "l", "e")
    editor.enter("ཀ")
    assert desk.text(id="empty/1") == "ཀ"
    assert "no page 'none'" in editor.open(f"{url}#/page?page=none").sees("main")[0]


IS_IN_VIEW = """(([view, word]) => view.top <= word.top && word.bottom <= view.bottom)(
    ['.sheet', '.here'].map((each) => document.querySelector(each).getBoundingClientRect()))"""


def test_the_current_edit_stays_in_view_when_the_scan_or_the_window_moves_the_text(desk, visit, tmp_path):
    at = LONG.index("ཏི")
    desk.put(LONG, (at, at + 1, "ཊ"), label="1.png")
    Image.new("L", (900, 400)).save(tmp_path / "1.png")
    editor = visit(desk, images=tmp_path)
    editor.tab.wait_for_selector(".frame img")
    editor.until(IS_IN_VIEW)
    editor.tab.set_viewport_size({"width": 640, "height": 560})
    editor.until(f"innerHeight === 560 && {IS_IN_VIEW}")


def test_a_retype_says_that_it_takes_the_reviewed_mark_off(desk, visit):
    desk.put("ཀ་ཁ")
    editor = visit(desk)
    editor.press("d", "e")
    editor.enter("ག་")
    assert editor.notice == "This page is no longer marked as reviewed."


def test_the_place_on_a_page_with_no_scan_is_kept_after_a_page_that_has_one(desk, visit, tmp_path):
    at = (text := LONG.replace("།", "་སེམས་ཅན" * 6)).index("ཏི")
    desk.put(text, (at, at + 1, "ཊ"), label="1.png")
    desk.put("ཀ", id="v/2", label="2.png")
    Image.new("L", (400, 900)).save(tmp_path / "2.png")
    editor = visit(desk, images=tmp_path)
    editor.tab.wait_for_selector(".reason:not(:empty)")
    editor.press("h")
    before = editor.box(".here")
    editor.press("n")
    editor.tab.wait_for_selector(".frame img")
    editor.press("b")
    editor.tab.wait_for_selector(".reason:not(:empty)")
    editor.until(f"Math.abs(document.querySelector('.here').getBoundingClientRect().y - {before['y']}) < 2")
