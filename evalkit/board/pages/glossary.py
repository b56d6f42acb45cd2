"""What each status and mark means, in the words that the site and the paper use."""

from collections.abc import Iterable
from typing import NamedTuple

from evalkit.board.standings import Status


class StatusWords(NamedTuple):
    heading: str
    symbol: str  # so that colour is not all that tells the statuses apart
    meaning: str


STATUSES: dict[Status, StatusWords] = {
    "valid": StatusWords("Runs received", "✓", "These runs are valid and in time. Their scores are sealed."),
    "late": StatusWords("Late runs", "»", "These came after the deadline. They take no rank, and move no other run's."),
    "reported": StatusWords(
        "Reported elsewhere",
        "◇",
        "These figures are copied from publications. They were not scored here, so they have no interval and no rank.",
    ),
    "over the limit": StatusWords("Runs over the limit", "+", "The team had used up its runs, so these take no rank."),
    "withdrawn": StatusWords("Withdrawn runs", "↩", "These were taken back or replaced, and no longer count."),
    "duplicate": StatusWords("Duplicates", "=", "The same file was sent twice. It counts once."),
    "excluded": StatusWords("Excluded runs", "∅", "These had the answers, so their scores would mean nothing."),
    "invalid": StatusWords("Invalid runs", "×", "These could not be scored. They use up none of a team's runs."),
}

_MARKS = {
    "baseline": "The organisers' own run, bound by no limit or deadline",
    "transductive": "The system also looked at the unlabelled test inputs",
    "near copy": "It differs too little from another run to show figures of its own while the gold is hidden",
    "saw the gold": "The system learnt from labelled documents of the split that it predicts",
    "late": "Its source lists it as sent after the deadline",
}


def mark_meanings(marks: Iterable[str]) -> dict[str, str]:
    """Each distinct mark, with its meaning."""
    return {mark: _meaning(mark) for mark in marks}


def _meaning(mark: str) -> str:
    if mark.startswith("trained on "):
        return f"Its training documents were labelled with {mark.removeprefix('trained on ')}"
    if mark.endswith("added training documents"):
        return "The system also learnt from labelled documents that are not the task's"
    return _MARKS.get(mark, "Noted by the organisers")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
