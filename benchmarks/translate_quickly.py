"""Fill in the template of `data translate` with t5-small in CTranslate2's int8, which suits a slow CPU."""

import argparse
from collections.abc import Sequence
from tempfile import TemporaryDirectory

import ctranslate2
import pandas as pd
from transformers import AutoTokenizer

from evalkit.studies.translators import LONGEST_PIECE, by_sentence

MODEL = "google-t5/t5-small"
PREFIX = "translate English to French: "
BATCH = 32


def tokens(piece: str) -> list[str]:
    return tokenizer.convert_ids_to_tokens(tokenizer(PREFIX + piece, verbose=False)["input_ids"])


def translate_pieces(pieces: Sequence[str]) -> list[str]:
    """Greedy, and at most about twice as long as the source, as `data translate --model` has it."""
    rows = sorted(((tokens(piece), piece) for piece in pieces), key=lambda row: len(row[0]))
    done = {}
    for first in range(0, len(rows), BATCH):
        sources, batch = zip(*rows[first : first + BATCH], strict=True)
        results = translator.translate_batch(sources, beam_size=1, max_decoding_length=2 * len(sources[-1]) + 4)
        for piece, result in zip(batch, results, strict=True):
            ids = tokenizer.convert_tokens_to_ids(result.hypotheses[0])
            done[piece] = tokenizer.decode(ids, skip_special_tokens=True).strip()
    return [done[piece] for piece in pieces]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("template", help="a .jsonl file from `data translate --template`")
    parser.add_argument("output", help="a .jsonl file for `data translate --translations`")
    given = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    with TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(MODEL).convert(folder, quantization="int8", force=True)
        translator = ctranslate2.Translator(folder, compute_type="int8")
    table = pd.read_json(given.template, lines=True, dtype=False)
    translate = by_sentence(translate_pieces, lambda piece: len(tokens(piece)) <= LONGEST_PIECE)
    translations = translate(table["text"].tolist())
    table["translation"] = [new if new.strip() else old for old, new in zip(table["text"], translations, strict=True)]
    table.to_json(given.output, orient="records", lines=True, force_ascii=False)
