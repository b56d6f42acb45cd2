"""The ids that participants see. A user's own often hold the year, or the answer."""

from collections import Counter
from collections.abc import Mapping, Sequence

from evalkit.authoring.earlier import Placed
from evalkit.corpora.splits import opaque_id
from evalkit.tasks.document import Document, encode_documents, hashed


def opaque_ids(documents: Sequence[Document], kept: Mapping[str, str], placed: Sequence[Placed]) -> dict[str, str]:
    """By source id: the id that a document has `kept`, or else one made of its text alone, which no other has had."""
    ids = dict(kept)
    used = {one.document.id for one in placed}
    copies = Counter[str]()
    for document in _in_secret_order([document for document in documents if document.id not in ids]):
        while (key := opaque_id(document.text + "\0" * copies[document.text])) in used:
            copies[document.text] += 1
        used.add(key)
        ids[document.id] = key
    return ids


def _in_secret_order(documents: list[Document]) -> list[Document]:
    """Copies of one text are numbered, and anyone can work the numbers out. They must not follow the source's order."""
    counts = Counter(document.text for document in documents)
    single = [document for document in documents if counts[document.text] == 1]
    repeated = [document for document in documents if counts[document.text] > 1]
    if repeated:
        secret = hashed(encode_documents(sorted(documents, key=lambda document: document.id)).decode())
        repeated.sort(key=lambda document: hashed(secret + document.id))
    return single + repeated
