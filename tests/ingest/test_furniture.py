import json
import lzma
import random
import re
import runpy
from pathlib import Path

import pytest

from zhudag import samples
from zhudag.rules.furniture import page_furniture
from zhudag_events import Page

SHARED = Path(__file__).parents[3] / "shared"
SYLLABLES = re.findall("[ཀ-ྼ]+", (samples.CLEAN / "dedication.txt").read_text("utf-8"))
BOOK, CHAPTER = "གངས་ཅན་རིག་མཛོད་དཔེ་ཚོགས།", "ལེའུ་གསུམ་པ། བཟོད་པའི་ཕ་རོལ་ཏུ་ཕྱིན་པ།"

ORDINALS = ["གཅིག", "གཉིས", "གསུམ", "བཞི", "ལྔ", "དྲུག", "བདུན", "བརྒྱད", "དགུ"]


def prose(seed, lines=8, syllables=14):
    chance = random.Random(seed)
    return ["་".join(chance.choices(SYLLABLES, k=syllables)) + "་" for _ in range(lines)]


def verse(seed, lines=8):
    return [line[:-1] + "། །" for line in prose(seed, lines, 7)]


@pytest.fixture
def read(load):
    def read(pages, source="ocr"):
        pages, errors = load("book.txt", "\f".join(map("\n".join, pages)), source)
        assert not errors
        return pages

    return read


def furniture(page):
    return [page.text[span.start : span.end] for span in page.spans if span.role == "furniture"]


def without_furniture(page):
    text = page.text
    for span in reversed(page.spans):
        text = text[: span.start] + text[span.end :]
    return text


@pytest.mark.parametrize("source", ["ocr", "pdf"])
def test_heads_on_alternate_pages_are_found_despite_misreadings_and_left_out_of_the_context(read, source):
    heads = [[BOOK, CHAPTER][n % 2].replace("པ", "བ", n % 3) for n in range(12)]
    pages = read([prose("first"), *([head, *prose(n), f"- {n + 2} -"] for n, head in enumerate(heads))], source)
    assert list(map(furniture, pages)) == [[], *([head, f"- {n + 2} -"] for n, head in enumerate(heads))]
    assert (pages[3].before, pages[3].after) == ("\n".join(prose(1))[-200:], "\n".join(prose(3))[:200])


def test_typed_text_has_no_furniture(read):
    assert not any(map(furniture, read([[BOOK, *prose(n), str(n)] for n in range(12)], "typed")))


@pytest.mark.parametrize("opening", [[CHAPTER], [BOOK, CHAPTER], [CHAPTER, CHAPTER]])
def test_a_chapters_real_title_stays(read, opening):
    ending = [[BOOK, *prose(n)] for n in range(6)] + [[BOOK, *verse(0)]]
    pages = read([*ending, [*opening, *prose(7)], *([CHAPTER, *prose(n)] for n in range(8, 14))])
    assert CHAPTER in without_furniture(pages[7])
    assert list(map(furniture, pages[8:])) == [[CHAPTER]] * 6


def test_a_chapters_title_stays_though_it_differs_from_the_last_ones_head_only_in_its_number(read):
    third, fourth = (f"ཤེས་རབ་ཀྱི་ཕ་རོལ་ཏུ་ཕྱིན་པའི་ལེའུ་{number}་པ།" for number in ORDINALS[2:4])
    ending = [[third, *prose(n)] for n in range(6)] + [[third, *verse(0)]]
    pages = read([*ending, *([fourth, *prose(n)] for n in range(7, 14))])
    assert list(map(furniture, pages[6:])) == [[third], [], *[[fourth]] * 6]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_markdowns_rules_tables_and_fences_are_no_ornaments(load, line_end):
    markup = ["---", "|---|:-:|", "```py", "```", "* * *", ">", "</td>", "<!-- 1 -->", "[a]: a.png", "===="]
    (page,), _ = load("page.md", line_end.join([*prose(0), *markup, "t, }%"]), "ocr")
    assert furniture(page) == ["t, }%"]


def test_a_book_of_verse_has_heads_too_and_they_may_be_english(read):
    for head in BOOK, "Songs of Milarepa":
        pages = read([[head, *verse(n)] for n in range(12)], "pdf")
        assert list(map(furniture, pages[1:])) == [[head]] * 11


