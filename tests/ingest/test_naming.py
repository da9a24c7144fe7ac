import random
import shutil
from pathlib import Path

import pytest

from zhudag.ingest import InputError, Naming, read_entries

BOOK, SERIES = {"book.txt": "ཀ\fཁ"}, {"p1.txt": "ཀ", "p2.txt": "ཁ", "p10.txt": "ག"}
both = pytest.mark.parametrize("files", [BOOK, SERIES], ids=["book", "series"])


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(folder, files, ending=""):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        Path(folder, name).write_text(text + ending, encoding="utf-8")


def pages(*paths, **naming):
    return [entry.page for entry in read_entries(paths, naming=Naming(list(map(Path, paths)), **naming))]


def ids(*paths, **naming):
    return [page.id for page in pages(*paths, **naming)]


@both
def test_ids_do_not_depend_on_where_the_files_lie_or_how_they_are_named(files, monkeypatch, tmp_path):
    save("a/volume", files)
    first = ids("a")
    shutil.move("a", "b")
    monkeypatch.chdir("b/volume")
    assert ids(".") == ids(*files) == ids(tmp_path) == first
    assert [path.name for path in Path().glob(".*")] == []


@both
def test_two_volumes_with_the_same_names_never_collide_even_at_one_path(files):
    save("incoming", files)
    first = ids("incoming", remember=True)
    shutil.move("incoming", "done")
    save("incoming", files, "།")
    assert not set(first) & set(ids("incoming", remember=True))
    assert ids("done") == first


@both
def test_remembered_ids_survive_editing_adding_and_renaming(files):
    save("volume", files)
    first = ids("volume", remember=True)
    assert first == ids("volume")
    save("volume", files | {"p11.txt": "ང"}, "།")
    shutil.move("volume", "renamed")
    assert ids("renamed")[:-1] == first


def test_numbered_files_of_one_page_make_a_volume():
    save("I0918", SERIES | {"notes.txt": "ཅ"})
    notes, *series = pages("I0918")
    assert [(page.position, page.before, page.after) for page in series] == [(1, "", "ཁ"), (2, "ཀ", "ག"), (3, "ཁ", "")]
    assert {page.volume for page in series} == {series[0].volume} != {notes.volume}
    assert series[0].volume.startswith("I0918-")
    assert [(page.id, page.position) for page in pages("I0918/p10.txt")] == [(series[2].id, 3)]


def test_a_prefix_gives_the_ids_of_the_first_release_and_parts_records():
    save("v", {"001.txt": "ཀ", "book.txt": "ཀ\fཁ", "pages.csv": "id,text\n1,ཀ"})
    save("v/more", {"001.txt": "ག"})
    assert ids("v", prefix="v-3f") == [
        "v-3f/001.txt#1",
        "v-3f/book.txt#1",
        "v-3f/book.txt#2",
        "v-3f/more/001.txt#1",
        "v-3f/1",
    ]


def test_damaged_notes_are_a_fault():
    save("v", BOOK | {".zhudag-ids": "oops"})
    with pytest.raises(InputError, match="zhudag-ids: it is damaged"):
        ids("v")


def prose(seed):
    return "་".join(random.Random(seed).choices("ཀཁགངཅཆཇཉཏཐདནཔཕབམ", k=200))


@both
def test_another_text_under_remembered_file_names_is_another_volume(files):
    def read(seed, edit=str):
        save("incoming", {name: edit(prose(f"{seed}{name}")) for name in files})
        return {page.volume for page in pages("incoming", remember=True)}

    first, second = read(1), read(2)
    assert first != second
    assert read(1, lambda text: "ཞ་" + text.replace("ཀ", "ཞ", 5)) == first
    assert read(2, lambda text: text + "།") == second


def test_pages_added_before_a_series_join_its_volume():
    save("v", {"p900.txt": prose(900), "p901.txt": prose(901)})
    first = ids("v", remember=True)
    save("v", {f"p{number}.txt": prose(number) for number in range(60)})
    assert ids("v", remember=True)[-2:] == first


def test_a_text_that_has_become_shorter_withdraws_its_last_pages():
    save("v", {"book.txt": "ཀ\fཁ\fག\fང"})
    first = ids("v", remember=True)
    save("v", {"book.txt": "ཀ\fག"})
    assert [(page.id, page.text) for page in pages("v", remember=True)] == [
        *zip(first, ["ཀ", "ག", "", ""], strict=True)
    ]
    assert len(pages("v")) == 2


def test_a_numbered_file_alone_is_named_after_itself():
    save("Downloads", {"letter-2.txt": "ཀ"})
    assert pages("Downloads")[0].volume.startswith("letter-2-")
