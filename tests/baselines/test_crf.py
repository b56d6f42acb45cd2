"""qa-crf: its arithmetic against enumeration, what it learns, and its saved models."""

import json
import subprocess
import sys
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from support import cli, refusal, write

import evalkit
from evalkit.baselines.method import Job, checked_settings
from evalkit.baselines.qa import crf_chain, crf_tagger
from evalkit.baselines.qa.crf_chain import BEGIN, END, INSIDE, OUTSIDE, SINGLE, TAGS, Chain
from evalkit.baselines.qa.crf_features import token_stream
from evalkit.baselines.qa.crf_lexicon import learn_lexicon
from evalkit.baselines.qa.crf_rules import Trial, decision_rules
from evalkit.baselines.recipes import get_recipe
from evalkit.errors import UsageError
from evalkit.kinds.qa.extraction import Found
from evalkit.scoring.score import score_documents
from evalkit.tasks.document import Document, Span

TASK = evalkit.get_task("logbook-en")
SETTINGS = checked_settings("qa-crf", get_recipe("qa-crf").settings)
TEXT = (
    "Arrived, the Halcyon, Ada Birkett master, six days out of Tarnsey. Laden with salt and lamp oil. "
    "Wind fresh from the west for two hours. Tom Marby went out as pilot."
)


def split(name):
    return evalkit.load_split(TASK, name)


def trained(documents, dev=()):
    return crf_tagger.train(Job(TASK, SETTINGS, train=documents, dev=dev))


def scores(model):
    return score_documents(model.predict(TASK, split("test")), TASK, split("test")).metrics


def values(model, text):
    (row,) = model.extract([text], TASK.questions)
    return {name: {text[span.start : span.end] for span in found.spans} for name, found in row.items()}


@pytest.fixture(scope="module")
def model():
    return trained(split("train"), split("dev") * 3)


def enumerated(chain, rows):
    """The probability of each span of one text, from all its sequences of tags."""
    spans, total = Counter(), 0.0
    for tags in product(range(TAGS), repeat=len(rows)):
        path = [OUTSIDE, *tags, OUTSIDE]
        weight = np.exp(chain.weights[rows, tags].sum() + chain.transitions[path[:-1], path[1:]].sum(), dtype=float)
        total += weight
        for first, last in product(range(len(rows)), repeat=2):
            wanted = (SINGLE,) if first == last else (BEGIN, *[INSIDE] * (last - first - 1), END)
            spans[first, last] += weight * (tags[first : last + 1] == wanted)
    return {span: weight / total for span, weight in spans.items() if weight / total >= crf_chain.LEAST_PROBABILITY}


@pytest.mark.parametrize("seed", range(3))
def test_span_probabilities_are_those_of_enumeration(seed):
    chance = np.random.default_rng(seed)
    chain = Chain(*(chance.normal(size=shape).astype(np.float32) for shape in ((8, TAGS), (TAGS, TAGS))))
    found = chain.candidates(np.arange(8, dtype=np.int32)[:, None], np.array([0, 3, 8]))
    expected = enumerated(chain, [0, 1]) | {(a + 3, b + 3): p for (a, b), p in enumerated(chain, [3, 4, 5, 6]).items()}
    assert {(first, last): p for first, last, p in zip(*found, strict=True)} == pytest.approx(expected, rel=1e-4)


def test_a_training_word_is_graded_as_if_its_group_were_new():
    texts = ["Anna sails", "Anna sails, reprinted", "Anna rows home", "Jan rows"]
    tokens, others = token_stream(texts), token_stream(texts[2:])
    grades = learn_lexicon(tokens, tokens.start == 0, np.array([0, 0, 1, 2]))[1]
    alone = learn_lexicon(others, others.start == 0, np.arange(2))[0].grades(token_stream(texts[:1]))
    assert grades[:2].tolist() == alone[:2].tolist() == [6, 0]


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r", "\u2028", "\u2029"])
def test_each_kind_of_line_break_is_one(line_break):
    assert token_stream([f"a b{line_break}c"]).line.tolist() == [0, 0, 1, 1]


