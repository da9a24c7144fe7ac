"""The web application: which request goes to which function, and how answers and refusals are sent."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from zhudag.errors import ZhudagError
from zhudag.review import requests
from zhudag.review.api import ReviewApi
from zhudag.review.auth import AuthMiddleware, refusal
from zhudag.review.downloads import download
from zhudag.review.scans import ScanSource
from zhudag.review.scans.files import NoScanError
from zhudag.store import Store
from zhudag.store.decisions.actions import ConflictError
from zhudag.store.page_state import NotFoundError
from zhudag.store.store import StoreError
from zhudag_events import describe_invalid

Asked = TypeVar("Asked", bound=BaseModel)

_STATUSES = {NotFoundError: 404, NoScanError: 404, ConflictError: 409, StoreError: 503}
_MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}


def build_app(store: Store, who: str | dict[str, str], scans: ScanSource) -> Starlette:
    """`who` is the one reviewer's name, or the passwords of those who may sign in."""
    api = ReviewApi(store, scans)

    def step(name: str, model: type[Asked], answer: Callable[[Asked, str], dict[str, Any]]) -> Route:
        return _route("POST", name, model, api.with_history(answer))

    routes = [
        _route("GET", "reviewer", requests.EmptyRequest, api.reviewer),
        _route("GET", "volumes", requests.ListRequest, api.volumes),
        _route("GET", "pages", requests.ListRequest, api.pages),
        _route("GET", "patterns", requests.ListRequest, api.patterns),
        _route("GET", "terms", requests.ListRequest, api.terms),
        _route("GET", "rules", requests.ListRequest, api.rules),
        _route("GET", "page", requests.PageRequest, api.page),
        _route("GET", "scan", requests.PageRequest, api.scan),
        _route("GET", "image", requests.PageRequest, api.image),
        _route("GET", "pattern", requests.PatternRequest, api.pattern),
        _route("GET", "search", requests.SearchRequest, api.search),
        _route("GET", "export", requests.ExportRequest, lambda asked, _: download(store, asked)),
        step("decide", requests.DecideRequest, api.decide),
        step("choose", requests.ChooseRequest, api.choose),
        step("retype", requests.RetypeRequest, api.retype),
        step("note", requests.NoteRequest, api.note),
        step("review", requests.ReviewRequest, api.review),
        step("protect-here", requests.ProtectHereRequest, api.protect_here),
        step("protect", requests.ProtectRequest, api.protect),
        step("decide-pattern", requests.DecidePatternRequest, api.decide_pattern),
        step("replace", requests.ReplaceRequest, api.replace),
        step("remove-rule", requests.RemoveRuleRequest, api.remove_rule),
        step("undo", requests.EmptyRequest, api.undo),
        step("redo", requests.EmptyRequest, api.redo),
        Mount("/", _PageFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    middleware = Middleware(AuthMiddleware, who, links_images=bool(scans.links.template))
    return Starlette(routes=routes, middleware=[middleware])


def _route(method: str, name: str, model: type[Asked], answer: Callable[[Asked, str], object]) -> Route:
    """`answer` runs in a thread. It gives a response, or what is to be sent as JSON."""

    async def respond(request: Request) -> Response:
        try:
            if method == "POST":
                asked = model.model_validate_json(await request.body())
            else:
                asked = model.model_validate(dict(request.query_params))
        except ValidationError as error:
            return refusal(400, f"Invalid request: {describe_invalid(error)}.")
        try:
            found = await run_in_threadpool(answer, asked, request.state.reviewer)
        except ZhudagError as error:
            return refusal(next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400), str(error))
        return found if isinstance(found, Response) else Response(to_json(found), media_type="application/json")

    return Route(f"/api/{name}", respond, methods=[method])


class _PageFiles(StaticFiles):
    """Media types are ours, not the system's: Windows may call `.js` plain text, which no browser will run."""

    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        response.headers["Content-Type"] = _MEDIA_TYPES.get(Path(full_path).suffix, "text/plain; charset=utf-8")
        return response
