"""Agreement, statistics, translation, questions and pseudo-perplexity."""

import math
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import cli, cli_json, refusal, write

import evalkit
from evalkit.studies.stats import style

FRENCH = [f"--question={name}=Quel est le {name} ?" for name in ("ship", "master", "cargo")]
TRANSLATE = ["data", "translate", "--task", "ships", "--to", "fr", *FRENCH]


def test_agreement_worked_by_hand():
    first = write("a.csv", "id,text,cargo,ship\n1,The Heron has oak staves.,oak staves,Heron\n2,Fog.,,\n")
    second = write("b.csv", "id,text,cargo,ship\n1,The Heron has oak staves.,staves,Heron\n2,Fog.,,Fog\n")
    rows = {row["attribute"]: (row["f1"], row["answered_f1"]) for row in cli_json("data", "agreement", first, second)}
    assert rows["cargo"] == pytest.approx((100 * (2 / 3 + 1) / 2, 100 * 2 / 3)) and rows["ship"] == (50, 50)


@pytest.mark.data
def test_agreement_on_the_wills():
    rows = evalkit.agreement(task="wills-nl")
    assert len(rows) == 9 and max(row.questions for row in rows[:-1]) == 60 and 50 < rows[-1].f1 < 100


def test_style_worked_by_hand():
    assert style("Il mare è calmo. Il porto di Genova dorme.", {"il", "è", "di"}) == pytest.approx(
        (9, 8 / 9, 5 / 9, 4.5, 89 + (300 * 2 - 10 * 32) / 9, 0.5)
    )


def test_stats_with_a_plot():
    rows = cli_json("data", "stats", "periods", "ships", "--split", "test", "--plot", "plot.svg")
    assert sum(rows[0]["labels"].values()) == rows[0]["documents"] == rows[1]["labels"]["ship"] == 72
    assert "gulpease" in Path("plot.svg").read_text() and "gulpease" in cli("data", "stats", "periods").stdout


def test_translations_that_the_user_brings():
    cli(*TRANSLATE, "--template", "todo.xlsx")
    assert '"translation"' in refusal(*TRANSLATE, "--translations", "todo.xlsx", "-o", "navires")
    table = pd.read_excel("todo.xlsx")
    is_answer = table.text.str.len() < 40
    table["translation"] = table.text.str.replace("salt herring", "harengs salés").str.replace("tinned fruit", "zzzz")
    table.loc[is_answer, "translation"] = table.text.replace({"salt herring": "hareng salé", "tinned fruit": "qqqqqq"})
    table.to_csv("done.csv")
    made = evalkit.translate_task(
        "ships", "fr", "navires", translations="done.csv", questions=dict.fromkeys(["ship", "master", "cargo"], "?")
    )
    pairs = zip(*(evalkit.load_split(task, "train", tasks_dir=".") for task in ("ships", "navires")), strict=True)
    cargoes = [(old.answers["cargo"][0].text, new.answers.get("cargo")) for old, new in pairs if old.answers["cargo"]]
    assert {spans[0].text for old, spans in cargoes if old == "salt herring"} == {"harengs salés"}
    assert (
        0 < made.counts["cargo"][1] == sum(spans is None for _, spans in cargoes) and () not in dict(cargoes).values()
    )
    assert len(pd.read_excel(made.sample_sheet)) == 20
    cli("task", "check", "navires")


def test_a_model_translates_and_another_task_is_predicted(tiny):
    cli(*TRANSLATE, "--model", tiny.t5, "--split", "train", "--split", "test", "--size", 3, "-o", "navires")
    assert "Model-translated by t5" in Path("navires/README.md").read_text()
    run = evalkit.run_baseline(
        "qa-finetune",
        "navires",
        train_task="ships",
        train_size=4,
        model=tiny.masked,
        settings={"semi": "joint"},
        tasks_dir=".",
    )
    assert run.info["navires"].train_task == "ships" and evalkit.validate(run, tasks_dir=".").is_valid