def test_confidences_and_thresholds_follow_the_held_out_documents():
    trials = [Trial([0.9], [float(n % 5 == 0)], int(n % 5 == 0)) for n in range(200)]
    trials += [Trial([0.999], [1.0], 1)] * 100
    rule = decision_rules({"ship": trials}, ())["ship"]
    assert rule.calibration.scaled(0.9) == pytest.approx(0.2, abs=0.06)
    assert not rule.applied([Found(0, 1, 0.9)]).spans and rule.applied([Found(0, 1, 0.999)]).spans


def test_it_finds_unseen_names_and_lists_of_values(model):
    expected = {"ship": {"Halcyon"}, "master": {"Ada Birkett"}, "port": {"Tarnsey"}, "cargo": {"salt", "lamp oil"}}
    assert values(model, TEXT) == expected and scores(model)["set_f1"] > 95


def test_it_learns_from_25_documents_of_one_group_with_no_offsets():
    def bare(document):
        answers = {name: tuple(Span(span.text) for span in spans) for name, spans in document.answers.items()}
        return replace(document, group="one", answers=answers)

    few = trained(list(map(bare, split("train")[::5][:25])))
    assert scores(few)["f1"] > 70 and few.learnt.rules["ship"].calibration != (1, 0)


def test_an_attribute_without_gold_is_not_learnt_as_no_answer(caplog):
    partly = []
    for number, document in enumerate(split("train")):
        kept = ["ship"] if number % 4 else ["cargo"]
        partly.append(replace(document, answers={name: document.answers[name] for name in kept}))
    model = trained(partly, split("dev") * 3)
    assert values(model, TEXT) == {"ship": {"Halcyon"}, "master": set(), "port": set(), "cargo": {"salt", "lamp oil"}}
    assert model.extract([TEXT], {"cargo": ""})[0]["cargo"].spans[0].confidence > 0.7
    assert "has an answer for master, port" in caplog.text


def test_one_document_is_enough_to_run_and_no_answer_is_not():
    assert values(trained([Document("a", "Tern", answers={"ship": (Span("Tern", 0),)})]), "")["ship"] == set()
    with pytest.raises(UsageError, match="no answer to learn from"):
        trained([Document("a", TEXT, answers={"ship": ()})])


@settings(max_examples=25)
@given(st.lists(st.lists(st.text(max_size=4) | st.sampled_from(TEXT.split()), max_size=20).map(" ".join), max_size=3))
def test_a_texts_spans_are_sound_and_do_not_depend_on_its_neighbours(model, texts):
    *rows, last = model.extract([*texts, TEXT], TASK.questions)
    assert last == model.extract([TEXT], TASK.questions)[0]
    for text, row in zip(texts, rows, strict=True):
        for found in row.values():
            assert all(0 <= span.start < span.end <= len(text) and 0 <= span.confidence <= 1 for span in found.spans)


def test_a_question_that_was_not_learnt_is_refused(model):
    with pytest.raises(UsageError, match='cannot be asked for "pilot"'):
        model.extract([TEXT], {"pilot": "Who?"})


def test_a_saved_model_gives_the_same_answers(model):
    model.save(Path())
    texts = [document.text for document in split("test")]
    assert crf_tagger.load(Path(), None).extract(texts, TASK.questions) == model.extract(texts, TASK.questions)


def test_a_damaged_model_is_refused():
    cli("baseline", "run", "qa-crf", "--task", "ships", "--train-size", 8, "--save", "model", "-o", "run.jsonl")
    predict = ["baseline", "predict", "model", write("texts.jsonl", [{"id": "a", "text": TEXT}])]
    cli(*predict)
    weights, heads = Path("model/weights.safetensors"), Path("model/heads.json")
    whole, listed = weights.read_bytes(), json.loads(heads.read_bytes())
    for damaged in (b"", whole[:-9], whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]):
        weights.write_bytes(damaged)
        assert "the model is damaged" in refusal(*predict)
    weights.write_bytes(whole)
    heads.write_text(json.dumps(listed | {"chains": ["ship"]}))
    assert "the model is damaged" in refusal(*predict)
    heads.write_text(json.dumps(listed | {"rules": {name: [[1e9, 0], 0, 0] for name in listed["rules"]}}))
    assert "heads.json" in refusal(*predict)


def test_it_needs_no_torch():
    program = (
        "import sys, evalkit; evalkit.run_baseline('qa-crf', 'ships', train_size=4); print('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"
