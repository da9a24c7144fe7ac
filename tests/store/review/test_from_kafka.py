"""The store behind Apache Kafka, and the whole way from a Parquet volume to a reviewed TEI file."""

import json
import re
import shutil
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4
from xml.etree import ElementTree

import pyarrow
import pyarrow.parquet
import pytest

from zhudag.releases.manifest import MANIFEST, SHIPPED
from zhudag.settings import load_settings
from zhudag.store import queries
from zhudag.stream.cluster import Cluster
from zhudag_events import encode

ROOT = Path(__file__).parents[3]
TEI = "{http://www.tei-c.org/ns/1.0}"


@pytest.fixture
def run(kafka, zhudag, desk, monkeypatch):
    monkeypatch.setenv("ZHUDAG_BROKERS", kafka.address)
    monkeypatch.setenv("ZHUDAG_TOPIC_PREFIX", f"{uuid4().hex[:8]}.")
    monkeypatch.setenv("ZHUDAG_STORE", desk.store.location)

    def run(*arguments, status=0):
        result = zhudag(*arguments)
        assert result.status == status, result.err
        return result

    run("topics", "create", "--partitions", "2")
    return run


def put(topic, *values):
    cluster = Cluster(load_settings())
    producer = cluster.producer({})
    for value in values:
        producer.produce(getattr(cluster.topics, topic), value, b"key", partition=0)
    assert producer.flush(30) == 0


def readings(path, side):
    """Each page of a TEI file, with that side of every choice."""
    body, pages = ElementTree.parse(path).find(f".//{TEI}body/{TEI}p"), []
    for element in body:
        if element.tag == f"{TEI}pb":
            pages.append("")
        elif element.tag == f"{TEI}choice":
            pages[-1] += element.findtext(TEI + side)
        pages[-1] += element.tail or ""
    return [page[1:-1] for page in pages]  # the line breaks after and before a <pb/>


def test_a_volume_is_reviewed_upgraded_and_exported(run, desk, serve, new_editor, tmp_path):
    sample = (files("zhudag.samples") / "prayers.jsonl").read_text("utf-8").splitlines()
    texts = [json.loads(line)["text"].strip() for line in sample]
    table = {"img_file_name": [f"0918000{n}.tif" for n in range(len(texts))], "page_text": texts}
    pyarrow.parquet.write_table(pyarrow.table(table | {"source_etag": ["e"] * len(texts)}), tmp_path / "I0918.parquet")
    run("ingest", "I0918.parquet")
    run("worker", "--until-idle")
    run("store", "--until-idle")

    def states():
        with desk.store.reading() as connection:
            [volume] = queries.volume_names(connection)
            return list(queries.read_volume(connection, volume))

    # Accept one page's confident edits. On another, reject its first edit and retype what comes next.
    sure = [state for state in states() if any(annotation.edit.tier == "confident" for annotation in state.annotations)]
    first, second = sure[0].page.id, next(state.page.id for state in sure[1:] if len(state.annotations) > 1)
    editor, url = new_editor(), serve(desk.store)
    editor.open(f"{url}#/page?page={quote(first)}")
    editor.press("Shift+A")
    editor.open(f"{url}#/page?page={quote(second)}")
    editor.press("r", "e")
    editor.enter("ཞུ་དག་")
    decided = [state.decisions for state in states()]
    assert {decision.verdict for page in decided for decision in page} == {"accepted", "rejected"}
    reviewed = run("export").out
    assert "ཞུ་དག་" in reviewed

    # The second release calls nothing but the rules' fixes confident, and proposes less.
    shutil.copytree(SHIPPED, tmp_path / "next")
    manifest = json.loads((SHIPPED / MANIFEST).read_text("utf-8")) | {"version": "2099.1"}
    manifest["profiles"]["ocr"]["thresholds"] |= {"confident": 1.0, "suggested": 0.95}
    (tmp_path / "next" / MANIFEST).write_text(json.dumps(manifest))
    earlier = [state.event.edits for state in states()]
    run("replay", "--model", tmp_path / "next")
    assert "Read 0 pages and 5 edit events" in run("store", "--until-idle").err

    assert {state.event.model for state in states()} == {"2099.1"}
    assert [state.event.edits for state in states()] != earlier
    assert [state.decisions for state in states()] == decided
    editor.open(f"{url}#/page?page={quote(second)}")
    assert "2099.1" in editor.sees(".facts")[0]
    assert "ཞུ་དག་" in editor.text

    run("export", "-o", "I0918.xml")
    assert readings(tmp_path / "I0918.xml", "orig") == texts
    assert readings(tmp_path / "I0918.xml", "corr") == reviewed.split("\f") != texts

    run("store", "use", sure[0].event.model)
    assert [state.event.edits for state in states()] == earlier
    assert run("export").out == reviewed


