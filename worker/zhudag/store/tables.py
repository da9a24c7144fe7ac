"""The store's tables. Any change here needs a migration, and a test holds the two equal."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)

MILLION = 1_000_000
UNRATED = -1  # in place of an error rate; databases disagree on where null sorts


def escaped(value: str | None) -> str | None:
    return value and value.replace("\1", "\1\2").replace("\0", "\1\3")


class AnyText(TypeDecorator[str]):
    """Text that may hold U+0000, which PostgreSQL refuses. U+0001 escapes it, and itself."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return escaped(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\1\3", "\0").replace("\1\2", "\1")


metadata = MetaData()
_Serial = BigInteger().with_variant(Integer, "sqlite")


def _table(name: str, key: dict[str, Any], /, optional: tuple[str, ...] = (), **fields: Any) -> Table:
    columns = [Column(column, kind, primary_key=True, autoincrement=kind is _Serial) for column, kind in key.items()]
    columns += [Column(column, kind, nullable=column in optional) for column, kind in fields.items()]
    return Table(name, metadata, *columns, sqlite_with_rowid=len(key) == 1)


# What arrived. `record` is the event in Avro. Of two records with one key, that with the higher `rank` is kept.
texts = _table(
    "texts",
    {"key": LargeBinary},
    page=LargeBinary,
    rank=LargeBinary,
    record=LargeBinary,
    withdrawn_from=BigInteger,  # the volume, if that has since been replaced or removed
    optional=("withdrawn_from",),
)
events = _table(
    "events",
    {"key": LargeBinary},
    text=LargeBinary,
    profile=Text,
    release=AnyText,
    rank=LargeBinary,
    record=LargeBinary,
)
releases = _table("releases", {"key": LargeBinary}, profile=Text, name=AnyText, first_used=BigInteger)
offsets = _table("offsets", {"topic": Text, "partition": Integer}, next=BigInteger)
unread = _table("unread", {"id": _Serial}, topic=Text, made=BigInteger, record=LargeBinary)  # of unknown schemas

# The version that each volume shows, and the pages of new versions until all of them have arrived.
versions = _table(
    "versions",
    {"key": BigInteger},
    name=AnyText,
    floor=BigInteger,
    time=BigInteger,
    is_named=Boolean,
    pages=BigInteger,
    merged_into=AnyText,
    optional=("time", "pages", "merged_into"),
)
staged = _table(
    "staged",
    {"volume": BigInteger, "time": BigInteger, "page": LargeBinary},
    is_named=Boolean,
    text=LargeBinary,
    record=LargeBinary,
)
staged_totals = _table(
    "staged_totals",
    {"volume": BigInteger, "time": BigInteger},
    is_named=Boolean,
    named_by=Text,
    pages=BigInteger,
    content_name=AnyText,
    optional=("content_name",),
)

# What people did. A decision, term or rule stands until an action has `ended` it; none is ever deleted. `restored` is
# the undoing that last brought it back, and an undoing's `target` is the action that it took back.
pins = _table("pins", {"profile": Text}, release=AnyText)
actions = _table(
    "actions",
    {"id": _Serial},
    reviewer=AnyText,
    at=Text,
    kind=Text,
    undone=Boolean,
    description=AnyText,
    target=BigInteger,
    optional=("description", "target"),
)
_HISTORY: dict[str, Any] = {"action": BigInteger, "ended": BigInteger, "restored": BigInteger}
decisions = _table(
    "decisions",
    {"id": _Serial},
    page=LargeBinary,
    text=LargeBinary,
    start=Integer,
    end=Integer,
    turn=Integer,
    replacement=AnyText,
    verdict=Text,
    release=AnyText,
    **_HISTORY,
    note=AnyText,
    optional=("replacement", "release", "ended", "restored", "note"),
)
terms = _table("terms", {"id": _Serial}, term=AnyText, **_HISTORY, optional=("ended", "restored"))
rules = _table(
    "rules",
    {"id": _Serial},
    volume=BigInteger,
    original=AnyText,
    replacement=AnyText,
    whole_syllables=Boolean,
    **_HISTORY,
    optional=("ended", "restored"),
)

# What `indexing` derives from all that, so that lists are quick. Error rates are in millionths.
pages = _table(
    "pages",
    {"key": LargeBinary},
    id=AnyText,
    volume=BigInteger,
    place=LargeBinary,
    label=AnyText,
    profile=Text,
    release=AnyText,
    reason=AnyText,
    characters=Integer,
    error_rate=Integer,
    open=Integer,
    accepted=Integer,
    reviewed=Integer,
    patterns=LargeBinary,  # those of its rows in `occurrences`, packed, which saves that table a second index
    text=LargeBinary,  # its key in `texts`
    text_hash=LargeBinary,  # of the text alone, whatever page has it
    optional=("label", "release", "reason"),
)
volumes = _table(
    "volumes",
    {"key": BigInteger},
    name=AnyText,
    place=LargeBinary,
    pages=BigInteger,
    rated=BigInteger,  # characters on pages with an error rate
    errors=BigInteger,  # the sum of each page's characters times its error rate
    open=BigInteger,
    accepted=BigInteger,
    reviewed=BigInteger,
)
# The volume leads both keys, so that a volume's pages are written to one part of the file.
patterns = _table(
    "patterns",
    {"volume": BigInteger, "pattern": BigInteger},
    original=AnyText,
    replacement=AnyText,
    open=BigInteger,
    optional=("replacement",),
)
occurrences = _table(
    "occurrences",
    {"volume": BigInteger, "pattern": BigInteger, "page": LargeBinary, "number": Integer},
    before=Text,
    after=Text,
)
# Beside it stands `search_terms`, which has the same ids, and a form of its own in each database.
search_texts = _table(
    "search_texts",
    {"id": BigInteger().with_variant(Integer, "sqlite")},
    page=LargeBinary,
    volume=BigInteger,
    digest=LargeBinary,
    original=AnyText,
    corrected=AnyText,  # null if it is the original
    optional=("corrected",),
)

REPEATED = text("open > 1")
_WITHDRAWN = text("withdrawn_from IS NOT NULL")
_RESTORED = text("restored IS NOT NULL")

Index("texts_by_page", texts.c.page)
Index("texts_withdrawn", texts.c.withdrawn_from, sqlite_where=_WITHDRAWN, postgresql_where=_WITHDRAWN)
Index("events_by_text", events.c.text)
Index("actions_by_reviewer", actions.c.reviewer, actions.c.id)
Index("decisions_by_page", decisions.c.page)
Index("decisions_by_action", decisions.c.action)
Index("decisions_by_end", decisions.c.ended)
Index("decisions_restored", decisions.c.restored, sqlite_where=_RESTORED, postgresql_where=_RESTORED)
Index("rules_by_volume", rules.c.volume)
Index("search_texts_by_page", search_texts.c.page)
Index("pages_in_order", pages.c.volume, pages.c.place)
Index("pages_by_text", pages.c.text_hash)
Index("pages_by_rate", pages.c.error_rate, pages.c.key)
Index("pages_by_volume_and_rate", pages.c.volume, pages.c.error_rate, pages.c.key)
Index("patterns_repeated", patterns.c.volume, patterns.c.open, sqlite_where=REPEATED, postgresql_where=REPEATED)
