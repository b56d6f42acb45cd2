"""The parts of qa-one-pass-frozen, and the decisions that the extractors share."""

import dataclasses
from collections import defaultdict

import pytest
from msgspec.structs import replace

import evalkit
from evalkit import Document, Span
from evalkit.baselines.qa.decision import Scored, best_threshold, decide
from evalkit.baselines.qa.frozen.words import Words

torch = pytest.importorskip("torch")


def test_a_decision_lists_each_value_once_and_no_overlaps():
    options = [Scored(3, 0, 8), Scored(2, 4, 8), Scored(1, 15, 23), Scored(0.5, 9, 14), Scored(-1, 24, 27)]
    found = decide("oak beam tiles OAK BEAM tar", options, 0)
    assert [span[:2] for span in found.spans] == [(0, 8), (9, 14)]
    assert found.no_answer_probability == pytest.approx(0.0474, abs=1e-4)
    assert len(decide("oak beam tiles OAK BEAM tar", options, 0, margin=2).spans) == 1


def test_the_threshold_serves_f1_or_where_there_are_lists_set_f1():
    task = evalkit.get_task("ships")
    documents = [
        Document("a", "oak tar", answers={"cargo": (Span("oak", 0), Span("tar", 4))}),
        Document("b", "fog", answers={"cargo": ()}),
        Document("c", "hemp", answers={}),
    ]
    spans = [[Scored(-1.1, 0, 3), Scored(-2.1, 4, 7)], [Scored(-2.6, 0, 3)], [Scored(-0.5, 0, 4)]]
    options = [defaultdict(list, cargo=one) for one in spans]
    for many, expected in [((), -1.25), (("cargo",), -2.25)]:
        changed = dataclasses.replace(task, definition=replace(task.definition, many=many))
        assert best_threshold(changed, documents, options) == expected


def test_tags_mark_every_place_of_a_value_and_nothing_without_gold():
    from evalkit.baselines.qa.frozen.passages import gold_tags

    text = "Ada Vos, Jan.\nada vos"
    answers = {"master": (Span("Ada Vos", 0), Span("Jan", 9)), "ship": ()}
    tags = gold_tags(Document("a", text, answers=answers), Words(text), ["master", "ship", "cargo"])
    assert tags[:, 0].T.tolist() == [[1, 0, 0, 1, 0, 1, 0], [0, 1, 0, 1, 0, 0, 1], [1, 1, 0, 1, 0, 1, 1]]
    assert (tags[:, 1] == 0).all() and (tags[:, 2] == -1).all()


def test_names_side_by_side_stay_apart():
    from evalkit.baselines.qa.frozen.passages import gold_tags
    from evalkit.baselines.qa.frozen.spans import likely_spans

    text = "by Ada Vos Jan Smit 12."
    document = Document("a", text, answers={"master": (Span("Ada Vos", 3), Span("Jan Smit", 11), Span("12", 20))})
    logits = 8.0 * gold_tags(document, Words(text), ["master"]) - 4
    (options,) = likely_spans(logits, Words(text), 30)
    assert {text[span.start : span.end] for span in decide(text, options, 0).spans} == {"Ada Vos", "Jan Smit", "12"}


@pytest.mark.parametrize("count", [1, 400, 401, 760, 761, 1500])
def test_passages_join_to_the_whole_text(count):
    from evalkit.baselines.qa.frozen.passages import joined, passages_of

    vectors = torch.arange(count)[:, None]
    assert torch.equal(joined([one.vectors for one in passages_of(Words("fog " * count), vectors)]), vectors)


def test_padding_does_not_reach_a_passage():
    from evalkit.baselines.qa.frozen.network import Tagger
    from evalkit.baselines.qa.frozen.passages import passages_of

    torch.manual_seed(0)
    tagger = Tagger(8, 2, 16, 0.5, 0.5).eval()
    torch.nn.init.normal_(tagger.elsewhere.weight)
    (short,) = passages_of(Words("fog on fog"), torch.randn(3, 8))
    (long,) = passages_of(Words("rain and fog all day long"), torch.randn(6, 8))
    assert torch.allclose(tagger([short])[0], tagger([long, short])[1, :3], atol=1e-5)


def test_a_word_gets_the_vector_of_a_token_that_it_shares(tiny):
    from evalkit.baselines.qa.frozen.encoder import FrozenEncoder

    encoder = FrozenEncoder(tiny.xlm_r, 4, torch.device("cpu"), in_int8=False)
    vectors, nothing = encoder.encode([Words("Quay 12."), Words(" ")])
    assert vectors.any(1).all() and torch.equal(vectors[1], vectors[2]) and not torch.equal(vectors[0], vectors[1])
    assert nothing.shape == (0, 16)
