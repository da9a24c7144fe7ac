import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from zhudag import Corrector
from zhudag.bench.workloads import built_in
from zhudag_events import Page, encode

WITH_FAKE_CORRECTOR = [sys.executable, Path(__file__).parents[1] / "fake_corrector.py"]
REAL = [sys.executable, "-m", "zhudag"]


@pytest.fixture
def separately(bare_cluster):
    """The `zhudag` command, run to its end in a process of its own."""
    settings = bare_cluster.settings
    variables = {"ZHUDAG_BROKERS": settings.brokers, "ZHUDAG_TOPIC_PREFIX": settings.topic_prefix}

    def run(*arguments, program=WITH_FAKE_CORRECTOR, status=0):
        command = [*program, *arguments]
        result = subprocess.run(command, env=os.environ | variables, capture_output=True, encoding="utf-8", timeout=300)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


def by_id(lines):
    return sorted(map(json.loads, lines.splitlines()), key=lambda event: event["id"])


def test_pages_go_through_the_four_commands_despite_a_bad_line(separately, tmp_path, fake, pages):
    file = tmp_path / "pages.jsonl"
    file.write_text("not JSON\n" + "".join(page.model_dump_json() + "\n" for page in pages(9)), encoding="utf-8")
    assert separately("topics", "create").stdout.count("created") == 5
    assert "Published 9 pages" in separately("ingest", file, status=1).stderr
    assert "9 edit events and 0 dead letters" in separately("worker", "--until-idle").stderr
    expected = [event.model_dump(mode="json") for event in fake().correct_pages(pages(9))]
    assert by_id(separately("edits", "--until-idle").stdout) == expected


def test_sigterm_finishes_the_batch_and_the_next_worker_does_the_rest(separately, command, stream, pages):
    sent = [Page(id="signal", source="ocr", text="SIGTERM"), *pages(3000)]
    stream.put(stream.topics.ocr, [(page.id, encode(page)) for page in sent])  # one partition, so the signal is first
    separately("worker")
    done = stream.ids()
    assert "signal" in done and len(done) < len(sent)
    command("worker", "--until-idle")
    assert stream.ids() == sorted(page.id for page in sent)


@pytest.mark.parametrize("name", ["worker", "edits"])
def test_missing_topics_get_a_message(command, name):
    assert "zhudag topics create" in command(name, status=1).err


def test_an_unreachable_broker_gets_a_message_and_none_of_the_client_s_log(dead_address):
    result = subprocess.run([*REAL, "topics", "create", "--brokers", dead_address], capture_output=True, text=True)
    assert result.returncode == 1
    assert f"No Kafka broker answers at {dead_address}" in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_the_shipped_release_s_pool_gives_the_same_edits_through_kafka_as_without(separately, stream, monkeypatch):
    sent = built_in(70_000)[2].pages  # several batches, which the two processes share
    stream.publish(sent)
    monkeypatch.setenv("ZHUDAG_PROCESSES", "2")
    separately("worker", "--until-idle", program=REAL)

    def essence(event):  # a confidence may differ in its last digits with what else is in the batch
        edits = [(edit.start, edit.end, edit.replacement, edit.tier) for edit in event.edits]
        return event.id, event.event_id, event.status, edits

    direct = list(Corrector("shipped").correct_pages(sent))
    assert any(event.edits for event in direct)
    assert sorted(map(essence, stream.events())) == sorted(map(essence, direct))
