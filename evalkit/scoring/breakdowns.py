"""The parts of a test set that any kind can be scored by: length, group and metadata."""

import numpy as np

from evalkit.errors import unknown
from evalkit.files.tables import key_of
from evalkit.kinds.items import AnyItems
from evalkit.metrics.base import Array
from evalkit.metrics.breakdown import numbered

LENGTH_BINS = 4
NO_VALUE = "(none)"


def bins_by(name: str, items: AnyItems, others: list[str]) -> tuple[list[str], Array]:
    """The names of the bins, and each item's bin. `others` are the breakdowns that the kind has itself."""
    has_texts = any(document.text for document in items.documents)
    if name == "length" and has_texts:
        return _by_length([document.text for document in items.documents])
    columns = {key_of(column): column for document in items.documents for column in document.metadata or ()}
    if name == "group":
        keys = items.groups
    elif column := columns.get(key_of(name)):
        keys = [(document.metadata or {}).get(column) or NO_VALUE for document in items.documents]
    else:
        known = [*others, *(["length"] if has_texts else []), "group", *columns.values()]
        raise unknown(f"breakdown of {items.name} by", name, known)
    names = sorted(set(keys))
    return names, numbered(keys, names)


def _by_length(texts: list[str]) -> tuple[list[str], Array]:
    """Quartiles of the documents' lengths in words."""
    words = {text: len(text.split()) for text in set(texts)}
    ordered = sorted(words.values())
    firsts = sorted({ordered[n * len(ordered) // LENGTH_BINS] for n in range(LENGTH_BINS)})
    stops = [*firsts[1:], ordered[-1] + 1]
    names = [f"{first}-{stop - 1} words" for first, stop in zip(firsts, stops, strict=True)]
    return names, np.searchsorted(firsts, [words[text] for text in texts], "right") - 1
