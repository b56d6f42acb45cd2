"""What `qa-crf` has learnt, and its two files: arrays, and a list of attributes that holds the arrays' digest."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy

from evalkit.baselines.qa.crf_chain import TAGS, Chain
from evalkit.baselines.qa.crf_features import Hashes, feature_count, group_count
from evalkit.baselines.qa.crf_lexicon import Lexicon
from evalkit.baselines.qa.crf_rules import DecisionRule
from evalkit.errors import FileError
from evalkit.files.stored import format_of, read_stored, write_stored
from evalkit.files.write import write_file

WEIGHTS = "weights.safetensors"
HEADS = "heads.json"


@dataclass(frozen=True)
class Learnt:
    """Every attribute of the task has a rule. One for which training had no answer has no chain."""

    lexicon: Lexicon
    vocabulary: list[Hashes]
    chains: dict[str, Chain]
    rules: dict[str, DecisionRule]


class CrfHeads(msgspec.Struct, frozen=True):
    """The file `heads.json`. Weights mean nothing without their features: a change to those needs a new format."""

    format: int
    sha256: str
    chains: list[str]
    rules: dict[str, DecisionRule]


def write_learnt(learnt: Learnt, folder: Path) -> None:
    arrays = {
        "features": np.concatenate(learnt.vocabulary),
        "groups": np.array([len(known) for known in learnt.vocabulary]),
        "weights": np.stack([chain.weights for chain in learnt.chains.values()]),
        "transitions": np.stack([chain.transitions for chain in learnt.chains.values()]),
    }
    data = safetensors.numpy.save(arrays | learnt.lexicon._asdict())
    write_file(folder / WEIGHTS, data)
    heads = CrfHeads(format_of(CrfHeads), sha256(data).hexdigest(), list(learnt.chains), learnt.rules)
    write_stored(folder / HEADS, heads)


def read_learnt(folder: Path) -> Learnt:
    heads = read_stored(folder / HEADS, CrfHeads)
    data = (folder / WEIGHTS).read_bytes()
    if sha256(data).hexdigest() != heads.sha256:
        raise _damaged(folder, f"{WEIGHTS} does not have the digest that {HEADS} gives")
    arrays = safetensors.numpy.load(data)
    vocabulary = np.split(arrays["features"], np.cumsum(arrays["groups"])[:-1])
    weights, transitions = arrays["weights"], arrays["transitions"]
    count = len(heads.chains)
    shapes = len(vocabulary), weights.shape, transitions.shape
    if shapes != (group_count(), (count, feature_count(vocabulary), TAGS), (count, TAGS, TAGS)):
        raise _damaged(folder, "its arrays do not fit its attributes and features")
    lexicon = Lexicon(*(arrays[name] for name in Lexicon._fields))
    if {column.shape for column in lexicon} != {(max(lexicon.words.size, 1),)}:
        raise _damaged(folder, "its lexicon is not whole")
    if not (np.isfinite(weights).all() and np.isfinite(transitions).all()):
        raise _damaged(folder, "some of its weights are not numbers")
    chains = {attribute: Chain(weights[n], transitions[n]) for n, attribute in enumerate(heads.chains)}
    return Learnt(lexicon, vocabulary, chains, heads.rules)


def _damaged(folder: Path, cause: str) -> FileError:
    return FileError.at(folder, None, f"the model is damaged ({cause}); copy or save it again")
