"""`qa-finetune` beside transformers.Trainer with the usual SQuAD preprocessing: same model, data and settings."""

import argparse
from tempfile import TemporaryDirectory
from time import process_time

from timing import show
from transformers import AutoModelForQuestionAnswering, AutoTokenizer, Trainer, TrainingArguments

import evalkit
from evalkit.baselines.job import plan
from evalkit.baselines.qa.extractor import NeuralExtractor
from evalkit.baselines.qa.per_question import PerQuestion
from evalkit.baselines.recipes import get_recipe
from evalkit.baselines.run import train
from evalkit.scoring.score import score_documents

TASK = evalkit.get_task("adverts-en@1")


def features(tokenizer, documents: list[evalkit.Document]) -> list[dict]:
    """A padded window for each question and stretch of text, with the first answer's tokens or else token 0."""
    asked = [(TASK.questions[name], one.text, spans) for one in documents for name, spans in one.answers.items()]
    encoded = tokenizer(
        [question for question, _, _ in asked], [text for _, text, _ in asked], max_length=given.length, stride=128,
        truncation="only_second", padding="max_length", return_overflowing_tokens=True,
    )  # fmt: skip
    rows = []
    for n, source in enumerate(encoded["overflow_to_sample_mapping"]):
        first = last = None
        for span in asked[source][2][:1]:
            first = encoded.char_to_token(n, span.start, 1)
            last = encoded.char_to_token(n, span.start + len(span.text) - 1, 1)
        if first is None or last is None:
            first = last = 0
        row = {name: encoded[name][n] for name in tokenizer.model_input_names}
        rows.append(row | {"start_positions": first, "end_positions": last})
    return rows


def with_trainer(job) -> NeuralExtractor:
    model = AutoModelForQuestionAnswering.from_pretrained(job.model)
    with TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder, per_device_train_batch_size=job.settings.batch, num_train_epochs=job.settings.epochs,
            learning_rate=job.settings.learning_rate, save_strategy="no", report_to=[], disable_tqdm=True,
        )  # fmt: skip
        Trainer(model, arguments, train_dataset=features(AutoTokenizer.from_pretrained(job.model), job.train)).train()
    return NeuralExtractor(PerQuestion(model, job.settings), job)


def main() -> None:
    recipe = get_recipe("qa-finetune")
    settings = {"epochs": given.epochs, "batch": given.batch, "length": given.length, "overlap": 128}
    job = plan(recipe, TASK, {"model": given.model, "train_size": given.train_size, "settings": settings})
    dev = evalkit.load_split(TASK, "dev")[::4][: given.documents]
    rows = []
    for name, work in {"transformers.Trainer": with_trainer, "qa-finetune": lambda job: train(recipe, job)}.items():
        started = process_time()
        extractor = work(job)
        seconds = process_time() - started
        extractor.use_int8()  # both are read in the same way
        rows.append([name, seconds, f"{score_documents(extractor.predict(TASK, dev), TASK, dev).value:.2f}"])
    show(["", "training, CPU s", "F1"], [*rows, ["times as fast", rows[0][1] / rows[1][1], None]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="deepset/tinyroberta-squad2")
    parser.add_argument("--train-size", type=int, default=12)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--length", type=int, default=384)
    parser.add_argument("--documents", type=int, default=30, help="of the dev split, to score on")
    given = parser.parse_args()
    main()
