"""After OneIE (Lin et al. 2020), for one event a document: tag mentions, classify their roles, decode jointly."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from transformers import AutoModel

from evalkit.baselines.method import Job
from evalkit.baselines.neural.runtime import padded
from evalkit.baselines.qa.crf import BEGIN, INSIDE, OUTSIDE, Crf
from evalkit.baselines.qa.extractor import NeuralExtractor, load_body, load_extractor
from evalkit.baselines.qa.network import NEVER, Candidates, Network, TuningSettings
from evalkit.baselines.qa.training import train_extractor
from evalkit.baselines.qa.windows import Place, Window, window_inputs

Settings = TuningSettings

BEAM = 10


class OneIe(Network):
    """`roles` lists the sets of attributes that one mention has filled in training; the first is the empty set.

    `most` has the most mentions that each attribute has had in one document. Decoding exceeds neither.
    """

    def __init__(
        self, body: Any, settings: Settings, attributes: list[str], roles: list[list[int]], most: list[int]
    ) -> None:
        super().__init__(body, settings)
        self.attributes = attributes
        self.roles = roles
        self.most = most
        self.head_tags = torch.nn.Linear(body.config.hidden_size, 3)
        self.head_crf = Crf()
        self.head_roles = torch.nn.Linear(2 * body.config.hidden_size, len(roles))

    def layout(self) -> dict[str, Any]:
        return {"attributes": self.attributes, "roles": self.roles, "most": self.most}

    def _encode(self, windows: list[Window]) -> tuple[torch.Tensor, torch.Tensor]:
        hidden = self.body(**window_inputs(windows, self.body.config, self.body.device)).last_hidden_state
        # 0 in the frame and the padding, 1 inside a word, 2 where a word opens
        kinds = padded([window.framed(1 + window.tokens.opens) for window in windows], 0, hidden.device)
        barred = hidden.new_tensor([[0, NEVER, NEVER], [0, NEVER, 0], [0, 0, 0]]).float()
        return hidden, self.head_tags(hidden).float() + barred[kinds]

    def _role_logits(self, hidden: torch.Tensor, places: Sequence[Place]) -> torch.Tensor:
        mentions = [torch.cat([hidden[first : last + 1].mean(0), hidden[0]]) for first, last in places]
        logits: torch.Tensor = self.head_roles(torch.stack(mentions))
        return logits.float()

    def loss(self, windows: list[Window]) -> torch.Tensor:
        hidden, emissions = self._encode(windows)
        tags = torch.full(emissions.shape[:2], OUTSIDE, device=hidden.device)
        proposed = self.head_crf.best_tags(emissions.detach()).tolist()
        loss = emissions.new_zeros(())
        for number, window in enumerate(windows):
            mentions = _mentions(window)
            for first, last in mentions:
                tags[number, first] = BEGIN
                tags[number, first + 1 : last + 1] = INSIDE
            targets = {place: self.roles.index(roles) for place, roles in mentions.items() if roles in self.roles}
            if None not in window.gold:  # a wrong mention teaches the empty role
                targets |= {
                    (a, b): 0 for a, b in _tagged(proposed[number])[:20] if all(b < c or d < a for c, d in mentions)
                }
            if targets:
                wanted = tags.new_tensor(list(targets.values()))
                loss = loss + cross_entropy(self._role_logits(hidden[number], list(targets)), wanted, reduction="sum")
        return (loss + self.head_crf.negative_log_likelihood(emissions, tags).sum()) / len(windows)

    def candidates(self, windows: list[Window]) -> Candidates:
        hidden, emissions = self._encode(windows)
        found: Candidates = []
        for states, tags in zip(hidden, self.head_crf.best_tags(emissions).tolist(), strict=True):
            found.append([[] for _ in self.most])
            if places := _tagged(tags):
                logits = self._role_logits(states, places)
                odds = (logits - logits[:, :1]).tolist()
                for place, row, chosen in zip(places, odds, decode(odds, self.roles, self.most), strict=True):
                    for attribute in self.roles[chosen]:
                        found[-1][attribute].append((row[chosen], *place))
        return found


def decode(odds: list[list[float]], roles: list[list[int]], most: list[int]) -> list[int]:
    """A set of roles for each mention, by beam search, so that no attribute gets more than its `most` mentions."""
    beam: list[tuple[float, list[int], list[int]]] = [(0.0, [], most)]
    for row in odds:
        grown = [
            (score + row[option], [*chosen, option], [free - (n in filled) for n, free in enumerate(room)])
            for score, chosen, room in beam
            for option, filled in enumerate(roles)
            if row[option] >= 0 and all(room[n] for n in filled)
        ]
        beam = sorted(grown, reverse=True)[:BEAM]
    return beam[0][1]


def _mentions(window: Window) -> dict[Place, list[int]]:
    """The gold mentions with their attributes. Tags cannot nest, so of two that overlap the first and longer stays."""
    roles: dict[Place, list[int]] = defaultdict(list)
    for attribute, values in enumerate(window.gold):
        for place in {place for value in values or () for place in value}:
            roles[place].append(attribute)
    mentions = {}
    reached = -1
    for first, last in sorted(roles, key=lambda place: (place[0], -place[1])):
        if first > reached:
            mentions[first, last] = roles[first, last]
            reached = last
    return mentions


def _tagged(tags: list[int]) -> list[Place]:
    places: list[Place] = []
    for position, tag in enumerate(tags):
        if tag == BEGIN:
            places.append((position, position))
        elif tag == INSIDE and places:
            places[-1] = (places[-1][0], position)
    return places


def _build(job: Job[Settings]) -> OneIe:
    attributes = list(job.task.questions)
    roles: set[tuple[int, ...]] = set()
    most = [1] * len(attributes)
    for document in job.train:
        filled = defaultdict(list)
        for number, name in enumerate(attributes):
            spans = set((document.answers or {}).get(name, ()))
            most[number] = max(most[number], len(spans))
            for span in spans:
                filled[span].append(number)
        roles |= set(map(tuple, filled.values()))
    return OneIe(load_body(AutoModel, job), job.settings, attributes, [[], *map(list, sorted(roles))], most)


def train(job: Job[Settings]) -> NeuralExtractor:
    return train_extractor(job, _build)


def load(folder: Path, job: Job[Settings]) -> NeuralExtractor:
    return load_extractor(OneIe, load_body(AutoModel, job), folder, job)
