"""Whether the loop is alive and ready, by its own account. Nothing here touches Kafka."""

import time
from collections.abc import Callable


class Health:
    """The loop writes, and any thread may read. Each question is answered with what is wrong, or None."""

    def __init__(self, stall_seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._stall_seconds, self._clock = stall_seconds, clock
        self.member = False  # of its consumer group, with or without partitions
        self.connected = True
        self.beat()

    def beat(self) -> None:
        """The loop has turned, or is waiting for something outside the process."""
        self._last_beat = self._clock()

    def why_dead(self) -> str | None:
        silence = self._clock() - self._last_beat
        return f"the loop has not turned for {silence:.0f} seconds" if silence > self._stall_seconds else None

    def why_unready(self) -> str | None:
        if not self.member:
            return "not a member of the consumer group"
        return self.why_dead() if self.connected else "no broker answers"
