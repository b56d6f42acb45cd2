"""Passages of invented books, in nonsense words."""

import random

from evalkit.tasks.document import Document

SYLLABLES = [a + b for a in "bdfgklmnprstv" for b in "aeiou"]


def words(dice, count):
    return ["".join(dice.choices(SYLLABLES, k=3)) for _ in range(count)]


def books(count, passages, seed=0):
    """Two books a year. Each has names of its own, and its common words drift a little with time."""
    dice, common = random.Random(seed), words(random.Random(-1), 400)
    documents = []
    for book in range(count):
        year = 1850 + book // 2
        names = [name.title() for name in words(dice, 6)]
        middle = 100 + 200 * book / count + dice.gauss(0, 30)
        for n in range(passages):
            text = [common[round(dice.gauss(middle, 80)) % 400] for _ in range(60)] + dice.choices(names, k=8)
            documents.append(Document(f"{seed}b{book}-{n}", " ".join(dice.sample(text, len(text))), year))
    return documents
