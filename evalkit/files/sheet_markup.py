"""What a workbook's XML says and its values do not: formulas without values, leading zeros, merged cells in .ods."""

import posixpath
import re
from dataclasses import dataclass, field

from evalkit.errors import FileError
from evalkit.files.safe_xml import Element, parse_xml, tag_of
from evalkit.files.source import Source

MAX_CELLS = 30_000_000  # in the rectangle from A1 to the last filled cell, all of which is held in memory

Position = tuple[int, int]  # row and column, from 0

_FILLED = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass
class SheetMarkup:
    without_values: list[str] = field(default_factory=list)
    padded: dict[Position, int] = field(default_factory=dict)  # how many digits a number is shown with
    merged: list[tuple[Position, Position]] = field(default_factory=list)


def xlsx_markup(source: Source) -> dict[str, SheetMarkup]:
    """By the sheets' titles. A sheet is parsed here only if it has formulas, or the workbook a format such as 000."""
    members = source.members()
    workbook = parse_xml(members["xl/workbook.xml"])
    targets = {one.get("Id"): one.get("Target", "") for one in parse_xml(members["xl/_rels/workbook.xml.rels"])}
    widths = _padding_styles(members.get("xl/styles.xml"))
    # Programs that cannot calculate store 0 for every formula, and ask for a calculation on opening.
    zero_is_empty = any(one.get("fullCalcOnLoad") in ("1", "true") for one in workbook.iter("{*}calcPr"))
    markups = {}
    for sheet in workbook.iter("{*}sheet"):
        target = next((targets.get(value, "") for key, value in sheet.items() if key.endswith("}id")), "")
        member = members.get(posixpath.normpath(posixpath.join("xl", target)).lstrip("/"))
        if member is None:
            continue
        _check_extent(source.name, sheet.get("name", ""), member.data)
        if widths or _FORMULA.search(member.data):
            markups[sheet.get("name", "")] = _xlsx_cells(parse_xml(member), widths, zero_is_empty)
    return markups


def _padding_styles(styles: Source | None) -> dict[str, int]:
    if styles is None:
        return {}
    root = parse_xml(styles)
    codes = {one.get("numFmtId"): one.get("formatCode", "") for one in root.iter("{*}numFmt")}
    used = [codes.get(style.get("numFmtId"), "") for style in root.iterfind("{*}cellXfs/{*}xf")]
    return {str(number): len(code) for number, code in enumerate(used) if re.fullmatch("0{2,30}", code)}


def _xlsx_cells(root: Element, widths: dict[str, int], zero_is_empty: bool) -> SheetMarkup:
    markup = SheetMarkup()
    zeros, has_results = [], False
    for formula in root.iterfind("{*}sheetData/{*}row/{*}c/{*}f"):
        cell = formula.getparent()
        value = cell.findtext("{*}v")
        if value is None or (not value and cell.get("t") != "str"):
            markup.without_values.append(cell.get("r", "?"))
        elif value == "0":
            zeros.append(cell.get("r", "?"))
        else:
            has_results = True
    if zero_is_empty and not has_results:
        markup.without_values += zeros
    for cell in root.iter("{*}c") if widths else ():
        place = re.fullmatch(r"([A-Z]+)(\d+)", cell.get("r", ""))
        if place and cell.get("s") in widths and cell.get("t", "n") == "n":
            markup.padded[int(place[2]) - 1, _column_number(place[1]) - 1] = widths[cell.get("s")]
    return markup


def _check_extent(name: str, title: str, markup: bytes) -> None:
    columns, last_row = set(), b"0"
    for match in _FILLED.finditer(markup):
        columns.add(match[1])
        last_row = match[2]
    if int(last_row) * max((_column_number(letters.decode()) for letters in columns), default=0) > MAX_CELLS:
        cause = f'the sheet "{title}" is over the limit of {MAX_CELLS:,} cells'
        raise FileError.at(name, None, f"{cause}; delete stray cells far from the table, or save it as CSV")


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def ods_markup(source: Source) -> dict[str, SheetMarkup]:
    content = source.members()["content.xml"]
    if b"-spanned=" not in content.data and b":formula=" not in content.data:
        return {}
    return {table.get(f"{_TABLE}name", ""): _ods_cells(table) for table in parse_xml(content).iter(f"{_TABLE}table")}


def _ods_cells(table: Element) -> SheetMarkup:
    markup = SheetMarkup()
    row = 0
    for cells in table.iter(f"{_TABLE}table-row"):
        column = 0
        for cell in (child for child in cells if tag_of(child).endswith("table-cell")):
            last = (row + _count(cell, "rows-spanned") - 1, column + _count(cell, "columns-spanned") - 1)
            if last != (row, column):
                markup.merged.append(((row, column), last))
            if cell.get(f"{_TABLE}formula") and cell.get(_VALUE_TYPE) is None and len(cell) == 0:
                markup.without_values.append(f"row {row + 1}, column {column + 1}")
            column += _count(cell, "columns-repeated")
        row += _count(cells, "rows-repeated")
    return markup


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", "1"))
