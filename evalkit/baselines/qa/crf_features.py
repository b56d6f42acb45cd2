"""Tokens and their features for `qa-crf`, as arrays. A feature is a 32-bit hash, so there is no table of words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]
Indices = NDArray[np.intp]

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # in Chinese and Japanese, each character is a token
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff"  # accents and vowel signs are no \w
WORD = re.compile(rf"(?:[^\W_{_UNSPACED}]+|[{_MARKS}])+|[{_UNSPACED}]")
_TOKEN = re.compile(rf"{WORD.pattern}|\S|\Z")
_LINE_BREAK = re.compile("\r\n|[\n\r\v\f\x85\u2028\u2029]")

NEAR, FAR = 4, 12  # the distances, in words, that count in a bag
_LOWER = crc32(b"a")  # the shape of a word in lower case


@dataclass(frozen=True)
class TokenStream:
    """The tokens of several texts, end to end. Each text ends with an empty token, which keeps it from the next."""

    forms: list[str]  # the distinct tokens
    form: Indices  # for each token: its place in `forms`
    start: Indices
    end: Indices
    text: Indices  # for each token: the number of its text
    line: Indices  # for each token: the number of its line, counted through all the texts
    bounds: Indices  # text n has the tokens from bounds[n] up to bounds[n + 1]

    def between(self, text: int, start: int, end: int) -> range:
        """The tokens that a stretch of one text touches."""
        first, stop = self.bounds[text], self.bounds[text + 1] - 1
        return range(
            first + np.searchsorted(self.end[first:stop], start, side="right"),
            first + np.searchsorted(self.start[first:stop], end),
        )


def token_stream(texts: Sequence[str]) -> TokenStream:
    numbers: dict[str, int] = {}
    forms, starts, lines = [], [], []
    lines_before = 0
    for text in texts:
        matches = list(_TOKEN.finditer(text))
        forms.append([numbers.setdefault(match[0], len(numbers)) for match in matches])
        starts.append(np.array([match.start() for match in matches]))
        breaks = [match.start() for match in _LINE_BREAK.finditer(text)]
        lines.append(lines_before + np.searchsorted(breaks, starts[-1]))
        lines_before += len(breaks) + 1
    form, start = np.concatenate(forms), np.concatenate(starts)
    end = start + np.array([len(one) for one in numbers])[form]
    sizes = [len(one) for one in forms]
    owner = np.repeat(np.arange(len(texts)), sizes)
    return TokenStream(list(numbers), form, start, end, owner, np.concatenate(lines), np.cumsum([0, *sizes]))


def folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold()


def hashes_of(values: Sequence[str]) -> Hashes:
    return np.array([crc32(value.encode(errors="surrogatepass")) for value in values], dtype=np.uint32)


def feature_hashes(tokens: TokenStream, grades: Hashes) -> Iterator[tuple[int, Hashes]]:
    """Each template's group, and its feature at every token. The templates of one group share their features."""
    view = _View(tokens)
    group = 0
    for group, parts in enumerate(_templates(view, grades)):
        yield group, _joined(group, *parts)
    for bag in _bags(view):
        group += 1
        for member in bag:
            yield group, _joined(group, member)


def common_features(tokens: TokenStream, grades: Hashes, least_texts: int) -> list[Hashes]:
    """For each group, its features that occur in at least so many texts, sorted."""
    pairs: dict[int, list[NDArray[np.uint64]]] = {}
    for group, hashes in feature_hashes(tokens, grades):
        pairs.setdefault(group, []).append(hashes.astype(np.uint64) << np.uint64(32) | tokens.text.astype(np.uint64))
    vocabulary = []
    for members in pairs.values():
        ordered = np.sort(np.concatenate(members))
        once_a_text = ordered[np.append(True, ordered[1:] != ordered[:-1])]
        features, counts = np.unique((once_a_text >> np.uint64(32)).astype(np.uint32), return_counts=True)
        vocabulary.append(features[counts >= least_texts])
    return vocabulary


def feature_columns(tokens: TokenStream, grades: Hashes, vocabulary: Sequence[Hashes]) -> NDArray[np.int32]:
    """A row of feature numbers for each token. Each group has one more number, for all that is not in the vocabulary.

    So "an unknown word stands here" is itself a feature, and a good sign of a name.
    """
    offsets = np.cumsum([0, *(len(known) + 1 for known in vocabulary)])
    columns = []
    for group, hashes in feature_hashes(tokens, grades):
        known = vocabulary[group]
        place = np.searchsorted(known, hashes)
        is_known = np.append(known, 0)[place] == hashes
        columns.append((offsets[group] + np.where(is_known, place, len(known))).astype(np.int32))
    return np.stack(columns, axis=1)


def feature_count(vocabulary: Sequence[Hashes]) -> int:
    return sum(len(known) + 1 for known in vocabulary)


def group_count() -> int:
    return len(common_features(token_stream([""]), np.zeros(1, np.uint32), 1))


