"""The corrections of version 2, on invented texts."""

import html

from hypothesis import given
from hypothesis import strategies as st

from evalkit.corpora.brat import read_entities
from evalkit.corpora.readers.adverts_errata import corrected
from evalkit.corpora.readers.errata import substituted
from evalkit.corpora.readers.wills import longest_pieces
from evalkit.tasks.document import Document, Span


def marked(text, **values):
    """A document whose spans are the last places of the values."""
    answers = {name: tuple(Span(value, text.rindex(value)) for value in found) for name, found in values.items()}
    return Document("d", text, answers=answers)


@given(st.lists(st.sampled_from(["a", "é", "<T>", "&amp;"]), min_size=1, max_size=12), st.data())
def test_a_span_moves_with_its_words(pieces, data):
    first = data.draw(st.integers(0, len(pieces) - 1))
    last = data.draw(st.integers(first + 1, len(pieces)))
    before, inside = "".join(pieces[:first]), "".join(pieces[first:last])

    def plain(text):
        return html.unescape(text.replace("<T>", ""))

    document = Document("d", "".join(pieces), answers={"x": (Span(inside, len(before)),)})
    assert substituted(document, "<T>|&amp;", plain).answers == {"x": (Span(plain(inside), len(plain(before))),)}


def test_an_expansion_takes_in_the_printed_word():
    document = corrected(marked("A boat for sale.\n</br>WM.[William] HALE", owner=["[William] HALE"]))
    assert document.text == "A boat for sale.\nWM.[William] HALE"
    assert document.answers == {"owner": (Span("WM.[William] HALE", 17),)}


def test_a_name_is_marked_at_its_own_first_mention():
    text = "Will Hale will sell the sloop WILL. The Will is sound."
    assert corrected(marked(text, given_name=["Will"], owner=["Will Hale"])).answers["given_name"] == (
        Span("WILL", 30),
    )


def test_an_empty_field_that_the_text_belies_has_no_gold():
    document = marked("The sloop formerly belonged to Ann Hale.", former_owner=[], destination=[])
    assert corrected(document).answers == {"destination": ()}


def test_an_interrupted_span_is_its_longest_piece():
    text = "Jan\n12\nvan der\nMeer"
    annotations = "T1\tPerson 0 3;7 14;15 19\tJan van der Meer\nT2\tPerson 7 14;15 19\tvan der Meer\n"
    spans = [entity.span for entity in read_entities("a.ann", longest_pieces(annotations, text), text)]
    assert spans == [Span("van der\nMeer", 7)] * 2
