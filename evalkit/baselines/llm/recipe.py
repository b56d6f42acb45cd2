"""The `llm` method. Nothing is trained: a few training documents, if there are any, are shown as examples."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from evalkit.baselines.llm import dating, qa
from evalkit.baselines.llm.chat import Chat, Speaker
from evalkit.baselines.llm.settings import Settings as Settings
from evalkit.baselines.method import Job, Model, require_extra, require_neural
from evalkit.errors import UsageError
from evalkit.notices import notify
from evalkit.tasks.document import Document


class LlmKind(NamedTuple):
    """What differs between the kinds of task."""

    examples: Callable[[Job[Settings]], list[Document]]
    model: Callable[[Chat, Settings, Sequence[Document]], Model]


KINDS = {"dating": LlmKind(dating.examples, dating.LlmDater), "qa": LlmKind(qa.examples, qa.LlmExtractor)}


def train(job: Job[Settings]) -> Model:
    if job.task.kind not in KINDS:
        raise UsageError(f"llm is for {' and '.join(KINDS)} tasks, and {job.task.name} is a {job.task.kind} task.")
    kind = KINDS[job.task.kind]
    shown = kind.examples(job)
    if job.train and len(shown) < job.settings.examples:
        notify(f"Only {len(shown)} training documents have gold and fit --set length, to be shown as examples.")
    speaker = _speaker(job, len(shown))
    model = kind.model(Chat(speaker, job.settings.longest_reply), job.settings, shown)
    model.device_name = speaker.device_name
    return model


def _speaker(job: Job[Settings], examples: int) -> Speaker:
    """Says where the texts will go, before any has gone."""
    if job.settings.endpoint:
        require_extra("llm", "An endpoint", "openai")
        from evalkit.baselines.llm.endpoint import Endpoint

        also = f", with {examples} training documents and their gold," if examples else ""
        notify(f"The texts{also} will be sent to {job.settings.endpoint}, for the model {job.model}.")
        return Endpoint(job.model, job.settings)
    require_neural("llm without --set endpoint=URL")
    require_extra("llm", "llm", "llguidance")
    from evalkit.baselines.llm.local import LocalModel

    notify(f"The texts stay on this machine, where {job.model} reads them.")
    return LocalModel(job.model, job.device)
