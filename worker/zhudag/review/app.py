"""The routes. Each is a function of a validated request and the reviewer's name, and runs in a thread."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from zhudag.errors import ZhudagError
from zhudag.review import requests
from zhudag.review.auth import AuthMiddleware, refusal
from zhudag.review.images import ImageLinks
from zhudag.review.views import page_view, pattern_view
from zhudag.store import Store, queries
from zhudag.store.decisions import decide, patterns, terms
from zhudag.store.decisions.actions import ConflictError
from zhudag.store.decisions.undo import undo
from zhudag.store.page_state import NotFoundError
from zhudag.store.store import StoreError
from zhudag_events import describe_invalid

ROWS = 50  # of a list, at a time

Asked = TypeVar("Asked", bound=BaseModel)

_STATUSES = {NotFoundError: 404, ConflictError: 409, StoreError: 503}


class _Api:
    def __init__(self, store: Store, images: ImageLinks) -> None:
        self.store, self.images = store, images

    def volumes(self, asked: requests.ListRequest, reviewer: str) -> object:
        with self.store.reading() as connection:
            rows = queries.list_volumes(connection, asked.order, asked.offset, ROWS + 1, asked.name)
            return _rows(rows) | {"totals": queries.totals(connection)}

    def pages(self, asked: requests.ListRequest, reviewer: str) -> object:
        with self.store.reading() as connection:
            volume = queries.find_volume(connection, asked.volume) if asked.volume else None
            rows = queries.list_pages(connection, asked.volume, asked.order, asked.offset, ROWS + 1)
            return _rows(rows) | {"totals": volume or queries.totals(connection)}

    def patterns(self, asked: requests.ListRequest, reviewer: str) -> object:
        with self.store.reading() as connection:
            volume = queries.find_volume(connection, asked.volume or "")
            return _rows(patterns.repeated(connection, volume["name"], asked.offset, ROWS + 1)) | {"totals": volume}

    def terms(self, asked: requests.ListRequest, reviewer: str) -> object:
        with self.store.reading() as connection:
            rows = terms.list_terms(connection)[asked.offset :][: ROWS + 1]
            return _rows([term._asdict() for term in rows]) | {"totals": queries.totals(connection)}

    def page(self, asked: requests.PageRequest, reviewer: str) -> object:
        with self.store.reading() as connection:
            return page_view(connection, asked.page, self.images)

    def pattern(self, asked: requests.PatternRequest, reviewer: str) -> object:
        with self.store.reading() as connection:
            return pattern_view(connection, asked.pattern())

    def decide(self, asked: requests.DecideRequest, reviewer: str) -> object:
        decide.decide(self.store, asked.expected(reviewer), asked.choice)
        return self.page(asked, reviewer)

    def retype(self, asked: requests.RetypeRequest, reviewer: str) -> object:
        decide.retype(self.store, asked.expected(reviewer), asked.start, asked.end, asked.reading)
        return self.page(asked, reviewer)

    def review(self, asked: requests.ReviewRequest, reviewer: str) -> object:
        decide.mark_reviewed(self.store, asked.expected(reviewer), asked.reviewed)
        return self.page(asked, reviewer)

    def decide_pattern(self, asked: requests.DecidePatternRequest, reviewer: str) -> object:
        return {"decided": patterns.decide_pattern(self.store, reviewer, asked.pattern(), asked.choice)}

    def protect(self, asked: requests.ProtectRequest, reviewer: str) -> object:
        terms.protect(self.store, reviewer, asked.term, asked.protected)
        return {}

    def undo(self, asked: requests.EmptyRequest, reviewer: str) -> object:
        return undo(self.store, reviewer)._asdict()


def build_app(store: Store, who: str | dict[str, str], images: ImageLinks) -> Starlette:
    """`who` is the one reviewer's name, or the passwords of those who may sign in."""
    api = _Api(store, images)
    routes = [
        _route("GET", "reviewer", requests.EmptyRequest, lambda _, reviewer: {"name": reviewer}),
        _route("GET", "volumes", requests.ListRequest, api.volumes),
        _route("GET", "pages", requests.ListRequest, api.pages),
        _route("GET", "patterns", requests.ListRequest, api.patterns),
        _route("GET", "terms", requests.ListRequest, api.terms),
        _route("GET", "page", requests.PageRequest, api.page),
        _route("GET", "pattern", requests.PatternRequest, api.pattern),
        _route("POST", "decide", requests.DecideRequest, api.decide),
        _route("POST", "retype", requests.RetypeRequest, api.retype),
        _route("POST", "review", requests.ReviewRequest, api.review),
        _route("POST", "decide-pattern", requests.DecidePatternRequest, api.decide_pattern),
        _route("POST", "protect", requests.ProtectRequest, api.protect),
        _route("POST", "undo", requests.EmptyRequest, api.undo),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(AuthMiddleware, who)])


def _route(method: str, name: str, model: type[Asked], answer: Callable[[Asked, str], object]) -> Route:
    async def respond(request: Request) -> Response:
        try:
            if method == "POST":
                asked = model.model_validate_json(await request.body())
            else:
                asked = model.model_validate(dict(request.query_params))
        except ValidationError as error:
            return refusal(400, f"Invalid request: {describe_invalid(error)}.")
        try:
            return JSONResponse(await run_in_threadpool(answer, asked, request.state.reviewer))
        except ZhudagError as error:
            return refusal(_STATUSES.get(type(error), 400), str(error))

    return Route(f"/api/{name}", respond, methods=[method])


def _rows(rows: list[dict[str, Any]]) -> dict[str, Any]:
    return {"rows": rows[:ROWS], "more": len(rows) > ROWS, "step": ROWS}
