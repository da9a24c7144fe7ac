import json
import lzma
import os
import subprocess
import sys
from pathlib import Path

import pytest

from zhudag_events import Page, encode

WITH_FAKE_CORRECTOR = [sys.executable, Path(__file__).parents[1] / "fake_corrector.py"]
REAL = [sys.executable, "-m", "zhudag"]
MANUSCRIPT = Path(__file__).parents[3] / "shared" / "data" / "dev" / "manuscript.jsonl.xz"


@pytest.fixture
def zhudag(bare_cluster):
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


def test_pages_go_through_the_four_commands_despite_a_bad_line(zhudag, tmp_path, fake, pages):
    file = tmp_path / "pages.jsonl"
    file.write_text("not JSON\n" + "".join(page.model_dump_json() + "\n" for page in pages(9)), encoding="utf-8")
    assert zhudag("topics", "create").stdout.count("created") == 5
    assert "Published 9 pages" in zhudag("ingest", file, status=1).stderr
    assert "9 edit events and 0 dead letters" in zhudag("worker", "--until-idle").stderr
    expected = [event.model_dump(mode="json") for event in fake().correct_pages(pages(9))]
    assert by_id(zhudag("edits", "--until-idle").stdout) == expected


def test_sigterm_finishes_the_batch_and_the_next_worker_does_the_rest(zhudag, stream, pages):
    sent = [Page(id="signal", source="ocr", text="SIGTERM"), *pages(3000)]
    stream.put(stream.topics.ocr, [(page.id, encode(page)) for page in sent])  # one partition, so the signal is first
    zhudag("worker")
    done = stream.ids()
    assert "signal" in done and len(done) < len(sent)
    zhudag("worker", "--until-idle")
    assert stream.ids() == sorted(page.id for page in sent)


@pytest.mark.parametrize("command", ["worker", "edits"])
def test_missing_topics_get_a_message(zhudag, command):
    assert "zhudag topics create" in zhudag(command, status=1).stderr


def test_an_unreachable_broker_gets_a_message_and_none_of_the_client_s_log(dead_address):
    result = subprocess.run([*REAL, "topics", "create", "--brokers", dead_address], capture_output=True, text=True)
    assert result.returncode == 1
    assert f"No Kafka broker answers at {dead_address}" in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_the_shipped_release_gives_the_same_edits_through_kafka_as_without(zhudag, tmp_path):
    if not MANUSCRIPT.exists():
        pytest.skip("needs ../shared/data")
    file, rows = tmp_path / "pages.jsonl", map(json.loads, lzma.decompress(MANUSCRIPT.read_bytes()).splitlines())
    lines = [json.dumps({"id": row["id"], "source": row["source"], "text": row["noisy"]}) for row in rows]
    file.write_text("\n".join(lines))
    zhudag("topics", "create", program=REAL)
    zhudag("ingest", file, program=REAL)
    zhudag("worker", "--until-idle", program=REAL)
    streamed = by_id(zhudag("edits", "--until-idle", program=REAL).stdout)
    direct = by_id(zhudag("correct", file, program=REAL).stdout)

    def essence(event):  # a confidence may differ in its last digits with what else is in the batch
        edits = [(edit["start"], edit["end"], edit["replacement"], edit["tier"]) for edit in event["edits"]]
        return event["id"], event["event_id"], event["status"], edits

    assert len(streamed) == 300 and any(event["edits"] for event in streamed)
    assert list(map(essence, streamed)) == list(map(essence, direct))
