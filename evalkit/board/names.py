"""Names that participants choose: how they are shown, when two are the same, and how they stand in a path."""

import re
import unicodedata
from functools import lru_cache

from evalkit.errors import UsageError, quoted

LONGEST = 100

_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in Indic scripts
# Letters and marks that draw nothing, though Unicode does not class them as formatting.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def shown(name: str) -> str:
    """A name on one line, without control or invisible characters."""
    spaced = " ".join(_BLANK.sub("", name).split())
    kept = [letter for letter in spaced if letter in _JOINERS or unicodedata.category(letter) not in ("Cc", "Cf", "Cs")]
    return " ".join("".join(kept).split())


@lru_cache(maxsize=4096)
def team_key(team: str) -> str:
    """Equal for names that differ only by case, spacing, Unicode form or invisible characters."""
    visible = re.sub(f"[{_JOINERS}]", "", shown(team))
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


def checked_name(name: str, what: str) -> str:
    """A new team's or run's name as it will be shown."""
    if any(unicodedata.category(letter) == "Cc" and not letter.isspace() for letter in name):
        raise UsageError(f"The {what} {quoted(shown(name))} holds control characters; type it again.")
    if len(shown(name)) > LONGEST:
        raise UsageError(f"The {what} {quoted(shown(name))} is over the limit of {LONGEST} characters.")
    if name and not team_key(name):
        raise UsageError(f"The {what} has no visible character; type it again.")
    return shown(name)


def slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "-", plain)[:40].strip("-") or "run"
