"""Which text each volume has. docs/volumes.md has the rules.

A volume's first version is shown as it arrives. A later one is staged until its last page is there, and then takes the
place of the whole volume in one transaction.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, func, or_, select, update

from zhudag.sequences import chunks
from zhudag.store.database import upsert
from zhudag.store.decisions.carry import Carried, carry_decisions
from zhudag.store.indexing import reindex_pages
from zhudag.store.keys import number_of
from zhudag.store.page_sets import left_behind
from zhudag.store.page_state import PAGES_AT_ONCE, load_pages, pages_in_order, volume_of
from zhudag.store.queries import find_volume, namesakes, without_hash
from zhudag.store.report import VolumeReport
from zhudag.store.tables import pages, rules, staged, staged_totals, texts, versions, volumes
from zhudag.store.texts import TextKey, decided_texts, keep_highest, text_row, volume_texts, withdraw
from zhudag_events import Page, decode


class ArrivedPage(NamedTuple):
    page: Page
    time: int  # of its version, or else of its record
    record: bytes


@dataclass
class _Version:
    """The one that a volume shows: its row in `versions`."""

    key: int
    name: str
    floor: int = -(2**63)  # what is older than this has been replaced or removed
    time: int | None = None  # None if the volume came page by page
    is_named: bool = False  # by a user, and not by its content
    pages: int | None = None  # None until all have arrived
    merged_into: str | None = None

    @classmethod
    def load(cls, connection: Connection, name: str) -> "_Version":
        row = connection.execute(select(versions).where(versions.c.key == number_of(name))).first()
        return cls(**row._asdict()) if row else cls(number_of(name), name)

    def save(self, connection: Connection) -> None:
        upsert(connection, versions, [asdict(self)])

    def shown(self, connection: Connection) -> int:
        return connection.scalar(select(volumes.c.pages).where(volumes.c.key == self.key)) or 0


def stage(connection: Connection, arrived: Sequence[ArrivedPage], report: VolumeReport) -> list[ArrivedPage]:
    """Set aside the pages of new versions, drop those of replaced ones, and return the rest, which are to be shown."""
    current = {name: _Version.load(connection, name) for name in {volume_of(each.page) for each in arrived}}
    empty = {name for name, version in current.items() if not version.shown(connection)}
    direct, waiting, totals = [], [], []
    for each in arrived:
        version, given = current[volume_of(each.page)], each.page.volume_version
        is_named = not given or given.named_by != "content"
        if not given or given.time is None:
            if each.time >= version.floor and (is_named or not version.is_named):
                direct.append(each)
                empty.discard(version.name)
            else:
                report.outranked.append(each.page.id)
            continue
        if each.time < version.floor or not (is_named or version.is_named or each.time >= (version.time or 0)):
            report.outranked.append(each.page.id)
            continue
        if version.name in empty:
            empty.remove(version.name)
            version.time, version.is_named, version.pages, version.merged_into = each.time, is_named, None, None
            version.floor = each.time if is_named else version.floor
            version.save(connection)
        place = {"volume": version.key, "time": each.time, "is_named": is_named}
        if each.time == version.time:
            direct.append(each)
        else:
            key = TextKey.of(each.page)
            waiting.append(place | {"page": key.page, "text": key.text, "record": each.record})
            report.waiting.add(version.name)
        if given.pages is not None and not (each.time == version.time and given.pages <= (version.pages or -1)):
            totals.append(place | given.model_dump(include={"pages", "named_by", "content_name"}))
    upsert(connection, staged, waiting)
    upsert(connection, staged_totals, totals)
    return direct


def finish_versions(connection: Connection, names: Sequence[str], report: VolumeReport) -> None:
    """Put in place the volumes' versions whose pages have all arrived. The pages shown must have been indexed."""
    query = select(staged_totals).where(staged_totals.c.volume.in_([number_of(name) for name in names]))
    totals = connection.execute(query.order_by(staged_totals.c.time)).all()
    for name, total in ((name, total) for name in names for total in totals if total.volume == number_of(name)):
        version = _Version.load(connection, name)
        own = staged.c.volume == total.volume, staged.c.time == total.time
        is_shown = total.time == version.time
        count = version.shown(connection) if is_shown else connection.scalar(select(func.count()).where(*own))
        if count and count >= total.pages:
            _finish(connection, version, total, report)
            report.waiting.discard(name)
            for table in (staged, staged_totals):
                outdated = table.c.volume == total.volume, table.c.time <= total.time
                connection.execute(delete(table).where(*outdated, table.c.is_named.in_({False, total.is_named})))


