"""Wills of the Dutch East India Company: brat files, some of them labelled twice."""

import re
from collections import defaultdict

from msgspec.structs import replace

from evalkit.corpora.brat import Entity, answers_of, read_entities
from evalkit.corpora.download import archive_files
from evalkit.corpora.readers.errata import at_version
from evalkit.corpora.splits import Splits, split_documents
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, Span

# An entity answers an attribute if its type, its role or its legal status is one of these.
MARKS = {
    "testator": {"Testator", "Testator_Beneficiary"},
    "beneficiary": {"Beneficiary", "Testator_Beneficiary"},
    "witness": {"Witness"},
    "notary": {"Notary", "Acting_Notary"},
    "enslaved_person": {"Enslaved"},
    "freed_person": {"Freed"},
    "place": {"Place"},
    "organization": {"Organization"},
}
WITHOUT_GOLD = {"organization"}  # from version 2: the annotators never agree on it

_IN_PIECES = re.compile(r"^(T\w+\t\S+) (\d+ \d+(?:;\d+ \d+)+)\t(.*)", re.MULTILINE)


def read(task: Task, part: str) -> Splits:
    files = archive_files(task.corpus.sources["archive"])
    pages: dict[str, list[Document]] = defaultdict(list)  # annotator A first
    for path, file in files.items():
        match = re.fullmatch(r"(data/annotated_data/\w/(.+))\.txt", path)
        if not match or not (text := file.text()).strip():
            continue
        source = files[f"{match[1]}.ann"]
        annotations = source.text() if task.definition.version == "1" else longest_pieces(source.text(), text)
        pages[match[2]].append(_page(match[2], text, read_entities(source.name, annotations, text)))
    splits = at_version(task, split_documents([copies[0] for copies in pages.values()]), _without_unreliable)
    twice = [copies for _, copies in sorted(pages.items()) if len(copies) > 1]
    splits["labelled-first"] = [copies[0] for copies in twice]
    splits["labelled-second"] = [copies[1] for copies in twice]
    return splits


def _page(name: str, text: str, entities: list[Entity]) -> Document:
    spans: dict[str, list[Span | None]] = {attribute: [] for attribute in MARKS}
    for entity in entities:
        given = {entity.type, entity.attributes.get("Role"), entity.attributes.get("LegalStatus")}
        for attribute, marks in MARKS.items():
            if marks & given:
                spans[attribute].append(entity.span)
    return Document(name, text, group=name.split("_")[2], answers=answers_of(spans))


def longest_pieces(annotations: str, text: str) -> str:
    """The annotations, with each span that other words interrupt cut down to its longest unbroken piece."""

    def shortened(line: re.Match[str]) -> str:
        offsets = [int(offset) for offset in re.split("[ ;]", line[2])]
        fragments = list(zip(offsets[::2], offsets[1::2], strict=True))
        if " ".join(text[start:end] for start, end in fragments).split() != line[3].split():
            return line[0]  # its offsets are wrong, so it is found by its words
        start, end = max(_pieces(fragments, text), key=lambda piece: piece[1] - piece[0])
        return f"{line[1]} {start} {end}\t{' '.join(text[start:end].split())}"

    return _IN_PIECES.sub(shortened, annotations)


def _pieces(fragments: list[tuple[int, int]], text: str) -> list[tuple[int, int]]:
    """The fragments, joined wherever no letter or digit stands between them."""
    pieces: list[tuple[int, int]] = []
    for start, end in sorted(fragments):
        if pieces and not any(map(str.isalnum, text[pieces[-1][1] : start])):
            pieces[-1] = (pieces[-1][0], max(pieces[-1][1], end))
        else:
            pieces.append((start, end))
    return pieces


def _without_unreliable(page: Document) -> Document:
    answers = page.answers or {}
    return replace(page, answers={name: spans for name, spans in answers.items() if name not in WITHOUT_GOLD})
