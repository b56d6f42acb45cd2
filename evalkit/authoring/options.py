"""What an organiser can say to `new_task` and `add_task`. An option that is None is not given."""

from collections.abc import Mapping, Sequence
from typing import TypedDict, TypeVar, cast

from evalkit.corpora.layout import LayoutOptions


class TaskOptions(TypedDict, total=False):
    """What defines one task. `train`, `dev` and `test` name the parts that serve as its splits."""

    step: int | None
    periods: Mapping[str, tuple[int, int]] | None
    questions: Mapping[str, str] | None
    many: Sequence[str] | None
    title: str | None
    language: str | None
    metric: str | None
    train: str | None
    dev: str | None
    test: str | None


class PublicOptions(TypedDict, total=False):
    """What is released besides the gold of train and dev: the gold of other parts, and columns of metadata."""

    public: Sequence[str] | None
    public_columns: Sequence[str] | None


class AddOptions(TaskOptions, PublicOptions, total=False):
    year_column: str | None


class NewOptions(TaskOptions, PublicOptions, LayoutOptions, total=False):
    """`shares` are those of train, dev and test."""

    licence: str | None
    shares: Sequence[float] | None
    version: str | None
    keep_ids: bool | None


Options = TypeVar("Options", AddOptions, NewOptions)


def given(options: Options, shape: type[Options]) -> Options:
    """The options that are not None. An unknown one is refused, as a misspelt keyword is."""
    for name in options:
        if name not in shape.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
    return cast(Options, {name: value for name, value in options.items() if value is not None})
