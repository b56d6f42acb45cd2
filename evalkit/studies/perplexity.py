"""Pseudo-perplexity of a corpus under a masked language model (Borenstein et al. 2023, A.1)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from evalkit.baselines.method import require_neural
from evalkit.corpora.sentences import sentences
from evalkit.errors import UsageError
from evalkit.notices import progress


class Perplexity(NamedTuple):
    model: str
    sentences: int
    tokens: int
    pseudo_perplexity: float


def pseudo_perplexity(texts: Sequence[str], model: str, *, device: str = "auto") -> Perplexity:
    """Each token of each sentence is masked in turn. Always in fp32: bf16 would move the third digit."""
    require_neural("Pseudo-perplexity")
    import torch
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    from evalkit.baselines.neural import runtime
    from evalkit.baselines.neural.masked import masked_logits
    from evalkit.baselines.qa.windows import cut, frame_of, tokenise

    where, tokenizer = runtime.pick_device(device), runtime.pretrained(AutoTokenizer, model)
    network = runtime.trained_model(AutoModelForMaskedLM, model, "filling in masked words", dtype=torch.float32)
    network = runtime.for_fp32_inference(network, where)
    pieces = [sentence for text in texts for sentence in sentences(text)]
    windows = cut(
        tokenise(tokenizer, pieces), [(frame_of(tokenizer), ())], runtime.longest_input(tokenizer, network.config), 0
    )
    masks = [(window, token + window.shift) for window in windows for token in range(window.first, window.stop)]
    if not masks:
        raise UsageError("The documents have no text.")
    total = 0.0
    with torch.no_grad(), runtime.memory_guard():
        for batch in progress(
            runtime.length_batches([len(window) for window, _ in masks], where), "Masking", unit="batch"
        ):
            inputs = runtime.encoder_inputs([masks[n][0].ids for n in batch], tokenizer.pad_token_id, where)
            ids = inputs["input_ids"]
            chosen = torch.arange(ids.shape[1], device=where) == ids.new_tensor([masks[n][1] for n in batch])[:, None]
            logits = masked_logits(
                network, inputs | {"input_ids": ids.masked_fill(chosen, tokenizer.mask_token_id)}, chosen
            )
            total += torch.nn.functional.cross_entropy(logits, ids[chosen], reduction="sum").item()
    return Perplexity(model, len(pieces), len(masks), math.exp(total / len(masks)))
