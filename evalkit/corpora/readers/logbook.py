"""An invented harbour's logbook, made from sentence patterns, so that attribute QA can be tried with no download."""

import re
from collections.abc import Sequence
from random import Random

from evalkit.corpora.splits import Splits, opaque_id
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, Span

CLERKS = {"train": range(12), "dev": range(12, 15), "test": range(15, 25)}
ENTRIES = 12  # of each clerk

# A field in lower case is an answer. One in capitals is filled in the same way, and is none.
ARRIVALS = [
    "The {RIG} {ship} came in from {port}, under {master}.",
    "Arrived, the {ship}, {master} master, {DAYS} days out of {port}.",
    "{master} brought the {RIG} {ship} alongside at {DAYS} o'clock.",
    "From {port}, the {RIG} {ship}, Capt. {master}.",
    "The {ship} anchored in the road, having left {port} {DAYS} days since.",
    "Entered inwards: {ship}, {master}, {port}.",
    "Towed in by {MASTER}, the {RIG} {ship} of {port}, whose master is {master}.",
    "{port} has sent us the {ship} again, now commanded by {master}.",
    "Capt. {master} reports his {RIG}, the {ship}, bound for {PORT}.",
    "In place of {MASTER}, {master} has the {ship}, which is just in from {port}.",
    "A {RIG} from {port} made fast at the steps, and proved to be the {ship}.",
    "The {SHIP} being still at {PORT}, her berth went to the {ship}, {master}.",
]
CARGOES = [
    "She carries {cargo}.",
    "Laden with {cargo} and {cargo}.",
    "In her hold are {cargo}, {cargo} and some {cargo}.",
    "Landed {DAYS} tons of {cargo}.",
    "She is in ballast.",
    "She has no {CARGO} this voyage, only {cargo}.",
    "Her {cargo} took some water, but the {cargo} did not.",
    "She comes empty, to load {CARGO}.",
]
REMARKS = [
    "She spoke the {SHIP} off {PORT}.",
    "{MASTER} went out as pilot.",
    "No word yet of the {SHIP}, Capt. {MASTER}.",
    "The price of {CARGO} has risen at {PORT}.",
    "Letters from {PORT} were left with {MASTER}.",
    "Wind fresh from the west for {DAYS} hours.",
    "{MASTER} paid {DAYS} shillings in dues for the {SHIP}.",
    "Fog until {DAYS}, and the {SHIP} could not sail.",
]
_HEADS = "Al Bran Cor Dun El Far Gal Har Is Kel Lor Mar Nor Or Pen Ros Sel Tar Ul Wen"
_GOODS = "barley,tallow,oak staves,salt,slate,dried fish,flax,lamp oil,wool,iron bars,hides,cheese,rope,coal,apples"
WORDS = {
    "ship": [_HEADS.split(), ["a", "ina", "ora", "ette", "wing", "a Rose", "en Star", "ia Belle"]],
    "master": [["Ada ", "Finn ", "Greta ", "J. ", "Ines ", "Tom ", "R. ", ""], _HEADS.split(), ["by", "more", "ett"]],
    "port": [["", "", "", "Port ", "Little "], _HEADS.split(), ["sey", "wick", "mouth", "by", "en Bay"]],
    "cargo": [_GOODS.split(",")],
    "rig": [["brig", "ketch", "sloop", "lugger", "schooner"]],
    "days": [["two", "three", "four", "six", "nine", "ten", "eleven"]],
}


def read(task: Task, part: str) -> Splits:
    splits: Splits = {name: [] for name in CLERKS}
    for name, clerks in CLERKS.items():
        for clerk in clerks:
            chance = Random(clerk)
            habits = [_pick(chance, ARRIVALS) for _ in range(3)]  # each clerk has favourite wordings
            splits[name] += [_entry(chance, habits, f"clerk-{clerk}", task) for _ in range(ENTRIES)]
    return splits


def _entry(chance: Random, habits: list[str], clerk: str, task: Task) -> Document:
    sentences = [_pick(chance, habits), _pick(chance, CARGOES), _pick(chance, REMARKS)]
    sentences.insert(_pick_place(chance, 4), _pick(chance, REMARKS))
    text = ""
    answers: dict[str, tuple[Span, ...]] = dict.fromkeys(task.questions, ())
    for plain, field in re.findall(r"([^{]*)(?:{(\w+)})?", " ".join(sentences)):
        text += plain
        value = "".join(_pick(chance, choices) for choices in WORDS.get(field.lower(), []))
        if field in answers:
            answers[field] += (Span(value, len(text)),)
        text += value
    return Document(opaque_id(text), text, group=clerk, answers=answers)


def _pick(chance: Random, choices: Sequence[str]) -> str:
    return choices[_pick_place(chance, len(choices))]


def _pick_place(chance: Random, count: int) -> int:
    """Of the methods of `Random`, only `random` is promised to stay the same in every version of Python."""
    return int(chance.random() * count)
