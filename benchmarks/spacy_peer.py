"""qa-crf beside spaCy's `ner` on the same splits: the scores, and the CPU seconds to spaCy's best dev F1.

spaCy lives in an environment of its own, whose interpreter runs this file too:

    python benchmarks/spacy_peer.py train  --python SPACY/bin/python --folder peer --seconds 220
    python benchmarks/spacy_peer.py report --folder peer

A second `train` goes on from the last checkpoint, with a fresh optimiser. The pipeline is that of `spacy init config
--pipeline ner --optimize efficiency`, which needs no download either. Entities cannot overlap, so words that answer two
attributes get a joint label.
"""

import argparse
import json
import random
import subprocess
import time
from pathlib import Path

SPLITS = ("train", "dev", "test")
STEPS_BETWEEN_SCORES = 200  # spaCy's own eval_frequency


def read_lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def example_of(nlp, record: dict):
    """As for qa-crf, a value's unmarked mentions are unknown, not wrong."""
    from spacy.tokens import Span
    from spacy.training import Example
    from spacy.util import filter_spans

    gold = nlp.make_doc(record["text"])
    labels: dict[tuple[int, int], list[str]] = {}
    for attribute, answers in record["answers"].items():
        for answer in answers:
            span = gold.char_span(answer["start"], answer["start"] + len(answer["text"]), alignment_mode="expand")
            labels.setdefault((span.start, span.end), []).append(attribute)
    entities = filter_spans([Span(gold, *place, "+".join(sorted(set(names)))) for place, names in labels.items()])
    taken = {token.i for entity in entities for token in entity}
    words, unknown = [token.lower_ for token in gold], set()
    for entity in entities:
        value = words[entity.start : entity.end]
        for start in range(len(words)):
            if words[start : start + len(value)] == value:
                unknown.update(range(start, start + len(value)))
    gold.set_ents(entities, missing=[gold[n : n + 1] for n in unknown - taken])
    return Example(nlp.make_doc(record["text"]), gold)


def new_pipeline(language: str):
    from spacy.cli.init_config import init_config
    from spacy.util import compile_infix_regex, fix_random_seed, load_model_from_config

    fix_random_seed(0)
    nlp = load_model_from_config(init_config(lang=language, pipeline=["ner"], optimize="efficiency"), auto_fill=True)
    nlp.tokenizer.infix_finditer = compile_infix_regex([*nlp.Defaults.infixes, r"[\[\]]", "--"]).finditer
    return nlp


def answers(nlp, records: list[dict], attributes: list[str]) -> dict[str, list[str]]:
    found = {}
    for record, document in zip(records, nlp.pipe(record["text"] for record in records), strict=True):
        for attribute in attributes:
            values = [entity.text for entity in document.ents if attribute in entity.label_.split("+")]
            found[f"{record['id']}:{attribute}"] = list(dict.fromkeys(values))
    return found


def train_in_spacy(folder: Path, seconds: float) -> None:
    """Runs in spaCy's environment. Only the updates are timed: not its start, its set-up or its scoring of dev."""
    import spacy
    from spacy.training.batchers import minibatch_by_words

    task, earlier = json.loads((folder / "task.json").read_text()), sorted(folder.glob("step-*.json"))
    last = json.loads(earlier[-1].read_text()) if earlier else {"step": 0, "seconds": 0.0}
    step, spent = last["step"], last["seconds"]
    nlp = spacy.load(earlier[-1].with_suffix("")) if earlier else new_pipeline(task["language"])
    examples = [example_of(nlp, record) for record in read_lines(folder / "train.jsonl")]
    optimizer = nlp.resume_training() if earlier else nlp.initialize(lambda: examples)
    dev, shuffler = read_lines(folder / "dev.jsonl"), random.Random(step)
    while True:
        shuffler.shuffle(examples)
        sizes = (min(100 * 1.001**later, 1000) for later in range(step, step + len(examples) + 1))
        for batch in minibatch_by_words(examples, sizes):
            started = time.process_time()
            nlp.update(batch, drop=0.1, sgd=optimizer)
            spent += time.process_time() - started
            step += 1
            if step % STEPS_BETWEEN_SCORES:
                continue
            checkpoint = {"step": step, "seconds": spent, "dev": answers(nlp, dev, task["attributes"])}
            (folder / f"step-{step:06}.json").write_text(json.dumps(checkpoint))
            nlp.to_disk(folder / f"step-{step:06}")
            if time.process_time() > seconds:
                return


