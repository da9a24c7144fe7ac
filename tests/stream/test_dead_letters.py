import json

from confluent_kafka import TopicPartition

from zhudag_events import DeadLetter, Page, encode


def record(name, text, revision=0):
    return name, encode(Page(id=name, source="ocr", text=text, revision=revision))


def test_letters_are_listed_and_sent_again_once_and_never_over_a_newer_text(command, stream, fake):
    large = "ཀ" * 100_000  # more than a letter holds
    first = [record("a", "poison"), record("large", large), record("replaced", "poison"), record("deleted", "poison")]
    stream.put(stream.topics.ocr, [*first, (b"\x1b[2Jjunk", b"junk")])
    stream.work(fake(faults={"poison": KeyError("\ud800"), large: KeyError()}))
    stream.put(stream.topics.ocr, [record("replaced", "ཀ", revision=1), ("deleted", None)])

    listed = sorted(line.split("\t") for line in command("dead-letters", "list").out.splitlines())
    assert listed[0][:3] == [f"{stream.topics.ocr}:0:0", "engine_error", "a"]
    assert [row[2] for row in listed] == ["a", "large", "replaced", "deleted", "\\x1b[2Jjunk"]
    as_json = command("dead-letters", "list", "--json", "--cause", "malformed").out
    assert DeadLetter.model_validate_json(as_json).record == b"junk"

    assert "Sent 1 record again" in command("dead-letters", "resend", listed[0][0]).err
    report = command("dead-letters", "resend").err
    assert "Sent 1 record again" in report and "3: sent again before" in report and "1: still no valid" in report
    assert "Sent 0 records" in command("dead-letters", "resend").err
    stream.work()
    assert sorted((event.id, event.revision) for event in stream.events()) == [("a", 0), ("large", 0), ("replaced", 1)]
    assert json.loads(command("dead-letters", "list", "--open", "--json").out)["cause"] == "malformed"


def test_a_record_that_its_topic_has_lost_is_sent_from_its_letter_if_that_holds_it_all(
    command, stream, fake, configure_topic
):
    configure_topic(stream.topics.ocr, "cleanup.policy", "delete")
    large = "ཀ" * 100_000
    stream.put(stream.topics.ocr, [(None, record("no key", "poison")[1]), record("large", large)])
    stream.work(fake(faults={"poison": KeyError(), large: KeyError()}))
    for deletion in stream.cluster.admin.delete_records([TopicPartition(stream.topics.ocr, 0, 2)]).values():
        deletion.result()
    assert "1: no longer on the topic" in command("dead-letters", "resend").err
    assert "Sent 0 records" in command("dead-letters", "resend").err
    stream.work()
    assert stream.ids() == ["no key"]


def test_a_slip_in_a_place_or_a_cause_is_named(command, stream):
    assert "No dead letter is for 'x:0:1'" in command("dead-letters", "resend", "x:0:1", status=1).err
    assert "The causes are: malformed" in command("dead-letters", "list", "--cause", "bad", status=1).err
