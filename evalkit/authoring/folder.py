"""Writing a task's folder: its splits with their digests, its definition, schemas and card."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

import msgspec

from evalkit.corpora.splits import Splits
from evalkit.files.stored import write_stored
from evalkit.files.write import write_file
from evalkit.submissions.schema import submission_schema
from evalkit.tasks.definition import CARD, DEFINITION, Corpus, Part, Task, TaskDefinition
from evalkit.tasks.document import encode_documents


def write_folder(
    folder: Path,
    corpus: Corpus,
    parts: Splits,
    card: str,
    tasks: dict[str, TaskDefinition] | None = None,
    absent: Mapping[str, Part] | None = None,
) -> None:
    """`tasks` stand in place of the corpus's own. The `absent` parts are declared, and have no file."""
    digests = {}
    for name, documents in parts.items():
        data = encode_documents(documents)
        write_file(folder / "splits" / f"{name}.jsonl", data)
        digests[name] = Part(len(documents), sha256(data).hexdigest())
    corpus = msgspec.structs.replace(corpus, parts=digests | dict(absent or {}), tasks=tasks or corpus.tasks)
    write_stored(folder / DEFINITION, corpus)
    write_file(folder / CARD, card)
    for name, definition in corpus.tasks.items():
        write_stored(folder / f"{name}.schema.json", submission_schema(Task(name, definition, corpus, folder)))
