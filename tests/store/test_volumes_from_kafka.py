from pathlib import Path
from uuid import uuid4

from zhudag.settings import load_settings
from zhudag.stream.cluster import Cluster

PAGES = [f"{first}་ཀ་བྱད་ཆུབ་{first}་སེམས་དཔའ་ཆེན་པོ་{first}།" for first in "ཁགངཅ"]


def test_volumes_and_single_pages_are_replaced_through_kafka(kafka, zhudag, desk, postgres, monkeypatch):
    """Into SQLite as they come, and then all at once into PostgreSQL."""
    monkeypatch.setenv("ZHUDAG_BROKERS", kafka.address)
    monkeypatch.setenv("ZHUDAG_TOPIC_PREFIX", f"{uuid4().hex[:8]}.")
    monkeypatch.setenv("ZHUDAG_STORE", desk.store.location)
    assert zhudag("topics", "create", "--partitions", "3").status == 0

    def ingest(pages, *naming):
        Path("book.txt").write_text("\f".join(pages), encoding="utf-8")
        results = zhudag("ingest", "book.txt", *naming), zhudag("store", "--until-idle")
        assert [result.status for result in results] == [0, 0]
        return [" ".join(result.err.split()) for result in results]

    assert "beside the volumes that it has" in ingest(PAGES)[0]
    (name,) = (row.name for row in desk.rows("volumes")["volumes"])
    desk.retype(2, "བྱང་", id=f"{name}#4")
    assert f"beside {name}" in ingest(PAGES[2:])[1]
    assert "Carried over 1 decision" in ingest(PAGES[2:], "--volume", name)[1]
    assert "may be an old copy" in ingest(PAGES)[1]
    assert zhudag("export").out == "\f".join([PAGES[2], PAGES[3].replace("བྱད", "བྱང")])

    cluster = Cluster(load_settings())
    producer = cluster.producer({})
    for number in range(40):
        page = f'{{"id": "json/{number % 20}", "source": "ocr", "text": "ཀ {number}"}}'
        producer.produce(cluster.topics.ocr, page.encode(), f"json/{number % 20}".encode())
    assert producer.flush(30) == 0
    rebuilt = ["--store", postgres()]
    assert zhudag("store", "--until-idle", *rebuilt).status == 0
    assert zhudag("export", "--volume", name, *rebuilt).out == "\f".join(PAGES[2:])
    assert zhudag("export", "--volume", "json", *rebuilt).out == "\f".join(f"ཀ {number}" for number in range(20, 40))
