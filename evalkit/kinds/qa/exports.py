"""Answers in other tools' formats."""

import html
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from evalkit.corpora.brat import encode_annotations
from evalkit.corpora.squad import encode_squad
from evalkit.corpora.values import ValueFinder
from evalkit.errors import quoted, some
from evalkit.files.render import render
from evalkit.kinds.exports import Exports, JsonObject
from evalkit.kinds.items import AnyItems
from evalkit.kinds.qa.cells import NO_GOLD, is_in_place
from evalkit.kinds.qa.labels import WITHOUT_GOLD
from evalkit.notices import notify
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, Span, hashed
from evalkit.tasks.submission import Prediction, as_number


class QaExports(Exports):
    formats = (*Exports.formats, "squad", "brat")

    def encode(self, task: Task, documents: Sequence[Document], format: str, model: str | None = None) -> bytes:
        if format == "squad":
            return encode_squad(list(documents), task.questions)
        if format in ("brat", "label-studio"):
            documents = _with_offsets(documents)
        if format == "brat":
            return _zipped(self._brat_files(task, documents))
        return super().encode(task, documents, format, model)

    def gold_table(self, task: Task, documents: Sequence[Document]) -> str:
        rows = [[d.id, d.text, *(_cell(d, name) for name in task.questions)] for d in documents]
        return render(["id", "text", *task.questions], rows, "tsv")

    def predicted(self, items: AnyItems, values: Sequence[object], given: Sequence[Prediction]) -> list[Document]:
        """A question that the run passes over is shown as unanswered."""
        starts = {prediction.id: prediction.start for prediction in given}
        answers: dict[str, dict[str, tuple[Span, ...]]] = {}
        for key, document, value in zip(items.ids, items.documents, values, strict=True):
            texts = [str(text) for text in (value if isinstance(value, tuple) else [value]) if text]
            attribute = key.removeprefix(f"{document.id}:")
            answers.setdefault(document.id, {})[attribute] = _predicted_spans(texts, starts.get(key))
        documents = {document.id: document for document in items.documents}
        return [msgspec.structs.replace(document, answers=answers[key]) for key, document in documents.items()]

    def in_words(self, document: Document) -> str:
        described = []
        for name, spans in (document.answers or {}).items():
            values = [f"{quoted(span.text)} at {span.start}" for span in spans[:3]] + ["..."] * (len(spans) > 3)
            described.append(f"{name}: {', '.join(values) or 'no answer'}")
        return "; ".join(described)

    def tally(self, documents: Sequence[Document]) -> dict[str, int]:
        """The spans of each attribute."""
        counts: Counter[str] = Counter()
        for document in documents:
            counts.update({name: len(spans) for name, spans in (document.answers or {}).items()})
        return dict(counts)

    def label_studio_controls(self, task: Task) -> str:
        labels = "".join(f'<Label value="{html.escape(name)}"/>' for name in task.questions)
        return f'<Labels name="label" toName="text">{labels}</Labels>'

    def label_studio_results(self, document: Document) -> list[JsonObject]:
        results: list[JsonObject] = []
        for number, (name, span) in enumerate(_marks(document), 1):
            start = span.start or 0
            value = {"start": start, "end": start + len(span.text), "text": span.text, "labels": [name]}
            results.append(
                {"id": f"s{number}", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
            )
        return results

    def side_columns(self, task: Task, document: Document) -> dict[str, str]:
        """An annotation tool cannot tell a question without gold from one without an answer."""
        lacking = [name for name in task.questions if document.answers is not None and name not in document.answers]
        return super().side_columns(task, document) | ({WITHOUT_GOLD: " ".join(lacking)} if lacking else {})

    def _brat_files(self, task: Task, documents: Sequence[Document]) -> dict[str, bytes]:
        types = "\n".join(task.questions)
        overlap = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
        files = {
            "annotation.conf": f"[entities]\n{types}\n\n[relations]\n{overlap}\n\n[events]\n\n[attributes]\n".encode()
        }
        rows = []
        spellings = Counter(document.id.casefold() for document in documents)
        for document in documents:
            name = _file_name(document.id, is_unique=spellings[document.id.casefold()] == 1)
            files[f"{name}.txt"] = document.text.encode()
            if document.answers is not None:
                files[f"{name}.ann"] = encode_annotations(_marks(document)).encode()
            rows.append({"file": name, "exported_id": document.id} | self.side_columns(task, document))
        return files | {"documents.jsonl": msgspec.json.Encoder().encode_lines(rows)}


def _cell(document: Document, attribute: str) -> str:
    spans = (document.answers or {}).get(attribute)
    return NO_GOLD if spans is None else "; ".join(span.text for span in spans)


def _marks(document: Document) -> Iterator[tuple[str, Span]]:
    return ((name, span) for name, spans in (document.answers or {}).items() for span in spans)


def _predicted_spans(texts: list[str], start: object) -> tuple[Span, ...]:
    starts = [as_number(one) for one in (start if isinstance(start, list) else [start])]
    if len(starts) != len(texts):
        return tuple(map(Span, texts))
    return tuple(Span(text, int(at) if at.is_integer() else None) for text, at in zip(texts, starts, strict=True))


def _with_offsets(documents: Sequence[Document]) -> list[Document]:
    """An answer without offsets is looked for. A question none of whose answers is in the text gets no marks."""
    placed, lost = [], []
    for document in documents:
        finder = ValueFinder(document.text)
        answers = {}
        for name, spans in (document.answers or {}).items():
            found = [span if is_in_place(span, document.text) else finder.find(span.text, span.start) for span in spans]
            if None in found:
                lost.append(f"{document.id}:{name}")
            if any(found) or not found:
                answers[name] = tuple(filter(None, found))
        placed.append(document if document.answers is None else msgspec.structs.replace(document, answers=answers))
    if lost:
        notify(f"{len(lost):,} questions have an answer that is not in the text, and cannot be marked ({some(lost)}).")
    return placed


def _file_name(key: str, is_unique: bool) -> str:
    """The id, where it is a name that every file system and brat's addresses take as it is."""
    is_plain = re.fullmatch(r"[A-Za-z0-9][\w-]{0,99}", key, re.ASCII)
    if is_plain and is_unique and not re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d|read.*|licen.e|copying", key):
        return key
    return f"d-{re.sub('[^A-Za-z0-9]+', '_', key)[:60].strip('_')}-{hashed(key)[:12]}"


def _zipped(files: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)  # with no date, so always the same
    return content.getvalue()
