"""Texts as passages for the tagger, with the tags that their gold gives."""

from collections.abc import Sequence

import torch

from evalkit.baselines.qa.frozen.network import TAGS, UNKNOWN, Passage
from evalkit.baselines.qa.frozen.words import Words
from evalkit.baselines.qa.windows import stretches
from evalkit.corpora.align import Aligner
from evalkit.tasks.document import Document

LENGTH = 400  # words
OVERLAP = 40


def passages_of(words: Words, vectors: torch.Tensor, tags: torch.Tensor | None = None) -> list[Passage]:
    gaps = words.gaps()
    parts = [slice(first, stop) for first, stop in stretches(len(words), LENGTH, OVERLAP)]
    return [Passage(words.forms[p], gaps[p], vectors[p], None if tags is None else tags[p]) for p in parts]


def joined(parts: Sequence[torch.Tensor]) -> torch.Tensor:
    """A row for each word of a text, from its passages' rows. Each passage gives its half of an overlap."""
    half = OVERLAP // 2
    rows = [parts[0]]
    for part in parts[1:]:
        rows[-1] = rows[-1][:-half]
        rows.append(part[half:])
    return torch.cat(rows)


def gold_tags(document: Document, words: Words, attributes: Sequence[str]) -> torch.Tensor:
    """[word, attribute, tag]. A value counts at each place where its words stand, since any of them would be right."""
    tags = torch.zeros(len(words), len(attributes), TAGS, dtype=torch.int8)
    answers = document.answers or {}
    aligner = Aligner(document.text)
    for number, attribute in enumerate(attributes):
        spans = answers.get(attribute, ())
        marked = [(span.start, span.start + len(span.text)) for span in spans if span.start is not None]
        others = [place for span in spans for place in aligner.occurrences(span.text)]
        for start, end in marked + others:
            inside = words.covering(start, end)
            if inside and not tags[inside.start : inside.stop, number].any():
                tags[inside[0], number, 0] = 1
                tags[inside[-1], number, 1] = 1
                tags[inside.start : inside.stop, number, 2] = 1
        if attribute not in answers or (spans and not tags[:, number].any()):
            tags[:, number] = UNKNOWN
    return tags
