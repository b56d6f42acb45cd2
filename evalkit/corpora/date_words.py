"""The words of a catalogue's dates, in English, French, Dutch, German and Italian, without case or accents."""

import re
from functools import cache
from unicodedata import normalize

LOCALES = ("en", "fr", "nl", "de", "de_AT", "it")

ABOUT = r"circa|ca|c|approx\w*|about|around|probably|possibly|vers|env|environ|omstreeks|omstr|rond|um|etwa|wohl|verso"
PART = r"early|mid|middle|late|debut|milieu|fin|begin|midden|eind|anfang|mitte|ende|inizio|meta|fine|end|beginning"
CENTURY = r"century|centuries|cent|c|siecles?|s|eeuw|jahrhunderts?|jahrh|jhdt?|jh|secolo|sec|saec"
DECADE = r"annees|jaren|anni"
BETWEEN = r"between|from|entre|de|du|tussen|van|zwischen|von|tra|fra|dal"
UNTIL = r"to|till|until|and|or|a|au|et|ou|tot|en|of|bis|und|oder|al|e|o"
OPEN = r"(not )?(before|after)|since|by|pre|post|ante|avant|apres|voor|na|vor|nach|prima|dopo|terminus"
UNKNOWN = (
    r"nd|sd|sa|oj|od|zj|zd|na|nan|nat|null|none|nodate|undated|notdated|unknown|dateunknown|unk|missing|sansdate|"
    r"nondate|inconnue?|ongedateerd|onbekend|zonderdatum|zonderjaar|undatiert|unbekannt|ohnedatum|ohnejahr|senzadata|"
    r"sconosciut[ao]|sineanno|sinedie|x+|u+|"
)

_FILLERS = {"of", "the", "in", "le", "l", "en", "den", "de", "du", "am", "im", "il", "del", "di", "anno", "ao", "year"}
_SEASONS = {
    "spring", "summer", "autumn", "fall", "winter", "printemps", "ete", "automne", "hiver", "lente", "voorjaar",
    "zomer", "herfst", "najaar", "fruhling", "fruhjahr", "sommer", "herbst", "primavera", "estate", "autunno",
    "inverno",
}  # fmt: skip
_OLD_MONTHS = {"maert", "meert", "mey", "maij", "hornung", "bre", "ber", "xbre", "xber"}  # 7bre is September


def plain(text: str) -> str:
    text = re.sub(r"[\u0300-\u036f]", "", normalize("NFKD", text.casefold()))
    return " ".join(re.sub(r"[‐-―−]", "-", text).split())


def is_part_of_a_date(word: str) -> bool:
    """A month or a weekday, whole or cut short; a season; or a word such as `of`."""
    if word in _FILLERS or word in _SEASONS or word in _OLD_MONTHS:
        return True
    return word in _calendar_words()


@cache
def _calendar_words() -> set[str]:
    from babel.dates import get_day_names, get_month_names

    words = set()
    for locale in LOCALES:
        for name in [*get_month_names(locale=locale).values(), *get_day_names(locale=locale).values()]:
            words |= {plain(name)[:length] for length in range(3, len(name) + 1)}
        words |= {plain(name).rstrip(".") for name in get_month_names("abbreviated", locale=locale).values()}
    return words
