"""The ordinal dater's evidence, ranges and files."""

import json
import random
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest
from invented_books import books, words
from support import ROOT, cli, tree

import evalkit
from evalkit.baselines.dating import ordinal
from evalkit.baselines.job import ADDED, plan
from evalkit.baselines.recipes import get_recipe
from evalkit.baselines.saved import load_model
from evalkit.tasks.document import Document

OLD = "The carter came with two horses. The brig had tallow."


def trained(documents=None, **settings):
    job = plan(get_recipe("ordinal-dater"), evalkit.get_task("years"), {"settings": settings})
    return ordinal.train(job if documents is None else replace(job, train=documents))


def reloaded(model):
    Path("model").mkdir()
    model.save(Path("model"))
    return ordinal.load(Path("model"), plan(get_recipe("ordinal-dater"), evalkit.get_task("years"), {}))


def texts_of(documents):
    return [document.text for document in documents]


def coverage(model, documents):
    found = model.date(texts_of(documents))
    return np.mean([one.earliest <= d.year <= one.latest for one, d in zip(found, documents, strict=True)])


@pytest.fixture(scope="module")
def model():
    return trained()


def test_the_evidence_agrees_with_itself(model):
    for evidence in model.date(texts_of(evalkit.load_split("years"))):
        years, shares = np.array(evidence.distribution).T
        (step,) = set(np.diff(years[:-1]))
        assert evidence.earliest <= evidence.year <= evidence.latest and shares.sum() == pytest.approx(1, abs=1e-3)
        assert abs(years[np.searchsorted(shares.cumsum(), 0.5)] - evidence.year) <= step
    assert model.date([]) == []


def test_a_training_text_is_its_own_nearest(model):
    train = evalkit.load_split("years", "train")[:20]
    nearest = [evidence.nearest[0] for evidence in model.date(texts_of(train))]
    assert nearest == [(document.id, document.year, "", None) for document in train]


def test_a_result_does_not_depend_on_its_batch(model):
    texts = texts_of(evalkit.load_split("years"))[:10]
    for together, text in zip(model.date(texts), texts, strict=True):
        (alone,) = model.date([text])
        assert alone._replace(distribution=[]) == together._replace(distribution=[])


def test_a_text_unlike_all_is_flagged_and_gets_a_wide_range(model):
    usual = model.date(texts_of(evalkit.load_split("years")))
    assert np.mean([evidence.is_unusual for evidence in usual]) < 0.05
    for odd in model.date(["Der Zug fuhr ohne Halt durch die Nacht, und niemand sah die brig.", "", "12 % ?"]):
        assert odd.is_unusual and odd.latest - odd.earliest > 100


def test_a_script_without_spaces_is_dated_by_its_characters():
    dice = random.Random(0)
    scripts = {1810: "天地玄黃宇宙洪荒日月.", 1940: "宙洪荒日月盈昃辰宿列."}
    documents = [Document(str(n), "".join(dice.choices(scripts[y], k=40)), y) for n, y in enumerate([1810, 1940] * 30)]
    model = trained(documents[20:])
    assert error(model, documents[:20]) < 20  # a constant is 65 years off
    assert not any(one.is_unusual for one in model.date(texts_of(documents[:20])))


def test_the_number_of_cores_changes_nothing(model, monkeypatch):
    for cores in (1, 3):
        monkeypatch.setattr("os.cpu_count", lambda cores=cores: cores)
        np.testing.assert_array_equal(trained().witnesses.coefficients, model.witnesses.coefficients)


def test_ranges_hold_on_unread_books():
    model = trained(books(80, 6))
    assert 0.7 < coverage(model, books(80, 2, seed=1) + books(80, 2, seed=2)) < 0.93


def test_a_thousand_years_keep_a_mentioned_year():
    dice = random.Random(0)
    common = words(dice, 50)
    charters = [
        Document(str(n), " ".join([*dice.choices(common, k=20), f"anno {year}"]), year)
        for n, year in enumerate(dice.choices(range(1000, 2000), k=330))
    ]
    found = trained(charters[30:]).date(texts_of(charters[:30]))
    assert np.median([abs(one.year - charter.year) for one, charter in zip(found, charters, strict=False)]) <= 2


