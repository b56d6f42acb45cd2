"""Records in one formula are distinct, and their reprints are not."""

import random

import pytest
from campaign.tables import new, nonsense, places, release

from evalkit.corpora import minhash
from evalkit.corpora.duplicates import clusters

GIVEN = ["Ada", "Bram", "Cora", "Dirk", "Elin", "Falk", "Gesa", "Henrik", "Ilse", "Joris", "Karin", "Lennart"]
FAMILY = ["Aldous", "Brandt", "Claasen", "Drummond", "Eversen", "Fenwick", "Gosling", "Harker"]


def marriages(count, dice, own_names=False):
    texts = []
    for number in range(count):
        groom, bride, witness = nonsense(dice, 3).split() if own_names else dice.sample(GIVEN, 3)
        texts.append(
            f"Upon day {dice.randint(1, 28)} of {dice.choice(['April', 'July', 'October'])} in the year "
            f"{1800 + number % 100} were married in this church, after banns, {groom} {dice.choice(FAMILY)}, bachelor, "
            f"and {bride}, spinster, in the presence of {witness} and of the parish clerk."
        )
    return texts


def misread(text, dice, share=0.02):
    return "".join(dice.choice(["", "c", "l", " ", "rn"]) if dice.random() < share else letter for letter in text)


@pytest.mark.parametrize("own_names", [False, True])
def test_a_register_splits_near_its_shares_and_its_reprints_stay_together(own_names):
    dice = random.Random(0)
    texts = marriages(500, dice, own_names)
    assert len(set(clusters(texts, formulae=False))) < 5
    reprints = [f"From the register: {misread(text, dice)}" for text in texts[:100]]
    new([{"year": "1850", "text": text} for text in texts + reprints])
    found = places()
    parts = [part for part, _ in found.values()]
    assert [parts.count(part) for part in ("train", "dev", "test")] == pytest.approx([360, 60, 180], abs=6)
    numbers = clusters(texts + reprints)
    assert len(set(numbers[:500])) > 470
    assert numbers[:100] == numbers[500:]
    assert all(found[text][0] == found[reprint][0] for text, reprint in zip(texts, reprints, strict=False))
    release()


def test_a_register_keeps_the_parts_that_it_is_given():
    texts = marriages(300, random.Random(1))
    new([{"year": "1850", "text": text, "split": ("train", "test")[n % 2]} for n, text in enumerate(texts)])
    assert [part for part, _ in places().values()].count("test") > 140
    release()


def test_one_text_that_was_printed_a_hundred_times_is_one_cluster():
    dice = random.Random(2)
    notice = nonsense(dice, 40)
    copies = [f"Gazette, {dice.randint(1, 28)} May {1800 + n}. {misread(notice, dice)}" for n in range(100)]
    assert len(set(clusters(copies))) == 1


def test_a_large_corpus_is_compared_by_a_sample_of_its_runs(monkeypatch):
    dice = random.Random(3)
    texts = [nonsense(dice, 100) for _ in range(100)]
    monkeypatch.setattr(minhash, "BUDGET", 0)
    numbers = clusters(texts + [misread(text, dice) for text in texts])
    assert numbers[:100] == numbers[100:] and len(set(numbers)) == 100
