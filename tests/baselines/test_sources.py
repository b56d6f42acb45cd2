"""Finding the sources that texts share, and ranges that hold on a new source."""

import random
from collections import Counter

from invented_books import books, words

from evalkit.corpora.sources import find_sources, with_sources
from evalkit.tasks.document import Document


def test_the_passages_of_a_book_are_one_source():
    documents = books(30, 6)
    grouped = with_sources(documents)
    assert [document.group for document in grouped] == [f"{d.id.partition('-')[0]}-0" for d in documents]


def test_given_groups_and_undated_texts_stay():
    first, second, *rest = books(10, 4)
    given = [Document(first.id, first.text, first.year, group="mine"), Document(second.id, second.text)]
    assert with_sources(given + rest)[:2] == given
    assert with_sources([]) == [] and find_sources([Document(str(n), "", 1900 + n % 2) for n in range(3)]) == [0, 1, 2]


def test_a_diary_has_no_sources():
    dice = random.Random(0)
    people = words(dice, 140)
    diary = [Document(str(n), " ".join(dice.sample(people[n // 10 :][:100], 25)), 1900 + n // 20) for n in range(400)]
    assert len(set(find_sources(diary))) > 380


def test_a_period_is_no_source():
    dice = random.Random(0)
    own = [words(dice, 100), words(dice, 100)]
    documents = [
        Document(str(n), " ".join(dice.sample(own[n % 2], 20)), earliest=1800 + n % 2 * 50, latest=1849 + n % 2 * 50)
        for n in range(200)
    ]
    assert max(Counter(find_sources(documents)).values()) <= 25