def predict_in_spacy(folder: Path, step: int) -> None:
    import spacy

    nlp, task = spacy.load(folder / f"step-{step:06}"), json.loads((folder / "task.json").read_text())
    started = time.process_time()
    found = answers(nlp, read_lines(folder / "test.jsonl"), task["attributes"])
    print(json.dumps({"test": found, "seconds": time.process_time() - started, "version": spacy.__version__}))


def train(name: str, python: str, folder: Path, seconds: float) -> None:
    import evalkit
    from evalkit.tasks.document import encode_documents

    task = evalkit.get_task(name)
    folder.mkdir(parents=True, exist_ok=True)
    about = {"name": name, "python": python, "language": task.language, "attributes": list(task.questions)}
    (folder / "task.json").write_text(json.dumps(about))
    for split in SPLITS:
        (folder / f"{split}.jsonl").write_bytes(encode_documents(evalkit.load_split(task, split)))
    subprocess.run([python, __file__, "spacy-train", f"--folder={folder}", f"--seconds={seconds}"], check=True)


def report(folder: Path, sizes: list[int]) -> None:
    """qa-crf sets its thresholds on folds of its training documents here, so it has not seen dev."""
    from timing import show

    import evalkit

    task = json.loads((folder / "task.json").read_text())

    def scores(run: object, split: str) -> list[float]:
        (result,) = evalkit.score(run, task["name"], split=split)
        return [result.metrics["f1"], result.metrics["set_f1"]]

    def records(found: dict[str, list[str]]) -> list[dict]:
        return [{"id": key, "prediction": values or ""} for key, values in found.items()]

    checkpoints = [json.loads(path.read_text()) for path in sorted(folder.glob("step-*.json"))]
    curve = [[one["step"], one["seconds"], *scores(records(one["dev"]), "dev")] for one in checkpoints]
    show(["spaCy's step", "CPU seconds", "dev f1", "dev set_f1"], curve)
    step, seconds, best, _ = max(curve, key=lambda row: row[2])
    command = [task["python"], __file__, "spacy-predict", f"--folder={folder}", f"--step={step}"]
    peer = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    row = [peer["version"], step, peer["seconds"], *scores(records(peer["test"]), "test")]
    show(["spaCy", "best step", "CPU seconds to predict test", "test f1", "test set_f1"], [row])
    rows = []
    for size in sizes:
        started = time.process_time()
        run = evalkit.run_baseline("qa-crf", task["name"], split="dev", train_size=size or None)
        own = time.process_time() - started
        f1, set_f1 = scores(run, "dev")
        rows.append([size or "all", own, f1, set_f1, seconds / own if f1 >= best else "not reached"])
    show(["qa-crf's documents", "CPU seconds", "dev f1", "dev set_f1", "times as fast to spaCy's best"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["train", "report", "spacy-train", "spacy-predict"])
    parser.add_argument("--folder", type=Path, required=True, help="for spaCy's splits and checkpoints")
    parser.add_argument("--python", help="an interpreter that has spaCy")
    parser.add_argument("--task", default="adverts-en@1")
    parser.add_argument("--seconds", type=float, default=600, help="CPU seconds for which to go on training")
    parser.add_argument("--sizes", type=int, nargs="*", default=[100, 200, 0], help="for qa-crf; 0 is all of train")
    parser.add_argument("--step", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.action == "train":
        train(options.task, options.python, options.folder, options.seconds)
    elif options.action == "report":
        report(options.folder, options.sizes)
    elif options.action == "spacy-train":
        train_in_spacy(options.folder, options.seconds)
    else:
        predict_in_spacy(options.folder, options.step)