def remove_volume(connection: Connection, name: str, time: int) -> dict[str, Any]:
    """Its texts and decisions are kept out of sight, and the decisions return if the volume is added again."""
    found = find_volume(connection, name)
    _hide(connection, _Version.load(connection, found["name"]), None, time)
    return found


def _finish(connection: Connection, version: _Version, total: Row[Any], report: VolumeReport) -> None:
    name, is_first = version.name, total.time == version.time
    is_new = version.time is not None and version.pages is None  # it has never had a whole text
    before = [] if is_first else volume_texts(connection, version.key)
    if not is_first:
        own = staged.c.volume == version.key, staged.c.time == total.time
        arriving = {TextKey(*row) for row in connection.execute(select(staged.c.page, staged.c.text).where(*own))}
        # The same files may take their own place. A volume from before versions may have been edited under its hash.
        if not total.is_named and (version.is_named or (version.time is None and not arriving.issuperset(before))):
            if arriving != set(before):
                report.refused(name)
            return
        if total.named_by == "path" and (folder := _other_folder(connection, total, before, arriving)):
            report.other_folder(name, folder)
            return
        withdraw(connection, before, version.key, max(total.time, (version.time or 0) + 1))
        for some in chunks([key.page for key in arriving], PAGES_AT_ONCE):
            records = connection.scalars(select(staged.c.record).where(*own, staged.c.page.in_(some)))
            keep_highest(connection, texts, [text_row(decode(each, Page), total.time, each) for each in records])
        reindex_pages(connection, {key.page for key in (*before, *arriving)})
    version.time, version.is_named, version.pages = total.time, total.is_named, total.pages
    version.floor = total.time if total.is_named else version.floor
    version.save(connection)

    after, old = volume_texts(connection, version.key), name
    others = [other for other in namesakes(connection, without_hash(name)) if other != name] if is_new else []
    if total.named_by == "user" and len(others) == 1 and without_hash(others[0]) == name:  # named without its hash
        old = others.pop()
        before = _hide(connection, _Version.load(connection, old), name, total.time)
    twins, inherited = _twins(connection, version), list[TextKey]()
    if total.named_by == "path":
        for other, keys in left_behind(connection, name, twins).items():
            inherited += _give_up(connection, other, keys, name, total.time)
            others += [other] * (is_new and not keys)
            twins = [each for each in twins if each != other or not keys]
        for keys in chunks(after, PAGES_AT_ONCE):  # these pages' texts from when they were in another volume
            elsewhere = or_(texts.c.withdrawn_from.is_(None), texts.c.withdrawn_from != version.key)
            layers = decided_texts(connection, texts.c.page.in_([key.page for key in keys]) & elsewhere, keys)
            inherited += layers[0] if layers else []
        withdraw(connection, inherited, version.key, total.time)
    carried = _carry(connection, version, list(dict.fromkeys(before + inherited)), after)
    if before and before != after:
        report.replaced(name, old, len(before), len(after), carried.kept, carried.left)
    elif inherited:
        report.inherited(name, carried.kept, carried.left)

    if total.is_named and total.content_name in twins:  # these very files were read before, without a name
        unnamed = _Version.load(connection, total.content_name)
        if not unnamed.is_named:
            _carry(connection, None, _hide(connection, unnamed, name, total.time), after)
            report.notes.append(f"The same files were in the store as {unnamed.name}, which is now part of {name}.")
            twins, others = ([each for each in names if each != unnamed.name] for names in (twins, others))
    if not is_new or old != name:
        if twins and total.is_named and before != after:
            report.duplicate(name, twins[0], merged=False)
        return
    if twins:
        report.duplicate(name, twins[0], merged=not total.is_named)
        if not total.is_named:
            kept = volume_texts(connection, number_of(twins[0]))
            _carry(connection, None, _hide(connection, version, twins[0], total.time), kept)
    elif others:
        report.beside(name, others)
    elif total.named_by != "user" and not inherited:
        report.added.append(name)


