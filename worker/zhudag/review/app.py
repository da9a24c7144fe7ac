"""The web application: which request goes to which function, and how answers and refusals are sent."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import ValidationError
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from zhudag.errors import ZhudagError
from zhudag.review.api import ReviewApi
from zhudag.review.auth import AuthMiddleware, refusal
from zhudag.review.scans import ScanSource
from zhudag.review.scans.files import NoScanError
from zhudag.store import Store
from zhudag.store.decisions.actions import ConflictError
from zhudag.store.page_state import NotFoundError
from zhudag.store.store import StoreError
from zhudag_events import describe_invalid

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
    lists = api.volumes, api.pages, api.patterns, api.terms, api.rules
    views = api.reviewer, api.page, api.scan, api.image, api.pattern, api.search, api.export
    page_steps = api.decide, api.choose, api.retype, api.note, api.review, api.protect_here
    other_steps = api.protect, api.decide_pattern, api.replace, api.remove_rule, api.undo, api.redo
    routes = [
        *(_route("GET", answer) for answer in (*lists, *views)),
        *(_route("POST", api.with_history(step)) for step in (*page_steps, *other_steps)),
        Mount("/", _PageFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    middleware = Middleware(AuthMiddleware, who, links_images=bool(scans.links.template))
    return Starlette(routes=routes, middleware=[middleware])


def _route(method: str, answer: Callable[[Any, str], object]) -> Route:
    """The path is the name of `answer`, and the request is validated as the type of its parameter `asked`.

    `answer` runs in a thread. It gives a response, or what is to be sent as JSON.
    """
    name, model = answer.__name__.replace("_", "-"), get_type_hints(answer)["asked"]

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
