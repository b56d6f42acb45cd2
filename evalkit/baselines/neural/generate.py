"""Text from a sequence-to-sequence model, spread over the devices that it needs."""

from collections.abc import Sequence

import psutil
import torch
from accelerate.utils import get_max_memory
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

from evalkit.baselines.neural import runtime
from evalkit.errors import ModelError


class Generator:
    """`parameters` is the model's size where it is known; else it is counted from the model's configuration alone."""

    def __init__(self, name: str, device: str, parameters: float | None = None) -> None:
        self.device = runtime.pick_device(device)
        dtype = torch.bfloat16 if runtime.has_bf16(self.device) else torch.float32
        is_sharded = device in ("auto", "cuda") and self.device.type == "cuda"
        room = _free_memory(self.device, is_sharded)
        needed = (parameters or _count_parameters(name)) * dtype.itemsize * 1.1
        if needed > room:
            raise ModelError(
                f"{name} needs about {needed / 1e9:.0f} GB of memory, and {room / 1e9:.0f} GB is free here. "
                "Its weights were not downloaded. Use the recipe flan-t5, or a smaller --model."
            )
        self.tokenizer = runtime.pretrained(AutoTokenizer, name)
        placement = "auto" if is_sharded else str(self.device)
        self.model = runtime.pretrained(AutoModelForSeq2SeqLM, name, dtype=dtype, device_map=placement).eval()
        self.positions = runtime.longest_input(self.tokenizer, self.model.config)
        # T5's positions are relative. Marian's and BART's are a table, past whose end lies an IndexError.
        self.hard_limit: int | None = getattr(self.model.config, "max_position_embeddings", None)

    def __call__(self, prompts: Sequence[str], longest: int | None = None) -> list[str]:
        """Greedy outputs of at most `longest` tokens, or of about twice the prompt's."""
        rows = self.tokenizer(list(prompts), verbose=False)["input_ids"] if prompts else []
        if self.hard_limit and (tokens := max(map(len, rows), default=0)) > self.hard_limit:
            raise ModelError(
                f"A prompt has {tokens:,} tokens, and the model reads {self.hard_limit:,}; lower the setting `length`."
            )
        batches = runtime.length_batches([len(row) // 2 for row in rows], self.device)
        outputs = dict(runtime.infer(lambda batch: self._generate(batch, longest), rows, batches, "Generating"))
        return [outputs[position].strip() for position in range(len(rows))]

    def _generate(self, rows: list[list[int]], longest: int | None) -> list[str]:
        longest = longest or 2 * len(rows[0]) + 4
        if self.hard_limit:
            longest = min(longest, self.hard_limit - 1)
        inputs = runtime.encoder_inputs(rows, self.tokenizer.pad_token_id, self.model.device)
        generated = self.model.generate(**inputs, max_new_tokens=longest, do_sample=False, num_beams=1)
        return list(self.tokenizer.batch_decode(generated, skip_special_tokens=True))


def _free_memory(device: torch.device, is_sharded: bool) -> float:
    """In bytes. accelerate lists no `cpu` where the GPU shares its memory, as on a Mac."""
    if device.type != "cuda":
        return float(psutil.virtual_memory().available)
    memory = get_max_memory()
    return float(sum(memory.values()) if is_sharded else memory.get(device.index, 0))


def _count_parameters(name: str) -> int:
    config = runtime.pretrained(AutoConfig, name)
    try:
        with torch.device("meta"):
            return int(AutoModelForSeq2SeqLM.from_config(config, trust_remote_code=False).num_parameters())
    except ValueError:
        raise ModelError(
            f'"{name}" is not a sequence-to-sequence model; name one such as google/flan-t5-base.'
        ) from None
