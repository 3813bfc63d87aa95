"""A language model behind an OpenAI-compatible server."""

import math
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from arcade_envs._util.extras import needs_extra
from arcade_envs.bench.outcomes import printable

with needs_extra("llm", "a language model"):
    import openai

RETRIES = 5
_SHORTEST_KEY = 8


class Reply(NamedTuple):
    text: str
    prompt_tokens: int
    completion_tokens: int


class Chat:
    """Each prompt is a conversation of its own. Any number of threads may ask at once."""

    def __init__(self, model: str, base_url: str, request: Mapping[str, Any], seconds: float) -> None:
        self.model, self.base_url, self.request = model, base_url, dict(request)
        self.key = os.environ.get("OPENAI_API_KEY", "").strip()
        self.client = openai.OpenAI(
            base_url=base_url,
            api_key=self.key or "none",  # the client demands one, and a local server does not
            max_retries=RETRIES,
            timeout=None if math.isinf(seconds) else seconds,
        )

    def __call__(self, prompt: str) -> Reply:
        """Raises ConnectionError if no reply comes, which is not the model's fault."""
        try:
            completion = self.client.chat.completions.create(
                model=self.model, messages=[{"role": "user", "content": prompt}], extra_body=self.request
            )
            text, usage = completion.choices[0].message.content or "", completion.usage
            if not isinstance(text, str):
                raise TypeError
            tokens = (getattr(usage, name, None) or 0 for name in Reply._fields[1:])
            return Reply(self._without_key(text), *map(int, tokens))
        except openai.APITimeoutError:
            cause = "it took longer than --time-limit"
        except openai.APIError as error:
            cause = f"{error} {error.__cause__ or ''}"
        except (AttributeError, IndexError, TypeError, ValueError):
            cause = "its answer is no chat completion"
        cause = printable(self._without_key(cause))[:300]
        raise ConnectionError(f"no reply of {self.model} from the server at {self.base_url}: {cause}")

    def close(self) -> None:
        """Every later request fails, which ends the games that are under way."""
        self.client.close()

    def _without_key(self, text: str) -> str:
        """A server may repeat the key. A short one is a placeholder, and may be part of any word."""
        return text.replace(self.key, "<key>") if len(self.key) >= _SHORTEST_KEY else text
