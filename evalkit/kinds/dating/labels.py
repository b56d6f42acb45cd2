"""From a user's columns to the years of each document."""

from evalkit.corpora.user_files import Collection
from evalkit.errors import Fault, FileError, quoted
from evalkit.kinds.labels import group_of, with_text
from evalkit.tasks.document import Document
from evalkit.tasks.scale import Scale, parse_range, parse_year


def dated_documents(collection: Collection, periods: Scale | None = None) -> list[Document]:
    """A date is a year, a whole date, a range such as 1901-1905, `earliest` and `latest`, or one of the `periods`."""
    entries, documents, faults = with_text(collection), [], []
    if not any({"year", "earliest", "label", "period"} & entry.fields.keys() for entry in entries):
        raise FileError.at(
            collection.name,
            None,
            'there is no "year" column; name it with --year-column, or give a table with --labels',
        )
    for entry in entries:
        fields = entry.fields
        value = next((fields[key] for key in ("year", "period", "label") if fields.get(key) not in (None, "")), "")
        first, last = parse_year(fields.get("earliest")), parse_year(fields.get("latest"))
        if periods and not periods.is_years and (code := periods.code(value)) is not None:
            first, last = periods.span(code)
        elif value != "":
            first, last = parse_range(value) or (parse_year(value),) * 2
        if first is None or last is None or not first <= last <= 2999:
            shown = "an empty cell" if value == "" else quoted(value)
            faults.append(
                Fault(
                    entry.file,
                    entry.line,
                    f"{shown} is not a date; give a year (1901), a date (1901-05-17) or a range (1901-1905)",
                )
            )
        elif first == last:
            documents.append(Document(entry.id, entry.text, first, group=group_of(entry)))
        else:
            documents.append(Document(entry.id, entry.text, earliest=first, latest=last, group=group_of(entry)))
    if faults:
        raise FileError(faults)
    return documents