@pytest.mark.parametrize(
    "page",
    [
        lambda n: [*verse(n), "བདག་གི་རྒྱུད་ལ་བྱིན་གྱིས་རློབས།"],
        lambda n: ["བདག་གི་རྒྱུད་ལ་བྱིན་གྱིས་རློབས།", *verse(n)],
        lambda n: [*prose(n), "བླ་མ་ལ་གསོལ་བ་འདེབས།", *prose(-n - 1), "བླ་མ་ལ་གསོལ་བ་འདེབས།"],
        lambda n: ["ཨོཾ་མ་ཎི་པདྨེ་ཧཱུྃ།", *prose(n)],
        lambda n: [*prose(n), "ཞེས་གསུངས་སོ། །"],
        lambda n: [BOOK, *prose(0)],
        lambda n: [*verse(n), "བདག་ཅག་ལ་ཐུགས་རྗེས་གཟིགས་སུ་གསོལ།"],
        lambda n: ["ན་མོ་གུ་རུ།", *verse(n), "ཞེས་ལན་བདུན་བརྗོད།"],
        lambda n: [*verse(n), "ས་མ་ཡ༔ རྒྱ་རྒྱ་རྒྱ༔"],
        lambda n: [*verse(n), "དེ་དག་གིས་སྨྲས་པ།"],
        lambda n: [f"སློབ་ཚན་ཉེར་{ORDINALS[n % 9]}་པ།", *verse(n)],
        lambda n: [*prose(n), f"ཕྱི་ལོ་ ༢༠༠༥ ཟླ་ ༣ ཚེས་ {n + 1} ཉིན།"],
        lambda n: [*verse(0, 9), *verse(n + 1, 6), "དེ་ལྟར་ཆོས་ལྔ་དང་ལྡན་པས་རབ་ཏུ་དབྱུང་བར་བྱ།"],
    ],
)
def test_what_recurs_as_text_is_no_furniture(read, page):
    assert not any(map(furniture, read(map(page, range(12)))))


def test_a_folios_margin_may_be_read_among_its_lines(read):
    margins = ["སོ་བདུན་" if n % 2 else "ཆོས་སྤྱོད" for n in range(10)]
    folios = [prose(n, 6, 45) for n in range(10)]
    for n, (lines, margin) in enumerate(zip(folios, margins, strict=True)):
        lines[3:3] = [margin] if n == 5 else [margin, str(n + 70)]
    folios[5][1] += "75"
    expected = [["75", margin] if n == 5 else [margin, str(n + 70)] for n, margin in enumerate(margins)]
    assert list(map(furniture, read(folios))) == expected


def test_volumes_do_not_lend_each_other_heads(load):
    records = [{"id": n, "volume": n, "position": n, "text": "\n".join([BOOK, *prose(n)])} for n in range(12)]
    assert not any(map(furniture, load("pages.jsonl", "\n".join(map(json.dumps, records)), "ocr")[0]))


def test_context_reaches_past_short_and_blank_pages(read):
    pages = read([["ཀ་"], [""], ["ཁ་"], ["ག་"]], "typed")
    assert [(page.before, page.after) for page in pages[::3]] == [("", "ཁ་\nག་"), ("ཀ་\nཁ་", "")]


@pytest.mark.parametrize(
    ("source", "lines", "expected"),
    [
        ("ocr", ["--- ཡ -|", *prose(0), "།  །", "t, }%", "• 45 -"], ["--- ཡ -|", "t, }%", "• 45 -"]),
        ("pdf", ["xiv", *prose(0), "* * *", *prose(1), "༡༢"], ["xiv", "༡༢"]),
        ("ocr", ["Preface", "[12a.3]", "第一章", *prose(0), "1959", *prose(1)], []),
        ("ocr", ["Bodhicaryāvatāra", "Введение", "oṃ āḥ hūṃ", "Vol. II", *prose(0), "ISBN 81-86470-12-3"], []),
        ("ocr", [*prose(0), "1357-1419", "12 x 3 = 36", "ཀ ........ 3", "www.tbrc.org", *prose(1)], []),
        ("ocr", [line for n in range(5) for line in (CHAPTER, str(n))], []),
        ("typed", [*prose(0), "- 45 -"], []),
    ],
)
def test_one_page_alone_shows_its_number_and_its_ornaments(source, lines, expected):
    page = Page(id="1", source=source, text="\n".join(lines))
    assert [page.text[span.start : span.end] for span in page_furniture(page)] == expected


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared/data")
def test_real_books_lose_their_furniture_and_real_prayers_no_line(load, read):
    def pairs(name):
        return list(map(json.loads, lzma.decompress((SHARED / f"data/dev/{name}.jsonl.xz").read_bytes()).splitlines()))

    printed = pairs("print")
    records = (json.dumps(pair | {"text": pair["noisy"], "volume": pair["doc"]}) for pair in printed)
    pages, _ = load("pages.jsonl", "\n".join(records))
    score = runpy.run_path(SHARED / "tools/score.py")["score"]
    figures = score((page.text, without_furniture(page), p["clean"]) for page, p in zip(pages, printed, strict=True))
    assert (figures["ser_cut"] > 75, figures["harmful"] < 2) == (True, True)
    lines = [line for pair in pairs("clean-prayers") for line in re.split("(?<=། ། )|(?<=༔ )", pair["clean"])]
    assert not any(map(furniture, read(lines[start : start + 12] for start in range(0, len(lines), 12))))