def test_a_sentence_longer_than_the_models_positions(tiny):
    from evalkit.studies.translators import model_translator

    (translation,) = model_translator(tiny.marian, "en", "fr", "cpu")(["rain all day " * 30 + "\n" + "." * 90])
    assert translation.count("\n") == 1


def test_no_word_is_lost_where_a_sentence_is_cut():
    from evalkit.studies.translators import by_sentence

    asked = []
    text = "Fog lay on the water, and the brig Heron came in from Saltby with hemp and tallow. Rain.\n\nThunder"
    translate = by_sentence(lambda pieces: asked.extend(pieces) or [p.upper() for p in pieces], lambda p: len(p) <= 25)
    assert translate([text]) == [text.upper()] and max(map(len, asked)) <= 25


COMET = """#!{python}
import argparse, json
parser = argparse.ArgumentParser()
for option in ("-s", "-t", "--model", "--gpus", "--to_json"):
    parser.add_argument(option)
parser.add_argument("--only_system", action="store_true")
given = parser.parse_args()
assert given.model == "rater", "KeyError: not supported by COMET"
pairs = zip(open(given.s).readlines(), open(given.t).readlines(), strict=True)
json.dump({{given.t: [{{"COMET": 0.75 * (mt == src.upper())}} for src, mt in pairs]}}, open(given.to_json, "w"))
"""


def test_comet_rates_each_text_beside_its_translation(monkeypatch):
    """With a stand-in for `comet-score` that has its options and its JSON."""
    write("bin/comet-score", COMET.format(python=sys.executable)).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").resolve()))
    texts = [document.text for document in evalkit.load_split("ships", "train")]
    options = {
        "translations": [{"text": text, "translation": text.upper()} for text in texts],
        "questions": dict.fromkeys(["ship", "master", "cargo"], "?"),
    }
    assert evalkit.translate_task("ships", "fr", "rated", comet="rater", **options).comet == 0.75
    with pytest.raises(evalkit.EvalkitError, match=r"unrated was made, but not rated.*not supported by COMET"):
        evalkit.translate_task("ships", "fr", "unrated", comet="nobody", **options)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "uv", None)
    with pytest.raises(evalkit.EvalkitError, match=r"\.\[comet\]"):
        evalkit.translate_task("ships", "fr", "unmade", comet="rater", **options)
    assert Path("unrated").exists() and not Path("unmade").exists()


def test_the_question_that_a_model_understands_is_chosen(tiny):
    settings = {"epochs": 6, "batch": 8, "learning_rate": 3e-3}
    evalkit.run_baseline("qa-finetune", "ships", model=tiny.encoder, settings=settings, save="model")
    candidate = ["--question", "cargo=What is the master?", "--model", "model/encoder"]
    own, other = cli_json("baseline", "questions", "--task", "ships", *candidate)
    assert own["is_chosen"] and not other["is_chosen"] and own["f1"] > 80 > 20 > other["f1"]


def test_pseudo_perplexity_is_a_naive_loops(tiny):
    import torch
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    sentences = ["Rain all day.", "The brig Heron came in from Saltby with hemp.", "Fog lay on the water till noon."]
    tokenizer, model = AutoTokenizer.from_pretrained(tiny.masked), AutoModelForMaskedLM.from_pretrained(tiny.masked)
    losses = []
    for ids in tokenizer(sentences)["input_ids"]:
        for n in range(1, len(ids) - 1):
            logits = model(torch.tensor([[*ids[:n], tokenizer.mask_token_id, *ids[n + 1 :]]])).logits[0, n]
            losses.append(-logits.log_softmax(0)[ids[n]].item())
    (row,) = cli_json(
        "data", "perplexity", write("texts.jsonl", [{"text": " ".join(sentences)}]), "--model", tiny.masked
    )
    assert row["pseudo_perplexity"] == pytest.approx(math.exp(sum(losses) / len(losses)), rel=1e-4)
