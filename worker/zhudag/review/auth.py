"""Who may use the page, and keeping other sites out of it."""

from base64 import b64decode
from hmac import compare_digest
from pathlib import Path

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp

from zhudag.errors import ZhudagError
from zhudag.files import read_lines
from zhudag.review.server import is_loopback

SHORTEST_PASSWORD = 12
MAX_REQUEST_BYTES = 8 << 20

_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>zhudag</title>
<h1>zhudag</h1><p>{}</p><p><a href="./">Try again</a></p></html>
"""


def read_users(path: Path) -> dict[str, str]:
    """Passwords by name, from NAME:PASSWORD lines. Empty lines and those that begin with # are left out."""
    users: dict[str, str] = {}
    for number, line in enumerate(read_lines(path, "users"), 1):
        name, _, password = (part.strip() for part in line.partition(":"))
        if not line.strip() or name.startswith("#"):
            continue
        if not name or name in users or len(password) < SHORTEST_PASSWORD:
            raise ZhudagError(
                f"{path}, line {number}: write NAME:PASSWORD, with a name of its own"
                f" and a password of at least {SHORTEST_PASSWORD} characters."
            )
        users[name] = password
    if not users:
        raise ZhudagError(f"{path} names no user. Write NAME:PASSWORD on each line.")
    return users


class AuthMiddleware(BaseHTTPMiddleware):
    """Sets `request.state.reviewer`. `who` is the one reviewer on loopback, or the passwords of those who sign in."""

    def __init__(self, app: ASGIApp, who: str | dict[str, str], *, links_images: bool = False) -> None:
        super().__init__(app)
        self._who = who
        # An image server may redirect to another host, so allowing the template's own would not do.
        policy = _POLICY + ("; img-src 'self' https: http:" if links_images else "")
        self._headers = _HEADERS | {"Content-Security-Policy": policy}

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = self._refusal(request) or await call_next(request)
        response.headers.update(self._headers)
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response

    def _refusal(self, request: Request) -> Response | None:
        if isinstance(self._who, str):
            # Another site can point its own name at 127.0.0.1, and the browser would then let it read and post.
            if not is_loopback(request.url.hostname or "") or "x-forwarded-for" in request.headers:
                return _turn_away(request, 403, "Without --users, the page answers only at localhost, with no proxy.")
            request.state.reviewer = self._who
        elif name := _signed_in(request, self._who):
            request.state.reviewer = name
        else:
            challenge = {"WWW-Authenticate": 'Basic realm="zhudag", charset="UTF-8"'}
            message = "Sign in with the name and password that you were given by whoever runs this server."
            return _turn_away(request, 401, message, challenge)
        if request.method in ("GET", "HEAD"):
            return None
        if not _from_this_site(request):
            return refusal(403, "Only the review page itself may post here, and only JSON.")
        if int(request.headers.get("content-length", MAX_REQUEST_BYTES + 1)) > MAX_REQUEST_BYTES:
            return refusal(413, f"A request must state its length, of at most {MAX_REQUEST_BYTES >> 20} MiB.")
        return None


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": message}, status, headers)


def _turn_away(request: Request, status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    """A person gets a page, and a script gets JSON."""
    if "text/html" in request.headers.get("accept", ""):
        return HTMLResponse(_PAGE.format(message), status, headers)
    return refusal(status, message, headers)


def _signed_in(request: Request, users: dict[str, str]) -> str | None:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    try:
        name, _, password = b64decode(credentials).decode().partition(":")
    except ValueError:
        return None
    matches = compare_digest(password.encode(), users.get(name, "").encode())
    return name if matches and name in users and scheme.lower() == "basic" else None


def _from_this_site(request: Request) -> bool:
    """No form can send JSON, and a script elsewhere would need CORS, which we never allow. Browsers also say so."""
    headers = request.headers
    if headers.get("content-type", "").partition(";")[0] != "application/json":
        return False
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] == "same-origin"
    return "origin" not in headers or headers["origin"].partition("://")[2] == headers.get("host")
