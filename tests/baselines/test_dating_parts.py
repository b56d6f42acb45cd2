"""The daters' arithmetic, held to scikit-learn and to plain code."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import Ridge as PlainRidge
from sklearn.preprocessing import normalize

from evalkit.baselines.dating import vocabulary
from evalkit.baselines.dating.features import PIECE_IDF_POWER, Features
from evalkit.baselines.dating.mentions import mentioned_years
from evalkit.baselines.dating.ngrams import TfIdf, gram
from evalkit.baselines.dating.ridge import Ridge, Vectors
from evalkit.baselines.dating.timeline import MOST_STEPS, Timeline
from evalkit.baselines.dating.vocabulary import Unit

TEXTS = st.lists(st.text("abB é\n.", max_size=30), min_size=1, max_size=6)
SHAPES = st.sampled_from([("word", 1, 2), ("char", 3, 5), ("char", 1, 2)])


@given(TEXTS, TEXTS, SHAPES, st.booleans(), st.sampled_from([1, 25, 10**6]), st.sampled_from([1, 2]))
def test_ngrams_are_scikit_learns(train, test, shape, flag, batch, least):
    train = [*train, "aa bb aa", "aa bb"]
    plain = TfidfVectorizer(analyzer=shape[0], ngram_range=shape[1:], lowercase=flag, sublinear_tf=flag, min_df=least)
    expected = (plain.fit(train).transform(test) @ plain.transform(train).T).toarray()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vocabulary, "BATCH_CHARACTERS", batch)
        ours, known = TfIdf.learn(Unit(*shape, lower=flag), train, least, sublinear=flag)
        for weights in (ours, ours.pruned()):
            np.testing.assert_allclose(gram(weights.vectors(test), known), expected, atol=1e-5)


def test_a_count_outgrows_a_byte():
    (counts,) = vocabulary.Vocabulary.learn(Unit("word", 1, 1, False), ["aa " * 70_000 + "bb"])[1]
    assert counts.toarray().tolist() == [[70_000, 1]]


@given(TEXTS, TEXTS)
def test_pieces_are_scikit_learns_ngrams_within_words(train, test):
    """On texts with no repeated token, where the logarithm of a token's count changes nothing."""
    train, test = ([" ".join(dict.fromkeys(text.split())) for text in texts] for texts in ([*train, "ab", "ab"], test))
    counter = CountVectorizer(analyzer="char_wb", ngram_range=(2, 3), lowercase=False, min_df=2).fit(train)
    idf = TfidfVectorizer(**counter.get_params() | {"dtype": np.float64}).fit(train).idf_
    known, new = (normalize(counter.transform(texts).toarray() * idf**PIECE_IDF_POWER) for texts in (train, test))
    features, vectors = Features.learn([Unit("piece", 2, 3, False)], train)
    ours, ours_new = ((tokens @ pieces).toarray() for tokens, pieces in vectors.blocks + features.vectors(test).blocks)
    np.testing.assert_allclose(ours_new @ ours.T, new @ known.T, atol=1e-5)


def test_ridge_is_scikit_learns():
    random = np.random.RandomState(0)
    plain, left, right = (
        sparse.csr_array((random.rand(*shape) * (random.rand(*shape) < 0.1)).astype(np.float32))
        for shape in [(40, 90), (40, 30), (30, 50)]
    )
    targets, weights = random.randn(40, 2), random.rand(40) * (random.rand(40) < 0.8)
    vectors, dense = Vectors([[plain], [left, right]]), sparse.hstack([plain, left @ right]).toarray()
    ours = vectors.scores(Ridge(vectors, 0.5).solve(targets, weights))
    np.testing.assert_allclose(ours, PlainRidge(0.5).fit(dense, targets, weights).predict(dense), atol=0.05)


@given(st.text("1290 .,$a", max_size=14))
def test_a_year_stands_by_itself(text):
    plain = re.findall(r"(?<![\w$£])(?<!\d[.,])(?:1\d|20)\d\d(?!\w|[.,]\d)", text)
    assert mentioned_years(text, Timeline(0, 3000, 1)).tolist() == sorted(set(map(int, plain)))


def test_mentioned_years():
    text = "In 1901, and (1850). Not $1902, 1,1903, 1904.5, a1905, 19060, 2100 or 1990; but 1901 and 1920."
    assert mentioned_years(text, Timeline(1860, 1950, 1)).tolist() == [1850, 1901, 1920]


@given(st.integers(-3000, 2000), st.integers(0, 5000))
def test_a_timeline_has_a_bounded_number_of_steps(first, span):
    timeline = Timeline.over(first, first + span)
    assert np.unique(timeline.step_of(timeline.years)).tolist() == list(range(timeline.steps))
    assert timeline.steps <= MOST_STEPS and (timeline.width == 1) == (span < MOST_STEPS)
