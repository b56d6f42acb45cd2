"""Dates as catalogues write them, one by one and as a column."""

import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit import FileError
from evalkit.corpora.dates import NoDate, parse_date
from evalkit.corpora.user_files import Layout, read_collection
from evalkit.kinds.dating.labels import dated_documents
from evalkit.tasks.scale import Scale

SPELLINGS = {
    (1762, 1762): """1762.0 | circa 1762 | [ca. 1762] | c1762 | 1762 c. | um 1762 | vers 1762 | omstreeks 1762 | ±1762 |
        (1762?) | 1762~ | 1761 [i.e. 1762] | 17620514 | 1762-05 | 1762/05 | 1762-00-00 | 1762-05-XX |
        1762-05-14T09:30:00Z |
        5/14/1762 | 14.5.1762 | 14. 5. 1762 | 14-May-1762 | Friday, 14th of May, 1762 | Sept. 1762 | le 1er août 1762 |
        1 FÉVRIER 1762 | 14 mei 1762 | den 3den Maert 1762 | 3 mrt 1762 | 2. Jänner 1762 | 14 maggio 1762 |
        4 7bre 1762 |
        14.V.1762 | MDCCLXII | M.DCC.LXII. | mdcclxij | anno MDCCLXII | spring 1762 | 12-14 May 1762 | May-June 1762 |
        AD 1762 | 5/14/1762 12:00:00 AM | 1762 May 14 | late 1762 | 1762.""",
    (1760, 1769): "1760s | 1760's | 176- | [176-?] | 176? | 176u | 176X | années 1760 | 1760er Jahre | early 1760s",
    (1700, 1799): "17-- | [17--?] | 17uu | 17XX | 17?? | 1700s",
    (1701, 1800): """18th century | 18th c. | late 18th century | XVIIIe siècle | 18e eeuw | 18de eeuw | 18. Jh. |
        18. Jahrhundert | sec. XVIII | XVIII secolo | s. XVIII | [18th century?]""",
    (1701, 1900): "18th-19th century | XVIIIe-XIXe siècles",
    (1762, 1763): """1762/3 | 1762/63 | 1762–63 | 1762 or 1763 | 12 February 1762/3 | Dec 1762 - Jan 1763 | 1762-3 |
        Dec - Jan 1763 |
        1762-12-30/1763-01-02 | 30/12/1762 - 02/01/1763 | [1762,1763] | 1762?-1763? | MDCCLXII-MDCCLXIII""",
    (1762, 1768): """1762-1768 | c. 1762-68 | between 1762 and 1768 | entre 1762 et 1768 | tussen 1762 en 1768 |
        zwischen 1762 und 1768 | 1762 bis 1768 | [1762..1768] | 1762~/1768 | 1762-05-01 to 1768-01-01""",
    (1799, 1800): "1799/00 | 1799-1800",
    (1801, 1802): "1801/02",
    (-44, -44): "44 BC | 44 v. Chr. | -44",
    (-400, -351): "400-351 BCE | -400--351 | -400 to -351",
    NoDate.UNKNOWN: " | n.d. | [s.d.] | o.J. | z.j. | undated | ? | - | #N/A | NULL | senza data | uuuu",
    NoDate.PLACEHOLDER: "0 | 0.0 | -1 | -999 | 9999 | 0000-00-00 | 9999-12-31 | 00/00/0000 | 1899-12-30 | 1900-01-00",
    NoDate.OPEN: "before 1762 | [not after 1762] | après 1762 | 1762- | 1762/.. | ../1762",
    NoDate.UNREADABLE: """spring | 14/05/62 | 1768-1762 | 43831 | 1.762 | box 1762 | 14 floréal an VIII | 45/45/1762 |
        1762 (copy of 1801) | 1762-45 | TRUE | mid | c. -400 | 1762-13-45""",
}


@pytest.mark.parametrize("expected", SPELLINGS, ids=str)
def test_spellings(expected):
    read = {cell.strip(): parse_date(cell.strip()) for cell in SPELLINGS[expected].split("|")}
    assert {cell: date for cell, date in read.items() if date != expected} == {}


