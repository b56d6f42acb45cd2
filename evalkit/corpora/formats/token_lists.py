"""IOB as Hugging Face keeps it: a record with a list of `tokens` and a list of their tags."""

from collections.abc import Iterator

from evalkit.corpora.formats.iob import TAG, Token, tagged_text
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.corpora.formats.records import RecordStream, document_of, without
from evalkit.errors import quoted

NAME = "IOB"

_TAGS = ("ner_tags", "tags", "labels")


def recognises(records: RecordStream) -> bool:
    first = records.sample[0] if records.sample else {}
    return "text" not in first and "tokens" in first and any(key in first for key in _TAGS)


def read(records: RecordStream, intake: Intake) -> Iterator[SourceDocument]:
    key = intake.layout.tag_column or next(key for key in _TAGS if key in records.sample[0])
    for placed in records:
        words, tags = placed.record.get("tokens"), placed.record.get(key)
        if not isinstance(words, list) or not isinstance(tags, list) or len(words) != len(tags):
            intake.fault(placed.file, placed.line, f'"tokens" and {quoted(key)} must be lists of the same length')
        elif wrong := [tag for tag in tags if not (isinstance(tag, str) and TAG.fullmatch(tag))]:
            cause = f"{quoted(wrong[0])} is not a tag such as O or B-PER"
            intake.fault(placed.file, placed.line, f"{cause}; where tags are numbers, write their names in their place")
        else:
            text, spans = tagged_text([Token(str(word), tag) for word, tag in zip(words, tags, strict=True)])
            rest = without(placed, ["tokens", key])
            if document := document_of(rest._replace(record=rest.record | {"text": text}), intake):
                yield document._replace(spans=spans)
