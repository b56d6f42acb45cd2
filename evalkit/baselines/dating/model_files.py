"""The files of a saved ordinal dater: arrays in safetensors, and the words and the training texts' ids in JSON."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file
from scipy import sparse

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.calibration import Calibration
from evalkit.baselines.dating.explain import Shelf
from evalkit.baselines.dating.features import Features
from evalkit.baselines.dating.ngrams import TfIdf
from evalkit.baselines.dating.vocabulary import Unit, Vocabulary
from evalkit.baselines.dating.witnesses import Witnesses

ARRAYS, SYMBOLS, SHELF = "weights.safetensors", "features.json", "parallels.json"

_DENSE = ("coefficients", "odds", "word_weights", "dates")
_SPARSE = ("data", "indices", "indptr")


class Stored(NamedTuple):
    features: Features
    arrays: dict[str, Array]

    def witnesses(self, prefix: str = "") -> Witnesses:
        coefficients, odds, word_weights, dates = (self.arrays[prefix + name] for name in _DENSE)
        parts = tuple(self.arrays[f"{prefix}keywords.{part}"] for part in _SPARSE)
        keywords = sparse.csr_array(parts, shape=(len(odds), len(dates)))
        keywords.check_format()  # scipy trusts its indices
        return Witnesses(coefficients, odds, word_weights, keywords, dates)

    def calibration(self, prefix: str = "") -> Calibration:
        return Calibration(*(self.arrays[prefix + name] for name in Calibration._fields))


def arrays_of(witnesses: Witnesses, calibration: Calibration, prefix: str = "") -> dict[str, Array]:
    arrays = {name: getattr(witnesses, name) for name in _DENSE}
    arrays |= {f"keywords.{part}": getattr(witnesses.keywords, part) for part in _SPARSE}
    return {prefix + name: array for name, array in (arrays | calibration._asdict()).items()}


def write_model(folder: Path, features: Features, arrays: dict[str, Array], shelf: Shelf) -> None:
    arrays = dict(arrays)
    for n, weights in enumerate(features.units):
        arrays |= {f"{n}.columns": weights.columns, f"{n}.idf": weights.idf}
        arrays |= {f"{n}.keys.{level}": keys.to_numpy() for level, keys in enumerate(weights.vocabulary.keys)}
    save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / ARRAYS)
    symbols = [weights.vocabulary.symbols.tolist() for weights in features.units]
    (folder / SYMBOLS).write_bytes(msgspec.json.encode(symbols))
    (folder / SHELF).write_bytes(msgspec.json.encode(shelf))


def read_model(folder: Path, units: Sequence[Unit]) -> Stored:
    arrays = load_file(folder / ARRAYS)
    symbols = msgspec.json.decode((folder / SYMBOLS).read_bytes(), type=list[list[str | int]])
    learnt = []
    for n, unit in enumerate(units):
        keys = [pd.Index(arrays[f"{n}.keys.{level}"]) for level in range(unit.longest - 1)]
        alphabet = pd.Index(symbols[n], dtype=object if unit.symbol == "word" else np.int32)
        sublinear = unit.symbol != "piece"
        learnt.append(TfIdf(Vocabulary(unit, alphabet, keys), arrays[f"{n}.columns"], arrays[f"{n}.idf"], sublinear))
    return Stored(Features(learnt), arrays)


def read_shelf(folder: Path) -> Shelf:
    return msgspec.json.decode((folder / SHELF).read_bytes(), type=Shelf)
