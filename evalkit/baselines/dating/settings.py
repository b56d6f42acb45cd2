"""The settings of the ordinal dater."""

from typing import Annotated

import msgspec

from evalkit.baselines.dating.vocabulary import Unit
from evalkit.baselines.method import BaseSettings

Positive = Annotated[float, msgspec.Meta(gt=0)]


class Settings(BaseSettings, frozen=True, kw_only=True):
    units: list[Unit]  # words first: they explain a date
    penalty: Positive
    smoothing: Positive  # how far a label spreads, as a share of all the years
    components: Annotated[int, msgspec.Meta(ge=1)]
    folds: Annotated[int, msgspec.Meta(ge=2)]
    mixing_penalty: Annotated[float, msgspec.Meta(ge=0)]
    balance: float
    keep_texts: bool = False  # so that the nearest training texts can be quoted

    def __post_init__(self) -> None:
        if not self.units or (self.units[0].symbol, self.units[0].shortest) != ("word", 1):
            raise ValueError('the first of `units` needs symbol = "word" and shortest = 1')
