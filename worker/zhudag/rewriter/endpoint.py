"""A model behind an OpenAI-compatible `chat/completions`. No reason quotes the server, which may echo the key."""

import time
from collections.abc import Callable, Sequence
from http import HTTPStatus

import httpx2 as httpx
from pydantic import BaseModel, Field, SecretStr, ValidationError
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from zhudag.errors import ZhudagError
from zhudag.rewriter.protocol import CUT_SHORT, OUT_OF_TIME, Discarded, Reply, Unanswered
from zhudag_events import text_sha256

INSTRUCTION = (
    "Correct the OCR and typing errors in this Tibetan text. Keep its wording, its old spellings and its Sanskrit."
    " Reply with the corrected text only."
)
ATTEMPTS = 3
REST_SECONDS = 60  # after a passage has failed, so that a dead endpoint does not slow every page
_LONGEST_WAIT = 20  # seconds before another attempt, whatever Retry-After asks
_MOST_BYTES = 1 << 20  # of a reply


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class _FailedError(Exception):
    """Its words follow "the endpoint"."""


class _PassingError(_FailedError):
    def __init__(self, reason: str, retry_after: str = "") -> None:
        super().__init__(reason)
        self.seconds = float(retry_after) if retry_after.isdecimal() else 0


class Endpoint:
    """`budget` is how many characters may ever be sent, counting the instruction and every attempt."""

    def __init__(
        self,
        url: str,
        model: str,
        key: SecretStr | None,
        budget: int,
        timeout: float,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._url, secret = _completions(url), key.get_secret_value().strip() if key else ""
        if not (secret.isascii() and secret.isprintable()):
            raise ZhudagError("The rewriter's key has a character that no key has. Mend ZHUDAG_REWRITER_KEY.")
        self.name, self.budget, self._timeout, self._sleep = model, budget, timeout, sleep
        self.identity = text_sha256(f"{self._url.host} {self._url.port} {self._url.path} {model} {INSTRUCTION}")
        self._client = httpx.Client(headers={"Authorization": f"Bearer {secret}"} if secret else {})
        self._failure, self._rests_until = OUT_OF_TIME, 0.0

    def rewrite(self, passages: Sequence[str], deadline: float) -> list[Reply]:
        return [self._ask(passage, deadline) for passage in passages]

    def _ask(self, passage: str, deadline: float) -> Reply:
        if time.monotonic() < self._rests_until:
            return self._failure
        retrying = Retrying(
            retry=retry_if_exception_type(_PassingError),
            stop=stop_after_attempt(ATTEMPTS),
            wait=lambda state: max(min(_backoff(state), deadline - time.monotonic()), 0),
            sleep=self._sleep,
            reraise=True,
        )
        try:
            return retrying(self._attempt, passage, deadline)
        except _FailedError as error:
            self._failure, self._rests_until = Unanswered(f"the endpoint {error}"), time.monotonic() + REST_SECONDS
            return self._failure

    def _attempt(self, passage: str, deadline: float) -> Reply:
        if (seconds := min(self._timeout, deadline - time.monotonic())) <= 0:
            return OUT_OF_TIME
        if (cost := len(INSTRUCTION) + len(passage)) > self.budget:
            return Unanswered("the budget is spent")
        self.budget -= cost
        request = {
            "model": self.name,
            "messages": [{"role": "system", "content": INSTRUCTION}, {"role": "user", "content": passage}],
            "temperature": 0,
            "max_completion_tokens": len(passage.encode()) * 5 // 4 + 16,  # no token is under a byte
        }
        try:
            choice = _Completion.model_validate_json(self._post(request, seconds)).choices[0]
        except httpx.TimeoutException:
            if seconds < self._timeout:  # the batch's limit, and no fault of the endpoint
                return OUT_OF_TIME
            raise _PassingError("timed out") from None
        except httpx.HTTPError as error:
            raise _PassingError(f"could not be reached ({type(error).__name__})") from None
        except ValidationError:
            raise _FailedError("did not answer with a chat completion") from None
        if choice.finish_reason == "length":
            return CUT_SHORT
        whole = choice.finish_reason in ("stop", None)
        return choice.message.content if whole and choice.message.content else Discarded("the model declined")

    def _post(self, request: object, seconds: float) -> bytearray:
        body, limit = bytearray(), time.monotonic() + seconds
        with self._client.stream("POST", self._url, json=request, timeout=seconds) as response:
            status = response.status_code
            if status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS) or response.is_server_error:
                raise _PassingError(f"answered {status}", response.headers.get("Retry-After", ""))
            if status != HTTPStatus.OK:
                raise _FailedError(f"answered {status}; check its URL, the model's name and the key")
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MOST_BYTES:
                    raise _FailedError(f"answered with over {_MOST_BYTES >> 20} MiB")
                if time.monotonic() > limit:  # the client's own limit is for each read
                    raise httpx.ReadTimeout("")
        return body


def _backoff(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    asked = error.seconds if isinstance(error, _PassingError) else 0
    return min(max(2.0 ** (state.attempt_number - 1), asked), _LONGEST_WAIT)


def _completions(url: str) -> httpx.URL:
    """Nothing but a host and a path, as the client logs each request's URL."""
    try:
        base = httpx.URL(url)
    except httpx.InvalidURL:
        base = httpx.URL()
    if not base.host or base.userinfo or base.query:
        raise ZhudagError(
            "The rewriter's URL must be like https://HOST/v1, with no password or query."
            " A key belongs in ZHUDAG_REWRITER_KEY."
        )
    return base.copy_with(path=base.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")
