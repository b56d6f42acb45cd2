"""Text from a sequence-to-sequence model, spread over the devices that it needs."""

from collections.abc import Sequence

import torch
from accelerate.utils import get_max_memory
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

from evalkit.baselines.neural import runtime
from evalkit.errors import ModelError
from evalkit.notices import progress


class Generator:
    """`parameters` is the model's size where it is known; else it is counted from the model's configuration alone."""

    def __init__(self, name: str, device: str, parameters: float | None = None) -> None:
        self.device = runtime.pick_device(device)
        dtype = torch.bfloat16 if runtime.has_bf16(self.device) else torch.float32
        is_sharded = device in ("auto", "cuda") and self.device.type == "cuda"
        memory = get_max_memory()
        room = (
            sum(memory.values())
            if is_sharded
            else memory.get(self.device.index if self.device.type == "cuda" else self.device.type, 0)
        )
        needed = (parameters or _count_parameters(name)) * dtype.itemsize * 1.1
        if needed > room:
            raise ModelError(
                f"{name} needs about {needed / 1e9:.0f} GB of memory, and {room / 1e9:.0f} GB is free here. "
                "Its weights "
                "were not downloaded. Use the recipe flan-t5, or a smaller --model."
            )
        self.tokenizer = runtime.pretrained(AutoTokenizer, name)
        placement = "auto" if is_sharded else str(self.device)
        self.model = runtime.pretrained(AutoModelForSeq2SeqLM, name, dtype=dtype, device_map=placement).eval()

    def __call__(self, prompts: Sequence[str], longest: int | None = None) -> list[str]:
        """Greedy outputs of at most `longest` tokens, or of about twice the prompt's."""
        rows = self.tokenizer(list(prompts), verbose=False)["input_ids"] if prompts else []
        outputs = [""] * len(rows)
        for batch in progress(
            runtime.length_batches([len(row) // 2 for row in rows], self.device), "Generating", unit="batch"
        ):
            inputs = runtime.encoder_inputs([rows[n] for n in batch], self.tokenizer.pad_token_id, self.model.device)
            with torch.no_grad(), runtime.memory_guard():
                generated = self.model.generate(
                    **inputs, max_new_tokens=longest or 2 * len(rows[batch[0]]) + 4, do_sample=False, num_beams=1
                )
            for n, text in zip(batch, self.tokenizer.batch_decode(generated, skip_special_tokens=True), strict=True):
                outputs[n] = text.strip()
        return outputs


def _count_parameters(name: str) -> int:
    config = runtime.pretrained(AutoConfig, name)
    try:
        with torch.device("meta"):
            return AutoModelForSeq2SeqLM.from_config(config, trust_remote_code=False).num_parameters()
    except ValueError:
        raise ModelError(
            f'"{name}" is not a sequence-to-sequence model; name one such as google/flan-t5-base.'
        ) from None
