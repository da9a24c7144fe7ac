"""Confluent's framing, against its own serializers and a small server that speaks the registry's REST API."""

import json
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from zhudag.errors import ZhudagError
from zhudag_events import EditEvent, Page, encode

STRANGER_S_SCHEMA = {
    "type": "record",
    "name": "org.example.Scan",
    "fields": [{"name": name, "type": "string"} for name in ("text", "operator", "id", "source")],
}


@pytest.fixture
def registry():
    state = SimpleNamespace(schemas=[], up=True)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            by_path = {f"/schemas/ids/{n}": {"schema": text} for n, (_, text) in enumerate(state.schemas, 1)}
            self.answer(by_path.get(self.path.partition("?")[0]))

        def do_POST(self):
            _, _, subject, *registering = self.path.partition("?")[0].split("/")
            entry = subject, json.loads(self.rfile.read(int(self.headers["Content-Length"])))["schema"]
            if registering and entry not in state.schemas:
                state.schemas.append(entry)
            known = entry in state.schemas
            self.answer({"id": state.schemas.index(entry) + 1, "version": 1, "schema": entry[1]} if known else None)

        def answer(self, body):
            status, body = (200, body) if body else (404, {"error_code": 40403, "message": "Schema not found"})
            if self.headers["Authorization"] != f"Basic {b64encode(b'editor:registry-secret').decode()}":
                status, body = 401, {"error_code": 401, "message": "Unauthorized"}
            if not state.up:
                status, body = 503, {"error_code": 503, "message": f"{state.url} is down"}
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.05]).start()
        state.url = f"http://editor:registry-secret@127.0.0.1:{server.server_port}"
        state.client = SchemaRegistryClient({"url": state.url})
        yield state
        server.shutdown()


@pytest.fixture
def framed(stream, registry):
    return stream.with_settings(registry={"url": registry.url, "max.retries": "0"})


def from_a_stranger(registry, topic):
    serialize = AvroSerializer(registry.client, json.dumps(STRANGER_S_SCHEMA))
    scan = {"id": "foreign", "source": "ocr", "text": "ད", "operator": "x"}
    return "foreign", serialize(scan, SerializationContext(topic, MessageField.VALUE))


def test_every_form_of_page_is_read_and_confluent_s_deserializer_reads_the_events(framed, registry, fake, pages):
    framed.publish(pages(2))
    assert {record.value[0] for record in framed.records(framed.topics.ocr)} == {0}
    others = [("plain", encode(Page(id="plain", source="ocr", text=""))), ("lost", b"\0\0\0\0\x63body")]
    others += [("json", b'{"id": "json", "source": "ocr", "text": ""}'), from_a_stranger(registry, framed.topics.ocr)]
    framed.put(framed.topics.ocr, others)
    framed.work()
    assert framed.ids() == ["foreign", "json", "p0", "p1", "plain"]
    assert ["has no schema 99" in letter.detail for letter in framed.dead_letters()] == [True]

    deserialize, context = (
        AvroDeserializer(registry.client),
        SerializationContext(framed.topics.edits, MessageField.VALUE),
    )
    events = [EditEvent(**deserialize(record.value, context)) for record in framed.records(framed.topics.edits)]
    assert fake().event(pages(1)[0]) in events
    assert {subject for subject, _ in registry.schemas} == {f"{topic}-value" for topic in framed.topics}


def test_a_registry_that_is_down_stops_the_worker_and_causes_no_dead_letter(framed, registry, fake, pages):
    def go_down(_):
        registry.up = False
        framed.put(framed.topics.ocr, [foreign])

    foreign = from_a_stranger(registry, framed.topics.ocr)
    framed.publish(pages(1))
    with pytest.raises(ZhudagError, match=r"Schema registry: could not fetch schema.*editor:\[hidden\]@"):
        framed.work(fake(on_batch=go_down))
    registry.up = True
    framed.work()
    assert (framed.ids(), framed.dead_letters()) == (["foreign", "p0"], [])


def test_a_reader_without_the_registry_is_told_to_set_it(stream, framed, pages):
    framed.publish(pages(1))
    framed.work()
    with pytest.raises(ZhudagError, match="Set the registry's URL"):
        stream.events()
