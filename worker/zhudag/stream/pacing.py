"""How large the next batch may be. Nothing here touches Kafka."""

BATCH_SECONDS = 2  # what a signal, or a page on the other topic, should have to wait
FIRST_BYTES = 2**14


class Pace:
    """Sizes batches by how fast the last one went, and keeps them below a size at which memory ran out."""

    def __init__(self, most_bytes: int) -> None:
        self.bytes = min(FIRST_BYTES, most_bytes)
        self._most = most_bytes
        self._fits = float(most_bytes)

    def took(self, size: int, seconds: float) -> None:
        self._fits = min(self._fits * 1.01, self._most)  # the memory may have been another program's
        in_time = size * BATCH_SECONDS / max(seconds, 1e-6)
        self.bytes = max(int(min(in_time, 4 * self.bytes, self._fits)), 1)

    def ran_out_of_memory(self, size: int) -> None:
        self._fits = max(min(self._fits, size / 2), 1)
        self.bytes = min(self.bytes, int(self._fits))
