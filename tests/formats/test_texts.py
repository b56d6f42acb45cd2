"""Files that are one text each, and folders of them."""

import io
import shutil
import zipfile
from pathlib import Path

import pytest
from support import write

from evalkit import FileError
from evalkit.corpora.user_files import Layout, read_collection


def read(path, **layout):
    return read_collection(path, Layout(**layout), find_labels=True)


def one(name, content):
    (entry,) = read(write(name, content)).entries
    return entry


def tei(body, header=""):
    return f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader>{header}</teiHeader><text><body>{body}</body></text></TEI>'


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def docx(body):
    return zipped(**{"word/document.xml": f'<w:document xmlns:w="urn:w"><w:body>{body}</w:body></w:document>'})


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<head>Log</head><p>Fog<note>sic</note>,\n   then<lb/>rain.</p>", "Log\nFog, then\nrain."),
        ('<p>har-\n <lb break="no"/> bour <fw>12</fw>wa<pb/>ll</p>', "harbour wall"),
        ("<p><choice>\n<sic>teh</sic>\n<corr>the</corr>\n</choice> <app><rdg>a</rdg><lem>b</lem></app></p>", "the b"),
        ("<p><subst><del>oak</del><add>elm</add></subst><space/><c>s</c>pars<!-- check --></p>", "elm spars"),
    ],
)
def test_tei_text(body, text):
    assert one("a.xml", tei(body)).text == text


@pytest.mark.parametrize(
    ("header", "date"),
    [
        ('<correspAction type="received"><date when="1802"/></correspAction>'
         '<correspAction type="sent"><date when="1801-12-30"/></correspAction>', "1801-12-30"),
        ('<origin><origDate notBefore="1801" notAfter="1805">early</origDate></origin>', "1801 to 1805"),
        ('<creation><date notAfter="1805"/></creation>', "before 1805"),
        ('<publicationStmt><date when="2019"/></publicationStmt><sourceDesc><date>1950</date></sourceDesc>', ""),
    ],
)  # fmt: skip
def test_tei_date(header, date):
    assert one("a.xml", tei("<p>Fog.</p>", header)).fields["year"] == date


def test_a_tei_corpus_has_several_documents():
    entries = read(write("all.xml", f"<teiCorpus>{tei('Fog.')}{tei('Rain.')}</teiCorpus>")).entries
    assert [(entry.id, entry.text) for entry in entries] == [("all.xml#1", "Fog."), ("all.xml#2", "Rain.")]


@pytest.mark.parametrize(
    "declaration", ['[<!ENTITY e SYSTEM "secret.txt">]', '[<!ENTITY e "x">]', 'SYSTEM "secret.dtd"']
)
def test_xml_loads_no_entity(declaration):
    write("secret.txt", "Hidden")
    write("secret.dtd", '<!ENTITY e "Hidden">')
    with pytest.raises(FileError, match="never loaded"):
        one("a.xml", f"<!DOCTYPE TEI {declaration}>" + tei("<p>&e;</p>"))


def page(content):
    return f"<PcGts><Page>{content}</Page></PcGts>"


def line(text, more=""):
    return f"<TextLine {more}><TextEquiv><Unicode>{text}</Unicode></TextEquiv></TextLine>"


def test_page_xml():
    order = '<RegionRefIndexed index="10" regionRef="t"/><RegionRefIndexed index="9" regionRef="r"/>'
    lines = line("two", 'custom="readingOrder {index:1;}"') + line("one", 'custom="readingOrder {index:0;}"')
    content = (
        f"<ReadingOrder><OrderedGroup>{order}</OrderedGroup></ReadingOrder>"
        f'<TextRegion id="x">{line("last")}</TextRegion>'
        f'<TableRegion id="t"><TableCell>{line("three")}</TableCell></TableRegion>'
        f'<TextRegion id="r">{lines}<TextEquiv><Unicode>one two</Unicode></TextEquiv></TextRegion>'
    )
    assert one("a.xml", page(content)).text == "one\ntwo\nthree\nlast"


