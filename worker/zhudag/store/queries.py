"""Lists of volumes and pages, from the derived tables."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from sqlalchemy import Connection, Row, func, select

from zhudag.sequences import chunks
from zhudag.store.keys import key_of, number_of
from zhudag.store.page_state import PAGES_AT_ONCE, NotFoundError, PageState, load_states, pages_in_order
from zhudag.store.tables import MILLION, UNRATED, pages, versions, volumes

Order = Literal["worst", "natural"]

_HASH = re.compile(r"(?<=.)-[0-9a-f]{12}\Z|(?<=^stdin)-[0-9a-f]{16}\Z", re.DOTALL)


def totals(connection: Connection) -> dict[str, int]:
    sums = (func.sum(volumes.c[name]).label(name) for name in ("pages", "open", "accepted", "reviewed"))
    row = connection.execute(select(func.count().label("volumes"), *sums)).one()
    return {name: int(value or 0) for name, value in row._asdict().items()}


def list_volumes(connection: Connection, order: Order, offset: int, limit: int, name: str = "") -> list[dict[str, Any]]:
    """Those whose names contain `name`."""
    worst = func.coalesce(volumes.c.errors / func.nullif(volumes.c.rated, 0), UNRATED).desc()
    query = select(volumes).where(volumes.c.name.icontains(name, autoescape=True))
    query = query.order_by(*([worst] if order == "worst" else []), volumes.c.place)
    return [_volume(row) for row in connection.execute(query.offset(offset).limit(limit))]


def volume_names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(volumes.c.name).order_by(volumes.c.place)))


def without_hash(volume: str) -> str:
    return _HASH.sub("", volume)


def namesakes(connection: Connection, name: str) -> list[str]:
    """The volumes that have this name, with or without a hash after it."""
    query = select(volumes.c.name).where(volumes.c.name.startswith(name, autoescape=True)).order_by(volumes.c.place)
    return [other for other in connection.scalars(query) if name in (other, without_hash(other))]


def find_volume(connection: Connection, name: str) -> dict[str, Any]:
    """By its name, or a name that was merged into it. The hash may be left out if only one volume fits."""
    found = namesakes(connection, name) if _row(connection, name) is None else [name]
    if not found:
        merged = versions.c.merged_into.is_not(None), versions.c.name.startswith(name, autoescape=True)
        rows = connection.execute(select(versions).where(*merged))
        found = sorted({row.merged_into for row in rows if name in (row.name, without_hash(row.name))})
    if len(found) > 1:
        raise NotFoundError(f"{len(found):,} volumes are called {name!r}. Name one of them: {', '.join(found[:10])}.")
    if found and (row := _row(connection, found[0])):
        return _volume(row)
    some = ", ".join(volume_names(connection)[:3])
    raise NotFoundError(f"The store has no volume {name!r}. Its first are: {some or 'none'}.")


def pages_with_text(connection: Connection, text: str) -> list[tuple[str, str]]:
    """The volumes and ids of the pages that show exactly this text."""
    query = select(volumes.c.name, pages.c.id).join(volumes, volumes.c.key == pages.c.volume)
    rows = connection.execute(query.where(pages.c.text_hash == key_of(text)).order_by(volumes.c.place, pages.c.place))
    return [(volume, page) for volume, page in rows]


def list_pages(
    connection: Connection, volume: str | None, order: Order, offset: int, limit: int
) -> list[dict[str, Any]]:
    """A volume's pages, or the whole store's, which are always the worst first."""
    ranking = [pages.c.place] if volume and order == "natural" else [pages.c.error_rate.desc(), pages.c.key.desc()]
    query = select(pages).order_by(*ranking).offset(offset).limit(limit)
    rows = connection.execute(query.where(pages.c.volume == number_of(volume)) if volume else query)
    return [
        {name: row[name] for name in ("id", "label", "release", "reason", "open", "accepted", "reviewed")}
        | {"error_rate": None if row["error_rate"] == UNRATED else row["error_rate"] / MILLION}
        for row in rows.mappings()
    ]


def neighbours(connection: Connection, state: PageState) -> tuple[str | None, str | None]:
    """The ids of the pages before and after, in the volume."""
    here = connection.scalar(select(pages.c.place).where(pages.c.key == state.key))
    query = select(pages.c.id).where(pages.c.volume == number_of(state.volume)).limit(1)
    return (
        connection.scalar(query.where(pages.c.place < here).order_by(pages.c.place.desc())),
        connection.scalar(query.where(pages.c.place > here).order_by(pages.c.place)),
    )


def read_volume(connection: Connection, name: str, *, only_reviewed: bool = False) -> Iterator[PageState]:
    """The volume's pages in order, a few in memory at a time."""
    query = pages_in_order(number_of(name), "key").where(pages.c.reviewed >= int(only_reviewed))
    for keys in chunks(connection.scalars(query).all(), PAGES_AT_ONCE):
        yield from load_states(connection, keys)


def _row(connection: Connection, name: str) -> Row[Any] | None:
    return connection.execute(select(volumes).where(volumes.c.key == number_of(name))).first()


def _volume(row: Row[Any]) -> dict[str, Any]:
    rate = row.errors / row.rated / MILLION if row.rated else None
    counts = {"pages": row.pages, "open": row.open, "accepted": row.accepted, "reviewed": row.reviewed}
    return {"name": row.name, "error_rate": rate, **counts}
