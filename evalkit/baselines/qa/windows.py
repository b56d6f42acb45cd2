"""Texts as overlapping windows of tokens. Each text is tokenised once, however many questions are asked of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Regex, models, pre_tokenizers

from evalkit.baselines.neural.runtime import encoder_inputs, padded
from evalkit.errors import UsageError

Place = tuple[int, int]  # the first and the last token
SHAPES = 16


class Tokens:
    """A text's tokens, and those at which a word starts or ends."""

    def __init__(self, text: str, ids: list[int], offsets: list[tuple[int, int]]) -> None:
        self.text = text
        self.ids = np.array(ids, dtype=np.int32)
        self.starts, self.ends = np.array(offsets, dtype=np.int64).reshape(-1, 2).T
        self.characters = np.frombuffer(f"{text}  ".encode("utf-32-le"), dtype="<U1")  # index -1 is a space too
        codes = self.characters.view("<u4")
        is_space = np.strings.isspace(self.characters)
        # Some tokens own the space before them.
        self.starts = np.minimum(self.starts + is_space[self.starts], self.ends)
        in_word = (np.strings.isalnum(self.characters) & (codes < 0x2E80)) | ((codes >= 0x300) & (codes < 0x370))
        is_ink = self.starts < self.ends
        self.opens = is_ink & ~(in_word[self.starts] & in_word[self.starts - 1])
        self.closes = is_ink & ~(in_word[self.ends - 1] & in_word[self.ends])

    @cached_property
    def shapes(self) -> NDArray[np.int64]:
        """What an uncased tokeniser loses: whether a token is capitalised, in capitals, or first on its line."""
        upper = np.strings.isupper(self.characters)
        after_break = (self.characters[self.starts - 1] == "\n") | (self.starts == 0)
        in_capitals = upper[self.starts + 1] | upper[self.ends - 1]
        return np.asarray(1 + upper[self.starts] + 2 * in_capitals + 4 * after_break, dtype=np.int64)

    def place(self, start: int, end: int, longest: int) -> Place | None:
        """The whole words that cover these characters, cut to `longest` tokens."""
        firsts = np.flatnonzero(self.opens)
        lasts = np.flatnonzero(self.closes)
        inside = np.flatnonzero((self.ends > start) & (self.starts < end) & (self.starts < self.ends))
        if not (len(inside) and len(firsts) and len(lasts)):
            return None
        first = firsts[max(np.searchsorted(firsts, inside[0], "right") - 1, 0)]
        last = lasts[min(np.searchsorted(lasts, inside[-1]), np.searchsorted(lasts, first + longest) - 1)]
        return (int(first), int(last)) if first <= last < first + longest else None


@dataclass(frozen=True, slots=True)
class Frame:
    """The tokens that stand before and after a stretch of text: special ones, and the question if there is one."""

    before: list[int]
    after: list[int]
    types: list[int]  # of `before`, and then of everything else


@dataclass(slots=True)
class Window:
    """Tokens `first` to `stop` of a text, in a frame, read for some attributes.

    In training, `gold` has for each attribute the places, in this window, of each of its values; None is no gold.
    """

    document: int
    tokens: Tokens
    first: int
    stop: int
    frame: Frame
    attributes: Sequence[str]
    gold: Sequence[list[list[Place]] | None] = ()

    def __len__(self) -> int:
        return len(self.frame.before) + self.stop - self.first + len(self.frame.after)

    @property
    def shift(self) -> int:
        """From a token's position in the text to its position in the window."""
        return len(self.frame.before) - self.first

    @property
    def ids(self) -> NDArray[np.int64]:
        own = self.tokens.ids[self.first : self.stop].tolist()
        return np.array(self.frame.before + own + self.frame.after, dtype=np.int64)

    def characters(self, first: int, last: int) -> tuple[int, int]:
        """The start and end in the text of these tokens of the window."""
        return int(self.tokens.starts[first - self.shift]), int(self.tokens.ends[last - self.shift])

    def framed(self, values: NDArray[Any]) -> NDArray[Any]:
        """Values of the text's tokens at their positions in the window, with zeros for the frame."""
        row = np.zeros(len(self), dtype=values.dtype)
        row[self.first + self.shift : self.stop + self.shift] = values[self.first : self.stop]
        return row


def split_numbers(tokenizer: Any) -> None:
    """Keep digits apart from the marks beside them. XLM-R has `12.` as one token, so `12` could not be an answer."""
    core = tokenizer.backend_tokenizer
    if isinstance(core.model, models.Unigram):  # the other kinds of tokeniser part them already
        after = pre_tokenizers.Split(Regex(r"(?<=\d)[^\w\s]"), "isolated")
        before = pre_tokenizers.Split(Regex(r"[^\w\s▁](?=\d)"), "merged_with_previous")
        core.pre_tokenizer = pre_tokenizers.Sequence([*filter(None, [core.pre_tokenizer]), after, before])


def tokenise(tokenizer: Any, texts: Sequence[str]) -> list[Tokens]:
    tokens: list[Tokens] = []
    for first in range(0, len(texts), 512):
        chunk = list(texts[first : first + 512])
        encoded = tokenizer(chunk, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        tokens += map(Tokens, chunk, encoded["input_ids"], encoded["offset_mapping"])
    return tokens


def frame_of(tokenizer: Any, question: str | None = None) -> Frame:
    """The frame that the tokeniser itself puts around a text."""
    encoded = tokenizer(*([] if question is None else [question]), "a", return_token_type_ids=True)
    inside = [n for n, sequence in enumerate(encoded.sequence_ids()) if sequence == (question is not None)]
    ids = encoded["input_ids"]
    return Frame(ids[: inside[0]], ids[inside[-1] + 1 :], encoded["token_type_ids"][: inside[0] + 1])


def stretches(count: int, room: int, overlap: int) -> list[tuple[int, int]]:
    """Overlapping stretches that cover `count` tokens."""
    if room < 8:
        raise UsageError("A question leaves no room for the text; shorten it, or raise the setting `length`.")
    overlap = min(overlap, room // 2)
    return [(first, min(first + room, count)) for first in range(0, max(count - overlap, 1), room - overlap) if count]


def cut(
    tokens: Sequence[Tokens], frames: Sequence[tuple[Frame, Sequence[str]]], length: int, overlap: int
) -> list[Window]:
    return [
        Window(document, text, first, stop, frame, attributes)
        for document, text in enumerate(tokens)
        for frame, attributes in frames
        for first, stop in stretches(len(text.ids), length - len(frame.before) - len(frame.after), overlap)
    ]


def window_inputs(windows: Sequence[Window], config: Any, device: torch.device) -> dict[str, torch.Tensor]:
    inputs = encoder_inputs([window.ids for window in windows], config.pad_token_id, device)
    if getattr(config, "type_vocab_size", 0) > 1:
        types = [w.frame.types + w.frame.types[-1:] * (len(w) - len(w.frame.types)) for w in windows]
        inputs["token_type_ids"] = padded(types, 0, device)
    return inputs
