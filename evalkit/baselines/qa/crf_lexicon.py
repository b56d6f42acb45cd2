"""How often each word is part of an answer to any question, so that the names of one attribute serve the others."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalkit.baselines.qa.crf_features import Hashes, Indices, TokenStream, folded, hashes_of

Counts = NDArray[np.int64]


class Lexicon(NamedTuple):
    words: Hashes  # sorted
    texts: Counts  # the training texts that have each word
    answering: Counts  # those in which it is part of an answer

    def grades(self, tokens: TokenStream) -> Hashes:
        """The grade of each token of new texts."""
        words = _words(tokens)
        place = np.searchsorted(self.words, words).clip(max=len(self.words) - 1)
        is_known = self.words[place] == words
        return _graded(self.texts[place] * is_known, self.answering[place] * is_known)


def learn_lexicon(tokens: TokenStream, is_marked: NDArray[np.bool_], groups: Indices) -> tuple[Lexicon, Hashes]:
    """The lexicon, and the grade of each training token by the texts of other groups alone, as a new text's will be.

    `groups` has the number of each text's group.
    """
    words, word = np.unique(_words(tokens), return_inverse=True)
    _, first, mention = np.unique(tokens.text * len(words) + word, return_index=True, return_inverse=True)
    is_answering = np.bincount(mention, is_marked) > 0  # for each word of each text

    def counted(keys: Indices) -> tuple[Counts, Counts]:
        """For each key of the tokens: the texts that have it, and those in which it is part of an answer."""
        return np.bincount(keys[first]), np.bincount(keys[first], is_answering).astype(np.int64)

    own = np.unique(groups[tokens.text] * len(words) + word, return_inverse=True)[1]
    texts, answering = counted(word)
    own_texts, own_answering = counted(own)
    return Lexicon(words, texts, answering), _graded(texts[word] - own_texts[own], answering[word] - own_answering[own])


def _words(tokens: TokenStream) -> Hashes:
    return hashes_of([folded(form) for form in tokens.forms])[tokens.form]


def _graded(texts: Counts, answering: Counts) -> Hashes:
    """A word that never answers: 0 if unknown, 1 if rare, 2 if common. One that does: 3 if seldom, to 6 if mostly."""
    grades = 3 + np.digitize(answering / np.maximum(texts, 1), [0.1, 0.3, 0.6])
    return np.where(answering > 0, grades, np.digitize(texts, [1, 4])).astype(np.uint32)
