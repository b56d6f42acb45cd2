"""The built-in tasks, on the real corpora."""

import re
from itertools import combinations

import pytest
from sklearn.feature_extraction.text import CountVectorizer
from support import cli, gold_run, refusal

import evalkit

pytestmark = pytest.mark.data

OPEN = [task for task in evalkit.list_tasks() if task.is_built_in and task.corpus.reader]


def each(tasks):
    return pytest.mark.parametrize("task", tasks, ids=lambda task: task.name)


@each(OPEN)
def test_the_gold_scores_perfectly(task):
    (result,) = evalkit.score(gold_run(task))
    perfect = {"macro_f1": 1, "date_error": 0} if task.scale else {"f1": 100, "exact": 100}
    assert {name: result.metrics[name] for name in perfect} == perfect


@each([task for task in OPEN if "dev" in task.definition.splits and task.name != "sotu-decade"])
def test_nothing_is_on_both_sides_of_a_split(task):
    """Held to a measure other than the one that made the splits: the exact overlap of word trigrams."""
    splits = [evalkit.load_split(task, split) for split in ("train", "dev", "test")]
    counter = CountVectorizer(ngram_range=(3, 3), binary=True, token_pattern=r"\w+")
    counter.fit(document.text for split in splits for document in split)
    for first, second in combinations(splits, 2):
        for key in (lambda d: d.id, lambda d: d.group_key, lambda d: re.sub(r"\W", "", d.text.lower())):
            assert not set(map(key, first)) & set(map(key, second))
        a, b = (counter.transform(document.text for document in split) for split in (first, second))
        shared = (a @ b.T).tocoo()
        sizes = a.getnnz(1)[shared.row] + b.getnnz(1)[shared.col]
        assert (shared.data / (sizes - shared.data))[shared.data >= 5].max(initial=0) < 0.7


@each([task for task in OPEN if task.kind == "qa"])
def test_spans_stand_where_they_say(task):
    spans = [(d.text, s) for d in evalkit.load_split(task) for found in d.answers.values() for s in found]
    assert spans and all(text[span.start :].startswith(span.text) for text, span in spans)


@each([task for task in OPEN if task.definition.version == "2"])
def test_a_correction_keeps_the_ids_and_parts_and_leaves_no_markup(task):
    for split in task.definition.splits:
        old, new = evalkit.load_split(f"{task.name}@1", split), evalkit.load_split(task, split)
        assert [(d.id, d.group) for d in old] == [(d.id, d.group) for d in new] and old != new
        assert not any(re.search(r"</?(br|TITRE)|&apos;", document.text) for document in new)


def test_dadoeval_has_the_published_sizes():
    train = evalkit.load_split("dadoeval-1a", "train")
    assert [sum(d.earliest == year for d in train) for year in (1901, 1919, 1927, 1943, 1948)] == [
        572,
        342,
        150,
        514,
        632,
    ]
    assert [len(evalkit.load_split(f"dadoeval-1{genre}")) for genre in "ab"] == [549, 100]


def test_without_the_years_file_there_is_no_silent_fallback():
    message = refusal("baseline", "run", "majority", "--task", "dadoeval-3a")
    assert "DadoEval2020-Train.zip" in message and "--train-split train-periods" in message


def test_inputs_tell_nothing_of_the_year():
    lines = cli("data", "export", "--task", "sotu-year", "--no-gold").stdout.splitlines()
    assert len(lines) == 818 and all(re.fullmatch(r'\{"id":"d[0-9a-f]{15}","text":".*"\}', line) for line in lines)
