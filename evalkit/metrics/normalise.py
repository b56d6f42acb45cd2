"""The two normalisers. Each works on all texts at once, joined into one string, which is what makes scoring fast."""

import re
import string
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from evalkit.metrics.base import Array
from evalkit.tasks.definition import Normaliser

_JOINT = "\0"
_PUNCTUATION = string.punctuation.encode()
_APOSTROPHES = "’‘ʼ′´`"

ARTICLES = {
    "en": "a an the",
    "fr": "le la les un une des du",
    "nl": "de het een den",
    "de": "der die das den dem des ein eine einer eines einem einen",
    "it": "il lo la i gli le un uno una",
}
_ELIDED = {  # forms that lean on the next word
    "fr": (r"\bl'", r"\b(?:[cdjmnst]|qu|jusqu|lorsqu|puisqu)'"),
    "it": (r"\b(?:l|un)'", r"\b(?:d|dell|all|dall|nell|sull)'"),
    "nl": (r"(?<!\w)'[tn]\b", None),
}
_BROKEN_WORD = re.compile(r"(?<=[^\W\d])(?:[-‐¬=„⸗\xad] *\r?\n\s*[„=]?|\r?\n„)(?=[^\W\d])")


def normalise(texts: Sequence[str], normaliser: Normaliser, language: str = "en") -> list[list[str]]:
    """The words of each text."""
    joined = _JOINT.join(texts)
    if joined.count(_JOINT) != len(texts) - 1:  # a text holds the joint itself; another control character acts the same
        joined = _JOINT.join(text.replace(_JOINT, "\x01") for text in texts)
    joined = _squad(joined) if normaliser == "squad" else _historical(joined, language.partition("-")[0])
    return [text.split() for text in joined.split(_JOINT)] if texts else []


def may_differ(texts: Iterable[str], language: str) -> Array:
    """For each text: False only where both normalisers are sure to give the same words."""
    return np.array([language != "en" or not text.isascii() or "\n" in text for text in texts], dtype=bool)


def have_words(texts: Sequence[str], normaliser: Normaliser, language: str) -> Array:
    """Whether anything is left of each text. A digit, or more letters than any article has, settles that at once."""
    articles = ARTICLES.get("en" if normaliser == "squad" else language.partition("-")[0], "")
    longest = max(map(len, articles.split()), default=0)
    sure = re.compile(f"[A-Za-z]{{{longest + 1}}}|[0-9]")
    found = np.fromiter(map(bool, map(sure.search, texts)), bool, len(texts))
    doubtful = np.flatnonzero(~found)
    found[doubtful] = list(map(bool, normalise([texts[n] for n in doubtful.tolist()], normaliser, language)))
    return found


def _squad(text: str) -> str:
    """Exactly the official steps: lower case, no ASCII punctuation, no English articles."""
    return _without_words(_without_ascii_punctuation(text.lower()), ARTICLES["en"])


def _historical(text: str, language: str) -> str:
    for apostrophe in _APOSTROPHES:
        text = text.replace(apostrophe, "'")
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())  # also makes the long s an s
    text = _BROKEN_WORD.sub("", text).replace("œ", "oe").replace("æ", "ae")
    article, other = _ELIDED.get(language, (None, None))
    text = re.sub(article, " ", text) if article else text
    text = re.sub(other, r"\g<0> ", text) if other else text
    for mark in set(re.findall(r"[^\x00-\x7f\w]", text)):
        if unicodedata.category(mark).startswith(("P", "Cf")) or mark in "−¬":
            text = text.replace(mark, "")
    return _without_words(_without_ascii_punctuation(text), ARTICLES.get(language, ""))


def _without_ascii_punctuation(text: str) -> str:
    return text.encode(errors="surrogatepass").translate(None, _PUNCTUATION).decode(errors="surrogatepass")


def _without_words(text: str, words: str) -> str:
    return re.sub(rf"\b(?:{words.replace(' ', '|')})\b", " ", text) if words else text
