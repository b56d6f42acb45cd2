"""SQuAD JSON: articles, their paragraphs, and the questions asked of each."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.corpora.squad import Question, read_squad
from evalkit.files.cells import key_of

NAME = "SQuAD"


class AskedText(NamedTuple):
    line: int | None
    text: str
    questions: Iterable[Question]
    columns: dict[str, str]


def recognises(file: InputFile) -> bool:
    opening = file.opening.lstrip()
    has_articles = opening.startswith("{") and '"data"' in opening and '"paragraphs"' in opening
    return has_articles and ('"qas"' in opening or b'"qas"' in file.source.data)


def read(file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    squad = read_squad(file.source, file.encoding)
    articles = squad.data if squad else []
    passages = []
    for article in articles:
        is_group = article.title is not None and len(article.paragraphs) > 1 and len(articles) > 9
        columns = {"group": str(article.title)} if is_group else {}
        passages += [AskedText(None, one.context, one.qas, columns) for one in article.paragraphs]
    return documents_of(file.name, passages, intake)


def documents_of(name: str, passages: Iterable[AskedText], intake: Intake) -> Iterator[SourceDocument]:
    """A document for each text. A question's attribute is the end of an id such as `d1:place`, or else its wording."""
    documents: dict[tuple[str, str], SourceDocument] = {}
    for line, text, questions, columns in passages:
        owners = {str(question.id).rpartition(":")[0] for question in questions}
        owner = owners.pop() if len(owners) == 1 else ""
        if (owner, text) not in documents:
            number = intake.count()
            fields = {key_of(header): value for header, value in columns.items()}
            shown = {"id": owner or number, "text": text, **columns}
            documents[owner, text] = SourceDocument(name, line, shown["id"], text, {**fields, "answers": {}}, shown)
        answers = documents[owner, text].fields["answers"]
        for question in questions:
            attribute = key_of(str(question.id).rpartition(":")[2] if ":" in str(question.id) else question.question)
            intake.questions.setdefault(attribute, question.question)
            if question.answers is not None:
                spans = [{"text": answer.text, "start": answer.answer_start} for answer in question.answers]
                answers.setdefault(attribute, []).extend(spans)
    return iter(documents.values())
