"""What a corpus is like: sizes, labels, and the comparison of genres in Menini et al. (2020, section 6)."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import mean
from typing import NamedTuple

from stop_words import StopWordError, get_stop_words

from evalkit.corpora.sentences import names, sentences
from evalkit.corpora.splits import few_shot
from evalkit.corpora.store import load_split
from evalkit.errors import DataError
from evalkit.kinds.registry import kind_of
from evalkit.notices import notify
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.registry import TasksDir, get_task

RATIO_WORDS = 100  # a type-token ratio falls as a text grows, so it is taken on each text's first words

_WORD = re.compile(r"[^\W_]+")


class SplitStats(NamedTuple):
    """The measures of style are means over documents. `labels` counts documents by label, or by attribute answered."""

    name: str
    documents: int
    groups: int
    words: int
    type_token_ratio: float
    lexical_density: float | None
    sentence_length: float
    gulpease: float
    entities_per_sentence: float
    labels: dict[str, int]


def corpus_stats(
    tasks: str | Task | Sequence[str | Task],
    splits: Sequence[str] = (),
    *,
    per_class: int | None = None,
    tasks_dir: TasksDir = None,
) -> list[SplitStats]:
    """A row for each task and split. `per_class` samples that many documents of each label."""
    found = []
    for task in (get_task(one, tasks_dir) for one in ([tasks] if isinstance(tasks, str | Task) else tasks)):
        for split in splits or [
            next(s for s, p in task.definition.splits.items() if p == part)
            for part in dict.fromkeys(task.definition.splits.values())
        ]:
            try:
                documents = load_split(task, split)
            except DataError as error:
                if splits or task.corpus.parts[task.part(split)].sha256:
                    raise
                notify(f"{task.name} {split} is left out. {error}")
                continue
            if per_class:
                labels = {document.id: tuple(kind_of(task).labels_of(task, document)) for document in documents}
                documents = [
                    d
                    for label in sorted(set(labels.values()))
                    for d in few_shot([d for d in documents if labels[d.id] == label], per_class, 0)[0]
                ]
            found.append(describe(f"{task.name} {split}", task, documents))
    if not found:
        raise DataError("None of these splits is on this machine.")
    return found


def describe(name: str, task: Task, documents: Sequence[Document]) -> SplitStats:
    try:
        function_words = set(get_stop_words(task.language.partition("-")[0]))
    except StopWordError:
        function_words = set()
    rows = [row for document in documents if (row := style(document.text, function_words))]
    if not rows:
        raise DataError(f"{name} has no words.")
    words, ratio, density, length, gulpease, entities = zip(*rows, strict=True)
    counts = Counter(label for document in documents for label in kind_of(task).labels_of(task, document))
    known = kind_of(task).labels(task)
    labels = {label: counts[label] for label in (known if set(counts) <= set(known) else sorted(counts))}
    groups = len({document.group_key for document in documents})
    return SplitStats(
        name,
        len(documents),
        groups,
        int(sum(words)),
        mean(ratio),
        mean(density) if function_words else None,
        mean(length),
        mean(gulpease),
        mean(entities),
        labels,
    )


def style(text: str, function_words: set[str]) -> tuple[float, ...] | None:
    """Words, type-token ratio, lexical density, words a sentence, Gulpease, and names a sentence."""
    words, pieces = (
        _WORD.findall(text.lower()),
        [sentence for line in text.split("\n") for sentence in sentences(line) if _WORD.search(sentence)],
    )
    if not words:
        return None
    count, first = len(words), words[:RATIO_WORDS]
    gulpease = 89 + (300 * len(pieces) - 10 * sum(map(len, words))) / count  # Lucisano and Piemontese (1988)
    content = count - sum(map(function_words.__contains__, words))
    return (
        count,
        len(set(first)) / len(first),
        content / count,
        count / len(pieces),
        gulpease,
        sum(len(names(s)) for s in pieces) / len(pieces),
    )
