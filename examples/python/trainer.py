"""Train with transformers.Trainer on a QA task, with the kit's scorer as its metric: trainer.py TASK MODEL [RATE]

A text is cut at the model's length. The recipe qa-finetune reads longer ones in windows.
"""

import sys

import numpy as np
from datasets import Dataset
from transformers import AutoModelForQuestionAnswering, AutoTokenizer, EvalPrediction, Trainer, TrainingArguments

import evalkit

task, name = sys.argv[1:3]
rate = float(sys.argv[3]) if sys.argv[3:] else 5e-5
tokenizer = AutoTokenizer.from_pretrained(name)
scorer = evalkit.Scorer(task, split="dev")


def encode(row: dict) -> dict:
    """The tokens of a question and its text, with the positions of the first answer. Position 0 is no answer."""
    tokens = tokenizer(row["question"], row["context"], truncation="only_second", return_offsets_mapping=True)
    start = end = None
    if row["answers"]["text"]:
        first = row["answers"]["answer_start"][0]
        start = tokens.char_to_token(first, sequence_index=1)
        end = tokens.char_to_token(first + len(row["answers"]["text"][0]) - 1, sequence_index=1)
    if start is None or end is None:
        start = end = 0
    in_text = [part == 1 for part in tokens.sequence_ids()]
    return {**tokens, "in_text": in_text, "start_positions": start, "end_positions": end}


def answer(row: dict, starts: np.ndarray, ends: np.ndarray) -> str:
    positions = np.flatnonzero(row["in_text"])
    scores = starts[positions, None] + ends[positions]
    scores[np.tril_indices_from(scores, -1)] = -np.inf  # an answer cannot end before it starts
    if scores.max() < starts[0] + ends[0]:
        return ""
    first, last = positions[list(np.unravel_index(scores.argmax(), scores.shape))]
    return row["context"][row["offset_mapping"][first][0] : row["offset_mapping"][last][1]]


def compute_metrics(output: EvalPrediction) -> dict:
    rows = zip(dev, *output.predictions, strict=True)
    records = [{"id": row["id"], "prediction_text": answer(row, starts, ends)} for row, starts, ends in rows]
    (result,) = scorer.score(records)
    return {metric: result.metrics[metric] for metric in ("f1", "exact", "empty_f1")}


train, dev = (Dataset.from_pandas(evalkit.load_frame(task, split)).map(encode) for split in ("train", "dev"))
trainer = Trainer(
    AutoModelForQuestionAnswering.from_pretrained(name),
    TrainingArguments("trained", learning_rate=rate, num_train_epochs=3, save_strategy="no", report_to=[]),
    train_dataset=train,
    eval_dataset=dev,
    processing_class=tokenizer,
    compute_metrics=compute_metrics,
)
trainer.train()
print(trainer.evaluate())
