"""A text replaces another only when the user says so, and then decisions follow their passages."""

import gzip
import json
import os
import random
import re
import runpy
import shutil
from pathlib import Path

import pytest

from zhudag.ingest import read_pages
from zhudag.store import queries
from zhudag.store.decisions.patterns import Pattern, decide_pattern
from zhudag.store.decisions.undo import undo
from zhudag.store.records import TimestampedRecord, add_batch

fake_corrector = runpy.run_path(str(Path(__file__).parents[1] / "cli" / "conftest.py"))["fake_corrector"]


def prose(seed, lines=6):
    """Each line has one slip, which the fake corrector finds."""
    rng = random.Random(seed)
    return "".join(
        "{}་བྱད་{}། \n".format(*("་".join(rng.choices("ཁགངཅཆཇཉཏཐདནཔཕབམ", k=9)) for _ in "ab")) for _ in range(lines)
    )


def mended(text):
    return text.replace("བྱད", "བྱང")


def save(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(text.encode())


class User:
    def __init__(self, zhudag, desk, location):
        self.desk, self.store = desk, desk.store
        self.run = lambda *arguments: zhudag(*arguments, "--store", location)

    def read(self, *arguments, status=0):
        result = self.run("correct", *arguments)
        assert result.status == status, result.err
        return " ".join(result.err.split())

    def accept_all(self):
        return decide_pattern(self.store, "Pema", Pattern("བྱད", "བྱང"), "accepted")

    def volumes(self):
        """Each volume's pages, with what was accepted."""
        with self.store.reading() as connection:
            ids = {
                name: [state.page.id for state in queries.read_volume(connection, name)]
                for name in queries.volume_names(connection)
            }
        return {name: [self.desk.text(id=id) for id in pages] for name, pages in ids.items()}

    def texts(self):
        return sorted(map("".join, self.volumes().values()))


@pytest.fixture
def user(zhudag, open_desk, new_location, fake_corrector):
    location = new_location()
    return User(zhudag, open_desk(location), location)


@pytest.mark.parametrize("first", [prose(5), "ཀ་བྱད་ཁ།"], ids=["another volume", "one line"])
def test_another_text_under_a_file_s_name_stands_beside_the_first(user, first):
    save({"in/vol.txt": first})
    user.read("in")
    user.accept_all()
    (old,) = user.volumes()
    save({"in/vol.txt": prose(9)})
    assert re.search(f"beside {old}, and replaced nothing.* --volume {old}", user.read("in"))
    assert user.texts() == sorted([mended(first), prose(9)])
    assert list(Path("in").iterdir()) == [Path("in/vol.txt")]
    assert "2 volumes are called 'vol'" in user.run("export", "--volume", "vol").err


def test_following_the_advice_leaves_one_volume_with_the_decisions_of_both(user):
    save({"book.txt": prose(1)})
    user.read("book.txt")
    user.accept_all()
    (old,) = user.volumes()
    save({"book.txt": prose(2, 1) + prose(1)})
    user.read("book.txt")
    (new,) = user.volumes().keys() - {old}
    user.desk.decide("accepted", 0, id=f"{new}#1")
    assert "Carried over 6 decisions" in user.read("book.txt", "--volume", old)
    assert user.volumes() == {old: [mended(prose(2, 1) + prose(1))]}


@pytest.mark.parametrize(
    "change", [str, lambda text: text.replace("\n", "\r\n"), lambda text: text.replace("་བྱད", "་\nབྱད")]
)
def test_a_line_added_at_the_top_moves_every_decision_across_the_pages(user, change):
    text = prose(1, 600)
    save({"book.txt": text})
    user.read("book.txt")
    assert user.accept_all() == 600
    save({"book.txt": change(prose(2, 3) + text)})
    assert "under the name book. Carried over 600 decisions." in user.read("book.txt", "--volume", "book")
    assert len(user.volumes()["book"]) == 3
    assert user.texts() == [change(prose(2, 3)) + mended(change(text))]
    undo(user.store, "Pema")
    assert user.texts() == [change(prose(2, 3) + text)]


@pytest.mark.parametrize("naming", [["--volume", "x"], ["--id-prefix", "x"]])
def test_page_files_may_be_deleted_renumbered_and_padded(user, naming):
    def read(names, seeds):
        shutil.rmtree("v", ignore_errors=True)
        save({f"v/{name}.txt": prose(seed) for name, seed in zip(names, seeds, strict=True)})
        user.read("v", *naming)
        return user.volumes()

    read(["p1", "p2", "p3", "p4"], [1, 2, 3, 4])
    user.accept_all()
    user.desk.finish(id="x/p4.txt#1")
    for names, seeds in [
        (["p1", "p3", "p4"], [1, 3, 4]),
        (["p1", "p2", "p3"], [1, 3, 4]),
        (["p001", "p002", "p003"], [4, 1, 3]),
        (["p1", "p2", "p3", "p4"], [1, 2, 4, 3]),
    ]:
        assert read(names, seeds) == {"x": [mended(prose(seed)) for seed in seeds]}
        reviewed = [row.id for row in user.desk.rows("pages")["pages"] if row.reviewed]
        assert reviewed == [f"x/{names[seeds.index(4)]}.txt#1"]

    save({"v/p2.txt": prose(7)})
    user.read("v/p2.txt", "--id-prefix", "x")  # one file of the series is not the whole volume
    assert user.volumes() == {"x": [mended(prose(1)), prose(7), mended(prose(4)), mended(prose(3))]}


def test_page_files_keep_their_decisions_while_other_files_come_and_go(user):
    def read(files):
        shutil.rmtree("v", ignore_errors=True)
        save({f"v/{name}.txt": text for name, text in files.items()})
        user.read("v", "--id-prefix", "x")
        return user.volumes()

    a, b, c, cover = map(prose, range(4))
    read({"p1": a, "p2": b, "p3": c})
    user.accept_all()
    titled, both = [mended(f"ཀ།\n{a}"), mended(c)], [mended(a), mended(c)]
    assert read({"p1": f"ཀ།\n{a}", "p2": c, "cover1": cover}) == {"x/pN.txt": titled, "x/coverN.txt": [cover]}
    assert read({"p001": a, "p002": c}) == {"x": both, "x/coverN.txt": [cover]}
    read({"p001": a, "p002": c, "cover1": cover})
    assert read({"scan1": a, "scan2": c}) == {"x": both, "x/coverN.txt": [cover]}


def test_a_numbered_file_keeps_its_decisions_when_it_outgrows_one_page(user):
    save({"v/text1.txt": prose(1), "v/text2.txt": prose(2)})
    user.read("v", "--id-prefix", "x")
    user.accept_all()
    save({"v/text1.txt": f"ཀ།\n{prose(1)}\f{prose(3)}"})
    user.read("v", "--id-prefix", "x")
    assert user.volumes() == {"x": [mended(prose(2))], "x/text1.txt": [mended(f"ཀ།\n{prose(1)}"), prose(3)]}
    save({"v/text1.txt": prose(1)})
    user.read("v", "--id-prefix", "x")
    assert user.volumes() == {"x": [mended(prose(1)), mended(prose(2))]}


def test_inputs_that_are_read_in_turn_under_one_prefix_displace_nothing(user):
    save({f"{folder}/{folder}_{page}.txt": prose(f"{folder}{page}") for folder in ("I18", "I19") for page in (1, 2)})
    user.read("I18", "--id-prefix", "x")
    said = user.read("I19", "--id-prefix", "x")
    assert "x holds other files, from the folder I18" in said
    assert "did not take every page" in said
    assert user.volumes() == {"x": [prose("I181"), prose("I182")]}

    save({"a/one1.txt": prose(1), "b/two2.txt": prose(2)})
    for file in ("a/one1.txt", "b/two2.txt"):
        user.read(file, "--id-prefix", "y")
    assert sorted(user.volumes()["y"]) == sorted([prose(1), prose(2)])


def test_a_file_that_is_renamed_under_a_prefix_is_said_to_stand_beside_the_old_one(user):
    save({"in/book.txt": prose(1)})
    user.read("in", "--id-prefix", "x")
    Path("in/book.txt").rename("in/tome.txt")
    assert "x/tome.txt has the same text as x/book.txt. Both are kept" in user.read("in", "--id-prefix", "x")
    save({"in/work.txt": prose(1) + prose(2)})
    assert "Added 1 volume: x/work.txt. To replace" in user.read("in", "--id-prefix", "x")


def test_renaming_does_not_double_a_volume(user):
    save({"in/book.txt": prose(1), "in/p1.txt": prose(2), "in/p2.txt": prose(3)})
    user.read("in")
    user.accept_all()
    before = user.volumes()
    for old, new in {"book": "tome", "p1": "p001", "p2": "p002"}.items():
        Path(f"in/{old}.txt").rename(f"in/{new}.txt")
    for _ in range(2):
        assert user.read("in").count("so it is not added again") == 2
        assert user.volumes() == before
    assert user.run("export", "--volume", "tome").out == mended(prose(1))


def test_an_old_copy_displaces_nothing(user):
    save({"book.txt": prose(1)})
    user.read("book.txt")
    (name,) = user.volumes()
    save({"book.txt": prose(2)})
    os.utime("book.txt", (1, 1))  # the user's word counts, and not the file's date
    user.read("book.txt", "--volume", name)
    save({"backup/book.txt": prose(1), "backup/other.txt": prose(1)})
    assert f"keeps its text of {name}" in user.read("backup/book.txt")
    assert user.volumes() == {name: [prose(2)]}
    user.read("backup/other.txt")
    assert user.texts() == sorted([prose(1), prose(2)])


def test_a_text_with_a_page_missing_replaces_nothing(user):
    save({"v/p1.txt": prose(1), "v/p2.txt": prose(2)})
    user.read("v", "--volume", "x")
    save({"v/p1.txt": prose(3), "v/p2.txt.gz": "not packed"})
    Path("v/p2.txt").unlink()
    for naming in ("--volume", "--id-prefix"):
        assert "has pages missing, so it replaces nothing" in user.read("v", naming, "x", status=1)
        assert user.volumes() == {"x": [prose(1), prose(2)]}


def test_a_decision_is_set_aside_while_its_passage_differs(user):
    def read(text):
        save({"book.txt": prose(1) + text})
        return user.read("book.txt", "--volume", "x")

    user.desk.put("ཀ", id="other/1")
    read("\fཆོས་དང་ཚོགས་ཀྱི་མཆོག་ལ་ལ་སྐྱབས་སུ་མཆི།")
    user.desk.retype(5, "", id="x#2")
    assert "Set aside 1 whose" in read("\fཆོས་དང་ཚོགས་ཀྱི་མཆོག་ལ་སྐྱབས་སུ་མཆི།")
    assert user.volumes()["x"][1] == "ཆོས་དང་ཚོགས་ཀྱི་མཆོག་ལ་སྐྱབས་སུ་མཆི།"
    read("ཆོས་དང་ཚོགས་ཀྱི་མཆོག་ལ་ལ་སྐྱབས་སུ་མཆི།")
    assert user.volumes()["x"] == [prose(1) + "ཆོས་དང་ཚོགས་ཀྱི་མཆོག་ལ་སྐྱབས་སུ་མཆི།"]


def test_a_retyped_phrase_survives_a_page_break_in_it(user):
    save({"book.txt": "ཀ་ཁ་ག་ང་ཅ་ཆ་ཇ་ཉ་ཏ་ཐ་ད་ན་པ་ཕ་བ་མ།"})
    user.read("book.txt", "--volume", "x")
    user.desk.retype_span(12, 18, "ཇོ་ཉོ་ཏོ་", id="x#1")
    save({"book.txt": "ཀ་ཁ་ག་ང་ཅ་ཆ་ཇ་\fཉ་ཏ་ཐ་ད་ན་པ་ཕ་བ་མ།"})
    user.read("book.txt", "--volume", "x")
    assert user.volumes() == {"x": ["ཀ་ཁ་ག་ང་ཅ་ཆ་ཇོ་", "ཉོ་ཏོ་ཐ་ད་ན་པ་ཕ་བ་མ།"]}


def test_a_page_stays_reviewed_only_if_all_of_it_was(user):
    a, b, c, d = (prose(seed, 1) for seed in range(4))
    save({"book.txt": f"{a}{b}\f{c}\f{d}"})
    user.read("book.txt", "--volume", "x")
    user.accept_all()
    user.desk.finish(id="x#1")
    user.desk.finish(id="x#2")
    save({"book.txt": f"{a}\f{b}{c}\f{d}\fཀ། {a}"})
    user.read("book.txt", "--volume", "x")
    assert [bool(user.desk.state(f"x#{number}").review) for number in (1, 2, 3, 4)] == [True, True, False, False]


def test_a_volume_is_removed_and_its_decisions_return_with_it(user):
    save({"book.txt": prose(1), "other.txt": prose(2)})
    user.read("book.txt", "other.txt")
    user.accept_all()
    assert "Removed the 1 page of book-" in user.run("store", "remove", "book").err
    assert re.fullmatch(
        r"other-\w{12}  1 page, 0 reviewed; 0 open edits, 6 accepted\n", user.run("store", "volumes").out
    )
    assert user.run("export").out == mended(prose(2))
    assert user.run("store", "remove", "book").status == 1
    user.read("book.txt")
    assert user.texts() == sorted([mended(prose(1)), mended(prose(2))])


def test_pages_with_ids_of_their_own_replace_a_whole_volume_only_when_it_is_named(user):
    def read(seeds, *naming):
        records = ({"id": n, "volume": "x", "source": "ocr", "text": prose(seed)} for n, seed in enumerate(seeds))
        save({"pages.jsonl": "\n".join(map(json.dumps, records))})
        return user.read("pages.jsonl", *naming)

    read([1, 2, 3])
    user.accept_all()
    assert "2 pages got a new text" in read([2, 1])
    assert user.volumes() == {"x": [mended(prose(seed)) for seed in (2, 1, 3)]}
    read([3, 2], "--volume", "x")
    assert user.volumes() == {"x": [mended(prose(seed)) for seed in (3, 2)]}


def test_versions_may_arrive_in_any_order_and_no_half_of_one_is_shown(user, open_desk, new_location):
    versions = [[prose(seed) for seed in seeds] for seeds in ([1, 2, 3, 4], [0, 1, 2, 4, 5], [5, 2])]
    records = []
    for texts in versions:
        save({"book.txt": "\f".join(texts)})
        records.append([TimestampedRecord(page, 0) for page in read_pages(["book.txt"], volume="x")])
    add_batch(user.store, records[0], [], {})
    rng = random.Random(0)
    for each in rng.sample(records[1] * 2 + records[2] * 2, 14):
        add_batch(user.store, [each], [], {})
        assert user.volumes()["x"] in versions
    assert user.volumes() == {"x": versions[2]}
    for _ in range(3):
        rebuilt = User(None, open_desk(new_location()), None)
        for each in rng.sample([each for version in records for each in version], 11):
            add_batch(rebuilt.store, [each], [], {})
        assert rebuilt.volumes() == {"x": versions[2]}
        assert not any(rebuilt.desk.rows("staged", "staged_totals").values())


def test_a_store_from_before_versions_keeps_its_ids_and_is_replaced_by_name(zhudag, open_desk, fake_corrector):
    Path("old.sqlite").write_bytes(
        gzip.decompress((Path(__file__).with_name("released") / "0001.sqlite.gz").read_bytes())
    )
    user = User(zhudag, open_desk("old.sqlite"), "old.sqlite")
    before = user.volumes()["v"]
    with user.store.reading() as connection:
        originals = [state.page.text for state in queries.read_volume(connection, "v")]
    assert originals != before
    save({"book.txt": "\f".join(["ཀ།", *originals])})
    user.read("book.txt", "--volume", "v")
    assert user.volumes()["v"] == ["ཀ།", *before]


def test_a_volume_that_was_edited_under_its_hash_is_not_displaced_by_its_first_text(user):
    save({"book.txt": prose(1)})
    (page,) = read_pages(["book.txt"])
    user.desk.put(prose(2), id=page.id, volume=page.volume)
    assert f"keeps its text of {page.volume}" in user.read("book.txt")
    assert user.texts() == [prose(2)]
