"""Formats that are not read: what each is, and what to do."""

import re

from evalkit.corpora.formats.input_file import InputFile
from evalkit.files.workbooks import COMPOUND_FILE

_TO_TEXT = "save its text as .txt or .docx"
_TO_TABLE = "save the table as CSV or .xlsx"
_TRANSCRIBE = "transcribe it, and give the text, PAGE XML or ALTO"
_UNPACK = "unpack it, and give the folder"

_BY_BYTES = [
    (rb"%PDF-", "a PDF", _TO_TEXT),
    (rb"\{\\rtf", "rich text (RTF)", _TO_TEXT),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|\0\0\0\x0cjP|RIFF.{4}WEBP", "an image", _TRANSCRIBE),
    (rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]", "an archive other than zip", _UNPACK),
    (rb"\x09[\0\x02\x04].\0", "a sheet of Excel 4 or older", _TO_TABLE),
    (rb"SQLite format 3\0", "an SQLite database", _TO_TABLE),
    (rb".{4}Standard (Jet|ACE) DB", "an Access database", _TO_TABLE),
    (rb"ARROW1|FEA1", "an Arrow file", "save the table as Parquet or CSV"),
    (rb"\x80[\x02-\x05]", "a Python pickle", _TO_TABLE),
    (rb"\$FL[23]@|<stata_dta>|RD[XA][23]\n", "the data file of a statistics program", _TO_TABLE),
]
_BY_MEMBER = [
    ("ppt/presentation.xml", "a PowerPoint file", _TO_TEXT),
    ("xl/workbook.bin", "a binary workbook (.xlsb)", _TO_TABLE),
    ("META-INF/container.xml", "an EPUB", _TO_TEXT),
    ("Index/Document.iwa", "a Pages or Numbers file", "export it as .docx or .xlsx"),
]
_BY_SUFFIX = {
    ".spacy": ("spaCy's binary format", "write each document's Doc.to_json() on a line"),
    ".conllu": ("CoNLL-U without a column of IOB tags", "give the tags a column of their own"),
    ".ann": ("a brat file without its text", "give the folder that holds both"),
    ".md": ("Markdown", "save it as .txt"),
    ".tex": ("LaTeX", _TO_TEXT),
    ".yaml": ("YAML", "save it as JSON"),
    ".yml": ("YAML", "save it as JSON"),
    ".rds": ("the data file of a statistics program", _TO_TABLE),
    ".dta": ("the data file of a statistics program", _TO_TABLE),
}
_HTML = re.compile(r"(?is)\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!DOCTYPE html|html|head\b|table\b)")


def binary_format(file: InputFile) -> tuple[str, str] | None:
    """What the file is and the fix, where its first bytes tell. No reader need look at it."""
    for pattern, what, fix in _BY_BYTES:
        if re.match(pattern, file.head, re.DOTALL):
            return what, fix
    if file.suffix != ".txt" and _HTML.match(file.opening):
        return "a web page (HTML)", f"{_TO_TEXT}, or {_TO_TABLE}"
    return None


def other_format(file: InputFile) -> tuple[str, str] | None:
    """The same for a file that no reader has recognised."""
    if file.head.startswith(COMPOUND_FILE):
        return "a Word 97-2003 file, or an Office file with a password", "save it as .docx or .xlsx, without a password"
    for member, what, fix in _BY_MEMBER:
        if member in file.member_names:
            return what, fix
    if "[Content_Types].xml" in file.member_names:
        return "an Office file with parts in unusual places", "save it again as .docx or .xlsx"
    if "mimetype" in file.member_names and "content.xml" in file.member_names:
        return "an OpenDocument text or presentation", _TO_TEXT
    if tag := file.root_tag:
        return f"XML with the root <{tag}>", "the XML that is read is TEI, PAGE and ALTO"
    if file.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[file.suffix]
    if re.match(r'(?i)("TOKEN"[\t,;]"|TOKEN[,;])NE-', file.opening):
        return "HIPE's TSV as a spreadsheet saves it", "save it with tabs and without quoting"
    if re.search(r"(?m)^#FORMAT=WebAnno TSV", file.opening[:100]):
        return "WebAnno TSV", "export it from INCEpTION as CoNLL 2002"
    return None
