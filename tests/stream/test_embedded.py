import random

import pytest

from zhudag.errors import ZhudagError
from zhudag.stream.embedded import run_demo
from zhudag_events import MAX_PAGE_CHARACTERS, Page


def noise(size, seed=0):
    """Text that compression can only halve."""
    return random.Random(seed).randbytes(size // 2).hex()


def test_pages_come_back_in_order_with_their_own_events_even_if_ids_repeat(fake, pages, monkeypatch, dead_address):
    monkeypatch.setenv("ZHUDAG_BROKERS", dead_address)
    sent = [*pages(300), *pages(3), Page(id="p0", source="pdf", text="ད"), Page(id="p0", source="ocr", text="ཀད")]
    assert list(run_demo(iter(sent), fake())) == list(zip(sent, fake().correct_pages(sent), strict=True))


def test_no_pages_give_no_events(fake):
    assert list(run_demo([], fake())) == []


def test_input_larger_than_a_partition_keeps_loses_nothing(fake):
    sent = [Page(id="one partition", source="ocr", text=noise(MAX_PAGE_CHARACTERS, seed)) for seed in range(60)]
    assert [page for page, _ in run_demo(sent, fake())] == sent


def test_small_pages_with_events_larger_than_a_partition_keeps_lose_nothing(fake):
    sent = [Page(id="one partition", source="ocr", text="ཀ", revision=number) for number in range(12)]
    assert [event.revision for _, event in run_demo(sent, fake(noise(1_500_000)))] == list(range(12))


def test_the_largest_page_with_an_edit_at_every_character_gets_through(fake):
    ((_, event),) = run_demo([Page(id="p", source="ocr", text="ད" * MAX_PAGE_CHARACTERS)], fake())
    assert len(event.edits) == MAX_PAGE_CHARACTERS


def test_an_event_that_the_broker_would_drop_is_an_error_and_no_silent_loss(fake, pages, caplog):
    with pytest.raises(ZhudagError, match="could not be corrected: 1"):
        list(run_demo(pages(1), fake(noise(12_000_000))))
    assert "embedded broker" in caplog.text


def test_a_page_that_breaks_the_engine_is_named_after_the_others_are_yielded(fake, pages):
    sent, seen = pages(3), []
    with pytest.raises(ZhudagError, match="'p1'"):
        seen.extend(page.id for page, _ in run_demo(sent, fake(faults={sent[1].text: ValueError()})))
    assert seen == ["p0", "p2"]
