"""Linear layers in 8-bit integers, which a CPU without bf16 multiplies twice as fast as fp32."""

import copy
import platform
from typing import Any

import torch

from evalkit.baselines.neural.runtime import has_bf16, longest_input

# The layers' inputs are measured on this text, and never on the user's, so that no answer depends on other documents.
SAMPLE = (
    "On the 14th of March, 1792, Mrs. Ada Lowther of Saltby sold 30 barrels of herring to JOHN VOS for £12 (paid).\n"
    "Who signed the letter? It was the harbour master, a tall man in a blue coat, who lived near the old mill.\n"
    "Le navire est arrivé hier soir, rue du Port, 7. De schipper heeft het testament voor de notaris getekend."
)
DEVICE_NAME = "cpu (int8)"
LARGEST_WEIGHT = 63  # AVX2 adds pairs of products in 16 bits, which 255 * 127 * 2 would overflow


def suits(device: torch.device) -> bool:
    """Whether this is an x86 CPU with nothing faster than fp32."""
    is_x86 = device.type == "cpu" and platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and hasattr(torch.ops.onednn, "qlinear_pointwise") and not has_bf16(device)


class Int8Linear(torch.nn.Module):
    """A scale for each output and for each token, so that a token's result does not depend on its batch.

    A few channels of a transformer are far larger than the rest, and would leave those few of the 256 levels. So each
    channel is centred, and half of its spread is moved into the weights, as in SmoothQuant (Xiao et al. 2023).
    """

    def __init__(self, layer: torch.nn.Linear, sample: torch.Tensor) -> None:
        super().__init__()
        centre = sample.median(0).values
        spread = (sample - centre).square().mean(0).sqrt()
        spread = (spread + spread.mean() + 1e-6).sqrt()
        self.gain = 1 / spread
        self.shift = -centre / spread
        weight = layer.weight * spread
        self.steps = weight.abs().amax(1).clamp(min=1e-12) / LARGEST_WEIGHT
        levels = (weight / self.steps[:, None]).round()
        self.zeros = torch.zeros(len(levels), dtype=torch.int64)
        self.packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        self.weight = torch.empty(0)  # some encoders look up its dtype
        self.offsets = torch.stack([levels.sum(1) * self.steps, layer(centre)])

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = torch.addcmul(self.shift, inputs.flatten(0, -2), self.gain)
        low = rows.amin(1, keepdim=True)
        step = (rows.amax(1, keepdim=True) - low).clamp(min=1e-12) / 255
        levels = rows.sub_(low - step / 2).div_(step).to(torch.uint8)
        product: torch.Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self.packed, self.steps, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        product.mul_(step).addmm_(torch.cat([low, torch.ones_like(low)], 1), self.offsets)
        return product.unflatten(0, inputs.shape[:-1])


def _quantise(model: Any, tokenizer: Any) -> None:
    """Replace the encoder's linear layers, after measuring their inputs. A head on top of it stays in fp32."""
    samples: dict[torch.nn.Linear, torch.Tensor] = {}

    def keep(layer: Any, arguments: tuple[torch.Tensor, ...]) -> None:
        samples[layer] = arguments[0].flatten(0, -2)

    encoder = model.base_model
    layers = {name: layer for name, layer in encoder.named_modules() if type(layer) is torch.nn.Linear}
    hooks = [layer.register_forward_pre_hook(keep) for layer in layers.values()]
    ids = tokenizer(SAMPLE, truncation=True, max_length=longest_input(tokenizer, model.config))["input_ids"]
    encoder(input_ids=torch.tensor([ids]))
    for hook in hooks:
        hook.remove()
    for name, layer in layers.items():
        if layer in samples:
            encoder.set_submodule(name, Int8Linear(layer, samples[layer]))


def quantised(model: Any, tokenizer: Any) -> Any:
    """A copy in int8. It shares the weights that stay in fp32, and leaves `model` fit to be saved."""
    twin = copy.deepcopy(model, {id(weights): weights for weights in model.parameters()})
    with torch.no_grad():
        _quantise(twin, tokenizer)
    return twin
