"""A page as it now stands: its latest text, the current release's edits, and the decisions on them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from sqlalchemy import Connection, Row, Select, Table, select

from zhudag.errors import ZhudagError
from zhudag.sequences import chunks
from zhudag.store.decisions.reconcile import RULE, Annotation, Decision, offer_rules, reconcile
from zhudag.store.decisions.spans import Change, splice
from zhudag.store.keys import key_of, natural, number_of, ordered
from zhudag.store.search.matching import Phrase
from zhudag.store.tables import actions, decisions, events, pages, pins, releases, rules, texts
from zhudag_events import DecodeError, EditEvent, Page, decode, profile_of

PAGES_AT_ONCE = 200

E = TypeVar("E", Page, EditEvent)
Fresh = Mapping[bytes, Page | EditEvent]  # records just written, by key, which need not be decoded again


class NotFoundError(ZhudagError):
    """The store has no such page or volume."""


@dataclass(frozen=True)
class PageState:
    key: bytes
    text_key: bytes
    page: Page
    event: EditEvent | None
    decisions: list[Decision]
    annotations: list[Annotation]
    outdated: int  # decisions that were made on the page's other texts

    @cached_property
    def by_change(self) -> dict[Change, Decision]:
        return {each.change: each for each in self.decisions}

    @cached_property
    def review(self) -> Decision | None:
        """Who marked this text as fully reviewed, if anyone."""
        return next((each for each in self.decisions if each.verdict == "reviewed"), None)

    @property
    def corrected(self) -> str:
        """The text with what reviewers have accepted."""
        return splice(self.page.text, (each.change for each in self.annotations if each.state == "accepted"))

    def proposer(self, annotation: Annotation) -> str | None:
        """The release that proposed its change; None if a reviewer typed it, or a reviewer's rule offers it."""
        if annotation.edit:
            return self.event.model if self.event and annotation.edit.kind != RULE else None
        return annotation.decision.release if annotation.decision else None

    @property
    def volume(self) -> str:
        return volume_of(self.page)


def volume_of(page: Page) -> str:
    """A page that names no volume is filed by its id: a/b/c/1 under a/b, a/1 under a."""
    return page.volume or "/".join(page.id.split("/")[:-1][:2]) or "pages"


def page_order(page: Page) -> bytes:
    return ordered(page.position or 0) + natural(page.id)


def shown_texts(connection: Connection, keys: Collection[bytes]) -> dict[bytes, bytes]:
    """The key of the text that each of the pages shows, if it has one."""
    query = select(texts.c.rank, texts.c.page, texts.c.key).where(texts.c.page.in_(keys))
    rows = connection.execute(query.where(texts.c.withdrawn_from.is_(None))) if keys else ()
    return {page: text for _, page, text in sorted(map(tuple, rows))}


def pages_in_order(volume: int, *columns: str) -> Select[Any]:
    """A query for these columns of the volume's pages."""
    return select(*pages.c[columns]).where(pages.c.volume == volume).order_by(pages.c.place)


def load_pages(connection: Connection, keys: Iterable[bytes]) -> dict[bytes, Page]:
    """By the keys of their texts."""
    found = (_records(connection, texts, Page, some, {}) for some in chunks(keys, PAGES_AT_ONCE))
    return {key: page for some in found for key, page in some.items()}


def load_state(connection: Connection, page_id: str) -> PageState:
    for state in load_states(connection, [key_of(page_id)]):
        return state
    raise NotFoundError(f"The store has no page {page_id!r}.")


def load_states(connection: Connection, keys: Sequence[bytes], fresh: Fresh | None = None) -> list[PageState]:
    """In the order of the page keys, leaving out any page whose text has not arrived."""
    latest = shown_texts(connection, keys)
    shown = _records(connection, texts, Page, latest.values(), fresh or {})
    chosen = _current_events(connection, shown)
    current = _records(connection, events, EditEvent, chosen.values(), fresh or {})
    standing = standing_decisions(connection, latest)
    offered = _rules(connection, {volume_of(page) for page in shown.values()})
    states = []
    for key in filter(latest.__contains__, keys):
        text = latest[key]
        page, event = shown[text], current[chosen[text]] if text in chosen else None
        own = [decision_of(row) for row in standing[key] if row.text == text]
        annotations = reconcile(page.text, event.edits if event else (), own)
        if not any(each.verdict == "reviewed" for each in own):
            offer_rules(page.text, annotations, offered[volume_of(page)], own)
        states.append(PageState(key, text, page, event, own, annotations, len(standing[key]) - len(own)))
    return states


