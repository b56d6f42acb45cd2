"""The baseline that answers nothing."""

from collections.abc import Sequence

from evalkit.baselines.method import BaseSettings, Extractor, Job
from evalkit.kinds.qa.extraction import Extraction

Settings = BaseSettings


class Empty(Extractor):
    def extract(self, texts: Sequence[str], questions: dict[str, str]) -> list[dict[str, Extraction]]:
        return [dict.fromkeys(questions, Extraction()) for _ in texts]


def train(job: Job[Settings]) -> Empty:
    return Empty()
