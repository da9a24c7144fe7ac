import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from zhudag.ingest import Naming, read_entries, read_pages
from zhudag.ingest.volumes import find_volumes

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
    first = ids("incoming")
    shutil.move("incoming", "done")
    save("incoming", files, "།")
    assert not set(first) & set(ids("incoming"))
    assert [id.replace("done", "incoming") for id in ids("done")] == first


def test_numbered_files_of_one_page_make_a_volume():
    save("I0918", SERIES | {"notes.txt": "ཅ"})
    notes, *series = pages("I0918")
    assert [(page.position, page.before, page.after) for page in series] == [
        (1, "", "ཁ\nག"),
        (2, "ཀ", "ག"),
        (3, "ཀ\nཁ", ""),
    ]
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


@pytest.mark.parametrize(
    "sets",
    [
        [["a1", "a2"], ["b1", "b2"]],
        [["001", "002", "003"], ["1", "2"]],
        [[f"{n:02}" for n in range(1, 13)], ["1", "2"]],
        [["p01"], [f"p{n}" for n in range(1, 13)]],
        [["P1", "P2"], ["p1", "p2"]],
        [["vol1_p1", "vol1_p2"], ["vol2_p1", "vol2_p2"], ["vol3_p3", "vol3_p4"]],
        [["page1_7", "page2_7"], ["page1_8", "page2_8"]],
        [["1_book1", "2_book1"], ["1_book2", "2_book2"]],
        [["I0918_1", "I0918_2"], ["I0919_1", "I0919_2"]],
        [["vol5"], ["vol9"]],
        [["0001_12a", "0002_12b", "0003_13a"]],
        [["1a", "1b", "2a"]],
        [["p8", "p009", "p10"]],
    ],
)
@pytest.mark.parametrize("prefix", [None, "x"])
def test_sets_of_page_files_in_one_folder_are_never_mixed(sets, prefix):
    save("v", {f"{name}.txt": name for names in sets for name in names})
    volumes = defaultdict(list)
    for page in sorted(pages("v", prefix=prefix), key=lambda page: page.position):
        volumes[page.volume].append(page.text)
    assert sorted(volumes.values()) == sorted(sets)
    assert sorted([file.stem for file in volume.files] for volume in find_volumes(Path("v"))) == sorted(sets)


def test_a_missing_page_file_leaves_a_gap():
    save("v", {"p4.txt": "ཀ", "p5.txt": "ཁ", "p7.txt": "ག"})
    for naming in ({}, {"volume": "x"}):
        assert [(page.position, page.after) for page in pages("v", **naming)] == [(1, "ཁ"), (2, ""), (4, "")]


def test_a_named_volume_is_all_the_inputs_in_their_order():
    save("v", BOOK | {"p1.txt": "ག", "rows.csv": "id,text\n1,ང"})
    assert ids("v/book.txt", volume="x") == ["x#1", "x#2"]
    found = list(read_pages(["v", "v/p1.txt"], volume="x"))[:4]
    assert [(page.id, page.position) for page in found] == [
        ("x/book.txt#1", 1),
        ("x/book.txt#2", 2),
        ("x/p1.txt#1", 3),
        ("x/1", 4),
    ]
    assert [page.volume_version.pages for page in found] == [None, None, None, 4]


def test_a_numbered_file_alone_is_named_after_itself():
    save("Downloads", {"letter-2.txt": "ཀ"})
    assert pages("Downloads")[0].volume.startswith("letter-2-")
