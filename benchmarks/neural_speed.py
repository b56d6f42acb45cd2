"""The neural baselines beside plain transformers loops, and one pass beside a pass for each of 35 questions."""

import argparse
import dataclasses
import math
from collections.abc import Callable
from time import process_time
from typing import Any

import torch
from msgspec.structs import replace
from timing import show
from transformers import AutoModelForMaskedLM, AutoModelForQuestionAnswering, AutoTokenizer

import evalkit
from evalkit.baselines.job import Training, plan
from evalkit.baselines.recipes import get_recipe
from evalkit.baselines.run import train
from evalkit.corpora.sentences import sentences
from evalkit.scoring.score import score_documents
from evalkit.tasks.submission import Prediction

TASK = evalkit.get_task("adverts-en@1")
DEV = evalkit.load_split(TASK, "dev")
MINILM, MASKED = "sentence-transformers/all-MiniLM-L6-v2", "distilbert/distilbert-base-uncased"


def timed(call: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """In CPU seconds, which other work on the machine does not inflate."""
    started = process_time()
    result = call(*arguments)
    return process_time() - started, result


@torch.no_grad()
def plain_answers(tokenizer, model, documents: list[evalkit.Document]) -> list[Prediction]:
    """fp32, with every window padded to 384 tokens, and a document's windows in one batch."""
    predictions, questions = [], list(TASK.questions.values())
    for document in documents:
        encoded = tokenizer(
            questions, [document.text] * len(questions), max_length=384, stride=64, truncation="only_second",
            padding="max_length", return_overflowing_tokens=True, return_offsets_mapping=True, return_tensors="pt",
        )  # fmt: skip
        output, best = model(encoded["input_ids"], encoded["attention_mask"]), [(0.0, "")] * len(questions)
        for n, (starts, ends) in enumerate(zip(output.start_logits, output.end_logits, strict=True)):
            inside = torch.tensor([sequence == 1 for sequence in encoded.sequence_ids(n)])
            allowed = (inside[:, None] & inside).triu().tril(29)
            scores = (starts[:, None] + ends - starts[0] - ends[0]).masked_fill(~allowed, -math.inf)
            first, last = divmod(int(scores.argmax()), len(ends))
            offsets, asked = encoded["offset_mapping"][n], encoded["overflow_to_sample_mapping"][n]
            best[asked] = max(best[asked], (float(scores.max()), document.text[offsets[first, 0] : offsets[last, 1]]))
        predictions += [
            Prediction(f"{document.id}:{a}", text) for a, (_, text) in zip(TASK.questions, best, strict=True)
        ]
    return predictions


def extractor(**settings: bool) -> Any:
    recipe = get_recipe("qa-zero-shot")
    return train(recipe, plan(recipe, TASK, Training(settings=settings)))


def f1(run: list[Prediction], documents: list[evalkit.Document]) -> str:
    return f"{score_documents(run, TASK, documents).value:.2f}"


def zero_shot() -> None:
    documents = DEV[::4][: given.documents]
    name = get_recipe("qa-zero-shot").model_for("en")
    plain = AutoTokenizer.from_pretrained(name), AutoModelForQuestionAnswering.from_pretrained(name).eval()
    ours = extractor()
    runs = {
        "plain loop, fp32": timed(plain_answers, *plain, documents),
        f"qa-zero-shot, {ours.device_name}": timed(ours.predict, TASK, documents),
    }
    rows = [[name, len(run) / seconds, f1(run, documents)] for name, (seconds, run) in runs.items()]
    show(["", "questions a second", "F1"], [*rows, ["times as fast", rows[1][1] / rows[0][1], None]])


def int8_answers() -> None:
    """What int8 changes. Without it, the answers are those of the plain loop but for whole words."""
    documents = DEV[::4][: given.documents]
    exact, quick = (extractor(int8=in_int8).predict(TASK, documents) for in_int8 in (False, True))
    changed = sum(a.value != b.value for a, b in zip(exact, quick, strict=True))
    show(
        ["questions", "changed", "F1 without", "F1 with"],
        [[len(exact), changed, f1(exact, documents), f1(quick, documents)]],
    )


def many_questions() -> None:
    """Attributes that the open corpus lacks count as unanswered, which serves for timing only."""
    task, times = evalkit.get_task("runaways-en"), {}
    documents = [replace(d, answers={a: d.answers.get(a, ()) for a in task.questions}) for d in DEV[: given.documents]]
    for recipe in map(get_recipe, ("qa-finetune", "qa-one-pass")):
        job = plan(recipe, TASK, Training(model=MINILM, settings={"epochs": 1, "min_steps": 0}))
        train(recipe, dataclasses.replace(job, train=job.train[:2]))  # imports and the like
        seconds, model = timed(train, recipe, dataclasses.replace(job, task=task, train=documents))
        times[recipe.name] = seconds, timed(model.predict, task, documents)[0]
    ratios = [a / b for a, b in zip(*times.values(), strict=True)]
    show(
        ["35 questions", "an epoch, s", "prediction, s"],
        [*([k, *v] for k, v in times.items()), ["times as fast", *ratios]],
    )


@torch.no_grad()
def naive_perplexity(texts: list[str]) -> float:
    tokenizer, model = AutoTokenizer.from_pretrained(MASKED), AutoModelForMaskedLM.from_pretrained(MASKED).eval()
    losses = []
    for ids in tokenizer([sentence for text in texts for sentence in sentences(text)])["input_ids"]:
        for n in range(1, len(ids) - 1):
            logits = model(torch.tensor([[*ids[:n], tokenizer.mask_token_id, *ids[n + 1 :]]])).logits[0, n]
            losses.append(-logits.log_softmax(0)[ids[n]].item())
    return math.exp(sum(losses) / len(losses))


def perplexity() -> None:
    texts = [document.text for document in DEV[: given.documents // 10]]
    evalkit.pseudo_perplexity(["Rain."], MASKED)  # the download
    (peer, expected), (own, found) = timed(naive_perplexity, texts), timed(evalkit.pseudo_perplexity, texts, MASKED)
    gap = f"{abs(found.pseudo_perplexity / expected - 1):.1e}"
    header = ["tokens", "pseudo-perplexity", "relative gap", "naive loop, s", "evalkit, s", "times as fast"]
    show(header, [[found.tokens, found.pseudo_perplexity, gap, peer, own, peer / own]])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (zero_shot, int8_answers, many_questions, perplexity)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--documents", type=int, default=50, help="of the dev split; a tenth of them for perplexity")
    given = parser.parse_args()
    for name in given.only:
        parts[name]()
