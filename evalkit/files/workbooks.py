"""The sheets of a workbook (.xlsx, .xls or .ods), as a person sees them."""

import io
from typing import NamedTuple

from evalkit.errors import EvalkitError, FileError, some
from evalkit.files.cells import Row, cell_text
from evalkit.files.source import Source

COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # Office's container before 2007
_STREAMS = ("Workbook", "WORKBOOK", "Book", "BOOK")  # in it, the name of Excel's part
_ODS = b"application/vnd.oasis.opendocument.spreadsheet"


class Sheet(NamedTuple):
    """`faults` matter only if the sheet is used."""

    title: str
    rows: list[Row]
    is_hidden: bool
    faults: list[str]


def is_workbook(source: Source) -> bool:
    if source.data.startswith(COMPOUND_FILE):
        return any(name.encode("utf-16-le") + b"\0\0" in source.data for name in _STREAMS)
    return source.is_workbook or _is_ods(source)


def _is_ods(source: Source) -> bool:
    if not source.is_zip:
        return False
    with source.archive() as archive:
        names = {"mimetype", "META-INF/manifest.xml"}.intersection(archive.namelist())
        return "content.xml" in archive.namelist() and any(_ODS in archive.open(name).read(4000) for name in names)


def read_sheets(source: Source) -> list[Sheet]:
    """Every sheet that has rows. A merged cell gives its value to each cell that it covers."""
    try:
        return _sheets(source)
    except (EvalkitError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic of the library's Rust code is no Exception
        cause = f"the workbook is damaged or has a password ({error}); save it again"
        raise FileError.at(source.name, None, cause) from None


def _sheets(source: Source) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    from evalkit.files.sheet_markup import SheetMarkup, ods_markup, xlsx_markup

    is_ods = _is_ods(source)
    markups = ods_markup(source) if is_ods else xlsx_markup(source) if source.is_zip else {}
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
    sheets = []
    for listed in workbook.sheets_metadata:
        if listed.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_name(listed.name, load_merged_cells=not is_ods)
        markup = markups.get(listed.name) or SheetMarkup()
        grid = [list(map(_shown, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
        for (row, column), digits in markup.padded.items():
            if row < len(grid) and column < len(grid[row]) and grid[row][column].isdecimal():
                grid[row][column] = grid[row][column].zfill(digits)
        for first, last in markup.merged if is_ods else sheet.merged_cell_ranges:
            _fill(grid, first, last)
        rows = [Row(line, cells) for line, cells in enumerate(grid, 1) if any(map(str.strip, cells))]
        if rows:
            is_hidden = listed.visible != SheetVisibleEnum.Visible
            sheets.append(Sheet(listed.name, rows, is_hidden, _faults(markup.without_values)))
    return sheets


def _shown(value: object) -> str:
    if type(value) is str:
        return value
    if isinstance(value, bool):
        return str(value).upper()
    return cell_text(getattr(value, "value", value))  # an error's value is its text, such as #N/A


def _fill(grid: list[list[str]], first: tuple[int, int], last: tuple[int, int]) -> None:
    top, left = first
    if top >= len(grid) or left >= len(grid[top]):
        return
    if sum(map(bool, grid[top])) == 1 and last[1] > left:
        return  # a title across the table
    for cells in grid[top : last[0] + 1]:
        for column in range(left, min(last[1] + 1, len(cells))):
            cells[column] = grid[top][left]


def _faults(without_values: list[str]) -> list[str]:
    if not without_values:
        return []
    cells = some(without_values, 8)
    return [f"the formulas in {cells} have no saved values; open the workbook in a spreadsheet program and save it"]
