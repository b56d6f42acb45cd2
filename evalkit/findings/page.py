"""The review page: one file that holds the table, and the scripts with which it is checked."""

from hashlib import sha256

import msgspec
from markupsafe import Markup

from evalkit.corpora.dates import parse_date
from evalkit.corpora.layout import COLUMNS
from evalkit.files.pages import render_page
from evalkit.files.tables import key_of
from evalkit.findings.table import FoundTable
from evalkit.kinds.checks import CHECKED


def review_page(table: FoundTable, made_by: str, warning: str) -> str:
    header = table.header()
    text_at = header.index(table.text_column)
    date_at = _date_column(table.layout.hers)
    documents = []
    for one, cells in table.documents("input"):
        cells[text_at] = one.held.text  # the offsets are into this
        document = {"id": one.held.id, "cells": cells, "order": one.check_order, "was": one.checks[CHECKED]}
        document["finding"] = msgspec.Raw(one.finding or b"null")
        document["year"] = None if date_at is None else _year(str(cells[date_at]))
        documents.append(document)
    data = msgspec.json.encode(
        {
            "header": header,
            "hers": len(table.layout.hers),
            "textAt": text_at,
            "titles": table.layout.titles,
            "settings": table.columns.page_settings(),
            "documents": documents,
        }
    )
    return render_page(
        "review/page.html",
        title="Check what the model found",
        made_by=made_by,
        caveat=table.columns.caveat(),
        warning=warning,
        script=table.columns.script,
        key=sha256(data).hexdigest()[:16],
        data=Markup(data.decode().replace("<", "\\u003c")),  # so that no text can end the script that holds it
    )


def _date_column(titles: list[str]) -> int | None:
    keys = [key_of(title) for title in titles]
    exact = [n for n, key in enumerate(keys) if key in COLUMNS["year"]]
    partly = [n for n, key in enumerate(keys) if set(key.split("_")) & set(COLUMNS["year"])]
    return next(iter(exact + partly), None)


def _year(cell: str) -> int | None:
    years = parse_date(cell)
    return sum(years) // 2 if isinstance(years, tuple) else None
