"""Read dead letters, and send their records again without ever putting an old text over a newer one."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from zhudag.stream.client.consumer import scan
from zhudag.stream.client.offsets import Offsets
from zhudag.stream.client.producer import CheckedProducer, ProducerRecord
from zhudag.stream.cluster import Cluster, Partition
from zhudag.stream.monitoring.log import log
from zhudag.stream.processor import MAX_KEY_BYTES
from zhudag_events import DeadLetter, DecodeError, Page

ResendOutcome = Literal["sent", "no_page", "gone"]


class OpenDeadLetter(NamedTuple):
    """A dead letter whose record nothing has followed: not a newer text, a tombstone, or a copy sent again."""

    letter: DeadLetter
    original: ProducerRecord | None  # None if the topic has lost it, and the dead letter holds only its start


def place_of(letter: DeadLetter) -> str:
    return f"{letter.topic}:{letter.partition}:{letter.offset}"


def read_dead_letters(cluster: Cluster) -> Iterator[DeadLetter]:
    for record in scan(cluster, [cluster.topics.dead]):
        try:
            yield cluster.decode(record.value or b"", DeadLetter)
        except DecodeError as error:
            log.warning("Not a dead letter", partition=record.partition, offset=record.offset, why=str(error))


def still_open(cluster: Cluster, letters: Iterable[DeadLetter]) -> list[OpenDeadLetter]:
    """This reads each page partition from its first dead letter on, so it takes longer the older they are."""
    found: dict[tuple[Partition, bytes], OpenDeadLetter] = {}
    firsts: dict[Partition, int] = {}
    for letter in sorted(letters, key=lambda letter: letter.offset):
        if letter.topic in cluster.topics.pages:
            partition = letter.topic, letter.partition
            firsts.setdefault(partition, letter.offset)
            found[partition, letter.key or letter.sha256.encode()] = OpenDeadLetter(letter, _held_by(letter))
    with cluster.translate_errors("read the offsets"), Offsets(cluster, cluster.topics.pages) as offsets:
        held = offsets.watermarks()
    spans = {part: range(max(firsts[part], on.start), on.stop) for part, on in held.items() if part in firsts}
    for record in scan(cluster, cluster.topics.pages, spans):
        name = record.topic_partition, (record.key or b"")[:MAX_KEY_BYTES] or _sha256(record.value).encode()
        if name not in found or record.offset < (letter := found[name].letter).offset:
            continue
        if record.offset == letter.offset and record.value is not None and _sha256(record.value) == letter.sha256:
            original = ProducerRecord(record.topic, record.key, record.value, record.partition)
            found[name] = OpenDeadLetter(letter, original)
        else:
            del found[name]
    return list(found.values())


def resend(cluster: Cluster, letters: Iterable[OpenDeadLetter]) -> Counter[ResendOutcome]:
    """Put the records back, byte for byte, at the end of their partitions. One that is still no page is left out."""
    outcomes = Counter[ResendOutcome]()
    with cluster.translate_errors("send the records again"):
        producer = CheckedProducer(cluster, cluster.topics.pages)
        for _, original in letters:
            if original is None:
                outcomes["gone"] += 1
            elif not _is_page(cluster, original.value):
                outcomes["no_page"] += 1
            else:
                producer.send(original)
                outcomes["sent"] += 1
        producer.flush()
    return outcomes


def _held_by(letter: DeadLetter) -> ProducerRecord | None:
    whole = len(letter.record) == letter.size and len(letter.key or b"") < MAX_KEY_BYTES
    return ProducerRecord(letter.topic, letter.key, letter.record, letter.partition) if whole else None


def _is_page(cluster: Cluster, value: bytes) -> bool:
    try:
        cluster.decode(value, Page)
    except DecodeError:
        return False
    return True


def _sha256(value: bytes | None) -> str:
    return hashlib.sha256(value or b"").hexdigest()
