"""Invented tables, and the steps that the tests of campaigns share."""

import csv
import json
import random
from pathlib import Path

from support import CAMPAIGN, cli

import evalkit

KEEPER = CAMPAIGN / "keeper/keeper.csv"
PLACE = ("--kind", "qa", "--question", "place=Where?")

_SYLLABLES = [first + second for first in "bdfgklmnprstv" for second in "aeiou"]


def nonsense(dice, words):
    return " ".join("".join(dice.choices(_SYLLABLES, k=3)) for _ in range(words))


def invented(count=60, seed=0, splits=None):
    """Rows in the order of time, with no two texts alike. Each id holds its year, and each text its place."""
    dice = random.Random(seed)
    rows = []
    for number in range(count):
        year = 1800 + number * 100 // count
        place = nonsense(dice, 1).capitalize()
        text = f"{nonsense(dice, 6)} at {place} {nonsense(dice, 6)}"
        row = {"id": f"src-{year}-{number}", "year": str(year), "text": text, "place": place}
        row |= {"owner": f"owner-{nonsense(dice, 2)}", "ink": dice.choice(["brown", "black"])}
        rows.append(row | ({"split": splits[number % len(splits)]} if splits else {}))
    return rows


def table(rows, path="table.csv"):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def new(rows, *options, name="diary", kind="dating", code=0):
    """A kind among the options comes later, and wins."""
    return cli("task", "new", f"private/{name}", "--from", table(rows), "--kind", kind, *options, code=code)


def add(name, *options, code=0):
    return cli("task", "add", "private/diary", name, *options, code=code)


def release(*options, name="diary", code=0):
    return cli("task", "release", f"private/{name}", "-o", "release", *options, code=code)


def refused(result):
    """The message of a command that was run with `code=None`. A wrong call and a bad file have different codes."""
    assert result.exit_code in (1, 2), result.output
    return result.stderr


def task(name="diary"):
    return evalkit.get_task(name, "private")


def split(name, of="diary"):
    return evalkit.load_split(task(of), name)


def places(folder="private/diary"):
    """Each text's part and id."""
    found = {}
    for path in Path(folder).glob("splits/*.jsonl"):
        found |= {line["text"]: (path.stem, line["id"]) for line in lines(path)}
    return found


def lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]
