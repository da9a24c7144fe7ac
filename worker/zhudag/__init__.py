"""A Tibetan text corrector: pages in, reversible edits out."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from zhudag.corrector import Corrector

__all__ = ["Corrector"]


def __getattr__(name: str) -> object:
    """torch takes seconds to import, so it waits until a corrector is wanted."""
    if name == "Corrector":
        from zhudag.corrector import Corrector

        return Corrector
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
