"""Which release is current for each profile: the newest, unless another is pinned."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Connection, delete, func, select

from zhudag.errors import ZhudagError
from zhudag.sequences import chunks
from zhudag.store.database import upsert
from zhudag.store.indexing import reindex, reindex_all
from zhudag.store.keys import key_of, natural
from zhudag.store.page_state import PAGES_AT_ONCE, ReleaseOrder, pages_in_order
from zhudag.store.tables import pages, pins, releases, volumes

if TYPE_CHECKING:
    from zhudag.store.store import Store


class ReleaseStatus(NamedTuple):
    profile: str
    release: str
    current: bool
    pinned: bool
    pages: int  # that show its edits


def note_releases(connection: Connection, uses: Sequence[tuple[str, str, int]]) -> None:
    """Record when each release was first used, given profiles, names and times. Records may come in any order."""
    first = {(profile, name): time for profile, name, time in sorted(uses, reverse=True)}
    known = {(row.profile, row.name): row.first_used for row in connection.execute(select(releases))} if first else {}
    if earlier := {release: time for release, time in first.items() if time < known.get(release, time + 1)}:
        before = ReleaseOrder(connection).oldest_first()
        rows = [
            {"key": key_of(p, name), "profile": p, "name": name, "first_used": t} for (p, name), t in earlier.items()
        ]
        upsert(connection, releases, rows)
        if before != [release for release in ReleaseOrder(connection).oldest_first() if release in known]:
            reindex_all(connection)


def list_releases(connection: Connection) -> list[ReleaseStatus]:
    order = ReleaseOrder(connection)
    known = order.oldest_first()
    counts = select(pages.c.profile, pages.c.release, func.count()).group_by(pages.c.profile, pages.c.release)
    shown = Counter({(profile, release): count for profile, release, count in connection.execute(counts)})
    current = {profile: order.choose(profile, (name for p, name in known if p == profile)) for profile, _ in known}
    return [
        ReleaseStatus(profile, name, name == current[profile], name == order.pins.get(profile), shown[profile, name])
        for profile, name in known
    ]


def use_release(store: "Store", release: str | None, profiles: Sequence[str]) -> Iterator[int]:
    """Pin a release for those of the profiles that have its edits; with None, follow the newest again.

    Pages and exports change at once. The lists catch up as the caller iterates, by the yielded numbers of pages.
    """
    with store.writing() as connection:
        known = [row for row in connection.execute(select(releases)) if row.profile in profiles]
        if release is None:
            connection.execute(delete(pins).where(pins.c.profile.in_(profiles)))
        elif profiles := [row.profile for row in known if row.name == release]:
            upsert(connection, pins, [{"profile": profile, "release": release} for profile in profiles])
        else:
            names = ", ".join(sorted({row.name for row in known}, key=natural)) or "none"
            raise ZhudagError(f"The store has no such edits of the release {release!r}. Its releases are: {names}.")
    return _recount(store, profiles)


def _recount(store: "Store", profiles: Sequence[str]) -> Iterator[int]:
    with store.reading() as connection:
        keys = connection.scalars(select(volumes.c.key)).all()
    for volume in keys:
        with store.reading() as connection:  # briefly, as SQLite's log grows for as long as anyone reads
            own = connection.scalars(pages_in_order(volume, "key").where(pages.c.profile.in_(profiles))).all()
        for some in chunks(own, PAGES_AT_ONCE):
            with store.next_turn() as connection:
                reindex(connection, some)
            yield len(some)
