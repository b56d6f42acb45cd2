"""Times as people write them: always with a zone."""

import re
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from evalkit.errors import UsageError


def parse_time(text: str, *, last_instant: bool = False) -> datetime:
    """A date, a time and a zone. With `last_instant`, a day or a minute counts to its end, as a deadline's does."""
    match = re.fullmatch(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?)? *(\S+)", text.strip())
    try:
        if not match:
            raise ValueError
        day, minute, second, zone = match.groups()
        usual_minute, usual_second = ("23:59", ":59.999999") if last_instant else ("00:00", "")
        local = f"{day}T{minute or usual_minute}{second or usual_second}"
        if zone[0] in "+-" or zone == "Z":
            return datetime.fromisoformat(local + zone).astimezone(UTC)
        where = timezone(timedelta(hours=-12)) if zone.lower() == "aoe" else ZoneInfo(zone)
        return datetime.fromisoformat(local).replace(tzinfo=where).astimezone(UTC)
    except (ValueError, LookupError, OSError, OverflowError):
        raise ValueError(
            f'"{text}" is not a time with a zone, such as "2027-03-01 23:59 AoE" (or UTC, +01:00, Europe/Rome)'
        ) from None


def moment_of(time: str | datetime | None) -> datetime:
    """A time that a user gives, or now."""
    try:
        return datetime.now(UTC) if time is None else parse_time(str(time))
    except ValueError as error:
        raise UsageError(f"{error}.") from None
