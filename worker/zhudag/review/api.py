"""What each request does. Every method takes a validated request and the reviewer's name."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from starlette.responses import Response

from zhudag.review import requests
from zhudag.review.downloads import download
from zhudag.review.scans import ScanSource
from zhudag.review.views import page_view, pattern_view, places_of, search_view
from zhudag.store import Store, queries
from zhudag.store.decisions import decide, patterns, rules, terms, undo
from zhudag.store.search import concordance

ROWS = 50  # of a list, at a time

Answer = dict[str, Any]
Step = Callable[[Any, str], Answer]


class ReviewApi:
    def __init__(self, store: Store, scans: ScanSource) -> None:
        self.store, self.scans = store, scans

    def with_history(self, step: Step) -> Step:
        """A step's answer also tells what undo and redo would now do."""
        return wraps(step)(lambda asked, reviewer: step(asked, reviewer) | {"history": self._history(reviewer)})

    def reviewer(self, asked: requests.EmptyRequest, reviewer: str) -> Answer:
        return {"name": reviewer, "history": self._history(reviewer)}

    def volumes(self, asked: requests.ListRequest, reviewer: str) -> Answer:
        with self.store.reading() as connection:
            rows = queries.list_volumes(connection, asked.order, asked.offset, ROWS + 1, asked.name)
            return _list(rows, queries.totals(connection))

    def pages(self, asked: requests.ListRequest, reviewer: str) -> Answer:
        with self.store.reading() as connection:
            volume = queries.find_volume(connection, asked.volume) if asked.volume else None
            name = volume["name"] if volume else None
            rows = queries.list_pages(connection, name, asked.order, asked.offset, ROWS + 1)
            return _list(rows, volume or queries.totals(connection))

    def patterns(self, asked: requests.ListRequest, reviewer: str) -> Answer:
        with self.store.reading() as connection:
            volume = queries.find_volume(connection, asked.volume or "")
            return _list(patterns.repeated(connection, volume["name"], asked.offset, ROWS + 1), volume)

    def terms(self, asked: requests.ListRequest, reviewer: str) -> Answer:
        with self.store.reading() as connection:
            rows = terms.list_terms(connection)[asked.offset :][: ROWS + 1]
            return _list([term._asdict() for term in rows], queries.totals(connection))

    def rules(self, asked: requests.ListRequest, reviewer: str) -> Answer:
        with self.store.reading() as connection:
            volume = queries.find_volume(connection, asked.volume or "")
            rows = rules.list_rules(connection, volume["name"])[asked.offset :][: ROWS + 1]
            return _list([rule._asdict() for rule in rows], volume)

    def page(self, asked: requests.PageRequest, reviewer: str) -> Answer:
        with self.store.reading() as connection:
            return page_view(connection, asked.page, reviewer) | {"has_scans": self.scans.is_given}

    def scan(self, asked: requests.PageRequest, reviewer: str) -> Answer:
        return self.scans.describe(self.store, asked.page)

    def image(self, asked: requests.PageRequest, reviewer: str) -> Response:
        """Its address has the file's version in it, so the browser may keep it."""
        content, media_type = self.scans.image(self.store, asked.page)
        return Response(content, media_type=media_type, headers={"Cache-Control": "private, max-age=3600"})

    def pattern(self, asked: requests.PatternRequest, reviewer: str) -> Answer:
        with self.store.reading() as connection:
            return pattern_view(patterns.pattern_stats(connection, asked.pattern(), asked.offset, asked.limit))

    def search(self, asked: requests.SearchRequest, reviewer: str) -> Answer:
        with self.store.reading() as connection:
            return search_view(concordance.search(connection, asked.query(), asked.offset, asked.limit), reviewer)

    def export(self, asked: requests.ExportRequest, reviewer: str) -> Response:
        return download(self.store, asked)

    def decide(self, asked: requests.DecideRequest, reviewer: str) -> Answer:
        decide.decide(self.store, asked.expected(reviewer), asked.choice, asked.note or None)
        return self.page(asked, reviewer)

    def choose(self, asked: requests.ChooseRequest, reviewer: str) -> Answer:
        decide.choose_alternative(self.store, asked.expected(reviewer), asked.alternative)
        return self.page(asked, reviewer)

    def retype(self, asked: requests.RetypeRequest, reviewer: str) -> Answer:
        decide.retype(self.store, asked.expected(reviewer), asked.start, asked.end, asked.reading, asked.note or None)
        return self.page(asked, reviewer)

    def note(self, asked: requests.NoteRequest, reviewer: str) -> Answer:
        decide.set_note(self.store, asked.expected(reviewer), asked.note)
        return self.page(asked, reviewer)

    def review(self, asked: requests.ReviewRequest, reviewer: str) -> Answer:
        decide.mark_reviewed(self.store, asked.expected(reviewer), asked.reviewed)
        return self.page(asked, reviewer)

    def protect_here(self, asked: requests.ProtectHereRequest, reviewer: str) -> Answer:
        terms.protect(self.store, reviewer, asked.term, rejecting=asked.expected(reviewer))
        return self.page(asked, reviewer)

    def protect(self, asked: requests.ProtectRequest, reviewer: str) -> Answer:
        terms.protect(self.store, reviewer, asked.term, asked.protected)
        return {}

    def decide_pattern(self, asked: requests.DecidePatternRequest, reviewer: str) -> Answer:
        ticked = asked.token, places_of(asked.skipped), None if asked.only is None else places_of(asked.only)
        return {"decided": patterns.decide_pattern(self.store, reviewer, asked.pattern(), asked.choice, *ticked)}

    def replace(self, asked: requests.ReplaceRequest, reviewer: str) -> Answer:
        step = asked.reading, asked.token, asked.only, asked.skipped, asked.keep_rule
        return {"replaced": concordance.replace(self.store, reviewer, asked.query(), *step)}

    def remove_rule(self, asked: requests.RemoveRuleRequest, reviewer: str) -> Answer:
        rules.remove_rule(self.store, reviewer, asked.rule)
        return {}

    def undo(self, asked: requests.EmptyRequest, reviewer: str) -> Answer:
        return undo.undo(self.store, reviewer)._asdict()

    def redo(self, asked: requests.EmptyRequest, reviewer: str) -> Answer:
        return undo.redo(self.store, reviewer)._asdict()

    def _history(self, reviewer: str) -> Answer:
        with self.store.reading() as connection:
            return {way: step and step._asdict() for way, step in undo.history(connection, reviewer)._asdict().items()}


def _list(rows: list[dict[str, Any]], totals: dict[str, Any]) -> Answer:
    return {"rows": rows[:ROWS], "more": len(rows) > ROWS, "step": ROWS, "totals": totals}
