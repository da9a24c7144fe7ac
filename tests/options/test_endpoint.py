"""An OpenAI-compatible endpoint that works, lies and fails."""

import json
import math

import pytest
from pydantic import SecretStr

from zhudag.corrector import loading
from zhudag.rewriter import endpoint
from zhudag.rewriter.endpoint import ATTEMPTS, INSTRUCTION, Endpoint
from zhudag.rewriter.opinion import RewriterStats, SecondOpinion
from zhudag.rewriter.protocol import CUT_SHORT, OUT_OF_TIME
from zhudag.rules.terms import Terms
from zhudag_events import Page

KEY = "sk-for-tests-only"
TEXT = "སངས་རྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ། །"


def connect(server, budget=10**6, timeout=30, waits=None):
    return Endpoint(server.url, "some-llm", SecretStr(KEY), budget, timeout, (waits if waits == [] else []).append)


@pytest.fixture
def command(zhudag, server, shipped, monkeypatch, tmp_path):
    monkeypatch.setattr(loading, "load_releases", lambda *_: shipped)
    for name, value in {"MODEL": "some-llm", "KEY": KEY, "BUDGET": "100000"}.items():
        monkeypatch.setenv(f"ZHUDAG_REWRITER_{name}", value)
    (tmp_path / "page.txt").write_text(TEXT, "utf-8")
    return zhudag


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda passage: passage + TEXT, "invents"),
        (lambda passage: passage[: len(passage) // 2], "drops"),
        (lambda passage: (passage * 2, "length"), "cut short"),
        (lambda passage: (None, "content_filter"), "declined"),
        (lambda passage: None, "timed out"),
        (lambda passage: 429, "answered 429"),
        (lambda passage: 500, "answered 500"),
        (lambda passage: 401, "answered 401"),
        (lambda passage: b"<html>", "not answer with a chat completion"),
        (lambda passage: b" " * 2**21, "over 1 MiB"),
    ],
)
def test_a_bad_endpoint_changes_nothing_and_keeps_to_its_budget(server, shipped, prayers, monkeypatch, answer, reason):
    monkeypatch.setattr(endpoint, "REST_SECONDS", 0)
    server.answer, stats = answer, RewriterStats()
    pages = [Page(id=str(n), source="ocr", text=text.replace("ང", "ད", 3)) for n, text in enumerate(prayers)]
    rewriter = connect(server, budget=1500, timeout=0.1 if reason == "timed out" else 30)
    events = list(SecondOpinion(shipped, rewriter, Terms([]), stats.add).correct_pages(pages))
    assert [(e.id, e.edits) for e in events] == [(e.id, e.edits) for e in shipped.correct_pages(pages)]
    assert 0 < server.characters() <= 1500
    assert reason in str(stats)
    assert "the budget is spent" in str(stats)
    assert KEY not in str(stats)


def test_it_retries_with_backoff_and_pays_for_each_attempt(server):
    answers, waits = iter([500, 503, TEXT, 429, TEXT]), []
    server.answer, rewriter = lambda _: next(answers), connect(server, waits=waits)
    assert rewriter.rewrite([TEXT, TEXT], math.inf) == [TEXT, TEXT]
    assert waits == [1, 2, 7]  # the last is the server's Retry-After
    assert 10**6 - rewriter.budget == server.characters() == 5 * len(INSTRUCTION + TEXT)


@pytest.mark.parametrize(
    ("refused", "sent", "requests"),
    [
        ({"max_completion_tokens"}, {"max_tokens", "temperature"}, 2),
        ({"temperature"}, {"max_tokens"}, 3),
        ({"max_tokens", "temperature"}, {"max_completion_tokens"}, 4),
    ],
)
def test_it_learns_which_options_a_server_takes(server, refused, sent, requests):
    server.refuses = refused
    assert connect(server).rewrite([TEXT, TEXT], math.inf) == [TEXT, TEXT]
    assert (server.requests[-1].keys() - {"path", "key", "model", "messages"}, len(server.requests)) == (sent, requests)


def test_a_server_that_takes_no_cap_is_not_asked_without_one(server):
    server.refuses = {"max_tokens", "max_completion_tokens"}
    (reply,) = connect(server).rewrite([TEXT], math.inf)
    assert ("answered 400" in reply.reason, len(server.requests)) == (True, 2)


