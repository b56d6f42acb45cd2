"""Dates as catalogues write them, read as the first and the last year that they allow."""

import re
from enum import Enum
from functools import lru_cache

from evalkit.corpora import date_words as words

YearSpan = tuple[int, int]


class NoDate(Enum):
    """Why a cell gives no years. The value is the cause in the account."""

    UNKNOWN = "No date, so kept without gold"
    PLACEHOLDER = "A placeholder for a date, so kept without gold"
    OPEN = "A date with an open end, so kept without gold"
    UNREADABLE = "Not a date"


ERA = re.compile(r"(?i)(?<![a-z])(?:(b\.? ?c\.?(?: ?e\.?)?|v\. ?chr\.?|av\. j\.?-c\.?)|a\.? ?d\.?|c\.?e\.?)(?![a-z])")

_PLACEHOLDER = re.compile(
    r"(-?0+|-1|-9+|9{4,8})(\.0+)?|(0000|9999|0001)-\d\d-\d\d.*|\d\d?[-/.]\d\d?[-/.](0000|9999|0001)|"
    r"(1899-12-30|1900-01-00|00?[-/.]0?1[-/.]1900|0?1/00?/1900)( 00:00(:00)?)?"
)
_TIME = re.compile(r"[t ]\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?( ?(z|utc|gmt|[-+]\d\d(:?\d\d)?))?|(?<=-\d\d)z")
_EDTF = re.compile(r"[\[{]?[-\dxs~%?/.,]{4,60}[\]}]?")
_ROMAN = re.compile(r"m{0,2}(cm|cd|d?c{0,4})(xc|xl|l?x{0,4})(ix|iv|v?i{0,4})")
_NUMERALS = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100, "d": 500, "m": 1000}
_ORDINAL = r"(?:st|nd|rd|th|eme|er|me|ste|sten|de|den|ten|te|e|o|°)"
_NTH = rf"(\d\d?|[ivx]+?) ?{_ORDINAL}?\.?"
_CENTURIES = rf"{_NTH}(?: ?(?:[-/]|\b(?:{words.UNTIL})\b) ?{_NTH})?"
_CENTURY = re.compile(rf"{_CENTURIES}[ -]?(?:{words.CENTURY})\.?|(?:sec|secolo|saec|s)\.? ?{_CENTURIES}")
_DECADE = re.compile(r"(\d{2,3}0) ?(?:['’]?s|er)|(\d{3})[-u_x?*.]")
_HUNDRED = re.compile(r"(\d\d)[-u_x?*.]{2}")
_SEPARATOR = re.compile(rf"[-/,;&]|\.\.|(?<= )(?:{words.UNTIL})(?= )")
_OVER_NEW_YEAR = re.compile(r"\b(d[ei][cz]|nov)(?:(?!\d{4}).)*\b(jan|gen|feb|fev)")  # December to January 1763
_NOISE = re.compile(rf"(?<![a-z.])(?:{words.ABOUT}|jahre)(?![a-z])\.?|[\[\]()<>?~±]")
_PARTS = re.compile(rf"\b(?:{words.PART}|the|des|du|(?:first|second|1st|2nd|last) (?:half|quarter))\b(?: of)?[ -]?")


@lru_cache(maxsize=1 << 16)
def parse_date(cell: str) -> YearSpan | NoDate:
    """An approximate or doubtful year is that year. The 19th century is 1801 to 1900, and 18-- is 1800 to 1899."""
    if len(cell) > 120:
        return NoDate.UNREADABLE
    text = words.plain(cell)
    if _PLACEHOLDER.fullmatch(text):
        return NoDate.PLACEHOLDER
    if match := re.fullmatch(r"(-?[0-9]{1,4})(?:[.,]0{1,2})?|([0-9]{4})-[01][0-9]-[0-3][0-9]", text):
        return (int(match[1] or match[2]),) * 2
    if match := re.fullmatch(r"(-[0-9]{1,4})(?:-| to )(-?[0-9]{1,4})", text):
        return (int(match[1]), int(match[2])) if int(match[1]) <= int(match[2]) else NoDate.UNREADABLE
    if re.fullmatch(words.UNKNOWN, re.sub(r"[\W_]", "", text)):
        return NoDate.UNKNOWN
    if _is_open(text):
        return NoDate.OPEN
    years = _in_an_era(text) or _catalogued(_TIME.sub("", text)) or _extended(text)
    return years if years and years[0] <= years[1] else NoDate.UNREADABLE


