"""The texts of pages: keeping those that arrive, and withdrawing those that are replaced. None is ever deleted."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, exists, select, update

from zhudag.sequences import chunks
from zhudag.store.database import upsert
from zhudag.store.keys import DIGEST_BYTES, digest, key_of, ordered
from zhudag.store.page_state import PAGES_AT_ONCE, pages_in_order
from zhudag.store.tables import decisions, texts
from zhudag_events import Page, text_sha256

_TIME = slice(8, 16)  # of a text's rank


class TextKey(NamedTuple):
    page: bytes
    text: bytes

    @classmethod
    def of(cls, page: Page) -> "TextKey":
        return cls(key_of(page.id), key_of(page.id, text_sha256(page.text)))


def text_row(page: Page, time: int, record: bytes) -> dict[str, Any]:
    """The rank orders a page's texts, and the records of one text: by revision, and then the later wins."""
    key = TextKey.of(page)
    rank = ordered(page.revision) + ordered(time) + digest(record)
    return {"key": key.text, "page": key.page, "rank": rank, "record": record, "withdrawn_from": None, "decoded": page}


def keep_highest(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Write the rows that outrank what is stored, and return them. `is_news` is false for a later copy of a record."""
    best = {row["key"]: row for row in sorted(rows, key=lambda row: row["rank"])}
    query = select(table.c.key, table.c.rank).where(table.c.key.in_(best))
    query = query.where(texts.c.withdrawn_from.is_(None)) if table is texts else query
    stored = {row.key: row.rank for row in connection.execute(query)} if best else {}
    higher = [row for key, row in best.items() if row["rank"] > stored.get(key, b"")]
    upsert(connection, table, higher)
    return [row | {"is_news": not stored.get(row["key"], b"").endswith(row["rank"][-DIGEST_BYTES:])} for row in higher]


def volume_texts(connection: Connection, volume: int) -> list[TextKey]:
    """Those that it shows, in order."""
    return [TextKey(row.key, row.text) for row in connection.execute(pages_in_order(volume, "key", "text"))]


def withdraw(connection: Connection, shown: Sequence[TextKey], volume: int, before: int) -> None:
    """Hide those texts of the pages that are older than `before`, as earlier texts of `volume`. Reindex afterwards."""
    for some in chunks(shown, PAGES_AT_ONCE):
        rows = connection.execute(select(texts.c.key, texts.c.rank).where(texts.c.page.in_([key.page for key in some])))
        older = [row.key for row in rows if row.rank[_TIME] < ordered(before)]
        connection.execute(update(texts).where(texts.c.key.in_(older)).values(withdrawn_from=volume))


def decided_texts(connection: Connection, where: ColumnElement[bool], but: Iterable[TextKey]) -> list[list[TextKey]]:
    """Texts that have decisions on them, in layers: each page's latest, then each page's latest but one, and so on."""
    decided = exists().where(decisions.c.page == texts.c.page, decisions.c.text == texts.c.key)
    rows = connection.execute(select(texts.c.page, texts.c.key, texts.c.rank).where(where, decided))
    layers, depth, known = defaultdict(list), defaultdict[bytes, int](int), set(but)
    for row in sorted(rows, key=lambda row: row.rank[_TIME], reverse=True):
        if (key := TextKey(row.page, row.key)) not in known:
            layers[depth[row.page]].append(key)
            depth[row.page] += 1
    return list(layers.values())
