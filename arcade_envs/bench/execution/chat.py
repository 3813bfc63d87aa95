"""A language model behind an OpenAI-compatible server."""

import json
import math
import multiprocessing
import os
import re
import threading
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing, suppress
from multiprocessing.pool import ThreadPool
from typing import Any, Literal, NamedTuple, TypeVar

from arcade_envs._util.extras import needs_extra
from arcade_envs._util.words import printable

with needs_extra("llm", "a language model"):
    import openai

RETRIES = 5
FIRST_PAUSE = 0.25  # seconds
_SHORTEST_KEY = 8  # a shorter one is a placeholder, and may be a word of any answer

Ending = Literal["answered", "cut", "refused"]
Done = TypeVar("Done")


class Reply(NamedTuple):
    text: str
    prompt_tokens: int
    completion_tokens: int
    ending: Ending
    """Only the text of a reply that was "answered" is an answer. A cut one ran out of tokens."""


class _ServerError(Exception):
    """A failure that came with status 200, which `openai` neither raises nor retries."""


class Chat:
    """Each prompt is a conversation of its own. Any number of threads may ask at once."""

    def __init__(self, model: str, base_url: str, request: Mapping[str, Any], seconds: float) -> None:
        self.model, self.base_url, self.request = model, base_url, dict(request)
        self._key, self._closed = os.environ.get("OPENAI_API_KEY", "").strip(), threading.Event()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ValueError("OPENAI_API_KEY holds a line break, or another character that no key has")
        self._client = openai.OpenAI(
            base_url=base_url,
            api_key=self._key or "none",  # the client demands one, and a local server does not
            max_retries=RETRIES,
            timeout=None if math.isinf(seconds) else seconds,
        )

    def __call__(self, prompt: str) -> Reply:
        """Raises ConnectionError if no reply comes, which is not the model's fault."""
        try:
            reply = self._ask_patiently(prompt)
            hides_key = len(self._key) >= _SHORTEST_KEY
            return reply._replace(text=self._without_key(reply.text)) if hides_key else reply
        except openai.APITimeoutError:
            cause = "it took longer than --time-limit"
        except (openai.APIError, _ServerError) as error:
            cause = f"{error} {error.__cause__ or ''}"
        # Raised out here, so that a traceback does not show the first error, which may repeat the key.
        cause = printable(self._without_key(cause).strip())[:300]
        raise ConnectionError(f"no reply of {self.model} from the server at {self.base_url}: {cause}")

    def side_by_side(
        self, work: Callable[[int], Done], numbers: Iterable[int], threads: int
    ) -> Generator[Done, None, None]:
        """Each piece of work as it ends. Afterwards the chat is closed, which ends those under way."""
        # These threads, unlike an executor's, do not hold up Ctrl-C.
        with closing(self), ThreadPool(threads) as pool, suppress(StopIteration):
            finished = pool.imap_unordered(work, numbers)
            while True:
                with suppress(multiprocessing.TimeoutError):
                    yield finished.next(0.2)  # Windows delivers no Ctrl-C during an endless wait

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _ask_patiently(self, prompt: str) -> Reply:
        for attempt in range(RETRIES):
            with suppress(_ServerError):
                return self._ask(prompt)
            self._closed.wait(FIRST_PAUSE * 2**attempt)
        return self._ask(prompt)

    def _ask(self, prompt: str) -> Reply:
        response = self._client.chat.completions.with_raw_response.create(
            model=self.model, messages=[{"role": "user", "content": prompt}], extra_body=self.request
        )
        try:
            return _read(json.loads(response.content))
        except (AttributeError, LookupError, TypeError, ValueError):
            raise _ServerError("its answer is no chat completion") from None

    def _without_key(self, text: str) -> str:
        """A server may repeat the key, and an error message may spell it with escapes."""
        spellings = "|".join(map(re.escape, [json.dumps(self._key)[1:-1], repr(self._key)[1:-1], self._key]))
        pattern = spellings if len(self._key) >= _SHORTEST_KEY else rf"(?<!\w)(?:{spellings})(?!\w)"
        return re.sub(pattern, "<key>", text) if self._key else text


def _read(completion: dict[str, Any]) -> Reply:
    if error := completion.get("error") or completion["choices"][0].get("error"):
        raise _ServerError(error)
    choice, usage = completion["choices"][0], completion.get("usage") or {}
    if (reason := choice.get("finish_reason")) in ("error", "abort"):
        raise _ServerError(f"it gave up with the finish_reason {reason!r}")
    message = choice["message"]
    tokens = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
    content = message.get("content") or ""
    chunks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    text = "\n".join(chunk["text"] for chunk in chunks if chunk["type"] == "text")
    refusals = [part["refusal"] for part in (message, *chunks) if part.get("refusal")]
    if refusals or reason in ("content_filter", "refusal"):
        return Reply("\n".join(refusals) or text, *tokens, "refused")
    return Reply(text, *tokens, "cut" if reason in ("length", "model_length") else "answered")