def letters(count, seed):
    """Another genre: a few of the log's words, formulas of its own, and an address that changes twice."""
    dice, log = random.Random(seed), " ".join(texts_of(evalkit.load_split("years", "train"))).split()
    documents = []
    for n in range(count):
        year = dice.randrange(1800, 1950)
        address = ["Elm Row", "Mill Lane", "Kings Parade"][(year - 1800) // 50]
        text = f"{address}. Dear friend, {' '.join(dice.choices(log, k=25))} Yours ever"
        documents.append(Document(f"{seed}-{n}", text, year, metadata=ADDED))
    return documents


def error(model, documents):
    return np.mean([abs(one.year - d.year) for one, d in zip(model.date(texts_of(documents)), documents, strict=True)])


def test_added_texts_of_another_genre_give_a_second_opinion(model):
    added, new = letters(24, seed=0), letters(40, seed=1)
    helped = trained(evalkit.load_split("years", "train") + added, keep_texts=True)
    assert helped.supplement and error(helped, new) < error(model, new) / 2
    assert error(helped, evalkit.load_split("years")) < error(model, evalkit.load_split("years")) + 3
    (evidence,) = helped.date([added[0].text])
    assert evidence.nearest[0].id == added[0].id and set(added[0].text[:8].split()) & set(evidence.words)
    assert reloaded(helped).date([added[0].text]) == [evidence]


def test_added_texts_of_the_same_kind_join_the_others():
    added = [msgspec.structs.replace(document, metadata=ADDED) for document in evalkit.load_split("years", "dev")]
    helped = trained(evalkit.load_split("years", "train") + added)
    assert not helped.supplement and [one.nearest[0].id for one in helped.date(texts_of(added))] == [
        d.id for d in added
    ]


@pytest.mark.parametrize("keep", [False, True])
def test_a_saved_model_holds_texts_only_if_asked(keep):
    train = evalkit.load_split("years", "train")
    secret = Document("secret", f"{OLD} Zebediah Quillfeather confessed.", 1810)
    Path("model").mkdir()
    trained([*train, secret], keep_texts=keep).save(Path("model"))
    content = b"".join(tree("model").values())
    assert (b"Quillfeather" in content) == (train[0].text.encode() in content) == keep
    known_words = json.loads(Path("model/features.json").read_bytes())[0]
    assert known_words == sorted(known_words)  # in the order of first use, they would spell out the texts


def test_a_saved_model_gives_the_same_evidence():
    cli(
        "baseline",
        "run",
        "ordinal-dater",
        "--task",
        "years",
        "--set",
        "keep_texts=true",
        "--save",
        "m",
        "-o",
        "r.jsonl",
    )
    (evidence,) = load_model(Path("m"))[0].date([OLD])
    assert [evidence] == trained(keep_texts=True).date([OLD])
    texts = {document.id: document.text for document in evalkit.load_split("years", "train")}
    assert len(evidence.nearest) == 3
    assert all(len(one.excerpt) > 20 and one.excerpt.strip("… ") in texts[one.id] for one in evidence.nearest)


def test_an_adapted_model_of_the_first_release_dates_as_it_did():
    """It has the same weights as the plain one. The figures are those of version 0.1.0."""
    stored = ROOT / "tests/released/0.1.0"
    Path("model").mkdir()
    for name, content in tree(stored / "models/ordinal-dater").items():
        Path("model", name).write_bytes(content)
    manifest = json.loads(Path("model/model.json").read_bytes())
    manifest["run"]["settings"] |= {"adapt": True, "adapt_rounds": 3}
    Path("model/model.json").write_text(json.dumps(manifest))
    texts = [OLD, OLD + " A sloop lay at the quay.", "The brig sailed at dawn.", "A lorry blocked the gate."] * 3
    assert [one[:3] for one in load_model(Path("model"))[0].date(texts)[:4]] == [
        (1857, 1804, 1916),
        (1869, 1817, 1927),
        (1888, 1813, 1927),
        (1915, 1849, 1933),
    ]
