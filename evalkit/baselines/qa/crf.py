"""A linear-chain CRF over the tags Outside, Begin and Inside."""

import torch

from evalkit.baselines.qa.network import NEVER

OUTSIDE, BEGIN, INSIDE = range(3)


class Crf(torch.nn.Module):
    """Emissions are [sequence, position, tag]. Padding is a run of positions at which only Outside is possible."""

    def __init__(self) -> None:
        super().__init__()
        self.learnt = torch.nn.Parameter(torch.zeros(3, 3))

    @property
    def transitions(self) -> torch.Tensor:
        """[from, to]. Outside to Outside is fixed at 0, so that padding adds nothing."""
        fixed = self.learnt.new_tensor([[0, 0, NEVER], [0, 0, 0], [0, 0, 0]])
        return self.learnt - self.learnt[OUTSIDE, OUTSIDE] + fixed

    def negative_log_likelihood(self, emissions: torch.Tensor, tags: torch.Tensor) -> torch.Tensor:
        transitions, paths = self.transitions, emissions[:, 0]
        for step in emissions.unbind(1)[1:]:
            paths = (paths[:, :, None] + transitions).logsumexp(1) + step
        gold = emissions.gather(2, tags[..., None]).sum((1, 2)) + transitions[tags[:, :-1], tags[:, 1:]].sum(1)
        return paths.logsumexp(1) - gold

    def best_tags(self, emissions: torch.Tensor) -> torch.Tensor:
        transitions, paths, pointers = self.transitions, emissions[:, 0], []
        for step in emissions.unbind(1)[1:]:
            paths, previous = (paths[:, :, None] + transitions).max(1)
            paths = paths + step
            pointers.append(previous)
        tags = [paths.argmax(1)]
        for previous in reversed(pointers):
            tags.append(previous.gather(1, tags[-1][:, None])[:, 0])
        return torch.stack(tags[::-1], 1)