class ReleaseOrder:
    """Which of a profile's releases are newer than which, and the pins.

    Numbered releases compare by their numbers, and so do those with one prefix, such as bdrc-1 and bdrc-2. Names say
    nothing across these families, so there the newer is the one that was first used later. Using an old release of a
    family after its successor does not make it new.
    """

    def __init__(self, connection: Connection) -> None:
        self.pins = {row.profile: row.release for row in connection.execute(select(pins))}
        self.ranks: dict[tuple[str, str], tuple[int, bytes]] = {}
        earliest: dict[tuple[str, str], int] = {}
        for row in sorted(connection.execute(select(releases)), key=lambda row: natural(row.name), reverse=True):
            family = row.profile, re.split("[0-9]", row.name)[0]
            earliest[family] = min(earliest.get(family, row.first_used), row.first_used)
            self.ranks[row.profile, row.name] = earliest[family], natural(row.name)

    def oldest_first(self) -> list[tuple[str, str]]:
        """Profiles and names."""
        return sorted(self.ranks, key=lambda release: (release[0], self.ranks[release]))

    def choose(self, profile: str, names: Iterable[str]) -> str | None:
        """The newest of them, or the newest that is not newer than the pinned one."""
        limit = self.ranks[profile, self.pins[profile]] if profile in self.pins else None
        allowed = (name for name in names if limit is None or self.ranks[profile, name] <= limit)
        return max(allowed, key=lambda name: self.ranks[profile, name], default=None)


def _current_events(connection: Connection, shown: dict[bytes, Page]) -> dict[bytes, bytes]:
    """Event keys by text key."""
    columns = select(events.c.text, events.c.profile, events.c.release, events.c.key)
    offered: dict[tuple[bytes, str], dict[str, bytes]] = defaultdict(dict)
    for text, profile, release, key in connection.execute(columns.where(events.c.text.in_(shown))):
        if profile == profile_of(shown[text].source):
            offered[text, profile][release] = key
    order = ReleaseOrder(connection)
    choices = ((text, keys, order.choose(profile, keys)) for (text, profile), keys in offered.items())
    return {text: keys[release] for text, keys, release in choices if release is not None}


def _records(
    connection: Connection, table: Table, kind: type[E], keys: Collection[bytes], fresh: Fresh
) -> dict[bytes, E]:
    at_hand = {key: record for key in keys if isinstance(record := fresh.get(key), kind)}
    rows = connection.execute(select(table.c.key, table.c.record).where(table.c.key.in_(set(keys) - at_hand.keys())))
    try:
        return at_hand | {key: decode(record, kind) for key, record in rows}
    except DecodeError as error:
        raise ZhudagError(f"The store holds a record that this zhudag cannot read. {error}") from error


def _rules(connection: Connection, volumes: set[str]) -> dict[str, list[tuple[Phrase, str]]]:
    """Each volume's phrases and their readings. The newest comes last, and so wins where two meet."""
    names, found = {number_of(name): name for name in volumes}, defaultdict(list)
    for row in connection.execute(select(rules).where(rules.c.volume.in_(names)).order_by(rules.c.id)):
        if row.ended is None:
            found[names[row.volume]].append((Phrase(row.original, row.whole_syllables), row.replacement))
    return found


def standing_decisions(connection: Connection, keys: Collection[bytes]) -> dict[bytes, list[Row[Any]]]:
    # `ended` is tested here: SQLite would pick its index, and read every decision that stands.
    query = select(decisions, actions.c.reviewer, actions.c.at).join(actions, actions.c.id == decisions.c.action)
    standing: dict[bytes, list[Any]] = defaultdict(list)
    for row in connection.execute(query.where(decisions.c.page.in_(keys)).order_by(decisions.c.id)):
        if row.ended is None:
            standing[row.page].append(row)
    return standing


def decision_of(row: Row[Any]) -> Decision:
    return Decision(row.id, Change.of(row), row.verdict, row.release, row.reviewer, row.at, row.note)
