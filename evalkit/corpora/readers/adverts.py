"""North Carolina adverts: catalogue records, whose values are aligned with the transcript."""

import re

from evalkit.corpora.align import Aligner
from evalkit.corpora.download import archive_files
from evalkit.corpora.readers.adverts_errata import corrected
from evalkit.corpora.readers.errata import at_version
from evalkit.corpora.splits import Splits, split_documents
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, Span

FIELDS = {
    "given_name": ["Slave name(s)"],
    "also_known_as": ["Slave alias"],
    "owner": ["Slaveholder"],
    "former_owner": ["Former slaveholder"],
    "name_of_contact": ["Person placing ad"],
    "destination": ["Presumed or intended destination"],
    "owner_address": ["Place of residence", "County of residence"],
}

_NUMBER_WORD = (
    "(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    "|(?:twen|thir|fou?r|fif|six|seven|eigh|nine)ty|hundred|thousand)"
)
_FIGURE = r"\d+(?:[,.]\d+)*"
_UNIT = r"(?:dollars?|dolls|dols|pounds?|shillings?|cents?|guineas?|pistoles?)\b"
_AMOUNT = re.compile(
    rf"[$£] ?{_FIGURE}(?: {_UNIT})?|\b{_FIGURE}[$£]"
    rf"|\b(?:{_FIGURE}|{_NUMBER_WORD}(?:[\s-]*(?:and\s+)?{_NUMBER_WORD})*)\s*(?:(?:silver|spanish|hard)\s+)?{_UNIT}",
    re.IGNORECASE,
)
_OFFER = re.compile(r"reward|\bgiven?\b|\bpay\b|\bpaid\b|receive|entitled|shall have", re.IGNORECASE)
_PROMISE = re.compile(
    r"reward|compensat|satisf|recompen|\bpaid\b|\bpay\b|will give|[$£]|dollar|pound|shilling", re.IGNORECASE
)


def read(task: Task, part: str) -> Splits:
    documents = {}
    for path, file in archive_files(task.corpus.sources["archive"]).items():
        if match := re.fullmatch(r"data/North Carolina/.*/(RAS_\d+)[^/]*\.txt", path):
            record = _fields(file.text())
            text = re.sub(r" *<BR> *", "\n", record.get("Transcript", ""), flags=re.IGNORECASE).strip()
            if text:
                documents[match[1]] = Document(match[1], text, answers=_answers(record, text))
    return at_version(task, split_documents(list(documents.values())), corrected)


def _fields(content: str) -> dict[str, str]:
    record: dict[str, str] = {}
    key = ""
    for line in re.split(r"\r?\n", content):
        name, colon, value = line.partition(": ")
        if key == "Transcript" and name != "Subject headings":
            record[key] += f"\n{line}"
        elif colon:
            key = name
            record[key] = value
    return record


def _answers(record: dict[str, str], text: str) -> dict[str, tuple[Span, ...]]:
    aligner = Aligner(text)
    answers = {}
    for attribute, fields in FIELDS.items():
        values = ";".join(record.get(field, "") for field in fields).split(";")
        answers[attribute] = aligner.find_all(values)
    answers["total_reward"] = reward(record.get("Headline", ""), text)
    return {attribute: spans for attribute, spans in answers.items() if spans is not None}


def reward(headline: str, text: str) -> tuple[Span, ...] | None:
    """The headline's amount or, without one, the only amount offered; no answer if nothing is promised; else None."""
    amounts = list(_AMOUNT.finditer(text))
    if headlined := {_squashed(amount) for amount in _AMOUNT.findall(headline)}:
        chosen = [amount for amount in amounts if _squashed(amount[0]) in headlined]
        chosen = chosen or [amount for amount in amounts if amount.start() == 0]  # the headline as it was printed
    else:
        chosen = [amount for amount in amounts if _OFFER.search(text, max(0, amount.start() - 80), amount.end() + 80)]
    if len({_squashed(amount[0]) for amount in chosen}) == 1:
        return (Span(chosen[0][0], chosen[0].start()),)
    return None if amounts or headlined or _PROMISE.search(text) else ()


def _squashed(amount: str) -> str:
    return re.sub(r"[\s,-]", "", amount).lower()
