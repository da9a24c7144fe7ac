"""Run the corrector so that one page cannot take its batch down, and a broken engine cannot blame a page."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from zhudag.corrector.corrector import PageCorrector
from zhudag.errors import EngineFaultError
from zhudag_events import EditEvent, Page, encode

ORDINARY_CHARACTERS = 20_000  # several times a dense folio; a device with no room for that is no use

# An engine that cannot correct these is broken itself, and no page is to blame.
_PLAIN_PAGES = [Page(id=source, source=source, text="སངས་རྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ།") for source in ("ocr", "typed")]


class Corrected(NamedTuple):
    page: Page
    event: EditEvent
    encoded: bytes


class FaultIsolator:
    """Making one tries the corrector, and raises `EngineFaultError` if it does not work."""

    def __init__(self, corrector: PageCorrector, encoder: Callable[[EditEvent], bytes] = encode) -> None:
        self._corrector, self._encoder = corrector, encoder
        try:
            self._correct(_PLAIN_PAGES)
        except Exception as error:
            raise _fault(_in_words(error)) from error

    def correct(
        self, pages: list[Page], on_out_of_memory: Callable[[], None] = lambda: None
    ) -> Sequence[Corrected | str]:
        """Each page's result, or why it broke the engine. A batch that fails is halved until the culprit is alone."""
        try:
            return self._correct(pages) if pages else []
        except EngineFaultError:
            raise
        except Exception as error:
            # Keep only words: the traceback would keep the failed batch's tensors alive.
            failure, out_of_memory = _in_words(error), _is_out_of_memory(error)
            if not out_of_memory and _is_device_fault(error):
                raise _fault(failure) from error
        if out_of_memory:
            on_out_of_memory()
        if len(pages) > 1:
            half = len(pages) // 2
            return [*self.correct(pages[:half], on_out_of_memory), *self.correct(pages[half:], on_out_of_memory)]
        if out_of_memory and len(pages[0].text) <= ORDINARY_CHARACTERS:
            raise _fault(failure)
        try:
            self._correct(_PLAIN_PAGES)
        except Exception as error:
            raise _fault(failure) from error
        return [failure]

    def _correct(self, pages: list[Page]) -> list[Corrected]:
        corrected = []
        for page, event in zip_longest(pages, self._corrector.correct_pages(pages)):  # encode while the pool goes on
            if page is None or event is None or event.id != page.id:
                raise ValueError("the corrector did not return one event for each page, in order")
            corrected.append(Corrected(page, event, self._encoder(event)))
        return corrected


def _in_words(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


# torch's errors are told by their words, so that this module need not import it.
def _is_out_of_memory(error: Exception) -> bool:
    words = ("out of memory", "can't allocate memory", "ALLOC_FAILED")
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and any(w in str(error) for w in words))


def _is_device_fault(error: Exception) -> bool:
    return isinstance(error, RuntimeError) and any(word in str(error).upper() for word in ("CUDA", "CUBLAS", "CUDNN"))


def _fault(failure: str) -> EngineFaultError:
    return EngineFaultError(
        f"The engine or its device failed ({failure}). No page was lost or dead-lettered for it."
        " Check the device, its memory and the release, then start again."
    )
