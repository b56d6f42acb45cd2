"""The one training loop: batches by length, linear decay, several processes, and resumption after a kill."""

import math
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
import numpy as np
import torch

from evalkit.baselines.method import BaseSettings, Job
from evalkit.baselines.neural.runtime import computing, length_batches, memory_guard
from evalkit.errors import ModelError
from evalkit.files.write import new_file
from evalkit.notices import notify, progress
from evalkit.places import home

Count = Annotated[int, msgspec.Meta(ge=1)]
Rate = Annotated[float, msgspec.Meta(ge=0)]
Fraction = Annotated[float, msgspec.Meta(ge=0, lt=1)]
Example = TypeVar("Example", bound=Sized)
Step = list[list[Any]]  # a batch for each objective
Loss = Callable[[list[Any]], torch.Tensor]  # the mean loss of a batch

PASS_TOKENS = 1024


class LoopSettings(BaseSettings, frozen=True, kw_only=True):
    """The defaults are the adverts paper's (A.4)."""

    epochs: Count = 5
    min_steps: int = 0  # a few documents get as many more epochs as this takes
    batch: Count = 32
    learning_rate: Rate = 5e-5
    weight_decay: Rate = 0.0
    warmup: Rate = 0.0  # the share of the steps
    checkpoint_seconds: Rate = 60.0


def schedule(examples: Sequence[Example], batch: int, epochs: int, min_steps: int, seed: int) -> list[list[Example]]:
    """Every batch of a training, in order: shuffled, then sorted by length within pools, so that little is padding."""
    random = np.random.RandomState(seed)
    batches: list[list[Example]] = []
    while examples and (epochs > 0 or len(batches) < min_steps):
        order = random.permutation(len(examples))
        epoch = []
        for first in range(0, len(order), 20 * batch):
            pool = [examples[n] for n in order[first : first + 20 * batch]]
            pool.sort(key=lambda example: len(example) * random.uniform(0.9, 1.1))
            epoch += [pool[n : n + batch] for n in range(0, len(pool), batch)]
        batches += [epoch[n] for n in random.permutation(len(epoch))]
        epochs -= 1
    return batches


@contextmanager
def checkpoints(job: Job[BaseSettings]) -> Iterator[Path]:
    """The folder in which this very job left its state if it was killed. It goes when the job is done."""
    identity = msgspec.json.encode([job.settings, job.model, job.seed, job.task.questions, job.train, job.unlabelled])
    folder = home() / "checkpoints" / sha256(identity).hexdigest()[:20]
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


class Share(NamedTuple):
    """Some examples of a batch, and the weight of their mean loss."""

    objective: int
    examples: list[Any]
    weight: float


class _Objectives(torch.nn.Module):
    """All losses in one forward pass, as distributed training requires."""

    def __init__(self, network: torch.nn.Module, losses: Sequence[Loss]) -> None:
        super().__init__()
        self.network = network
        self.losses = losses

    def forward(self, shares: Sequence[Share]) -> torch.Tensor:
        return torch.stack([self.losses[one.objective](one.examples) * one.weight for one in shares]).sum()


