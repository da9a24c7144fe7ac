"""Put pages on the topic for their source."""

from collections.abc import Iterable

from confluent_kafka import KafkaException

from zhudag.errors import ZhudagError
from zhudag.stream.client.producer import CheckedProducer, ProducerRecord
from zhudag.stream.cluster import Cluster
from zhudag.stream.monitoring.log import redact
from zhudag_events import Page


class Publisher:
    """Making one raises `ZhudagError` if a page topic is missing."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._producer = CheckedProducer(cluster, cluster.topics.pages)
        self._encoders = {topic: cluster.encoder(topic, Page) for topic in cluster.topics.pages}

    def publish(self, pages: Iterable[Page]) -> int:
        """Return the number of pages once the broker has acknowledged every one, or raise `ZhudagError`.

        If `pages` itself raises, the pages that it gave before are delivered first.
        """
        before = self._producer.delivered
        try:
            try:
                for page in pages:
                    self._producer.send(self._record(page))
            finally:
                self._producer.flush()
        except KafkaException as error:
            raise ZhudagError(
                f"Kafka at {self._cluster.settings.brokers} did not take every page: {redact(error.args[0].str())}."
                f" It acknowledged {self._producer.delivered - before:,}. Mend the cause and ingest the same input"
                " again: a page sent twice does no harm."
            ) from error
        return self._producer.delivered - before

    def _record(self, page: Page) -> ProducerRecord:
        topic = self._cluster.topics.for_source(page.source)
        record = ProducerRecord(topic, page.id.encode(), self._encoders[topic](page))
        if why := self._producer.size_error(record):
            raise ZhudagError(f"Page {page.id[:200]!r} is too large: {why}. Only the pages before it were sent.")
        return record