def _is_open(text: str) -> bool:
    bare = text.strip("[]()? ")
    if re.fullmatch(r"\d{4}(-\d\d){0,2} ?(-|/|/?\.\.)|(\.\./?|/|[<>]) ?\d{4}(-\d\d){0,2}", bare):
        return not text.endswith("?]")
    return bool(re.match(rf"({words.OPEN})\b", bare)) and len(re.findall(r"\d{3,4}", bare)) == 1


def _in_an_era(text: str) -> YearSpan | None:
    """A year before Christ is negative, and there is no year 0."""
    if not (era := ERA.search(text)):
        return None
    rest = _NOISE.sub("", ERA.sub("", text)).strip()
    if match := re.fullmatch(r"(\d{1,4})(?: ?- ?(\d{1,4}))?", rest):
        sign = -1 if era[1] else 1
        return sign * int(match[1]), sign * int(match[2] or match[1])
    return None if era[1] else _catalogued(rest)


def _catalogued(text: str) -> YearSpan | None:
    if correction := re.search(r"\b(?:i\. ?e\.?|recte|vielmehr) ([^\])]+)", text):
        text = correction[1]
    if match := _CENTURY.fullmatch(re.sub(r"[\[\]()?]|^(c|ca|circa)\b\.?", "", _PARTS.sub("", text)).strip()):
        numbers = [_number(one) for one in match.groups() if one]
        return (100 * numbers[0] - 99, 100 * numbers[-1]) if all(0 < number <= 21 for number in numbers) else None
    if re.fullmatch(r"[mdclxvij. ]+", text) and (year := _roman_year(text)):  # before C is taken for circa
        return year, year
    text = re.sub(r"(?<!\d)(\d{3})\?|(?<!\d)(\d\d)\?\?", lambda match: f"{match[1] or match[2]}xx"[:4], text)
    text = re.sub(r"(?<=\d) ?(?:c|ca)\b\.?", "", text)
    text = re.sub(rf"\b(?:les |de |gli )?(?:{words.DECADE}) (\d{{3}}0)\b", r"\1s", text)
    text = " ".join(_NOISE.sub("", _PARTS.sub("", text)).split())
    years = _single(text) or _range(re.sub(rf"^({words.BETWEEN}) ", "", text))
    return (years[0] - 1, years[1]) if years and _OVER_NEW_YEAR.search(text) else years


def _single(text: str) -> YearSpan | None:
    """One date, decade or hundred years. The 1800s may be either, and are read as the wider."""
    text = text.strip(" ,")
    if match := _DECADE.fullmatch(text):
        first = int(match[1]) if match[1] else 10 * int(match[2])
        return first, first + (99 if match[1] and first % 100 == 0 else 9)
    if match := _HUNDRED.fullmatch(text):
        return 100 * int(match[1]), 100 * int(match[1]) + 99
    if match := re.fullmatch(r"(\d{4})(0\d|1[0-2])([0-2]\d|3[01])|(\d{4})\.?", text):
        return (int(match[1] or match[4]),) * 2
    if match := re.fullmatch(r"(\d{4}) ?([-/.]) ?(\d\d?)", text):
        return _month_or_range(int(match[1]), match[2], match[3])
    if re.search(r"\d{4} ?[-/] ?\d\d?$", text) or re.fullmatch(r"\d[.,]\d{3}|- ?\d+", text):
        return None  # 12 February 1721/2 is a range, and 1.850 may be a number
    years, small = _years_in(text)
    return (years[0],) * 2 if len(years) == 1 and small is not None else None