def test_pages_that_arrive_from_kafka_are_never_decided_unseen(run, desk, visit):
    def arrive(id):
        page = desk.page("བྱད་ཆུབ་བྱད", id=id)
        put("ocr", encode(page))
        put("edits", encode(desk.event(page, (2, 3, "ང"), (10, 11, "ང"))))
        run("store", "--until-idle")

    arrive("v/1")
    editor = visit(desk)
    editor.press("p")
    arrive("v/2")
    editor.click("Accept all 2")
    assert desk.states() + desk.states("v/2") == ["open"] * 4
    editor.click("Accept all 4")
    assert desk.states() + desk.states("v/2") == ["accepted"] * 4


def test_a_store_reads_on_from_its_own_offsets(run, desk, tmp_path, open_desk):
    first, second = desk.page("བྱད་ཆུབ"), desk.page("ཀ", id="v/2")
    put("ocr", encode(first), b"not a page")
    assert "1 unreadable record" in run("store", "--until-idle", status=1).err
    with desk.store.reading() as connection:
        connection.connection.execute("COMMIT")
        connection.exec_driver_sql("VACUUM INTO ?", (str(tmp_path / "backup.sqlite"),))

    put("documents", second.model_dump_json().encode())
    put("edits", encode(desk.event(first, (2, 3, "ང"))))
    assert "Read 1 page and 1 edit event" in run("store", "--until-idle").err
    assert "Read 0 pages and 0 edit events" in run("store", "--until-idle").err
    assert "Read 1 page and 1 edit event" in run("store", "--until-idle", "--store", "backup.sqlite").err
    shown = "offsets", "pages", "volumes", "occurrences"
    assert open_desk(tmp_path / "backup.sqlite").rows(*shown) == desk.rows(*shown)


def test_a_record_of_an_unknown_schema_blocks_nothing_and_is_read_once_it_is_known(run, desk, monkeypatch):
    page = desk.page("བྱད་ཆུབ")
    event = desk.event(page, (2, 3, "ང"))
    later = encode(event, schema_id=7)
    put("ocr", b"\xc3\x01junk, to any version", encode(page))
    put("edits", encode(desk.event(page)), later)
    assert "Set aside 2 records" in run("store", "--until-idle", status=1).err
    assert (desk.state().page, desk.states()) == (page, [])
    assert "still cannot be read" in run("store", "--until-idle").err

    decode, meaning = Cluster.decode, {later: encode(event)}
    monkeypatch.setattr(Cluster, "decode", lambda self, value, kind: decode(self, meaning.get(value, value), kind))
    assert "Read 0 pages and 1 edit event" in run("store", "--until-idle").err
    assert (desk.states(), len(desk.rows("unread")["unread"])) == (["open"], 1)


def test_the_documented_consumer_keeps_each_event_once(run, desk, tmp_path):
    [example] = re.findall(r"```python\n(import sqlite3.*?)```", (ROOT / "docs" / "store.md").read_text("utf-8"), re.S)
    page = desk.page("བྱད་ཆུབ")
    event = desk.event(page, (2, 3, "ང"))
    put("edits", encode(event), encode(event))
    settings, names = load_settings(), {}
    example = example.replace("127.0.0.1:9092", settings.brokers).replace("pages.", f"{settings.topic_prefix}pages.")
    exec(example.replace("while True:", "while (read := globals().get('read', 0)) < 2:") + "    read += 1\n", names)
    names["consumer"].close()
    assert names["db"].execute("SELECT count(*) FROM edits").fetchall() == [(1,)]
    assert names["corrected"](page.id, page.text, "1") == "བྱང་ཆུབ"
    assert names["corrected"](page.id, "བྱད་བཞིན", "1") == "བྱད་བཞིན"