def _other_folder(connection: Connection, total: Row[Any], before: list[TextKey], new: set[TextKey]) -> str | None:
    """The folder that a volume's pages came from, if other files from another folder now claim its name.

    Page files at the top of the input are named by the prefix alone, so two folders that are read in turn get one name.
    """
    if min(len(before), len(new)) < 2 or {key.page for key in before} & {key.page for key in new}:
        return None
    given = load_pages(connection, [before[-1].text])[before[-1].text].volume_version
    if not (given and given.named_by == "path" and given.content_name and total.content_name):
        return None
    folder = without_hash(given.content_name)
    return folder if folder != without_hash(total.content_name) else None


def _give_up(connection: Connection, volume: str, keys: list[TextKey], heir: str, time: int) -> list[TextKey]:
    """Take these pages from a volume, and the volume out of the lists if it has no others."""
    version = _Version.load(connection, volume)
    if len(keys) == version.shown(connection):
        return _hide(connection, version, heir, time)
    withdraw(connection, keys, number_of(heir), 2**63 - 1)
    reindex_pages(connection, {key.page for key in keys})
    return keys


def _carry(connection: Connection, version: _Version | None, before: list[TextKey], after: list[TextKey]) -> Carried:
    """With a version, also from its volume's earlier texts."""
    earlier = decided_texts(connection, texts.c.withdrawn_from == version.key, before) if version else []
    carried = carry_decisions(connection, before, after, earlier)
    reindex_pages(connection, carried.pages)
    return carried


def _hide(connection: Connection, version: _Version, merged_into: str | None, time: int) -> list[TextKey]:
    """Take a volume out of the lists, and return the texts that it showed."""
    shown, heir = volume_texts(connection, version.key), number_of(merged_into or version.name)
    withdraw(connection, shown, heir, 2**63 - 1)
    connection.execute(update(texts).where(texts.c.withdrawn_from == version.key).values(withdrawn_from=heir))
    reindex_pages(connection, {key.page for key in shown})
    _Version(version.key, version.name, max(time, version.time or time) + 1, merged_into=merged_into).save(connection)
    if merged_into:
        if connection.execute(update(rules).where(rules.c.volume == version.key).values(volume=heir)).rowcount:
            reindex_pages(connection, [key.page for key in volume_texts(connection, heir)])
        connection.execute(
            update(versions).where(versions.c.merged_into == version.name).values(merged_into=merged_into)
        )
    for table in (staged, staged_totals):
        connection.execute(delete(table).where(table.c.volume == version.key, table.c.time <= time))
    return shown


def _twins(connection: Connection, version: _Version) -> list[str]:
    """The other whole volumes whose pages have exactly this one's texts, in the same order. Blank ones have none."""

    def hashes(volume: int) -> Sequence[bytes]:
        return connection.scalars(pages_in_order(volume, "text_hash")).all()

    own = select(pages.c.text_hash).where(pages.c.volume == version.key, pages.c.characters > 0)
    longest = connection.scalar(own.order_by(pages.c.characters.desc()).limit(1))
    sharing = select(pages.c.volume).where(pages.c.text_hash == longest, pages.c.volume != version.key)
    query = select(volumes.c.name).where(volumes.c.key.in_(sharing), volumes.c.pages == version.shown(connection))
    alike = [_Version.load(connection, name) for name in connection.scalars(query.order_by(volumes.c.place)).all()]
    return [
        each.name for each in alike if (each.time is None or each.pages) and hashes(each.key) == hashes(version.key)
    ]
