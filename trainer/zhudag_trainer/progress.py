"""How a long task tells of its progress. The module `zhudag.cli.terminal` is one such object."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol


class Progress(Protocol):
    def tracking(self, action: str, /) -> AbstractContextManager[Callable[[float, str], None]]:
        """Yields a function to call with the share done, and a few words on how it goes."""

    def say(self, message: str, /) -> None: ...


class Silent:
    """For a caller that wants to hear nothing."""

    def tracking(self, action: str, /) -> AbstractContextManager[Callable[[float, str], None]]:
        return nullcontext(lambda done, note: None)

    def say(self, message: str, /) -> None:
        pass
