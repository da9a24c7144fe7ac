"""Put pages on the topic for their source."""

from collections.abc import Iterable

from confluent_kafka import KafkaException

from zhudag.errors import ZhudagError
from zhudag.stream.cluster import Cluster
from zhudag.stream.log import conceal
from zhudag.stream.sender import Outgoing, Sender
from zhudag_events import Page


class Publisher:
    """Making one raises `ZhudagError` if a page topic is missing."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._sender = Sender(cluster, cluster.topics.pages)
        self._encoders = {topic: cluster.encoder(topic, Page) for topic in cluster.topics.pages}

    def publish(self, pages: Iterable[Page]) -> int:
        """Return the number of pages once the broker has acknowledged every one, or raise `ZhudagError`.

        If `pages` itself raises, the pages that it gave before are delivered first.
        """
        before = self._sender.delivered
        try:
            try:
                for page in pages:
                    self._sender.send(self._record(page))
            finally:
                self._sender.flush()
        except KafkaException as error:
            raise ZhudagError(
                f"Kafka at {self._cluster.settings.brokers} did not take every page: {conceal(error.args[0].str())}."
                f" It acknowledged {self._sender.delivered - before:,}. Mend the cause and ingest the same input again:"
                " a page sent twice does no harm."
            ) from error
        return self._sender.delivered - before

    def _record(self, page: Page) -> Outgoing:
        topic = self._cluster.topics.for_source(page.source)
        record = Outgoing(topic, page.id.encode(), self._encoders[topic](page))
        if refusal := self._sender.refusal(record):
            raise ZhudagError(f"Page {page.id[:200]!r} is too large: {refusal}. Only the pages before it were sent.")
        return record
