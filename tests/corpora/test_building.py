"""Splits, near-duplicates, alignment, the training years, and imports."""

import io
import random
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import HARBOUR, cli, gold_run, refusal, write

import evalkit
from evalkit import Document, Span
from evalkit.corpora.align import Aligner
from evalkit.corpora.brat import read_entities
from evalkit.corpora.readers.adverts import reward
from evalkit.corpora.readers.dadoeval import with_years
from evalkit.corpora.splits import few_shot, split_documents
from evalkit.files.source import Source


def noise(seed, length=300):
    return "".join(random.Random(seed).choices("abcdefghijklmnopqrstuvwxyz    ", k=length))


@given(st.integers(14, 60), st.sampled_from([60, 300, 2000]), st.randoms(use_true_random=False))
def test_reprints_stay_together_whatever_the_order(count, length, shuffler):
    texts = [noise(n, length) for n in range(count)]
    documents = [Document(f"{n}", text) for n, text in enumerate(texts)]
    documents += [Document(f"{n} again", text[:25].upper() + "X" + text[26:]) for n, text in enumerate(texts[::3])]
    splits = split_documents(documents)
    assert splits == split_documents(shuffler.sample(documents, len(documents))) and all(splits.values())
    where = {document.id: name for name, split in splits.items() for document in split}
    assert all(where[f"{n} again"] == where[f"{3 * n}"] for n in range(len(texts[::3])))


def test_a_text_that_repeats_across_groups_is_dropped_from_test():
    documents = [Document(f"{g}-{n}", noise(f"{g}-{n}" if n else 0), group=str(g)) for g in range(14) for n in range(5)]
    splits = split_documents(documents)
    assert [any(d.text == noise(0) for d in split) for split in splits.values()] == [True, False, False]


def test_few_shot_subsets_are_nested_and_seeded():
    train = evalkit.load_split("ships", "train")
    assert few_shot(train, 8, 1)[0] == few_shot(train, 25, 1)[0][:8] != few_shot(train, 8, 2)[0]


@pytest.mark.parametrize(
    ("value", "found"),
    [("Saltby (N.C.)", "SALTBY"), ("Port Arden", "Port-Arden"), ("Ada", "Ada"), ("Ad", None), ("Kelmouth", None)],
)
def test_a_catalogue_value_is_found_as_whole_words(value, found):
    text = "Adam left SALTBY for Port-Arden with Ada."
    assert Aligner(text).find(value) == (found and Span(found, text.rindex(found)))


def test_fuzzy_search():
    aligner = Aligner("Le navire est chargé de harengs salés, dit-on.")
    assert aligner.find_fuzzy("hareng salé").text == "harengs salés" and aligner.find_fuzzy("xylophone") is None


def test_brat_spans_that_break_or_have_slipped():
    entities = read_entities("a", "T1\tship 4 7;8 13\tSea Holly\nT2\tport 0 6\tSaltby\n", "The Sea\nHolly of Saltby")
    assert [entity.span for entity in entities] == [Span("Sea\nHolly", 4), Span("Saltby", 17)]


@pytest.mark.parametrize(
    ("headline", "text", "gold"),
    [
        ("$5 Reward", "$5 Reward. Lost, a watch worth $20.", (Span("$5", 0),)),
        ("Lost", "A watch. I will give ten dollars for it.", (Span("ten dollars", 21),)),
        ("Lost", "A watch, near the mill.", ()),
        ("Lost", "A watch. The finder will be rewarded.", None),
    ],
)
def test_the_rule_for_rewards(headline, text, gold):
    assert reward(headline, text) == gold


def training_years(table):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("Train/a.txt", "Rain in 1950.")
        archive.writestr("Train/whatever.dat", table)
    periods = [Document("a.txt", "Rain.", earliest=1901, latest=1918), Document("b.txt", "Fog.", None, 1919, 1926)]
    return [document.year for document in with_years(Source("train.zip", content.getvalue()), periods)]


def test_the_training_years_are_found_by_content():
    assert training_years("a.txt\t1902\tClass1\t1901-1905\nb.txt\t1920\tClass2\t1916-1920\n") == [1902, 1920]


@pytest.mark.parametrize(("table", "cause"), [("a.txt\t1902\n", "only 1 of the 2"), ("a\t1902\nb\t1950\n", "outside")])
def test_training_years_that_do_not_agree_are_refused(table, cause):
    with pytest.raises(evalkit.DataError, match=cause):
        training_years(table)


def test_importing_a_copy_of_runaways(fresh_home):
    assert "evalkit data import" in refusal("data", "export", "--task", "runaways-en")
    table = HARBOUR.read_text().replace("ship,master,cargo", "Given name,Contact name,Shelf mark")
    assert cli("data", "import", write("a.csv", table), "--task", "runaways-en").stdout.split()[2::4] == ["168", "72"]
    assert set(evalkit.load_split("runaways-en")[0].answers) == {"given_name", "name_of_contact"}
    assert evalkit.score(gold_run("runaways-en"))[0].value == 100
    other = write("b.csv", table.replace("Rain", "Hail"))
    assert "--replace" in refusal("data", "import", other, "--task", "runaways-en")
    assert evalkit.import_data(other, "runaways-fr") == {"test": 240}
