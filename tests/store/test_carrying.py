"""Random histories of a user's files, with decisions in between."""

import json
import lzma
import random
import re
import shutil
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

import pytest

from zhudag.ingest import read_pages
from zhudag.store import queries
from zhudag.store.decisions.spans import splice

KANGYUR = Path(__file__).parents[3] / "shared" / "data" / "clean" / "kangyur.jsonl.xz"
SYLLABLE = re.compile("[\u0f40-\u0fbc]+་")


@cache
def litany():
    """As the Perfection of Wisdom runs: a few formulas, each said of the same list of things."""
    things = re.findall(r"\S+", "གཟུགས ཚོར་བ འདུ་ཤེས འདུ་བྱེད རྣམ་པར་ཤེས་པ མིག རྣ་བ སྣ ལྕེ ལུས ཡིད སྒྲ དྲི རོ རེག་བྱ ཆོས")
    qualities = re.findall(r"\S+", "རྟག་པ མི་རྟག་པ བདེ་བ སྡུག་བསྔལ་བ སྟོང་པ མི་སྟོང་པ ཞི་བ དབེན་པ")
    formulas = ["{0}་{1}་ཞེས་བྱ་བར་མི་སྤྱོད་དོ། །དེ་ཅིའི་ཕྱིར་ཞེ་ན། ", "རབ་འབྱོར་{0}་ནི་{1}་ཡང་མ་ཡིན་ཏེ་དམིགས་སུ་མེད་དོ། །"]
    return "".join(each.format(thing, quality) for each in formulas * 2 for quality in qualities for thing in things)


@cache
def perfection_of_wisdom():
    if not KANGYUR.exists():
        pytest.skip("The Kangyur is not here")
    with lzma.open(KANGYUR, "rt", encoding="utf-8") as lines:
        pages = (page["text"] for page in map(json.loads, lines) if page["doc"] >= "kangyur-014")
        return "".join(islice(pages, 30, 80))


@dataclass(frozen=True)
class Line:
    text: str
    decided: tuple[int, int] | None = None  # the syllable that was retyped, by its offsets

    def reading(self):
        return self.text[: self.decided[0]] + "ཧཱུྃ་" + self.text[self.decided[1] :] if self.decided else self.text


class Book:
    """A volume's pages of lines, saved as one file or as a file for each page."""

    def __init__(self, rng, source):
        self.rng, self.source, self.deleted = rng, source, []
        self.pages = [[self.new_line() for _ in range(7)] for _ in range(6)]

    def new_line(self):
        """The next in the source, so that the lines repeat each other's phrases as a real book's do."""
        end = SYLLABLE.search(self.source, self.rng.randrange(60, 160)).end()
        text, self.source = self.source[:end], self.source[end:]
        return Line(text)

    def change(self):
        rng, pages = self.rng, self.pages
        page = rng.choice(pages)
        at = rng.randrange(len(page))
        match rng.choice(["edit", "insert", "delete", "move", "restore", "new page", "delete page", "swap", "recut"]):
            case "edit":  # anywhere but in the decided passage
                line = page[at]
                word = rng.choice(list(SYLLABLE.finditer(line.text)))
                if not line.decided or word.start() > line.decided[1] + 16:
                    page[at] = replace(line, text=line.text[: word.start()] + "ཀྵ" + line.text[word.start() :])
            case "insert":
                page.insert(at, self.new_line())
            case "delete" if len(page) > 1:
                self.deleted.append(page.pop(at))
            case "move" if len(page) > 1:
                line = page.pop(at)
                rng.choice(pages).insert(at, line)
            case "restore" if self.deleted:
                page.insert(at, self.deleted.pop())
            case "new page":
                pages.insert(rng.randrange(len(pages)), [self.new_line() for _ in range(3)])
            case "delete page" if len(pages) > 2:
                self.deleted += pages.pop(rng.randrange(len(pages)))
            case "swap":
                pages.append(pages.pop(rng.randrange(len(pages))))
            case "recut":
                lines, size = [line for page in pages for line in page], rng.randrange(4, 10)
                self.pages = [lines[start : start + size] for start in range(0, len(lines), size)]

    def texts(self, of=lambda line: line.text):
        return ["".join(of(line) + "\n" for line in page) for page in self.pages]

    def save(self, folder):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        name = self.rng.choice(["book.txt", "tome.txt", "p{}.txt", "p{:03}.txt", "scan-{}.txt"])
        for number, text in enumerate(self.texts() if "{" in name else ["\f".join(self.texts())], 1):
            (folder / name.format(number)).write_bytes(text.encode())
        return folder


