"""Reading a predicted answer: words, offsets into the text, or a list of either."""

from evalkit.errors import quoted
from evalkit.files.cells import list_in_cell
from evalkit.kinds.items import Refused
from evalkit.tasks.submission import ABSENT, Columns, Prediction, as_number

Predicted = str | tuple[str, ...]  # one answer, "" for none, or two and more values


def predicted_answer(prediction: Prediction, text: str, *, lists_in_cells: bool) -> Predicted:
    """With `lists_in_cells`, text such as `['a', 'b']` is the list that pandas saved in a table."""
    value = prediction.value
    if isinstance(value, Columns):
        if any(value[1:]):
            raise Refused(
                "the row has more than an id and an answer; quote the answer, or name the columns in a header"
            )
        value = value[0]
    if lists_in_cells and isinstance(value, str) and (listed := list_in_cell(value)) is not None:
        value = listed
    if isinstance(value, list | tuple):
        return _several([_words(one) for one in value])
    if value is not ABSENT and (words := _words(value)):
        return words
    if isinstance(prediction.start, list) and isinstance(prediction.end, list):
        if len(prediction.start) != len(prediction.end):
            raise Refused('"start" and "end" are lists of different lengths; give each value both')
        return _several([_span(value, *ends, text) for ends in zip(prediction.start, prediction.end, strict=True)])
    return _span(value, prediction.start, prediction.end, text)


def _several(values: list[str]) -> Predicted:
    given = [value for value in values if value]
    return tuple(given) if len(given) > 1 else "".join(given)


def _words(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str) or type(value) is int:
        return str(value)
    raise Refused(f'{quoted(value)} is not an answer; give text, a list of texts, or "" for no answer')


def _span(value: object, given_start: object, given_end: object, text: str) -> str:
    """The words at the offsets, for a record whose `value` is absent or empty."""
    if given_start in (None, "") and given_end in (None, ""):
        if value is ABSENT and given_start is None:
            raise Refused('the record has no "prediction", nor "start" and "end"')
        return ""
    start, end = as_number(given_start), as_number(given_end)
    if value is not ABSENT and (start == end or start < 0):  # how systems mark the offsets of no answer
        return ""
    if not (start.is_integer() and end.is_integer() and 0 <= start <= end <= len(text)):
        raise Refused(
            f"{quoted(given_start)} to {quoted(given_end)} are not offsets into a text of {len(text):,} characters"
        )
    if value is not ABSENT:
        raise Refused('the prediction is empty, but "start" and "end" mark a span; keep one of the two')
    return text[int(start) : int(end)]
