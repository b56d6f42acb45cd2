"""The masked-language objective, computed at the masked positions only."""

from typing import Any

import torch
from transformers import AutoModelForMaskedLM

from evalkit.baselines.neural.runtime import encoder_inputs, pretrained


def masked_logits(model: Any, inputs: dict[str, torch.Tensor], chosen: torch.Tensor) -> torch.Tensor:
    """A masked model's logits where `chosen` is true. The layer over the vocabulary is spared all other positions."""

    def keep_chosen(module: Any, arguments: Any, output: Any) -> Any:
        output.last_hidden_state = output.last_hidden_state[chosen][None]
        return output

    with model.base_model.register_forward_hook(keep_chosen):
        return model(**inputs).logits[0].float()


class MaskedObjective(torch.nn.Module):
    """A masked-language head on the encoder in training. Where the model has no such head, it starts untrained."""

    def __init__(self, name: str, encoder: Any, tokenizer: Any) -> None:
        super().__init__()
        self.tokenizer = tokenizer
        self.model = pretrained(AutoModelForMaskedLM, name, dtype=torch.float32).to(encoder.device)
        setattr(self.model, self.model.base_model_prefix, encoder)
        if getattr(self.model.config, "tie_word_embeddings", True):
            self.model.get_output_embeddings().weight = encoder.get_input_embeddings().weight

    def loss(self, rows: list[Any]) -> torch.Tensor:
        """BERT's scheme: 15% of the tokens are chosen; of those, 80% are masked and 10% replaced at random."""
        inputs = encoder_inputs(rows, self.tokenizer.pad_token_id, self.model.device)
        ids = inputs["input_ids"]
        draw = torch.rand(ids.shape, device=ids.device)
        draw[torch.isin(ids, ids.new_tensor(self.tokenizer.all_special_ids))] = 1
        chosen = draw <= draw.min().clamp(min=0.15)  # one at least
        noisy = torch.where(draw < 0.15 * 0.9, torch.randint_like(ids, self.tokenizer.vocab_size), ids)
        inputs["input_ids"] = noisy.masked_fill(draw < 0.15 * 0.8, self.tokenizer.mask_token_id)
        return torch.nn.functional.cross_entropy(masked_logits(self.model, inputs, chosen), ids[chosen])
