from threading import Event
from types import SimpleNamespace

import pytest

from zhudag.corrector.isolation import FaultIsolator
from zhudag.errors import EngineFaultError
from zhudag_events import Page


def test_only_the_pages_that_break_the_engine_fail(fake, pages):
    sent = pages(40)
    found = FaultIsolator(fake(faults={sent[n].text: ValueError("bad") for n in (0, 17, 18)})).correct(sent)
    assert [result if isinstance(result, str) else result.event.id for result in found] == [
        "ValueError: bad" if n in (0, 17, 18) else page.id for n, page in enumerate(sent)
    ]


def test_an_engine_that_comes_to_fail_on_everything_is_to_blame_itself(fake, pages):
    engine = FaultIsolator(corrector := fake())
    corrector.event = lambda page: {}["weights"]
    with pytest.raises(EngineFaultError, match="weights"):
        engine.correct(pages(5))


def test_an_engine_that_drops_a_page_is_caught_at_once(fake):
    with pytest.raises(EngineFaultError, match="one event for each page"):
        FaultIsolator(SimpleNamespace(correct_pages=lambda pages: fake().correct_pages(pages[1:])))


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("CUDA out of memory")])
def test_running_out_of_memory_shrinks_the_batch_and_blames_only_a_huge_page(fake, pages, error):
    def room_for_three(batch):
        if len(batch) > 3:
            raise error

    engine, ran_out = FaultIsolator(fake(on_batch=room_for_three)), Event()
    assert [result.page for result in engine.correct(pages(20), ran_out.set)] == pages(20)
    assert ran_out.is_set()
    with pytest.raises(EngineFaultError):
        FaultIsolator(fake(faults={pages(20)[4].text: error})).correct(pages(20))
    huge = Page(id="huge", source="ocr", text="ཀ" * 100_000)
    assert FaultIsolator(fake(faults={huge.text: error})).correct([huge]) == [f"{type(error).__name__}: {error}"]