def fit(
    network: torch.nn.Module,
    losses: Sequence[Loss],
    steps: Sequence[Step],
    settings: LoopSettings,
    seed: int,
    state: Path,
    *,
    head_rate: float | None = None,
    in_passes: bool = False,
) -> None:
    """Train in place, on the device that the network is on. Modules named `head...` learn at `head_rate`.

    With `in_passes`, a CPU sums a batch's gradient over passes of like length, which need less padding and memory.
    """
    device = next(network.parameters()).device
    rank, processes = _join(device)
    trained = {name: weights for name, weights in network.named_parameters() if weights.requires_grad}
    optimizer = _optimizer(trained, settings, device)
    peaks = (settings.learning_rate, head_rate or settings.learning_rate)
    done = _resume(state, network, optimizer)
    objectives: torch.nn.Module = _Objectives(network, losses).train()
    if processes > 1:
        objectives = torch.nn.parallel.DistributedDataParallel(objectives, find_unused_parameters=True)
    is_split = in_passes and device.type == "cpu" and processes == 1
    stage = state.stem.capitalize()
    saved = time.monotonic()
    bar = progress(range(done, len(steps)), stage, initial=done, total=len(steps), unit="step")
    for number in bar:
        torch.manual_seed((seed * 1_000_003 + number) * processes + rank)
        for group, peak in zip(optimizer.param_groups, peaks, strict=True):
            group["lr"] = peak * _share_of_peak(number, len(steps), settings.warmup)
        passes = _passes(steps[number], device) if is_split else [_shares(steps[number], rank, processes)]
        with memory_guard("a smaller --model, a smaller batch (--set batch=2)"):
            loss = sum(_backward(objectives, shares, device) for shares in passes)
            norm = torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
            if not math.isfinite(loss + norm.item()):
                raise ModelError(
                    f"{stage} stopped at step {number + 1:,}, where the loss or its gradient is not finite. "
                    "Try a lower learning rate (--set learning_rate=...), or another --model."
                )
            optimizer.step()
        optimizer.zero_grad()
        if rank == 0 and time.monotonic() - saved >= settings.checkpoint_seconds:
            with new_file(state) as draft:
                torch.save({"weights": trained, "optimizer": optimizer.state_dict(), "done": number + 1}, draft)
            saved = time.monotonic()
            if bar.disable:
                notify(f"{stage}: step {number + 1:,} of {len(steps):,}, loss {loss:.3f}")
    network.eval()
    if processes > 1:
        torch.distributed.barrier()


def _join(device: torch.device) -> tuple[int, int]:
    """This process's rank, and how many `accelerate launch` started.

    There is no `Accelerator`: it would take a loss scale, a precision and gradient accumulation from the user's
    accelerate settings, and so train otherwise than the run's record says.
    """
    if "LOCAL_RANK" not in os.environ:
        return 0, 1
    from accelerate import PartialState

    group = PartialState(cpu=device.type == "cpu")
    if group.num_processes > 1 and group.is_main_process:
        notify(f"Training in {group.num_processes} processes.")
    return group.process_index, group.num_processes


def _optimizer(
    trained: dict[str, torch.nn.Parameter], settings: LoopSettings, device: torch.device
) -> torch.optim.Optimizer:
    body: list[torch.Tensor] = []
    heads: list[torch.Tensor] = []
    for name, weights in trained.items():
        is_head = any(part.startswith("head") for part in name.split("."))
        (heads if is_head else body).append(weights)
    groups = [{"params": body}, {"params": heads}]
    return torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=device.type != "mps")


def _share_of_peak(step: int, steps: int, warmup: float) -> float:
    rising = warmup * steps
    return min(1, (step + 1) / max(rising, 1), (steps - step) / max(steps - rising, 1))


def _shares(step: Step, rank: int, processes: int) -> list[Share]:
    """This process's part of each batch. One that gets no example must still take part, at no weight."""
    shares = []
    for objective, batch in enumerate(step):
        own = batch[rank::processes]
        shares.append(Share(objective, own or batch[:1], len(own) * processes / len(batch)))
    return shares


def _passes(step: Step, device: torch.device) -> list[list[Share]]:
    passes = []
    for objective, batch in enumerate(step):
        for positions in length_batches([len(example) for example in batch], device, PASS_TOKENS):
            passes.append([Share(objective, [batch[n] for n in positions], len(positions) / len(batch))])
    return passes


def _backward(objectives: torch.nn.Module, shares: list[Share], device: torch.device) -> float:
    with computing(device):
        loss = objectives(shares)
    loss.backward()
    return float(loss.item())


def _resume(state: Path, network: torch.nn.Module, optimizer: torch.optim.Optimizer) -> int:
    if not state.is_file():
        return 0
    stored = torch.load(state, map_location="cpu", weights_only=True)
    network.load_state_dict(stored["weights"], strict=False)
    optimizer.load_state_dict(stored["optimizer"])
    notify(f"Resuming {state.stem} after step {stored['done']:,}.")
    return int(stored["done"])
