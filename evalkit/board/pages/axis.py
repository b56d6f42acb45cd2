"""An axis with round ticks."""

import math
from collections.abc import Iterable
from typing import NamedTuple


class Axis(NamedTuple):
    ticks: list[float]
    digits: int

    @classmethod
    def around(cls, values: Iterable[float], most_steps: int = 5) -> "Axis":
        """The axis with the finest round step that holds all the values."""
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        if high - low < 1e-9:
            low, high = (min(low, 0), max(high, 0)) if low else (0, 1)
        power = math.floor(math.log10((high - low) / most_steps))
        while True:
            for factor in (1, 2, 5):
                step = factor * 10.0**power
                first = math.floor(low / step + 1e-9)
                last = max(math.ceil(high / step - 1e-9), first + 1)
                if last - first <= most_steps:
                    return cls([n * step for n in range(first, last + 1)], max(0, -power))
            power += 1

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        return min(max((value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 0), 1)

    def at(self, value: float) -> str:
        return f"{100 * self.share(value):.1f}%"

    def text(self, tick: float) -> str:
        return f"{tick:z.{self.digits}f}".replace("-", "−")
