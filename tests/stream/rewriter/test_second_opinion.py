"""The worker and a replay with a rewriter, on Apache Kafka."""

import runpy
import time
from pathlib import Path

import pytest

from zhudag_events import Page

serving = runpy.run_path(str(Path(__file__).parents[2] / "options" / "chat_server.py"))["serving"]

KEY = "sk-for-tests-only"
PAGES = [Page(id=f"p{n}", source="ocr", text="བྱད་ཆུབ་སིམས་ཀྱི་མཆོག །", volume=f"v{n % 2}") for n in range(4)]


@pytest.fixture
def server(monkeypatch):
    for name, value in {"MODEL": "some-llm", "KEY": KEY, "BUDGET": "100000"}.items():
        monkeypatch.setenv(f"ZHUDAG_REWRITER_{name}", value)
    with serving() as server:
        server.answer = lambda passage: passage.replace("སིམས", "སེམས")
        yield server


def stages(stream):
    return sorted((event.id, [edit.stage for edit in event.edits]) for event in stream.events())


def test_a_slow_rewriter_does_not_cost_the_worker_its_partitions(stream, command, server, monkeypatch):
    for name, value in {"MAX_POLL_INTERVAL": 3500, "SESSION_TIMEOUT": 3500, "HEARTBEAT_INTERVAL": 200}.items():
        monkeypatch.setenv(f"ZHUDAG_LIBRDKAFKA_{name}_MS", str(value))
    answer = server.answer
    server.answer = lambda passage: time.sleep(5 if len(server.requests) == 1 else 0) or answer(passage)
    stream.publish(PAGES)
    command("worker", "--until-idle", "--rewriter", server.url, "--rewriter-volumes", "v1")
    assert stages(stream) == [(page.id, ["model", "rewriter:some-llm"][: 1 + n % 2]) for n, page in enumerate(PAGES)]
    assert len(server.requests) == 2  # no batch was taken away and done again


def test_a_hanging_rewriter_neither_stalls_the_worker_nor_loses_a_page(stream, command, server, monkeypatch):
    monkeypatch.setenv("ZHUDAG_STALL_SECONDS", "6")
    server.answer = lambda passage: None
    stream.publish(PAGES[:1])
    log = command("worker", "--until-idle", "--rewriter", server.url, "--rewriter-volumes", "v0").err
    assert stages(stream) == [("p0", ["model"])]
    assert "unanswered, as the batch was out of time" in log
    assert "Stalled" not in log
    assert KEY not in log


def test_a_replay_with_a_rewriter_is_not_taken_for_the_one_without(stream, command, server):
    stream.publish(PAGES[:1])
    command("replay")
    assert "some-llm" in command("replay", "--rewriter", server.url).err
    assert stages(stream) == [("p0", ["model"]), ("p0", ["model", "rewriter:some-llm"])]
