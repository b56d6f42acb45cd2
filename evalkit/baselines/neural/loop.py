"""The one training loop: batches by length, linear decay, several processes, and resumption after a kill."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs

from evalkit.baselines.method import BaseSettings, Job
from evalkit.baselines.neural.runtime import computing, memory_guard
from evalkit.files.write import new_file
from evalkit.notices import notify, progress
from evalkit.places import home

Count = Annotated[int, msgspec.Meta(ge=1)]
Rate = Annotated[float, msgspec.Meta(ge=0)]
Step = list[list[Any]]  # a batch for each objective
Loss = Callable[[list[Any]], torch.Tensor]  # the mean loss of a batch


class LoopSettings(BaseSettings, frozen=True, kw_only=True):
    """The defaults are the adverts paper's (A.4)."""

    epochs: Count = 5
    min_steps: int = 0  # a few documents get as many more epochs as this takes
    batch: Count = 32
    learning_rate: Rate = 5e-5
    head_rate: Rate | None = None  # for what is not pretrained
    weight_decay: Rate = 0.0
    warmup: Rate = 0.0  # the share of the steps
    checkpoint_seconds: Rate = 60.0


def schedule(examples: Sequence[Any], batch: int, epochs: int, min_steps: int, seed: int) -> list[list[Any]]:
    """Every batch of a training, in order: shuffled, then sorted by length within pools, so that little is padding."""
    random, batches = np.random.RandomState(seed), list[list[Any]]()
    while examples and (epochs > 0 or len(batches) < min_steps):
        order, epoch = random.permutation(len(examples)), []
        for first in range(0, len(order), 20 * batch):
            pool = sorted(
                (examples[n] for n in order[first : first + 20 * batch]),
                key=lambda e: len(e) * random.uniform(0.9, 1.1),
            )
            epoch += [pool[n : n + batch] for n in range(0, len(pool), batch)]
        batches += [epoch[n] for n in random.permutation(len(epoch))]
        epochs -= 1
    return batches


@contextmanager
def checkpoints(job: Job) -> Iterator[Path]:
    """The folder in which this very job left its state if it was killed. It goes when the job is done."""
    identity = msgspec.json.encode([job.settings, job.model, job.seed, job.task.questions, job.train, job.unlabelled])
    folder = home() / "checkpoints" / sha256(identity).hexdigest()[:20]
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


class _Objectives(torch.nn.Module):
    """All losses in one forward pass, as distributed training requires."""

    def __init__(self, network: torch.nn.Module, losses: Sequence[Loss]) -> None:
        super().__init__()
        self.network, self.losses = network, losses

    def forward(self, step: Step, rank: int, processes: int) -> torch.Tensor:
        shares = [batch[rank::processes] for batch in step]
        return sum(  # a process with no share still takes part, at no weight
            loss(share or batch[:1]) * len(share) * processes / len(batch)
            for loss, share, batch in zip(self.losses, shares, step, strict=True)
        )


def fit(
    network: torch.nn.Module,
    losses: Sequence[Loss],
    steps: Sequence[Step],
    settings: LoopSettings,
    seed: int,
    state: Path,
) -> None:
    """Train in place, on the device that the network is on. Modules named `head...` learn at `head_rate`."""
    device = next(network.parameters()).device
    accelerator = Accelerator(
        cpu=device.type == "cpu", kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)]
    )
    if accelerator.num_processes > 1 and accelerator.is_main_process:
        notify(f"Training in {accelerator.num_processes} processes.")
    trained = {name: weights for name, weights in network.named_parameters() if weights.requires_grad}
    heads = {name for name in trained if any(part.startswith("head") for part in name.split("."))}
    rates = (settings.learning_rate, settings.head_rate or settings.learning_rate)
    groups = [{"params": [w for name, w in trained.items() if (name in heads) == is_head]} for is_head in (False, True)]
    optimizer = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=device.type != "mps")
    done = _resume(state, network, optimizer)
    objectives = accelerator.prepare_model(_Objectives(network, losses).train(), device_placement=False)
    rising, saved = settings.warmup * len(steps), time.monotonic()
    bar = progress(range(done, len(steps)), state.stem.capitalize(), initial=done, total=len(steps), unit="step")
    for number in bar:
        torch.manual_seed((seed * 1_000_003 + number) * accelerator.num_processes + accelerator.process_index)
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * min(
                1, (number + 1) / max(rising, 1), (len(steps) - number) / max(len(steps) - rising, 1)
            )
        with computing(device):
            loss = objectives(steps[number], accelerator.process_index, accelerator.num_processes)
        with memory_guard():
            accelerator.backward(loss)
            torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
            optimizer.step()
        optimizer.zero_grad()
        if accelerator.is_main_process and time.monotonic() - saved >= settings.checkpoint_seconds:
            with new_file(state) as draft:
                torch.save({"weights": trained, "optimizer": optimizer.state_dict(), "done": number + 1}, draft)
            saved = time.monotonic()
            if bar.disable:
                notify(f"{state.stem.capitalize()}: step {number + 1:,} of {len(steps):,}, loss {loss.item():.3f}")
    network.eval()
    accelerator.wait_for_everyone()


def _resume(state: Path, network: torch.nn.Module, optimizer: torch.optim.Optimizer) -> int:
    if not state.is_file():
        return 0
    stored = torch.load(state, map_location="cpu", weights_only=True)
    network.load_state_dict(stored["weights"], strict=False)
    optimizer.load_state_dict(stored["optimizer"])
    notify(f"Resuming {state.stem} after step {stored['done']:,}.")
    return stored["done"]
