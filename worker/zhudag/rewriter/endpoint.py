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
# A model that thinks first spends tokens on that too. It gets the next of these each time that thinking cuts it short.
_THINKING_TOKENS = (4096, 16_384)
_WHOLE = (None, "", "stop", "eos", "eos_token", "stop_sequence", "end_turn")  # servers' names for a normal end
_CAPPED = ("length", "model_length", "max_tokens")
_CAPPED_ERROR = b"model output limit was reached"  # OpenAI's 400, in place of a reply that thinking left empty


class _ContentPart(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_ContentPart] | None = None

    @property
    def answer(self) -> str:
        """Without the model's thinking, which servers give in a field of its own, as a part, or between tags."""
        parts = self.content or ""
        text = parts if isinstance(parts, str) else "".join(part.text for part in parts if part.type == "text")
        return text.rpartition("</think>")[2].partition("<think>")[0]


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class _Dialect:
    """What this server takes, learnt from its answers.

    No request suits all: Ollama reads only `max_tokens`, and OpenAI's reasoning models refuse it, and any temperature.
    """

    def __init__(self) -> None:
        self._cap, self._sampling, self._thinking = "max_tokens", {"temperature": 0}, [0]
        self._untried = list(_THINKING_TOKENS)

    def options(self, passage: str) -> dict[str, int]:
        longest = len(passage.encode()) * 5 // 4 + 16  # no token is under a byte
        return {self._cap: longest + self._thinking[-1], **self._sampling}

    def give_way(self, complaint: bytes) -> bool:
        """Change the options that a refusal names. False if it names none that can be changed."""
        if self._thinking[-1] and b"token" in complaint.lower():  # vLLM and OpenAI refuse more than the model can give
            self._thinking, self._untried = self._thinking[:-1], []
            return True
        before = self.options("")
        self._cap = "max_completion_tokens" if b"max_tokens" in complaint else self._cap
        self._sampling = {} if b"temperature" in complaint.lower() else self._sampling
        return self.options("") != before

    def allow_thinking(self) -> bool:
        """False if it already has the most."""
        more, self._untried = self._untried[:1], self._untried[1:]
        self._thinking += more
        return bool(more)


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
        self._dialect = _Dialect()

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
            **self._dialect.options(passage),
        }
        try:
            status, body = self._post(request, seconds)
            if status == HTTPStatus.BAD_REQUEST and _CAPPED_ERROR in body:
                return self._attempt(passage, deadline) if self._dialect.allow_thinking() else CUT_SHORT
            if status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY) and self._dialect.give_way(body):
                return self._attempt(passage, deadline)
            if status != HTTPStatus.OK:
                raise _FailedError(f"answered {status}; check its URL, the model's name and the key")
            choice = _Completion.model_validate_json(body).choices[0]
        except httpx.TimeoutException:
            if seconds < self._timeout:  # the batch's limit, and no fault of the endpoint
                return OUT_OF_TIME
            raise _PassingError("timed out") from None
        except httpx.HTTPError as error:
            raise _PassingError(f"could not be reached ({type(error).__name__})") from None
        except ValidationError:
            raise _FailedError("did not answer with a chat completion") from None
        answer = choice.message.answer
        if choice.finish_reason in _CAPPED:
            # The cap has room for the whole passage, so a shorter answer means that thinking used it up.
            thought = len(answer) < len(passage) and self._dialect.allow_thinking()
            return self._attempt(passage, deadline) if thought else CUT_SHORT
        return answer if choice.finish_reason in _WHOLE and answer.strip() else Discarded("the model declined")

    def _post(self, request: object, seconds: float) -> tuple[int, bytes]:
        body, limit = bytearray(), time.monotonic() + seconds
        with self._client.stream("POST", self._url, json=request, timeout=seconds) as response:
            status = response.status_code
            if status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS) or response.is_server_error:
                raise _PassingError(f"answered {status}", response.headers.get("Retry-After", ""))
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MOST_BYTES:
                    raise _FailedError(f"answered with over {_MOST_BYTES >> 20} MiB")
                if time.monotonic() > limit:  # the client's own limit is for each read
                    raise httpx.ReadTimeout("")
        return status, bytes(body)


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
