"""Asking a model for structured replies, and keeping them, so that a killed run resumes and none is paid twice."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

from evalkit.errors import ModelError
from evalkit.files.write import write_file
from evalkit.notices import notify, progress
from evalkit.places import home

T = TypeVar("T")
Schema = dict[str, object]

HOPELESS = 8  # if so many requests fail before any succeeds, the rest are not sent


class Message(NamedTuple):
    role: str
    content: str


class Reply(NamedTuple):
    """`fault` says why there is no whole reply."""

    text: str
    fault: str = ""


CUT_OFF = "the reply was cut off; raise --set longest_reply"
MALFORMED = "the reply was not the JSON asked for"


class Speaker(Protocol):
    """A model. `identity` is all that its replies depend on, but for the request."""

    identity: object
    device_name: str
    parallel: int

    def reply(self, messages: Sequence[Message], schema: Schema, longest: int) -> Reply: ...


class Prompt(NamedTuple, Generic[T]):
    """All of a request but its text. `read` raises ValueError at a reply's object that is not what was asked for."""

    instructions: str
    examples: Sequence[tuple[str, object]]
    schema: Schema
    read: Callable[[dict[str, object]], T]

    def messages(self, text: str) -> list[Message]:
        messages = [Message("system", self.instructions)]
        for example, answer in self.examples:
            messages += [Message("user", example), Message("assistant", json.dumps(answer, ensure_ascii=False))]
        return [*messages, Message("user", text)]

    def parsed(self, reply: str) -> T | None:
        """The first JSON object of a reply, past any reasoning or code fence."""
        reply = reply.rpartition("</think>")[2]
        try:
            return self.read(json.JSONDecoder(strict=False).raw_decode(reply, reply.index("{"))[0])
        except (ValueError, RecursionError):
            return None


def object_schema(properties: dict[str, Schema]) -> Schema:
    """In the form that strict structured output needs."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


class Chat:
    def __init__(self, speaker: Speaker, longest_reply: int) -> None:
        self.speaker = speaker
        self.longest_reply = longest_reply
        self._has_succeeded = False

    def ask(self, prompt: Prompt[T], texts: Sequence[str], otherwise: str) -> dict[str, T]:
        """The answer to each text that got a usable one. `otherwise` tells the user what the others are given."""
        distinct = list(dict.fromkeys(text for text in texts if text.strip()))
        answers: dict[str, T] = {}
        faults: Counter[str] = Counter()
        replies = progress(self._replies(prompt, distinct), "Asking", total=len(distinct), unit="text")
        for text, reply in zip(distinct, replies, strict=True):
            answer = None if reply.fault else prompt.parsed(reply.text)
            if answer is not None:
                answers[text] = answer
                self._has_succeeded = True
                continue
            faults[reply.fault] += 1
            if not self._has_succeeded and faults.total() >= min(HOPELESS, len(distinct)):
                raise ModelError(f"No request got a usable reply: {_causes(faults)}.")
        if faults:
            notify(
                f"{faults.total():,} of {len(distinct):,} requests got no usable reply, and {otherwise}: "
                f"{_causes(faults)}. The same command asks again for these alone."
            )
        return answers

    def _replies(self, prompt: Prompt[T], texts: Sequence[str]) -> Iterator[Reply]:
        """In order. The first is asked alone, so that a wrong key or model costs one request."""
        alone = len(texts) if self.speaker.parallel == 1 else 1
        for text in texts[:alone]:
            yield self._reply(prompt, text)
        with ThreadPoolExecutor(self.speaker.parallel) as pool:  # leaving `map` early cancels what has not begun
            yield from pool.map(lambda text: self._reply(prompt, text), texts[alone:])

    def _reply(self, prompt: Prompt[T], text: str) -> Reply:
        """A usable reply, from the cache or the model. One that is cut off or malformed gets a second try."""
        messages = prompt.messages(text)
        path = self._cache_path(messages, prompt.schema)
        if path.is_file() and prompt.parsed(kept := path.read_bytes().decode(errors="replace")) is not None:
            return Reply(kept)
        reply = self._checked(prompt, messages, self.longest_reply)
        if reply.fault == CUT_OFF:
            reply = self._checked(prompt, messages, 2 * self.longest_reply)
        elif reply.fault == MALFORMED:
            reminder = Message("user", f"Reply with nothing but JSON of this schema: {json.dumps(prompt.schema)}")
            reply = self._checked(prompt, [*messages, Message("assistant", reply.text), reminder], self.longest_reply)
        if not reply.fault:
            write_file(path, reply.text.encode(errors="replace"))
        return reply

    def _checked(self, prompt: Prompt[T], messages: Sequence[Message], longest: int) -> Reply:
        reply = self.speaker.reply(messages, prompt.schema, longest)
        if prompt.parsed(reply.text) is not None:
            return Reply(reply.text)
        return Reply(reply.text, reply.fault or MALFORMED)

    def _cache_path(self, messages: Sequence[Message], schema: Schema) -> Path:
        digest = sha256(json.dumps([self.speaker.identity, messages, schema]).encode()).hexdigest()
        return home() / "llm-replies" / digest[:2] / digest[2:]


def _causes(faults: Counter[str]) -> str:
    return "; ".join(f"{fault} ({count:,})" for fault, count in faults.most_common(3))