def shown(desk):
    """Each volume's original pages, and its pages with what was accepted."""
    with desk.store.reading() as connection:
        volumes = {name: list(queries.read_volume(connection, name)) for name in queries.volume_names(connection)}
    return {
        name: (
            [state.page.text for state in states],
            [splice(state.page.text, (each.change for each in state.annotations)) for state in states],
            [state.page.id for state in states],
        )
        for name, states in volumes.items()
    }


def run_history(desk, folder, source, seed, steps=10):
    rng = random.Random(seed)
    book, unnamed, copies = Book(rng, source[rng.randrange(2000) :].partition("། ")[2]), [], []
    for step in range(steps):
        for _ in range(rng.randrange(4)):
            book.change()
        saved = book.save(folder / "book")
        copies.append(shutil.copytree(saved, folder / str(step) / "book"))
        desk.store.add(read_pages([saved], volume="named"))
        if rng.random() < 0.4:  # an old copy turns up, and is read without a name
            pages = list(read_pages([rng.choice(copies)]))
            desk.store.add(pages)
            if [page.text for page in pages] != book.texts():
                unnamed.append([page.text for page in pages])

        volumes = shown(desk)
        originals, readings, ids = volumes["named"]
        assert originals == book.texts()
        assert readings == book.texts(Line.reading)
        every = [texts for texts, *_ in volumes.values()]
        copies_read = [texts for texts in unnamed if texts != book.texts()]
        assert all(every.count(texts) == 1 for texts in copies_read)
        unnamed = copies_read

        for _ in range(6):
            number = rng.randrange(len(book.pages))
            page = book.pages[number]
            line = page[at := rng.randrange(len(page))]
            if not line.decided:
                word = rng.choice(list(SYLLABLE.finditer(line.text)))
                start = sum(len(each.text) + 1 for each in page[:at])
                desk.retype_span(start + word.start(), start + word.end(), "ཧཱུྃ་", id=ids[number])
                page[at] = replace(line, decided=word.span())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("source", [litany, perfection_of_wisdom])
def test_no_text_and_no_decision_is_lost(desk, tmp_path, source, seed):
    run_history(desk, tmp_path, source(), seed)


@pytest.mark.parametrize("source", [litany, perfection_of_wisdom])
def test_decisions_stay_in_place_when_the_text_is_wrapped_anew_and_edited(desk, tmp_path, source):
    syllables = re.findall("[^་། ]+[་། ]*", source()[:20_000])
    decided = [at for at in range(5, len(syllables) - 1, 83) if syllables[at].endswith("་") and at % 30 < 29]

    def wrapped(syllables, width):
        lines = ["".join(syllables[at : at + width]) for at in range(0, len(syllables), width)]
        return ["\n".join(lines[at : at + 8]) for at in range(0, len(lines), 8)]

    def read(syllables, width):
        (tmp_path / "book.txt").write_text("\f".join(wrapped(syllables, width)), "utf-8")
        desk.store.add(read_pages([tmp_path / "book.txt"], volume="named"))

    read(syllables, 30)
    for at in decided:
        page, before = divmod(at, 240)
        start = len("".join(syllables[at - before : at])) + before // 30
        desk.retype_span(start, start + len(syllables[at]), "ཧཱུྃ་", id=f"named#{page + 1}")
    edited = [f"ཀྵ{each}" if at % 83 == 40 else each for at, each in enumerate(syllables)]
    read(edited, 23)
    assert shown(desk)["named"][1] == wrapped(["ཧཱུྃ་" if at in decided else each for at, each in enumerate(edited)], 23)


def test_no_text_and_no_decision_is_lost_in_postgresql(open_desk, postgres, tmp_path):
    run_history(open_desk(postgres()), tmp_path, litany(), 100)
