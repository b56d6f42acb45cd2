"""Amounts and ages as numbers: "Twenty Dollars" is 20."""

import re
from functools import lru_cache

from text_to_num import alpha2digit

from evalkit.files.tables import key_of

LANGUAGES = ("en", "fr", "nl", "de", "it", "es", "pt")  # whose number words are read

_ASKS_FOR_A_NUMBER = re.compile(
    r"(?<![^_])(age|amount|price|reward|sum|wages?|how_(much|many|old)|combien|âge|montant|prix|hoeveel|hoe_oud|leeftijd"
    r"|bedrag|wie_(viel|viele|alt)|betrag|quant[aeio]|età)(?![^_])"
)
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*(?:st|nd|rd|th|er|ère|ème|ste|de|e)?")
_UNITS_FIRST = re.compile(r"\b([1-9])[ -]and[ -]([2-9])0\b", re.IGNORECASE)  # five and twenty
_FRACTION = re.compile(r"[¼-¾⅐-⅞]|\b(half|quarter|demie?|halve|halb\w*|mezz[oa]|dozen|score)\b", re.IGNORECASE)


@lru_cache
def asks_for_a_number(attribute: str, question: str) -> bool:
    return bool(_ASKS_FOR_A_NUMBER.search(key_of(f"{attribute} {question}")))


@lru_cache(4096)
def number_in(words: str, language: str) -> int | float | None:
    """The one number in the words. None where there is none, or there are several, as in "20 or 25"."""
    language = language.partition("-")[0]
    if language in LANGUAGES:
        words = alpha2digit(" ".join(words.replace("ſ", "s").split()), language, 0)
    found = _DIGITS.findall(_UNITS_FIRST.sub(r"\2\1", words))
    if len(found) != 1 or _FRACTION.search(words):
        return None
    thousands, point = (",", ".") if language == "en" else (".", ",")
    if not re.fullmatch(rf"(\d{{1,15}}|\d{{1,3}}(\{thousands}\d{{3}}){{1,4}})(\{point}\d\d?)?", found[0]):
        return None
    number = float(found[0].replace(thousands, "").replace(point, "."))
    return int(number) if number.is_integer() else number
