"""Devices, precision, pretrained models and batches."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import torch
import transformers

from evalkit.errors import ModelError, UsageError
from evalkit.notices import progress

Input = TypeVar("Input")
Output = TypeVar("Output")

GPU_BATCH_TOKENS = 32_768


class NoMemoryError(ModelError):
    """A device ran out of memory."""


def pick_device(name: str) -> torch.device:
    """`auto` takes CUDA, then MPS, then the CPU. A device that is named and absent is an error, never a swap."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, is_there in present.items() if is_there)
    kind, _, index = name.partition(":")
    if kind not in present or (index and not index.isdecimal()):
        raise UsageError(f'"{name}" is not a device; use auto, cpu, mps, cuda or cuda:N.')
    if not present[kind] or (kind == "cuda" and int(index or 0) >= torch.cuda.device_count()):
        raise ModelError(f"This machine has no {name} device that torch can use; try --device auto.")
    return torch.device(f"cuda:{index or os.environ.get('LOCAL_RANK', 0)}" if kind == "cuda" else kind)


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware computes in bf16. Emulated, it is many times slower than fp32."""
    if device.type == "cuda":
        with torch.cuda.device(device):  # torch asks the current device
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def device_name(device: torch.device) -> str:
    return f"{device.type} ({'bf16' if has_bf16(device) else 'fp32'})"


@contextmanager
def memory_guard(advice: str = "a smaller --model") -> Iterator[None]:
    """`advice` names only what would help with the work inside."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not any(s in str(error) for s in ("out of memory", "allocate memory")):
            raise
        raise NoMemoryError(f"Out of memory. Try {advice}, or another --device.") from None


def computing(device: torch.device) -> torch.autocast:
    """Run a forward pass in the best precision that the device has."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device))


def pretrained(kind: Any, name: str, **options: Any) -> Any:
    """`kind.from_pretrained`, quietly, without running code from the model, and with a clear error."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        with memory_guard():
            return kind.from_pretrained(name, trust_remote_code=False, **options)
    except ModelError:
        raise
    except Exception as error:  # the hub's client raises errors of several libraries
        cause = str(error).strip().partition("\n")[0][:200]
        raise ModelError(f'Cannot load the model "{name}": {cause} Give a hub name or a folder with --model.') from None


def trained_model(kind: Any, name: str, purpose: str, **options: Any) -> Any:
    """A model to be used as it comes, which therefore must not lack any weights."""
    model, loaded = pretrained(kind, name, output_loading_info=True, **options)
    if loaded["missing_keys"]:
        raise ModelError(
            f'"{name}" was not trained for {purpose}, so its output would be random. Name another --model.'
        )
    return model


def for_fp32_inference(model: Any, device: torch.device) -> Any:
    """On a CPU, linear layers go to oneDNN, which can be twice as fast as the default BLAS."""
    for layer in model.modules() if device.type == "cpu" and torch.backends.mkldnn.is_available() else ():
        if isinstance(layer, torch.nn.Linear):
            layer.register_forward_pre_hook(lambda _, inputs: inputs[0].to_mkldnn())
            layer.register_forward_hook(lambda _, inputs, output: output.to_dense())
    with memory_guard():
        return model.to(device).eval()


def longest_input(tokenizer: Any, config: Any) -> int:
    positions: int = getattr(config, "max_position_embeddings", 1 << 20)
    if "roberta" in config.model_type or "camembert" in config.model_type:
        positions -= 2  # their positions start after the padding's
    return min(int(tokenizer.model_max_length), positions)


def length_batches(lengths: Sequence[int], device: torch.device, on_cpu: int = 2048) -> list[list[int]]:
    """Positions in batches of like length, the longest first, of at most `on_cpu` tokens where that is the device."""
    budget = on_cpu if device.type == "cpu" else GPU_BATCH_TOKENS
    batches: list[list[int]] = []
    for position in sorted(range(len(lengths)), key=lambda position: -lengths[position]):
        if not batches or (len(batches[-1]) + 1) * lengths[batches[-1][0]] > budget:
            batches.append([])
        batches[-1].append(position)
    return batches


def batch_tokens(device: torch.device) -> int:
    """For an encoder on a CPU. Without bf16, a larger batch leaves the cache between the steps of a layer."""
    return 2048 if has_bf16(device) else 640


def infer(
    work: Callable[[list[Input]], Sequence[Output]],
    inputs: Sequence[Input],
    batches: Sequence[list[int]],
    label: str | None = None,
) -> Iterator[tuple[int, Output]]:
    """Each input's position with its output. A batch for which the device has no room is done in halves."""
    for positions in progress(batches, label, unit="batch") if label else batches:
        try:
            with torch.no_grad(), memory_guard():
                outputs = work([inputs[position] for position in positions])
        except NoMemoryError:
            if len(positions) == 1:
                raise
        else:
            yield from zip(positions, outputs, strict=True)
            continue
        half = len(positions) // 2  # outside the handler, whose traceback holds the failed batch's tensors
        yield from infer(work, inputs, [positions[:half], positions[half:]])


def padded(rows: Sequence[Any], fill: int, device: torch.device) -> torch.Tensor:
    matrix = np.full((len(rows), max(map(len, rows))), fill, dtype=np.int64)
    for target, row in zip(matrix, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(matrix).to(device)


def encoder_inputs(rows: Sequence[Any], pad: int | None, device: torch.device) -> dict[str, torch.Tensor]:
    return {
        "input_ids": padded(rows, pad or 0, device),
        "attention_mask": padded([[1] * len(row) for row in rows], 0, device),
    }
