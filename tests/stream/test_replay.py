import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from threading import Event

import pytest
from confluent_kafka import TopicPartition

from zhudag.errors import ZhudagError
from zhudag.stream.replay.plan import ReplayRequest, plan_replay, read_plans, record_state
from zhudag.stream.replay.runner import Replay
from zhudag_events import Page

REQUEST = ReplayRequest(releases={"ocr": "next", "typed": "next"})


def replayed(stream):
    return sorted(event.id for event in stream.events() if event.model == "next")


def test_a_replay_leaves_the_workers_offsets_alone_and_is_not_repeated(command, stream, pages):
    stream.publish(pages(30))
    assert "published 30 edit events" in command("replay", "--model", "next").err
    stream.publish([Page(id="later", source="ocr", text="ཀ")])
    assert "finished already" in command("replay", "--model", "next").err
    assert replayed(stream) == sorted(page.id for page in pages(30))
    assert sum(json.loads(command("status", "--json").out)["lag"].values()) == 31
    assert "differs in: releases" in command("replay", "--model", "other", "--name", "next", status=1).err


def test_other_protected_terms_make_another_replay(command, stream, pages, tmp_path):
    stream.publish(pages(1))
    command("replay")
    for terms, outcome in [("ཆོས", "published 1"), ("# a note\nཆོས", "finished already"), ("ཆོས\nབྱད", "published 1")]:
        (path := tmp_path / "terms.txt").write_text(terms, encoding="utf-8")
        assert outcome in command("replay", "--protected", str(path)).err


def test_a_replay_takes_only_the_time_and_the_volumes_asked_for(command, stream):
    def publish(age):
        stream.publish(Page(id=f"{age} {v} {n}", source="ocr", text="ཀ", volume=v) for v in "ABC" for n in range(20))

    publish("old")
    time.sleep(0.01)
    since = datetime.now(UTC)
    publish("new")
    command("replay", "--model", "next", "--since", since.isoformat(), "--volume", "A", "--volume", "C")
    assert replayed(stream) == sorted(f"new {v} {n}" for v in "AC" for n in range(20))
    assert "at most 0 records" in command("replay", "--model", "next", "--since", "2999-01-01").err
    assert "2027-01-31" in command("replay", "--since", "yesterday", status=2).err


def test_a_replay_ends_at_the_offsets_of_its_start_though_it_is_stopped_and_resumed(stream, fake, pages):
    stream.publish(pages(600)[:500])
    plan, stop = plan_replay(stream.cluster, REQUEST), Event()
    stream.publish(pages(600)[500:])
    first = Replay(stream.cluster, plan)
    assert 0 < sum(commit.events for commit in first.run(fake("next", on_batch=lambda _: stop.set()), stop)) < 500
    second = Replay(stream.cluster, plan_replay(stream.cluster, REQUEST))
    list(second.run(fake("next")))
    assert (first.finished, second.finished) == (False, True)
    assert replayed(stream) == sorted(page.id for page in pages(500))


def test_processes_that_start_together_agree_on_one_plan(stream):
    with ThreadPoolExecutor() as pool:
        plans = list(pool.map(lambda _: plan_replay(stream.with_settings().cluster, REQUEST), range(3)))
    assert plans == [read_plans(stream.cluster)["next"]] * 3


def test_a_replay_whose_offsets_have_expired_refuses_to_repeat_itself(stream, fake, pages):
    stream.publish(pages(3))
    record_state(stream.cluster, plan_replay(stream.cluster, REQUEST), "begun")
    with pytest.raises(ZhudagError, match="forgotten how far"):
        list(Replay(stream.cluster, plan_replay(stream.cluster, REQUEST)).run(fake("next")))


@pytest.mark.parametrize("planned_before", [False, True])
def test_a_replay_says_that_retention_has_removed_pages(command, stream, pages, configure_topic, planned_before):
    configure_topic(stream.topics.ocr, "cleanup.policy", "delete")
    stream.put(stream.topics.ocr, [(page.id, page.model_dump_json()) for page in pages(10)])
    if planned_before:
        plan_replay(stream.cluster, REQUEST)
    for deletion in stream.cluster.admin.delete_records([TopicPartition(stream.topics.ocr, 0, 4)]).values():
        deletion.result()
    message = command("replay", "--model", "next").err
    assert "Retention has already removed" in message and "records_at_most=4" in message
    assert replayed(stream) == [f"p{n}" for n in range(4, 10)]


def test_a_replay_dead_letters_only_what_its_own_release_fails_on(stream, fake, pages):
    stream.publish(pages(3))
    stream.put(stream.topics.ocr, [(b"junk", b"junk")])
    stream.work()
    list(Replay(stream.cluster, plan_replay(stream.cluster, REQUEST)).run(fake("next", {pages(3)[1].text: KeyError()})))
    assert sorted(letter.key for letter in stream.dead_letters()) == [b"junk", b"p1"]


def test_a_shadow_replay_leaves_the_live_topic_alone_and_diff_shows_what_would_change(command, stream):
    texts = {"same": "བྱད་ཆུབ", "more": "དཀོན་མཆོག་དཔལ་", "clean": "ཆོས"}
    stream.publish(Page(id=name, source="ocr", text=text) for name, text in texts.items())
    stream.work()
    stream.publish([Page(id="only in the shadow", source="typed", text="པ")])
    assert "--shadow" in command("models", "diff", status=1).err
    assert "zhudag models diff next-shadow" in command("replay", "--model", "next", "--shadow").err
    assert replayed(stream) == []

    shown = command("models", "diff")
    assert "fake → next: the edits differ on 1 of 3 pages" in shown.out and "Left out 1 page" in shown.err
    assert ["ocr", "confident", "3", "1", "0", "0"] in [line.split() for line in shown.out.splitlines()]
    assert "more: added" in shown.out and "[དཔལ་ → དངལ་]" in shown.out

    command("replay", "--model", "next")  # the release's own live events are no baseline while there are others
    (line,) = map(json.loads, command("models", "diff", "next-shadow", "--json").out.splitlines())
    assert (line["id"], line["change"], line["old"], line["new"]["original"]) == ("more", "added", None, "པ")
    assert command("models", "diff", "--against", "next", "--json").out == ""
    assert "Nothing to compare" in command("models", "diff", "--against", "slip", status=1).err
