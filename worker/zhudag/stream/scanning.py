"""Read what topics hold now, once, with no group."""

from collections.abc import Generator, Sequence
from contextlib import closing

from zhudag.stream.cluster import Cluster
from zhudag.stream.intake import Intake
from zhudag.stream.offsets import Offsets, Spans
from zhudag.stream.prefetch import Record


def scan(cluster: Cluster, topics: Sequence[str], spans: Spans | None = None) -> Generator[Record, None, None]:
    """The committed records, tombstones included, in `spans` or else up to the present ends, however busy the topic."""
    with cluster.explaining(f"read {', '.join(topics)}"):
        if spans is None:
            with Offsets(cluster, topics) as offsets:
                spans = offsets.held()
        with closing(Intake(cluster, topics, None, spans)) as intake:
            for batch in intake.batches(until_idle=True):
                yield from (record for record in batch if record.key is not None or record.value is not None)
