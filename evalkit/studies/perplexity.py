"""Pseudo-perplexity of a corpus under a masked language model (Borenstein et al. 2023, A.1)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from evalkit.baselines.method import require_neural
from evalkit.corpora.sentences import sentences
from evalkit.errors import UsageError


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
    from evalkit.baselines.qa.windows import Window, cut, frame_of, tokenise

    where = runtime.pick_device(device)
    tokenizer = runtime.pretrained(AutoTokenizer, model)
    network = runtime.trained_model(AutoModelForMaskedLM, model, "filling in masked words", dtype=torch.float32)
    network = runtime.for_fp32_inference(network, where)
    pieces = [sentence for text in texts for sentence in sentences(text)]
    length = runtime.longest_input(tokenizer, network.config)
    windows = cut(tokenise(tokenizer, pieces), [(frame_of(tokenizer), ())], length, 0)
    masks = [(window, token + window.shift) for window in windows for token in range(window.first, window.stop)]
    if not masks:
        raise UsageError("The documents have no text.")

    def losses(batch: list[tuple[Window, int]]) -> list[float]:
        inputs = runtime.encoder_inputs([window.ids for window, _ in batch], tokenizer.pad_token_id, where)
        ids = inputs["input_ids"]
        places = ids.new_tensor([place for _, place in batch])
        chosen = torch.arange(ids.shape[1], device=where) == places[:, None]
        inputs["input_ids"] = ids.masked_fill(chosen, tokenizer.mask_token_id)
        logits = masked_logits(network, inputs, chosen)
        return list(torch.nn.functional.cross_entropy(logits, ids[chosen], reduction="none").tolist())

    batches = runtime.length_batches([len(window) for window, _ in masks], where)
    total = sum(loss for _, loss in runtime.infer(losses, masks, batches, "Masking"))
    return Perplexity(model, len(pieces), len(masks), math.exp(total / len(masks)))
