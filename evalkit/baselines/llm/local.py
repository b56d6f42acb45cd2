"""An instruction model on this machine. It may write only what fits the schema, so even a small one gives JSON."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from inspect import signature
from pathlib import Path
from typing import Any

import llguidance
import llguidance.hf
import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM, AutoTokenizer

from evalkit.baselines.llm.chat import CUT_OFF, Message, Reply, Schema
from evalkit.baselines.neural import runtime
from evalkit.errors import ModelError


class LocalModel:
    """Decodes greedily. The weights are loaded when the first reply is not in the cache."""

    parallel = 1

    def __init__(self, name: str, device: str) -> None:
        self.name = name
        self.device = runtime.pick_device(device)
        self.device_name = runtime.device_name(self.device)
        files = sorted(Path(name).iterdir()) if Path(name).is_dir() else []  # a folder may be trained again
        self.identity: object = [name, [(file.name, file.stat().st_mtime_ns) for file in files]]
        self._opening: list[int] = []
        self._opening_memory: Any = None

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizer = runtime.pretrained(AutoTokenizer, self.name)
        if not tokenizer.chat_template:
            raise ModelError(f'"{self.name}" has no chat template; name an instruction model with --model.')
        return tokenizer

    @cached_property
    def _model(self) -> Any:
        dtype = torch.bfloat16 if runtime.has_bf16(self.device) else torch.float32
        model = runtime.trained_model(AutoModelForCausalLM, self.name, "writing text", dtype=dtype)
        with runtime.memory_guard():
            return model.to(self.device).eval()

    @cached_property
    def _vocabulary(self) -> llguidance.LLTokenizer:
        size = max(self._model.get_output_embeddings().out_features, len(self._tokenizer))
        try:
            return llguidance.hf.from_tokenizer(self._tokenizer, n_vocab=size)
        except ValueError as error:
            raise ModelError(f'The output of "{self.name}" cannot be held to a schema: {error}.') from None

    def reply(self, messages: Sequence[Message], schema: Schema, longest: int) -> Reply:
        prompt = self._tokens(messages)
        room = runtime.longest_input(self._tokenizer, self._model.config) - len(prompt)
        if room < 1:
            return Reply("", "the prompt is too long for the model; lower --set length or --set examples")
        grammar = llguidance.LLMatcher.grammar_from_json_schema(  # spaced as the examples are
            schema, overrides={"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        )
        matcher = llguidance.LLMatcher(self._vocabulary, grammar, log_level=0)
        written: list[int] = []
        with torch.inference_mode(), runtime.memory_guard():
            memory = self._after_opening(_shared(prompt[:-1], self._tokens([*messages[:-1], Message("user", "")])))
            unread = prompt[len(self._opening) :]
            while not matcher.is_stopped() and len(written) < min(longest, room):
                chosen = matcher.compute_ff_tokens()  # what the schema leaves no choice in costs no pass of its own
                if not chosen:
                    logits, memory = self._read(unread, memory)
                    chosen = [_best_allowed(logits, matcher)]
                    unread = []
                matcher.consume_tokens(chosen)
                written += chosen
                unread += chosen
        return Reply(self._vocabulary.decode_str(written), "" if matcher.is_stopped() else CUT_OFF)

    def _tokens(self, messages: Sequence[Message]) -> list[int]:
        turns = [message._asdict() for message in messages]
        try:
            text = self._tokenizer.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        except TemplateError as error:
            raise ModelError(
                f'"{self.name}" does not take this conversation ({error}); name another --model.'
            ) from None
        return list(self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    def _after_opening(self, opening: list[int]) -> Any:
        """The model's memory of the instructions and examples, which are read once for all texts."""
        if opening != self._opening:
            self._opening = opening
            self._opening_memory = self._read(opening, None)[1] if opening else None
        return deepcopy(self._opening_memory)

    def _read(self, tokens: list[int], memory: Any) -> tuple[Any, Any]:
        """The scores of the next token, and the model's memory, which has two names within transformers 5."""
        name = "cache" if "cache" in signature(self._model.forward).parameters else "past_key_values"
        inputs = torch.tensor([tokens], device=self.device)
        output = self._model(input_ids=inputs, use_cache=True, logits_to_keep=1, **{name: memory})
        return output.logits[0, -1], getattr(output, name)


def _shared(first: list[int], second: list[int]) -> list[int]:
    """The tokens with which both begin."""
    for place, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return first[:place]
    return first[: len(second)]


def _best_allowed(logits: Any, matcher: llguidance.LLMatcher) -> int:
    is_allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)[: len(logits)] > 0
    return int(logits.float().cpu().masked_fill(~is_allowed, -torch.inf).argmax())