def _month_or_range(year: int, mark: str, digits: str) -> YearSpan | None:
    """1802-04 is April, as in ISO 8601. 1801/02 is a range, as is 1811-13."""
    last = _completed(year, digits)
    if 1 <= int(digits) <= 12 and not (mark == "/" and last == year + 1) and not (len(digits) == 1 and last > year):
        return year, year
    if mark != "." and (int(digits) > year % 10 ** len(digits) or last - year <= 10):
        return year, last
    return (year, year) if int(digits) <= 12 or 21 <= int(digits) <= 24 else None  # EDTF's seasons


def _completed(year: int, digits: str) -> int:
    """The first year from `year` on that ends in these digits."""
    unit: int = 10 ** len(digits)
    return year + (int(digits) - year) % unit


def _years_in(text: str) -> tuple[list[int], list[int] | None]:
    """The years and the small numbers of a date. The latter are None where it has anything else."""
    years, small = [], []
    for token in re.findall(r"\d+|[a-z]+|[^-/., ']", re.sub(rf"(?<=\d){_ORDINAL}(?![a-z])", "", text)):
        if re.fullmatch(r"[0-9]{3,4}", token):
            years.append(int(token))
        elif re.fullmatch(r"[0-9]{1,2}", token) and int(token) <= 31:
            small.append(int(token))
        elif year := _roman_year(token):
            years.append(year)
        elif not (token in ("xx", "uu") or 0 < _number(token) <= 31 or words.is_part_of_a_date(token)):
            return [], None
    has_words = bool(re.search("[a-z]", text))
    is_a_day = len(small) <= 2 and (has_words or min(small, default=0) <= 12)
    return years, small if is_a_day else None


def _range(text: str) -> YearSpan | None:
    """Two dates. The first may leave its year to the second, and the second may give only its last digits."""
    for mark in _SEPARATOR.finditer(text):
        left, right = text[: mark.start()].strip(), text[mark.end() :].strip()
        first, last = _single(left), _single(right)
        if first and last:
            return first[0], last[1]
        if first and re.search(r"\d{4}$", left) and re.fullmatch(r"[0-9]{1,2}", right):
            year = _completed(first[0], right)
            return (first[0], year) if year // 100 == first[0] // 100 or year - first[0] <= 10 else None
        if last and mark[0] not in "/," and _is_without_year(left):
            return last
    return None


def _is_without_year(text: str) -> bool:
    years, small = _years_in(text)
    return bool(text) and not years and small is not None


def _number(token: str) -> int:
    """The value of digits or a Roman numeral, or else 0."""
    if re.fullmatch(r"[0-9]+", token):
        return int(token)
    if not _ROMAN.fullmatch(token):
        return 0
    values = [_NUMERALS[letter] for letter in token]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=False))


def _roman_year(text: str) -> int | None:
    """As title pages print it: M.DC.XLIIII. or mdcviij."""
    letters = re.sub(r"[. ]", "", text).replace("j", "i")
    year = _number(letters) if len(letters) > 1 and letters not in ("mm", "mi") and letters.startswith("m") else 0
    return year or None


def _extended(text: str) -> YearSpan | None:
    """The Library of Congress's Extended Date/Time Format, for its sets, masks and qualifiers."""
    if not _EDTF.fullmatch(text) or re.search(r"^/|/$|\.\.(?!\d)|(?<!\d)\.\.|^[-x]", text.strip("[]{}")):
        return None
    from edtf import parse_edtf

    try:
        date = parse_edtf(text.upper())
        return int(date.lower_strict().tm_year), int(date.upper_strict().tm_year)
    except Exception:  # besides its own error, it raises whatever an impossible date leads to
        return None
