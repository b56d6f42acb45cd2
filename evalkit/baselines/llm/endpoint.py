"""A model behind an OpenAI-compatible endpoint, through that API's own client, which waits out rate limits."""

import os
from collections.abc import Sequence
from typing import Any

import msgspec
import openai

from evalkit.baselines.llm.chat import CUT_OFF, Message, Reply, Schema
from evalkit.baselines.llm.settings import KEY_VARIABLE, Settings
from evalkit.errors import ModelError, UsageError

_RESUME = "The replies so far are kept, so the same command goes on from here."
_ADVICE = {
    401: f"Put its key in {KEY_VARIABLE}.",
    403: f"Check the key in {KEY_VARIABLE}.",
    404: "Check --model, and that the address ends as the API's does, often in /v1.",
    429: f"Wait, or lower --set parallel. {_RESUME}",
}
_ABOUT_ONE_TEXT = (400, 413, 422)  # such as one that is too long, or that a filter stops


class _Said(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Said
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    """As much of the API's reply as is read. The client itself does not check a reply's shape."""

    choices: list[_Choice]


class Endpoint:
    device_name = "endpoint"

    def __init__(self, model: str, settings: Settings) -> None:
        self.model = model
        self.settings = settings
        self.parallel = settings.parallel
        self.identity: object = [settings.endpoint.rstrip("/"), model, settings.structure, settings.temperature]
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{KEY_VARIABLE} has characters that no key has; set it again.")
        token = self._key or "none"  # the client insists on one, and would take OPENAI_API_KEY
        self._client = openai.OpenAI(
            base_url=settings.endpoint,
            api_key=token,
            max_retries=settings.retries,
            timeout=settings.timeout,
            default_headers={"Authorization": f"Bearer {token}"},
            http_client=openai.DefaultHttpxClient(follow_redirects=False),  # the texts go where the user was told
        )

    def reply(self, messages: Sequence[Message], schema: Schema, longest: int) -> Reply:
        try:
            response = self._client.chat.completions.with_raw_response.create(**self._body(messages, schema, longest))
        except openai.APIStatusError as error:
            said = f"answered {error.status_code}: {self._told(error)}"
            if error.status_code in _ABOUT_ONE_TEXT:
                return Reply("", f"the endpoint {said}")
            raise ModelError(f"{self.settings.endpoint} {said}. {_ADVICE.get(error.status_code, _RESUME)}") from None
        except openai.APIConnectionError as error:
            raise ModelError(
                f"{self.settings.endpoint} gave no reply. {error.message} "
                f"Check the address, and --set timeout. {_RESUME}"
            ) from None
        try:
            choice = msgspec.json.decode(response.content, type=_Completion).choices[0]
        except (ValueError, IndexError):
            return Reply("", "the endpoint sent something other than a chat completion")
        if choice.message.refusal or choice.finish_reason == "content_filter":
            return Reply("", "the model refused the text")
        return Reply(choice.message.content or "", CUT_OFF if choice.finish_reason == "length" else "")

    def _body(self, messages: Sequence[Message], schema: Schema, longest: int) -> dict[str, Any]:
        body = {
            "model": self.model,
            "messages": [message._asdict() for message in messages],
            "temperature": self.settings.temperature,
            "max_completion_tokens": longest,
            "extra_headers": {"OpenAI-Organization": openai.Omit(), "OpenAI-Project": openai.Omit()},
        }
        if self.settings.structure == "schema":
            described = {"name": "answer", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        elif self.settings.structure == "json":
            body["response_format"] = {"type": "json_object"}
        return body

    def _told(self, error: openai.APIStatusError) -> str:
        """The server's own words, which may quote the key."""
        said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body or "")
        if self._key:
            said = said.replace(self._key, "[key]")
        return " ".join(said.split())[:200].rstrip(".") or error.response.reason_phrase