class _View:
    """What can be seen of each token, and of its neighbours within its own text."""

    def __init__(self, tokens: TokenStream) -> None:
        self.tokens = tokens
        lower = [folded(form) for form in tokens.forms]
        self.word = self._of(lower)
        self.shape = self._of([_shape(form) for form in tokens.forms])
        self.prefix = self._of([form[:3] for form in lower])
        self.stem = self._of([form[:5] for form in lower])
        self.suffix = self._of([form[-3:] for form in lower])
        self.ending = self._of([form[-2:] for form in lower])
        self.place = np.arange(len(tokens.form))
        self.is_word = np.array([form[:1].isalnum() for form in tokens.forms])[tokens.form]
        self.first = tokens.bounds[tokens.text]
        self.last = tokens.bounds[tokens.text + 1] - 1
        # What comes before the token: 0 for nothing, 1 for a space, 2 for a line break, 3 for an end of the text.
        self.gap = (tokens.start > np.roll(tokens.end, 1)).astype(np.uint32)
        self.gap[tokens.line > np.roll(tokens.line, 1)] = 2
        self.gap[(self.place == self.first) | (self.place == self.last)] = 3
        self._words = np.append(np.flatnonzero(self.is_word), -1)
        self._words_before = np.cumsum(self.is_word) - self.is_word

    def _of(self, values: list[str]) -> Hashes:
        return hashes_of(values)[self.tokens.form]

    def at(self, values: Hashes, places: Indices) -> Hashes:
        """The value at another place for each token, or 0 where that is outside its text."""
        is_inside = (self.first <= places) & (places <= self.last)
        return values.take(places, mode="clip") * is_inside

    def beside(self, values: Hashes, tokens: int) -> Hashes:
        return self.at(values, self.place + tokens)

    def words_away(self, values: Hashes, words: int) -> Hashes:
        """Like `beside`, but passing over punctuation."""
        number = self._words_before + words - (words > 0) * ~self.is_word
        return self.at(values, self._words[np.clip(number, -1, len(self._words) - 1)])

    def mentions(self) -> tuple[Indices, Indices, Indices]:
        """For each token: the first and last place of its word in its text, and how often it stands there."""
        keys = self.tokens.text.astype(np.int64) << 32 | self.word
        _, first, which, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        last = np.zeros_like(first)
        np.maximum.at(last, which, self.place)
        return first[which], last[which], counts[which]

    def run_edges(self) -> tuple[Indices, Indices]:
        """For each token: the nearest word in lower case before it and after it. Names lie between."""
        is_lower = np.array([form.islower() for form in self.tokens.forms])[self.tokens.form]
        is_edge = is_lower | (self.place == self.last)
        before = np.maximum.accumulate(np.where(is_edge, self.place, -1))
        after = np.minimum.accumulate(np.where(is_edge, self.place, len(self.place))[::-1])[::-1]
        return np.append(-1, before[:-1]), np.append(after[1:], len(self.place))


def _templates(view: _View, grades: Hashes) -> Iterator[tuple[Hashes, ...]]:
    """Each template is the values whose combination makes a feature."""
    word, shape, gap, beside = view.word, view.shape, view.gap, view.beside
    yield from [(word,), (shape,), (view.prefix,), (view.suffix,), (view.ending, shape)]
    for side in (-1, 1):
        yield (beside(word, side),)
        yield (beside(word, side), shape)
        yield (beside(word, side), word)
        yield (beside(word, side), beside(word, 2 * side))
        yield (beside(shape, side), beside(shape, 2 * side), shape)
        for distance in (1, 2, 3):
            yield (view.words_away(view.stem, distance * side),)
    yield (gap, shape, beside(gap, 1))
    yield (beside(shape, -1), gap, shape, beside(gap, 1), beside(shape, 1))

    yield (grades, shape)
    yield (view.words_away(grades, -1), grades)
    yield (view.words_away(grades, 1), grades)

    line = view.tokens.line
    line_start, line_stop = np.searchsorted(line, line), np.searchsorted(line, line, side="right")
    yield (_scale(view.place - view.first), shape)
    yield (_scale(view.last - view.place), shape)
    yield (_scale(line_stop - line_start), _scale(line[view.last] - line), shape)
    yield (_scale(view.place - line_start), _scale(line_stop - line_start), shape)

    before, after = view.run_edges()
    yield (view.at(word, before), shape)
    yield (view.at(word, before), view.at(word, before - 1))
    yield (view.at(word, after), shape)

    first, last, count = view.mentions()
    yield (_scale(count), (first == view.place).astype(np.uint32), shape)
    other = np.where(first == view.place, last, first)
    is_name_like = (count > 1) & (view.at(shape, other) != _LOWER) & (shape != _LOWER) & view.is_word
    yield (view.at(word, other - 1) * is_name_like,)
    yield (view.at(word, other + 1) * is_name_like,)


def _bags(view: _View) -> Iterator[list[Hashes]]:
    """The words further off, in no order."""
    for side in (-1, 1):
        yield [view.words_away(view.stem, distance * side) for distance in range(NEAR, FAR + 1)]


def _shape(form: str) -> str:
    """`Aa` for "Anna", `A` for an initial, `AA` for "ANNA", `00` for 12; punctuation stands for itself."""
    classes = re.sub(rf"[{_MARKS}]", "", "".join(map(_class_of, form)))
    return re.sub(r"(a)a+|(AA)A+|(0000)0+", r"\1\2\3", classes)


def _class_of(character: str) -> str:
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return "0" if character.isdigit() else character


def _scale(counts: Indices) -> Hashes:
    """0, 1, 2-3, 4-7 and so on."""
    return np.minimum(np.frexp(counts)[1], 8).astype(np.uint32)


def _joined(group: int, *parts: Hashes) -> Hashes:
    mixed = np.full(len(parts[0]), group, dtype=np.uint32)
    for part in parts:
        mixed = (mixed ^ part) * np.uint32(0x9E3779B1)
        mixed ^= mixed >> np.uint32(15)
    return mixed
