import json
import re
import socket
from collections import Counter
from http.client import HTTPConnection
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from zhudag.errors import ZhudagError
from zhudag.stream.monitoring.health import Health, serve_http
from zhudag.stream.monitoring.metrics import Metrics


def get(host, port, path):
    connection = HTTPConnection(host, port, timeout=30)
    connection.request("GET", path)
    response = connection.getresponse()
    return response.status, response.read().decode()


def samples(host, port):
    families = text_string_to_metric_families(get(host, port, "/metrics")[1])
    return {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}


def test_a_worker_counts_its_work_answers_probes_and_logs_only_json(stream, spawn, pages, eventually):
    stream.publish(pages(12))
    stream.put(stream.topics.ocr, [(b"junk", b"junk")])
    worker = spawn("worker", "--listen", "0")
    (serving,) = eventually(lambda: worker.logged("Serving"))
    address = serving["host"], serving["port"]
    assert serving["host"] == "127.0.0.1"
    eventually(lambda: [samples(*address).get(("zhudag_lag", topic)) for topic in stream.topics.pages] == [0, 0])
    eventually(lambda: worker.logged("Dead letter") and samples(*address)["zhudag_pages_total", "typed", "edited"] == 6)
    expected = {
        ("zhudag_pages_total", "ocr", "edited"): 6,
        ("zhudag_characters_total", "ocr"): sum(len(page.text) for page in pages(12) if page.source == "ocr"),
        ("zhudag_edits_total", "ocr", "confident"): 6,
        ("zhudag_error_rate_sum", "ocr"): 1.5,
        ("zhudag_dead_letters_total", "malformed"): 1,
        ("zhudag_dead_letters_total", "engine_error"): 0,
        ("zhudag_release", "ocr", "fake"): 1,
        ("zhudag_ready",): 1,
    }
    eventually(lambda: expected.items() <= samples(*address).items())
    assert samples(*address)[("zhudag_batch_seconds_count",)] >= 1
    assert [get(*address, path)[0] for path in ("/livez", "/readyz", "/")] == [200, 200, 404]
    worker.terminate()
    assert worker.wait(60) == 0
    assert worker.log()[-1]["event"] == "Published 12 edit events and 1 dead letter."


def test_probes_fail_when_the_loop_does_though_the_server_is_well():
    now = [0]
    health = Health(60, lambda: now[0])
    with serve_http("0", health, Metrics(health, {}).registry) as address:
        assert [get(*address, path)[0] for path in ("/livez", "/readyz")] == [200, 503]
        now[0] = 61
        assert get(*address, "/livez") == (503, "the loop has not turned for 61 seconds\n")
        assert samples(*address)[("zhudag_live",)] == 0


def test_a_taken_port_is_named():
    health = Health(60)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ZhudagError, match=r"Cannot listen.*--listen"):
        serve_http(str(taken.getsockname()[1]), health, Metrics(health, {}).registry).__enter__()


def test_the_error_that_ends_a_worker_is_in_its_json_log(command):
    entry = json.loads(command("worker", "--log-format", "json", status=1).err)
    assert entry["level"] == "error" and "zhudag topics create" in entry["error"]


def test_a_rolling_upgrade_and_its_rollback_show_in_status_and_in_every_event(
    stream, spawn, command, pages, eventually
):
    def status():
        return json.loads(command("status", "--json").out)

    assert (status()["workers"], status()["releases"]) == (0, {})
    workers, expected = [], []
    for turn, release in enumerate(["old", "new", "old"]):
        workers.append(spawn("worker", "--model", release))
        eventually(lambda: status()["workers"] == len(workers))
        if turn:
            stream.publish(pages(600)[200 * turn - 100 : 200 * turn])  # in flight during the handover
            (leaving := workers.pop(0)).terminate()
            assert leaving.wait(60) == 0
        stream.publish(sent := pages(600)[200 * turn : 200 * turn + 100])
        expected += [(page.id, release) for page in sent]
        eventually(lambda: not any(status()["lag"].values()))
        assert status()["releases"] == {release: 4}
    assert "old made the latest commit on 4 partitions" in command("status").out
    events = stream.events()
    assert Counter(event.id for event in events) == Counter(page.id for page in pages(500))
    assert set(expected) <= {(event.id, event.model) for event in events}


def test_the_alert_rules_and_the_manual_name_only_metrics_that_exist():
    root = Path(__file__).parents[2]
    names = {family.name for family in Metrics(Health(1), {}).registry.collect() if family.name.startswith("zhudag")}

    def named(path):
        return set(re.findall(r"\b(zhudag_[a-z_]+?)(?:_total|_sum|_count|_bucket)?\b", (root / path).read_text()))

    assert named("deploy/prometheus/alerts.yaml") <= names == named("docs/operations.md")
