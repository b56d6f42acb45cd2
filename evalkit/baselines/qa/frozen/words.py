"""A text's words and marks, and the features of their spelling."""

import re
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

# Scripts from U+2E80 on have no spaces, so each of their characters is a word.
WORD = re.compile(r"(?:[^\W_\u2e80-\U0010ffff]|[\u0300-\u036f])+|\S")
BUCKETS = 1 << 15
GAPS = 3  # a word follows the last one directly, after a space, or on a new line


class Words:
    def __init__(self, text: str) -> None:
        found = list(WORD.finditer(text))
        self.text = text
        self.forms = [word[0] for word in found]
        self.starts = np.array([word.start() for word in found], dtype=np.int64)
        self.ends = np.array([word.end() for word in found], dtype=np.int64)

    def __len__(self) -> int:
        return len(self.forms)

    def gaps(self) -> NDArray[np.int64]:
        """What stands before each word: 0 for nothing, 1 for a space, and 2 for a line break or the text's start."""
        between = [self.text[end:start] for end, start in zip(self.ends, self.starts[1:], strict=False)]
        kinds = [2 if "\n" in gap else int(bool(gap)) for gap in between]
        return np.array([2, *kinds][: len(self)], dtype=np.int64)

    def covering(self, start: int, end: int) -> range:
        """The words that these characters touch."""
        return range(int(np.searchsorted(self.ends, start, "right")), int(np.searchsorted(self.starts, end)))


@lru_cache(maxsize=1 << 17)
def spelling(form: str) -> NDArray[np.int64]:
    """Hashes of the word, its shape, and its runs of 3 and 4 letters, most of which survive a misreading."""
    shape = "".join("A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in form)
    shape = re.sub(r"(.)\1\1+", r"\1\1", shape)
    marked = f"<{form[:30].casefold()}>"
    runs = [marked[first : first + size] for size in (3, 4) for first in range(len(marked) - size + 1)]
    features = [f"shape {shape}", f"word {marked}", *runs]
    return np.array([crc32(feature.encode(errors="replace")) % BUCKETS for feature in features], dtype=np.int64)
