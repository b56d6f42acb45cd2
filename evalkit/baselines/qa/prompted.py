"""Prompting a sequence-to-sequence model, and mapping what it says back into the text (Borenstein et al. 2023, A.3)."""

from collections.abc import Sequence
from typing import Literal

from evalkit.baselines.method import BaseSettings, Extractor, Job
from evalkit.baselines.neural.generate import Generator
from evalkit.baselines.neural.loop import Count
from evalkit.baselines.neural.runtime import device_name
from evalkit.baselines.qa.network import Overlap
from evalkit.baselines.qa.windows import stretches, tokenise
from evalkit.corpora.align import Aligner
from evalkit.errors import UsageError
from evalkit.kinds.qa.extraction import Extraction, Found


class Settings(BaseSettings, frozen=True, kw_only=True):
    prompt: str
    mapping: Literal["exact", "fuzzy"]
    length: Count  # tokens of text in one prompt
    overlap: Overlap
    longest_answer: Count
    parameters: dict[str, float]  # of models so large that they are better refused unseen


class Prompted(Extractor):
    def __init__(self, job: Job[Settings]) -> None:
        self.settings = job.settings
        if "{context}" not in self.settings.prompt or "{question}" not in self.settings.prompt:
            raise UsageError("The prompt needs both {context} and {question}.")
        self.generate = Generator(job.model, job.device, self.settings.parameters.get(job.model))
        self.device_name = device_name(self.generate.device)

    def extract(self, texts: Sequence[str], questions: dict[str, str]) -> list[dict[str, Extraction]]:
        """Each window of a long text may give a value; the first window's comes first."""
        asked = []
        prompts = []
        for number, tokens in enumerate(tokenise(self.generate.tokenizer, texts)):
            for first, stop in stretches(len(tokens.ids), self.settings.length, self.settings.overlap):
                offset = int(tokens.starts[first])
                context = tokens.text[offset : tokens.ends[stop - 1]]
                for name, question in questions.items():
                    asked.append((number, name, offset, context))
                    prompts.append(self.settings.prompt.replace("{question}", question).replace("{context}", context))
        outputs = self.generate(prompts, self.settings.longest_answer)
        values: list[dict[str, dict[str, Found]]] = [{name: {} for name in questions} for _ in texts]
        for (number, name, offset, context), output in zip(asked, outputs, strict=True):
            if found := map_back(output, context, self.settings.mapping):
                value = context[found.start : found.end].casefold()
                values[number][name].setdefault(value, Found(offset + found.start, offset + found.end))
        return [{name: Extraction(tuple(spans.values())) for name, spans in row.items()} for row in values]


def map_back(output: str, context: str, mapping: str) -> Found | None:
    """Where the output stands in the text: verbatim or, with `fuzzy`, nearly so. Nowhere is no answer."""
    if output and output in context:
        span = Aligner(context).find(output)  # a whole word is preferred to a part of one
        start = span.start if span and span.start is not None and span.text == output else context.index(output)
        return Found(start, start + len(output))
    span = Aligner(context).find_fuzzy(output) if mapping == "fuzzy" else None
    return Found(span.start, span.start + len(span.text)) if span and span.start is not None else None


def train(job: Job[Settings]) -> Prompted:
    return Prompted(job)
