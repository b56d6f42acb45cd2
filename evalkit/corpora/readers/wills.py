"""Wills of the Dutch East India Company: brat files, some of them labelled twice."""

import re
from collections import defaultdict

from evalkit.corpora.brat import Entity, answers_of, read_entities
from evalkit.corpora.download import archive_files
from evalkit.corpora.splits import Splits, split_documents
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document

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


def read(task: Task, part: str) -> Splits:
    files = archive_files(task.corpus.sources["archive"])
    pages: dict[str, list[Document]] = defaultdict(list)  # annotator A first
    for path, file in files.items():
        if match := re.fullmatch(r"(data/annotated_data/\w/(.+))\.txt", path):
            text, annotations = file.text(), files[f"{match[1]}.ann"]
            if text.strip():
                pages[match[2]].append(_page(match[2], text, read_entities(annotations.name, annotations.text(), text)))
    twice = [versions for _, versions in sorted(pages.items()) if len(versions) > 1]
    return split_documents([versions[0] for versions in pages.values()]) | {
        "labelled-first": [versions[0] for versions in twice],
        "labelled-second": [versions[1] for versions in twice],
    }


def _page(name: str, text: str, entities: list[Entity]) -> Document:
    spans = {
        attribute: [
            e.span for e in entities if marks & {e.type, e.attributes.get("Role"), e.attributes.get("LegalStatus")}
        ]
        for attribute, marks in MARKS.items()
    }
    return Document(name, text, group=name.split("_")[2], answers=answers_of(spans))
