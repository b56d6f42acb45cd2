"""Splitting by group, so that no document and no reprint of it is on both sides."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from evalkit.corpora.duplicates import clusters
from evalkit.tasks.document import Document, hashed

SHARES = {"train": 60.0, "dev": 10.0, "test": 30.0}

Splits = dict[str, list[Document]]


def split_documents(documents: Sequence[Document], shares: Mapping[str, float] = SHARES) -> Splits:
    """Give each group, in hash order, to the split that is furthest below its share.

    Documents without a group are grouped with their near-duplicates.
    """
    documents = sorted(documents, key=lambda document: hashed(document.id))
    cluster_of = _clusters_by_id(documents)
    groups: dict[str, list[Document]] = defaultdict(list)
    leaders: dict[int, str] = {}
    for document in documents:
        key = document.group or leaders.setdefault(cluster_of[document.id], document.id)
        groups[key].append(document if key == document.group_key else replace(document, group=key))
    splits: Splits = {name: [] for name in shares}
    for key in sorted(groups, key=hashed):
        sizes = {name: len(split) for name, split in splits.items()}
        splits[neediest(sizes, shares)] += groups[key]
    return _without_repeats(splits, cluster_of)


def neediest(sizes: Mapping[str, int], shares: Mapping[str, float]) -> str:
    """The split that is furthest below its share. Of equals, the one with the largest share."""
    return min(shares, key=lambda name: (sizes[name] / shares[name], -shares[name]))


def without_repeats(splits: Splits) -> Splits:
    """Drop from each split what repeats a text of an earlier one. Ids must differ across the splits."""
    documents = [document for split in splits.values() for document in split]
    return _without_repeats(splits, _clusters_by_id(documents))


def _clusters_by_id(documents: Sequence[Document]) -> dict[str, int]:
    """The built-in tasks' splits are pinned, and keep the records of one formula together."""
    numbers = clusters([document.text for document in documents], formulae=False)
    return {document.id: number for document, number in zip(documents, numbers, strict=True)}


def _without_repeats(splits: Splits, cluster_of: dict[str, int]) -> Splits:
    owner: dict[int, str] = {}
    kept = {}
    for name, split in splits.items():
        own = [document for document in split if owner.setdefault(cluster_of[document.id], name) == name]
        kept[name] = sorted(own, key=lambda document: hashed(document.id))
    return kept


def few_shot(documents: Sequence[Document], size: int | None, seed: int) -> tuple[list[Document], list[Document]]:
    """`size` documents, and the rest. For one seed the subsets are nested: 8 in 16 in 25."""
    if size is None:
        return list(documents), []
    ordered = sorted(documents, key=lambda document: hashed(f"{seed}:{document.id}"))
    return ordered[:size], ordered[size:]


def folds(documents: Sequence[Document], count: int, seed: int = 0) -> list[int]:
    """Each document's fold. Whole groups are dealt out in the order of their dates, so that folds are alike."""
    dates = {document.group_key: document.years or (0, 0) for document in documents}
    ordered = sorted(dates, key=lambda key: (dates[key], hashed(f"{seed}:{key}")))
    fold_of = {key: number % count for number, key in enumerate(ordered)}
    return [fold_of[document.group_key] for document in documents]


def passage(document: Document, shortest: int = 70, longest: int = 600, seed: int = 0) -> str:
    """A run of words from anywhere in the text. The default lengths, log-uniform, are those of letters."""
    words, digest = document.text.split(" "), hashed(f"{seed}:{document.id}")
    length = round(shortest * (longest / shortest) ** (int(digest[:4], 16) / 0xFFFF))
    start = int(digest[4:12], 16) % max(len(words) - length + 1, 1)
    return " ".join(words[start : start + length])


def opaque_id(text: str) -> str:
    """An id that depends on the text alone: it tells nothing, and outlives a correction of the gold."""
    return "d" + hashed(text)[:15]
