"""The shipped release and an index of witnesses, on Apache Kafka."""

import re

import pytest

from zhudag import Corrector, samples
from zhudag.corrector import loading
from zhudag.corrector.loading import load_releases
from zhudag.ingest import read_pages
from zhudag.store import Store
from zhudag.store.queries import read_volume, volume_names
from zhudag.witnesses import build_index

PAGES = list(read_pages([samples.PAGES]))


@pytest.fixture
def command(command, monkeypatch):
    """With the real corrector."""
    monkeypatch.setattr(loading, "load_releases", load_releases)
    monkeypatch.setenv("ZHUDAG_PROCESSES", "1")
    return command


@pytest.fixture
def index(tmp_path):
    return build_index(read_pages([samples.WITNESSES]), tmp_path / "index").folder


def test_a_worker_s_evidence_reaches_the_topic_and_the_store(command, stream, index, monkeypatch):
    stream.publish(PAGES)
    assert "not an index" in command("worker", "--until-idle", "--witnesses", index.parent, status=1).err
    monkeypatch.setenv("ZHUDAG_WITNESSES", str(index))
    command("worker", "--until-idle")
    expected = {event.event_id: event.edits for event in Corrector(witnesses=index).correct_pages(PAGES)}
    assert any(edit.evidence for edits in expected.values() for edit in edits)
    assert {event.event_id: event.edits for event in stream.events()} == expected

    command("store", "--until-idle", "--store", "store.sqlite")
    with Store("store.sqlite") as store, store.reading() as connection:
        stored = [page.event for name in volume_names(connection) for page in read_volume(connection, name)]
    assert {event.event_id: event.edits for event in stored} == expected


def test_a_replay_is_the_same_with_a_moved_index_but_not_with_another(command, stream, index, tmp_path):
    stream.publish(PAGES)
    first = command("replay", "--witnesses", index).err
    assert any(edit.evidence for event in stream.events() for edit in event.edits)
    assert "finished already" in command("replay", "--witnesses", index.rename(tmp_path / "moved")).err

    other = build_index(PAGES[:1], tmp_path / "other").folder
    name = re.search(r"Replay (\S+):", first)[1]
    assert "differs in" in command("replay", "--witnesses", other, "--name", name, status=1).err
