import json
import pickle

import pytest

from zhudag.errors import ZhudagError
from zhudag.witnesses import WitnessIndex, build_index, building
from zhudag.witnesses.index import FORMAT, MOST_PLACES
from zhudag.witnesses.seeds import find_seeds, pack, unpack
from zhudag_events import Page
from zhudag_events.page import Span


def seeds_of(text):
    return find_seeds(pack([text])[0])[0]


def cited(index, text):
    return {index.cite(position)[:2] for position in index.find(seeds_of(text))[1].tolist()}


def test_packing_keeps_the_syllables_and_nothing_else():
    packed, starts = pack(["༄༅། །ༀ་མ་ཎི། 12 abc\nཔདྨེ", "", "no Tibetan", "ཀ"])
    assert unpack(packed[: starts[1]].tobytes()) == "ཨོཾ་མ་ཎི་པདྨེ"
    assert starts[1] == starts[2] == starts[3]
    assert unpack(packed[starts[3] :].tobytes()) == "ཀ"


def test_seeds_ignore_tshegs_and_line_breaks(work):
    assert seeds_of(work(1)).tolist() == seeds_of(work(1).replace("་", "", 50).replace("། ", "\n")).tolist()


def test_a_page_is_found_under_its_volume_and_label(index_of, work):
    index = index_of(derge=[work(1), work(2)], lhasa=work(3))
    assert (index.pages, index.syllables) == (3, 900)
    assert cited(index, work(2)) == {("derge", "2a")}
    assert cited(index, work(4)) == set()


def test_furniture_and_notes_are_left_out(tmp_path, work):
    note, text = work(1, 60), work(2)
    page = Page(id="p", source="typed", text=note + text, spans=[Span(start=0, end=len(note), role="note")])
    index = build_index([page], tmp_path / "index")
    assert (cited(index, note), cited(index, text)) == (set(), {("p", "p")})


def test_the_identity_follows_from_the_shards_alone(index_of, work, tmp_path):
    one, other = index_of(derge=work(1)), index_of(lhasa=work(2))
    assert one.identity == index_of(derge=work(1)).identity != other.identity
    joined = build_index([], tmp_path / "joined", [one, other])
    assert joined.identity == build_index([], tmp_path / "again", [other, one, other]).identity
    assert cited(joined, work(1) + work(2)) == {("derge", "1a"), ("lhasa", "1a")}


def test_a_long_input_becomes_several_shards_that_lose_nothing(index_of, work, monkeypatch):
    monkeypatch.setattr(building, "SHARD_BYTES", 3000)
    monkeypatch.setattr(building, "_BATCH", 500)
    index = index_of(derge=[work(seed) for seed in range(10)])
    assert len(index.records) > 2
    for seed in range(10):
        assert set(index.find(seeds_of(work(seed)))[0].tolist()) == set(range(len(seeds_of(work(seed)))))


def test_a_formula_is_recorded_only_so_often(index_of, work):
    keys = seeds_of(work(1, 20))
    assert len(index_of(derge=[work(1, 20)] * 500).find(keys[:1])[0]) == MOST_PLACES


def test_another_process_maps_the_files_instead_of_copying_them(index_of, work):
    index = index_of(derge=[work(seed) for seed in range(20)])
    assert len(pickle.dumps(index)) < 2000
    assert cited(pickle.loads(pickle.dumps(index)), work(3)) == {("derge", "4a")}


@pytest.mark.parametrize("name", ["text.npy", "places.npy", "names.npy", "index.json"])
@pytest.mark.parametrize("damage", ["flipped", "cut short"])
def test_a_damaged_index_is_refused(index_of, work, name, damage):
    folder = index_of(derge=work(1)).folder
    (path,) = folder.rglob(name)
    data = path.read_bytes()
    path.write_bytes(data[:-9] if damage == "cut short" else data[:-2] + bytes([data[-2] ^ 1]) + data[-1:])
    with pytest.raises(ZhudagError, match=r"is damaged .* Copy it again"):
        WitnessIndex(folder)


def test_what_is_missing_or_too_new_is_refused(index_of, work, tmp_path):
    folder = index_of(derge=work(1)).folder
    next(folder.rglob("checks.npy")).unlink()
    with pytest.raises(ZhudagError, match="is damaged"):
        WitnessIndex(folder)
    (folder / "index.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(ZhudagError, match=r"too new\. Upgrade zhudag"):
        WitnessIndex(folder)
    with pytest.raises(ZhudagError, match="not an index of witnesses"):
        WitnessIndex(tmp_path)


def test_the_command_indexes_files_and_adds_to_an_index_without_changing_it(zhudag, work, tmp_path):
    (tmp_path / "derge.txt").write_text(f"{work(1)}\f{work(2)}", "utf-8")
    (tmp_path / "lhasa.txt").write_text(work(3), "utf-8")
    assert "2 pages (600 syllables) in 1 shard" in zhudag("index", "derge.txt", "-o", "one").err
    before = WitnessIndex(tmp_path / "one").identity
    refused = zhudag("index", "lhasa.txt", "-o", "one")
    assert (refused.status, "an index is never changed" in refused.err) == (1, True)
    assert "3 pages (900 syllables) in 2 shards" in zhudag("index", "one", "lhasa.txt", "-o", "two").err
    assert "in 1 shard" in zhudag("index", "one", "-o", "three").err
    assert WitnessIndex(tmp_path / "one").identity == before == WitnessIndex(tmp_path / "three").identity


def test_the_command_leaves_nothing_behind_when_it_has_nothing_to_index(zhudag, tmp_path):
    (tmp_path / "english.txt").write_text("Not Tibetan.")
    result = zhudag("index", "english.txt", "-o", "index")
    assert (result.status, "no Tibetan text to index" in result.err) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["english.txt"]
