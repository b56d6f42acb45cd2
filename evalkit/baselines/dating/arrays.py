"""The arrays that the daters work with."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def shares(rows: Array) -> Array:
    """Each row, scaled to sum to 1."""
    scaled: Array = rows / rows.sum(1, keepdims=True)
    return scaled


def unit_rows(rows: Array) -> Array:
    scaled: Array = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-3)
    return scaled
