"""Frozen sentence embeddings, cached on disk for each model and text."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.neural import runtime
from evalkit.corpora.sentences import sentences
from evalkit.notices import progress
from evalkit.places import home
from evalkit.tasks.document import hashed

TEXTS_AT_ONCE = 200  # what a kill can lose


def sentence_embeddings(
    texts: Sequence[str], name: str, most_sentences: int, most_tokens: int, device: torch.device
) -> list[Array]:
    """For each text, [sentence, dimension]: the mean of the tokens' states, for sentences spread evenly over it."""
    stamp = sorted((file.name, file.stat().st_mtime_ns) for file in Path(name).glob("*"))  # a folder can be retrained
    keys = [hashed(f"{name} {stamp} {most_sentences} {most_tokens} {text}") for text in texts]
    home().mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(home() / "embeddings.sqlite", timeout=60)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS embeddings (key TEXT PRIMARY KEY, sentences INTEGER, data BLOB)")

        new = [(key, text) for key, text in zip(keys, texts, strict=True) if _stored(cache, key) is None]
        if new:
            tokenizer = runtime.pretrained(AutoTokenizer, name)
            model = runtime.pretrained(AutoModel, name, dtype=torch.float32).to(device).eval()
            for first in progress(range(0, len(new), TEXTS_AT_ONCE), "Embedding"):
                chunk = dict(new[first : first + TEXTS_AT_ONCE])
                chosen = [_spread(sentences(text) or [""], most_sentences) for text in chunk.values()]
                rows = tokenizer(list(chain(*chosen)), truncation=True, max_length=most_tokens)["input_ids"]
                vectors = _embed(model, rows, tokenizer.pad_token_id)
                _store(cache, list(chunk), np.split(vectors, np.cumsum([len(some) for some in chosen])[:-1]))
        return [found for key in keys if (found := _stored(cache, key)) is not None]


def _stored(cache: sqlite3.Connection, key: str) -> Array | None:
    row = cache.execute("SELECT sentences, data FROM embeddings WHERE key = ?", [key]).fetchone()
    return None if row is None else np.frombuffer(row[1], dtype=np.float16).reshape(row[0], -1)


def _store(cache: sqlite3.Connection, keys: list[str], embeddings: list[Array]) -> None:
    rows = [(key, len(vectors), vectors.tobytes()) for key, vectors in zip(keys, embeddings, strict=True)]
    with cache:
        cache.executemany("REPLACE INTO embeddings VALUES (?, ?, ?)", rows)


def _spread(items: list[str], most: int) -> list[str]:
    return items if len(items) <= most else [items[n * len(items) // most] for n in range(most)]


def _embed(model: Any, rows: list[list[int]], pad: int) -> Array:
    vectors = np.empty((len(rows), model.config.hidden_size), dtype=np.float16)
    with torch.no_grad(), runtime.memory_guard(), runtime.computing(model.device):
        for batch in runtime.length_batches(list(map(len, rows)), model.device):
            inputs = runtime.encoder_inputs([rows[n] for n in batch], pad, model.device)
            mask = inputs["attention_mask"][..., None]
            states = model(**inputs).last_hidden_state.float()
            vectors[batch] = ((states * mask).sum(1) / mask.sum(1)).cpu().numpy()
    return vectors
