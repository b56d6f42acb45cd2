"""Frozen sentence embeddings, cached on disk for each model and text."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from evalkit.baselines.neural import runtime
from evalkit.corpora.sentences import sentences
from evalkit.notices import progress
from evalkit.places import home
from evalkit.tasks.document import hashed

TEXTS_AT_ONCE = 200  # what a kill can lose


def sentence_embeddings(
    texts: Sequence[str], name: str, most_sentences: int, most_tokens: int, device: torch.device
) -> list[Any]:
    """For each text, [sentence, dimension]: the mean of the tokens' states, for sentences spread evenly over it."""
    stamp = sorted((file.name, file.stat().st_mtime_ns) for file in Path(name).glob("*"))  # a folder can be retrained
    keys = [hashed(f"{name} {stamp} {most_sentences} {most_tokens} {text}") for text in texts]
    home().mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(home() / "embeddings.sqlite", timeout=60)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS embeddings (key TEXT PRIMARY KEY, sentences INTEGER, data BLOB)")

        def stored(key: str) -> Any:
            return cache.execute("SELECT sentences, data FROM embeddings WHERE key = ?", [key]).fetchone()

        if new := [(key, text) for key, text in zip(keys, texts, strict=True) if not stored(key)]:
            tokenizer = runtime.pretrained(AutoTokenizer, name)
            model = runtime.pretrained(AutoModel, name, dtype=torch.float32).to(device).eval()
            for first in progress(range(0, len(new), TEXTS_AT_ONCE), "Embedding"):
                chunk = {
                    key: _spread(sentences(text) or [""], most_sentences)
                    for key, text in new[first : first + TEXTS_AT_ONCE]
                }
                rows = tokenizer(
                    [one for chosen in chunk.values() for one in chosen], truncation=True, max_length=most_tokens
                )["input_ids"]
                vectors = np.split(
                    _embed(model, rows, tokenizer.pad_token_id), np.cumsum(list(map(len, chunk.values())))[:-1]
                )
                with cache:
                    cache.executemany(
                        "REPLACE INTO embeddings VALUES (?, ?, ?)",
                        [(k, len(v), v.tobytes()) for k, v in zip(chunk, vectors, strict=True)],
                    )
        return [np.frombuffer(data, dtype=np.float16).reshape(count, -1) for count, data in map(stored, keys)]


def _spread(items: list[str], most: int) -> list[str]:
    return items if len(items) <= most else [items[n * len(items) // most] for n in range(most)]


def _embed(model: Any, rows: list[list[int]], pad: int) -> Any:
    vectors = np.empty((len(rows), model.config.hidden_size), dtype=np.float16)
    with torch.no_grad(), runtime.memory_guard(), runtime.computing(model.device):
        for batch in runtime.length_batches(list(map(len, rows)), model.device):
            inputs = runtime.encoder_inputs([rows[n] for n in batch], pad, model.device)
            mask = inputs["attention_mask"][..., None]
            vectors[batch] = ((model(**inputs).last_hidden_state.float() * mask).sum(1) / mask.sum(1)).cpu().numpy()
    return vectors
