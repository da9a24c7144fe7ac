"""A rule is a reviewer's "always make this X". It is offered as an open edit on a volume's pages, also on new ones."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, insert, select, update

from zhudag.store.decisions.actions import Action, ConflictError, describe_change
from zhudag.store.indexing import reindex_pages
from zhudag.store.keys import number_of
from zhudag.store.search.index import pages_that_may_match
from zhudag.store.search.matching import Phrase
from zhudag.store.store import Store
from zhudag.store.tables import actions, rules


class Rule(NamedTuple):
    id: int
    original: str
    replacement: str
    reviewer: str
    at: str


def list_rules(connection: Connection, volume: str) -> list[Rule]:
    """The newest first."""
    query = select(rules.c.id, rules.c.original, rules.c.replacement, actions.c.reviewer, actions.c.at)
    query = query.join(actions, actions.c.id == rules.c.action).order_by(rules.c.id.desc())
    rows = connection.execute(query.where(rules.c.volume == number_of(volume), rules.c.ended.is_(None)))
    return [Rule(*row) for row in rows]


def add_rule(connection: Connection, action: Action, volume: int, phrase: Phrase, replacement: str) -> None:
    """It takes the place of any other for that phrase."""
    fields = {"volume": volume, "original": phrase.text, "whole_syllables": phrase.whole_syllables}
    same = (rules.c[name] == value for name, value in fields.items())
    connection.execute(update(rules).where(*same, rules.c.ended.is_(None)).values(ended=action.id(connection)))
    row = insert(rules).values(**fields, replacement=replacement, action=action.id(connection))
    reindex_pages(connection, pages_of_rules(connection, connection.execute(row.returning(rules)).all()))


def remove_rule(store: Store, reviewer: str, rule: int) -> None:
    """What was accepted under it stays."""
    with store.writing() as connection:
        standing = rules.c.id == rule, rules.c.ended.is_(None)
        if not (row := connection.execute(select(rules).where(*standing)).first()):
            raise ConflictError("That rule has been removed already.")
        action = Action(reviewer, "rule", f"remove the rule {describe_change(row.original, row.replacement)}")
        connection.execute(update(rules).where(*standing).values(ended=action.id(connection)))
        action.save(connection)
        reindex_pages(connection, pages_of_rules(connection, [row]))


def pages_of_rules(connection: Connection, rows: Iterable[Row[Any]]) -> set[bytes]:
    """The keys of the pages on which these rules may be offered."""
    found = (pages_that_may_match(connection, Phrase(row.original, row.whole_syllables), row.volume) for row in rows)
    return {row.page for some in found for row in some}