def test_alto():
    halves = [
        f'<String CONTENT="{half}" SUBS_TYPE="HypPart{n}" SUBS_CONTENT="ferry"/>' for n, half in [(1, "fer"), (2, "ry")]
    ]
    lines = [
        f'<String CONTENT="The"/><SP/>{halves[0]}<HYP CONTENT="-"/>',
        f'{halves[1]}<SP/><String CONTENT="wait"/><HYP CONTENT="¬"/>',
        '<String CONTENT="ed"/><String CONTENT="long."/>',
    ]
    content = "".join(f"<TextLine>{one}</TextLine>" for one in lines)
    assert one("a.xml", f"<alto>{content}</alto>").text == "The ferry\nwait-\ned long."


def test_word():
    body = (
        "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>Fo</w:t></w:r><w:ins><w:r><w:t>g</w:t></w:r></w:ins>"
        "<w:del><w:r><w:delText>e</w:delText><w:br/></w:r></w:del><w:r><w:instrText>PAGE</w:instrText></w:r></w:p>"
        "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>Rain</w:t><w:tab/><w:t>too</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    )
    assert one("a.docx", docx(body)).text == "Fog\nRain\ttoo"


@pytest.mark.parametrize(
    "text", ["<illegible> came in.", '["Tern"] came in.', "Rain, text, fog\nand, so, on\n", "O O\n", ""]
)
def test_a_text_is_not_taken_for_another_format(text):
    assert one("a.txt", text).text == text


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("a.csv", b"%PDF-1.7\n", "a PDF"),
        ("a.doc", rb"{\rtf1 text}", "RTF"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "Word 97"),
        ("a.xls", "<html><table><tr><td>text", "HTML"),
        ("a.odt", zipped(**{"mimetype": "text", "content.xml": "<a/>"}), "OpenDocument"),
        ("a.xml", "<ead><text>Fog</text></ead>", "root <ead>"),
        ("a.png", b"\x89PNG\r\n", "an image"),
        ("a.db", b"SQLite format 3\0", "SQLite"),
    ],
)
def test_another_format_is_refused_as_what_it_is(name, content, what):
    with pytest.raises(FileError, match=f"this is .*{what}"):
        one(name, content)


@pytest.mark.parametrize("as_zip", [False, True])
def test_a_folder_accounts_for_every_file(as_zip):
    files = {
        "a.txt": "Fog.", "b.docx": docx("<w:p><w:t>Rain.</w:t></w:p>"), "e.bin": b"\1\2",
        "x/page/c.xml": page(f"<TextRegion>{line('Ice.')}</TextRegion>"),
        "x/alto/c.xml": "<alto/>", "x/mets.xml": "<mets/>", "d.pdf": "%PDF-1.7", "README.txt": "About.",
        "years.csv": "file,Year\na,1801\nb.docx,1802\nc.jpg,1803\n",
    }  # fmt: skip
    for name, content in files.items():
        write(f"texts/{name}", content)
    collection = read(shutil.make_archive("texts", "zip", ".", "texts") if as_zip else "texts")
    assert [(entry.text, entry.columns["Year"]) for entry in collection.entries] == [
        ("Fog.", "1801"), ("Rain.", "1802"), ("Ice.", "1803"),
    ]  # fmt: skip
    unread = {Path(place.file).name for places in collection.account.unread.places.values() for place in places}
    assert unread == {"c.xml", "mets.xml", "d.pdf", "README.txt", "e.bin"} and collection.account.files == len(files)


def test_a_row_for_a_file_that_is_not_read_says_why():
    write("texts/a.txt", "Fog.")
    write("texts/b.pdf", "%PDF-1.7")
    with pytest.raises(FileError, match=r'no text for "b.pdf" \(texts/b.pdf is not read: a PDF'):
        read("texts", labels=write("texts/years.txt", "id\tyear\na\t1801\nb.pdf\t1802\n"))


def test_a_folder_of_tables():
    write("parts/train.csv", "text\nFog.\n")
    write("parts/test.jsonl", [{"text": "Rain."}])
    entries = read("parts", split_column="source_file").entries
    assert [(entry.id, entry.fields["split"]) for entry in entries] == [("test-1", "test"), ("train-1", "train")]
