import pytest

from zhudag.stream.cluster import Topics
from zhudag.stream.intake import Record
from zhudag.stream.outcomes import EngineFaultError, decide
from zhudag_events import encode


def outcomes(pages, corrector):
    records = [Record("in", 0, offset, page.id.encode(), encode(page)) for offset, page in enumerate(pages)]
    return decide(records, corrector, Topics("in", "in", "edits", "dead"), lambda record: None)


def test_only_the_pages_that_break_the_engine_are_dead_lettered(fake, pages):
    sent = pages(40)
    found = outcomes(sent, fake(faults={sent[n].text: ValueError("bad \ud800") for n in (0, 17, 18)}))
    assert [n for n, outcome in enumerate(found) if outcome.output.topic == "dead"] == [0, 17, 18]
    assert [outcome.output.key.decode() for outcome in found] == [page.id for page in sent]


def test_an_engine_that_fails_on_everything_is_to_blame_itself(fake, pages):
    def broken(_):
        raise KeyError("weights")

    with pytest.raises(EngineFaultError, match="weights"):
        outcomes(pages(5), fake(on_batch=broken))


def test_an_engine_that_drops_a_page_is_caught(fake, pages):
    with pytest.raises(EngineFaultError, match="one event for each page"):
        outcomes(pages(5), fake(on_batch=list.pop))


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("CUDA out of memory")])
def test_running_out_of_memory_shrinks_the_batch_and_blames_no_page(fake, pages, error):
    def room_for_three(batch):
        if len(batch) > 3:
            raise error

    assert {outcome.output.topic for outcome in outcomes(pages(20), fake(on_batch=room_for_three))} == {"edits"}
    with pytest.raises(EngineFaultError):
        outcomes(pages(20), fake(faults={pages(20)[4].text: error}))