@given(st.dates(datetime.date(1000, 1, 1), datetime.date(2020, 1, 1)), st.sampled_from(["en", "fr", "nl", "de", "it"]))
def test_any_day_in_any_language(day, language):
    from babel.dates import format_date

    for length in ("full", "long", "medium"):
        assert parse_date(format_date(day, length, language)) == (day.year, day.year)


PIECES = [
    *"0123456789-/.,?[]()~ xuXcms²٣",
    "1850",
    "12",
    "March",
    " to ",
    "century",
    "th",
    "BC",
    "MD",
    "..",
    "ca",
    "T1:00",
]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join) | st.text(max_size=12))
def test_any_cell_is_years_in_order_or_a_cause(cell):
    date = parse_date(cell)
    assert isinstance(date, NoDate) or -10_000 < date[0] <= date[1] < 11_000


def years(periods=None, layout=None, **columns):
    rows = [dict(zip(columns, cells, strict=True)) | {"text": "Rain."} for cells in zip(*columns.values(), strict=True)]
    documents = dated_documents(read_collection(rows, layout or Layout()), periods)
    return [document.year or document.years for document in documents]


def test_columns_that_agree_give_the_narrower():
    assert years(date=["1801", "", ""], earliest=[1800, 1810, 1820], latest=[1805, 1812, None]) == [
        1801, (1810, 1812), None,
    ]  # fmt: skip
    assert years(year=[1801, ""], date=["Easter Monday", "2 May 1802"]) == [1801, 1802]
    assert years(year=[1801], earliest=[1800], latest=[1802], words=[250]) == [1801]
    assert years(year=[1801], month=[5], date=[14]) == [1801]


def test_other_columns_of_years_are_no_rivals():
    assert years(year=[1801, 1802], birth_year=[1760, 1770], scanned=["2019-01-02", "2019-01-03"]) == [1801, 1802]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"year": [1801, 1802], "date": ["1801-05-01", "1812-05-01"]}, ":2: the dates in year"),
        ({"date": ["2019-01-02", "2019-01-03"], "sent": [1801, 1802]}, "disagree"),
        ({"date": [1801, 1830], "earliest": [1800, 1810], "latest": [1802, 1812]}, "earliest and latest"),
        ({"year": [1801, 1802, 803]}, "lost a digit"),
        ({"year": [1801, 1802, 2803]}, "in the future"),
        ({"year": [21, 24]}, "lacks its century"),
        ({"date": ["14/05/62"]}, "lacks its century"),
        ({"date": ["18264"]}, "day number"),
        ({"date": [1821, "1904-12-28", "1905-01-03"]}, "the year 1824"),
        ({"date": ["", "n.d."]}, "no document has a date"),
    ],
)
def test_refusals(columns, cause):
    with pytest.raises(FileError, match=cause):
        years(**columns)


def test_the_chosen_column_settles_it():
    assert years(layout=Layout(year_column="Sent"), date=["2019-01-02"], Sent=[1801]) == [1801]


def test_early_corpora_are_no_slips():
    assert years(year=[790, 950, 1100, 1300]) == [790, 950, 1100, 1300]
    assert years(year=[-400, -350, -200]) == [-400, -350, -200]
    assert years(year=[1500, 1510, "AD 800"]) == [1500, 1510, 800]


def test_a_programs_default_day_is_a_date_only_among_its_like():
    assert years(date=["1801-02-03", "1970-01-01"]) == [1801, None]
    assert years(date=["1899-02-03", "1900-01-01"]) == [1899, 1900]


def test_periods():
    periods = Scale.of_periods({"Early": (1800, 1849), "Late": (1850, 1899)})
    assert years(periods, year=[1801, "", ""], period=["early", "late", ""]) == [1801, (1850, 1899), None]


def test_a_models_years_are_gold_only_where_checked():
    model = {"year": [1700] * 3, "earliest": [1690] * 3, "latest": [1710] * 3}
    review = {"checked_date": ["c. 1801", "", ""], "checked": ["yes", "yes", "no"]}
    assert years(**model, **review) == [1801, 1700, None]
    prefixed = {f"predicted_{name}": cells for name, cells in model.items()}
    assert years(**prefixed, **review, year=[1750, 1751, 1752]) == [1801, 1700, 1752]
    with pytest.raises(FileError, match="a model's predictions"):
        years(layout=Layout(year_column="predicted_year"), **prefixed)