@pytest.mark.parametrize(
    "answer",
    [
        (TEXT, "eos"),
        (TEXT, "eos_token"),
        (f"<think>Is it ཆོག?</think>{TEXT}", "stop"),
        ([{"type": "thinking", "thinking": [{"text": "ཆོག"}]}, {"type": "text", "text": TEXT}], "stop"),
    ],
)
def test_servers_end_and_wrap_their_answers_differently(server, answer):
    server.answer = lambda _: answer
    assert connect(server).rewrite([TEXT], math.inf) == [TEXT]


@pytest.mark.parametrize("unfinished", [None, f"<think>{TEXT * 2}"])
def test_a_model_that_thinks_gets_room_for_it(server, unfinished):
    server.answer = lambda passage: passage if server.requests[-1]["max_tokens"] > 3000 else (unfinished, "length")
    assert connect(server).rewrite([TEXT, TEXT], math.inf) == [TEXT, TEXT]
    assert len(server.requests) == 3


def test_a_refusal_that_says_the_cap_was_reached_gets_more_room_and_not_less(server):
    reached = b'{"error": {"message": "Could not finish because max_tokens or model output limit was reached."}}'

    def refusal(request):
        needed = 5000 if request["messages"][-1]["content"] == TEXT else math.inf
        return request.get("max_completion_tokens", math.inf) < needed and reached

    server.refuses, server.refusal = {"max_tokens"}, refusal
    assert connect(server).rewrite([TEXT, "ཀ", TEXT], math.inf) == [TEXT, CUT_SHORT, TEXT]
    assert [request["max_completion_tokens"] // 4096 for request in server.requests[1:]] == [0, 1, 4, 4, 4]


def test_room_for_thinking_that_the_server_refuses_is_taken_back(server):
    """Or one passage on which the model thinks for ever would make every later request fail."""
    too_many = b'{"message": "This model\'s maximum context length is 8192 tokens."}'
    server.answer = lambda passage: (None, "length") if passage != TEXT else passage
    server.refusal = lambda request: request.get("max_tokens", math.inf) > 8192 and too_many
    assert connect(server).rewrite(["ཀ", TEXT, "ཁ"], math.inf) == [CUT_SHORT, TEXT, CUT_SHORT]
    assert [request["max_tokens"] // 4096 for request in server.requests] == [0, 1, 4, 1, 1, 1]


def test_a_failing_endpoint_is_given_a_rest_and_a_late_batch_asks_nothing(server):
    server.answer, rewriter = lambda _: 500, connect(server)
    assert rewriter.rewrite([TEXT], 0) == [OUT_OF_TIME]
    assert {reply.reason for reply in rewriter.rewrite([TEXT] * 9, math.inf)} == {"the endpoint answered 500"}
    assert len(server.requests) == ATTEMPTS


def test_correct_asks_only_when_told_to(command, server):
    server.answer = lambda passage: passage.replace("ཆོས", "ཆོག")
    assert (command("correct", "page.txt").out, server.requests) == (TEXT, [])
    result = command("correct", "page.txt", "--format", "jsonl", "--rewriter", server.url)
    event, (request,) = json.loads(result.out), server.requests
    assert (event["text"], [edit["stage"] for edit in event["edits"]]) == (TEXT, ["rewriter:some-llm"])
    assert (request["path"], request["key"], request["model"]) == ("/v1/chat/completions", f"Bearer {KEY}", "some-llm")
    assert "Second opinion on 1 of 1 passages." in result.err
    assert KEY not in result.out + result.err


def test_a_backlog_returns_to_a_volume_that_went_unanswered(command, server):
    def run(answer):
        server.answer = answer
        return command("correct", "page.txt", "-o", "out/", "--rewriter", server.url).err

    assert "1 unanswered" in run(lambda _: 401)
    assert "1 volume written" in run(str)
    assert "1 finished before" in run(str)


@pytest.mark.parametrize(
    ("variables", "rewriter", "cause"),
    [
        ({"BUDGET": ""}, "{url}", "ZHUDAG_REWRITER_BUDGET"),
        ({"KEY": f"{KEY}\nmore"}, "{url}", "ZHUDAG_REWRITER_KEY"),
        ({}, "{url}?key=" + KEY, "no password or query"),
        ({}, "./gone", "neither a transformers model's folder"),
    ],
)
def test_a_bad_setting_is_named(command, server, monkeypatch, variables, rewriter, cause):
    for name, value in variables.items():
        monkeypatch.setenv(f"ZHUDAG_REWRITER_{name}", value)
    result = command("correct", "page.txt", "--rewriter", rewriter.format(url=server.url))
    assert (result.status, server.requests) == (1, [])
    assert cause in result.err
    assert KEY not in result.err
