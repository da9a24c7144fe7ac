"""The reviewers' list of terms that no edit may touch."""

from typing import NamedTuple

from sqlalchemy import Connection, insert, select, update

from zhudag.errors import ZhudagError
from zhudag.rules.terms import Terms
from zhudag.store.decisions.actions import Action
from zhudag.store.decisions.decide import ExpectedVersion, seen_annotations, seen_state
from zhudag.store.store import Store
from zhudag.store.tables import actions, terms
from zhudag.text.alphabet import TSHEGS

MAX_TERM = 200  # code points


class Term(NamedTuple):
    term: str
    reviewer: str
    at: str


def list_terms(connection: Connection) -> list[Term]:
    """The newest first."""
    query = select(terms.c.term, actions.c.reviewer, actions.c.at).join(actions, actions.c.id == terms.c.action)
    rows = connection.execute(query.where(terms.c.ended.is_(None)).order_by(terms.c.id.desc()))
    return list({row.term: Term(*row) for row in rows}.values())


def protect(
    store: Store, reviewer: str, term: str, protected: bool = True, rejecting: ExpectedVersion | None = None
) -> None:
    """Add a term to the list, or take it off. The same step rejects those of the `rejecting` edits that are open."""
    term = term.strip().strip(TSHEGS).strip()
    if len(term) > MAX_TERM or "#" in term or len(term.splitlines()) > 1:
        raise ZhudagError(f"A term is one line of up to {MAX_TERM} characters, with no # in it.")
    Terms([term])  # refuses what the corrector would refuse in the exported list
    action = Action(reviewer, "term", f"protect {term}" if protected else f"stop protecting {term}")
    standing = (terms.c.term == term) & terms.c.ended.is_(None)
    with store.writing() as connection:
        if rejecting:
            state = seen_state(connection, rejecting)
            for annotation in seen_annotations(state, rejecting):
                if annotation.state == "open":
                    action.choose(state, annotation, "rejected")
        action.save(connection)
        listed = connection.execute(select(terms.c.id).where(standing)).first() is not None
        if protected and not listed:
            connection.execute(insert(terms).values(term=term, action=action.id(connection)))
        elif listed and not protected:
            connection.execute(update(terms).where(standing).values(ended=action.id(connection)))
