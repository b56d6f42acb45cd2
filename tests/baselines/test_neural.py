"""The neural baselines, on tiny models that learn the harbour log."""

import os
import socket
import subprocess
import sys
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest
from openpyxl import load_workbook
from support import cli, process, refusal, start, wait_for, write

import evalkit
from evalkit.baselines.saved import load_model

torch = pytest.importorskip("torch")

LEARN = {"epochs": 6, "min_steps": 0, "batch": 8, "learning_rate": 3e-3, "head_rate": 1e-2, "freeze_embeddings": False}
FROZEN = {"epochs": 5, "min_steps": 0, "batch": 4, "learning_rate": 1e-2, "width": 24}
BRIEF = LEARN | {"epochs": 4, "pretrain_epochs": 1}


def flags(settings):
    return [part for name, value in settings.items() for part in ("--set", f"{name}={str(value).lower()}")]


def answers(run):
    return [(p.id, p.value, p.start) for p in evalkit.read_submission(run).predictions]


def extracted(folder, *texts):
    model, task, _ = load_model(Path(folder))
    return model.extract(texts, task.questions)


def weights(folder):
    from safetensors.torch import load_file

    return torch.cat([one.flatten() for one in load_file(f"{folder}/encoder/model.safetensors").values()])


@pytest.fixture(scope="module", params=["qa-one-pass", "qa-one-pass-frozen", "qa-finetune", "oneie-style"])
def trained(request, tiny, tmp_path_factory):
    """A saved model, and its run."""
    folder = tmp_path_factory.mktemp("saved") / "model"
    settings = FROZEN if request.param == "qa-one-pass-frozen" else LEARN | {"length": 36}
    return folder, evalkit.run_baseline(request.param, "ships", model=tiny.encoder, settings=settings, save=folder)


def test_it_learns_verbatim_spans(trained):
    texts = {document.id: document.text for document in evalkit.load_split("ships")}
    assert evalkit.score(trained[1])[0].value > 85
    assert all(texts[p.id.split(":")[0]][p.start : p.end] == p.value for p in trained[1].predictions if p.value)


def test_a_saved_model_answers_as_it_did(trained):
    model, task, _ = load_model(trained[0])
    again = model.predict(task, evalkit.load_split("ships"))
    assert [(p.id, p.value, p.start) for p in again] == answers(trained[1])
    assert {path.suffix for path in trained[0].rglob("*.*")} <= {".json", ".safetensors"}


def test_an_answer_in_the_last_window_of_a_long_document(trained):
    text = "Rain all day. Thunder inland. " * 150 + "Bram Elwood brought the brig Heron alongside, carrying hemp."
    (found,) = extracted(trained[0], text)
    assert (text.index("hemp"), text.index("hemp") + 4) in [span[:2] for span in found["cargo"].spans]


def test_a_table_of_the_users_texts(trained):
    texts = write(
        "texts.csv", 'id,text\n=1+1,"<i> Cleared for Saltby: the brig Heron, with hemp, master Ada Lowther."\nb,\n'
    )
    cli("baseline", "predict", trained[0], texts, "-o", "found.xlsx")
    header, *rows = load_workbook("found.xlsx").active.iter_rows()
    first, empty = sorted(rows, key=lambda row: row[0].value)
    row = {name.value: cell.value for name, cell in zip(header, first, strict=True)}
    assert (row["cargo"], row["cargo_offsets"], first[0].data_type) == ("hemp", "[45, 49)", "s")
    assert float(row["cargo_confidence"]) > 0.5 and empty[1].value is None


@pytest.mark.parametrize(("recipe", "settings"), [("qa-one-pass", LEARN), ("qa-one-pass-frozen", FROZEN)])
def test_several_values_are_all_listed(tiny, recipe, settings):
    goods = ["tallow", "hemp", "barley", "flax", "coal", "slates", "bricks"]
    lists = [list(names) for names in product(goods, repeat=3) if len(set(names)) == 3][::2]
    records = [{"text": f"Rain {n * 7919}. With {', '.join(one)}.", "cargo": one} for n, one in enumerate(lists)]
    task = evalkit.new_task("lists", "qa", records)
    evalkit.run_baseline(recipe, task, model=tiny.encoder, settings=settings | {"epochs": 12}, save="model")
    cell = evalkit.predict("model", [{"text": "Rain 5. With coal, hemp, flax."}]).to_frame().at[0, "cargo"]
    assert sorted(cell.split(" | ")) == ["coal", "flax", "hemp"]


def test_zero_shot_decides_as_a_plain_loop_does(tiny, monkeypatch):
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    monkeypatch.setattr("evalkit.baselines.neural.runtime.has_bf16", lambda device: False)
    made = evalkit.run_baseline("qa-zero-shot", "ships", model=tiny.qa, split="dev", settings={"int8": False})
    run = {p.id: p.value for p in made.predictions}
    assert any(run.values())
    tokenizer, model = AutoTokenizer.from_pretrained(tiny.qa), AutoModelForQuestionAnswering.from_pretrained(tiny.qa)
    for document, (name, question) in product(
        evalkit.load_split("ships", "dev"), evalkit.get_task("ships").questions.items()
    ):
        encoded = tokenizer(question, document.text, return_tensors="pt", return_token_type_ids=True)
        starts, ends = (logits[0].tolist() for logits in model(**encoded).values())
        inside = [n for n, sequence in enumerate(encoded.sequence_ids()) if sequence == 1]
        score, a, b = max((starts[a] + ends[b], a, b) for a in inside for b in inside if a <= b < a + 30)
        span = document.text[encoded.token_to_chars(a).start : encoded.token_to_chars(b).end]
        assert run[f"{document.id}:{name}"] == (span if score > starts[0] + ends[0] else "")


@pytest.mark.parametrize(
    ("recipe", "semi"), [("qa-finetune", "pretrain"), ("qa-finetune", "joint"), ("qa-one-pass", "tri")]
)
def test_the_unlabelled_words_change_the_model(tiny, recipe, semi):
    """The two texts are equally long, so that the batches are the same."""
    arguments = ["baseline", "run", recipe, "--task", "ships", "--model", tiny.masked, "--split", "dev"]
    arguments += ["--train-size", 8, *flags(BRIEF | {"semi": semi})]
    for word in ("hemp", "rain"):
        cli(*arguments, "--unlabelled", write(f"{word}.csv", f"text\nThe brig with {word}.\n"), "--save", word)
    assert not torch.equal(weights("hemp"), weights("rain"))


def test_semi_supervised_training_needs_unlabelled_text(tiny):
    arguments = ["baseline", "run", "qa-one-pass", "--task", "ships", "--model", tiny.masked, "--set", "semi=joint"]
    assert "--unlabelled" in refusal(*arguments, code=2)


def test_tri_training_keeps_what_two_agree_on():
    from evalkit.baselines.qa.training import agreed_labels
    from evalkit.kinds.qa.extraction import Extraction, Found

    oak, hemp, nothing = Extraction((Found(0, 3),)), Extraction((Found(4, 8),)), Extraction()
    votes = [
        dict(zip("abc", vote, strict=True))
        for vote in [(oak, oak, oak), (hemp, hemp, nothing), (hemp, nothing, nothing)]
    ]
    assert agreed_labels("oak hemp", votes).answers == {"a": (evalkit.Span("hemp", 4),), "c": ()}


def test_a_left_out_attribute_is_not_learnt(tiny):
    run = evalkit.run_baseline("qa-finetune", "ships", model=tiny.encoder, settings=LEARN | {"leave_out": "cargo"})
    by_attribute = evalkit.score(run)[0].breakdowns["attribute"]
    assert by_attribute["cargo"]["HasAns_f1"] < 20 and by_attribute["master"]["f1"] > 80


def test_training_resumes_after_a_kill_to_the_same_weights(tiny, fresh_home):
    arguments = ["baseline", "run", "qa-one-pass", "--task", "ships", "--model", tiny.encoder]
    arguments += flags(LEARN | {"checkpoint_seconds": 0.2})
    killed = start(*arguments, "--save", "resumed")
    wait_for(lambda: list(fresh_home.rglob("training.pt")))
    killed.kill(), killed.wait()
    assert "Resuming" in process(*arguments, "--save", "resumed").stderr
    process(*arguments, "--save", "whole")
    assert torch.equal(weights("resumed"), weights("whole")) and not list(fresh_home.rglob("training.pt"))


def test_two_processes_under_accelerate_launch_learn_what_one_does(tiny):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    launch += ["--main_process_ip", "127.0.0.1", "--main_process_port", str(port), "-m", "evalkit"]
    arguments = ["baseline", "run", "qa-finetune", "--task", "ships", "--model", tiny.encoder, "--device", "cpu"]
    arguments += ["--train-size", "16", *flags(LEARN | {"epochs": 1, "attention_dropout": False})]
    done = subprocess.run(
        [*launch, *arguments, "--save", "two", "-o", "run.jsonl"],
        capture_output=True, text=True, timeout=300, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
    )  # fmt: skip
    assert done.returncode == 0 and done.stderr.count("Wrote run.jsonl") == 1, done.stderr
    assert "Training in 2 processes" in done.stderr
    cli(*arguments, "--save", "one")
    cli(*arguments, "--set", "learning_rate=0", "--set", "head_rate=0", "--save", "untrained")
    assert (weights("two") - weights("one")).norm() < 0.3 * (weights("one") - weights("untrained")).norm()


def test_the_crf_against_every_path():
    from evalkit.baselines.qa.crf import Crf

    torch.manual_seed(0)
    crf, emissions, paths = Crf(), torch.randn(1, 4, 3), torch.tensor(list(product(range(3), repeat=4)))
    likelihoods = (-crf.negative_log_likelihood(emissions.expand(len(paths), -1, -1), paths)).exp()
    assert likelihoods.sum().item() == pytest.approx(1, abs=1e-4)
    assert crf.best_tags(emissions)[0].tolist() == paths[likelihoods.argmax()].tolist()


def test_joint_decoding_obeys_the_constraints():
    from evalkit.baselines.qa.oneie import decode

    odds, roles = [[0, 3, 2], [0, 4, -1]], [[], [0], [1]]
    assert decode(odds, roles, most=[2, 1]) == [1, 1] and decode(odds, roles, most=[1, 1]) == [2, 1]


def test_prompting_maps_the_output_into_the_text(tiny, monkeypatch):
    run = evalkit.run_baseline("flan-t5", "ships", model=tiny.t5, split="dev")
    assert run.info["ships"].model == tiny.t5 and evalkit.validate(run, split="dev").is_valid
    text, prompts = "Rain all day. " * 200 + "With salt herring.", []
    monkeypatch.setattr(
        "evalkit.baselines.neural.generate.Generator.__call__",
        lambda self, asked, longest: prompts.extend(asked) or ["salt herring"] * len(asked),
    )
    table = evalkit.predict("flan-t5", [{"text": text}], task="ships", pretrained=tiny.t5).to_frame()
    assert table.at[0, "ship_offsets"] == "[2805, 2817)"
    assert prompts[0].startswith("Given the following passage: Rain") and prompts[0].endswith("What is the ship?")


def test_exact_and_fuzzy_mapping():
    from evalkit.baselines.qa.prompted import map_back

    assert [map_back("Salt herrings", "With salt herring.", way) for way in ("exact", "fuzzy")] == [None, (5, 17, None)]


def test_t0pp_is_refused_before_its_download(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=16e9))
    message = refusal("baseline", "run", "t0pp", "--task", "ships", "--device", "cpu")
    assert "bigscience/T0pp needs about" in message and "flan-t5" in message


def test_sbert_entities_learns_and_caches_its_embeddings(tiny, monkeypatch):
    first = evalkit.run_baseline("sbert-entities", "periods", model=tiny.encoder, settings={"epochs": 40})
    assert evalkit.score(first)[0].value > 0.5
    monkeypatch.delattr("evalkit.baselines.dating.embeddings._embed")
    assert answers(first) == answers(
        evalkit.run_baseline("sbert-entities", "periods", model=tiny.encoder, settings={"epochs": 40})
    )


def test_clear_messages(tiny, monkeypatch):
    zero_shot = ["baseline", "run", "qa-zero-shot", "--task", "ships", "--model"]
    assert 'Cannot load the model "nobody/nothing"' in refusal(*zero_shot, "nobody/nothing")
    assert "not trained for question answering" in refusal(*zero_shot, tiny.encoder)
    assert "no cuda:99 device" in refusal(*zero_shot, tiny.qa, "--device", "cuda:99")
    monkeypatch.setattr("evalkit.baselines.qa.per_question.PerQuestion.logits", lambda *_: torch.empty(2**50))
    message = refusal(*zero_shot, tiny.qa)
    assert "Out of memory" in message and "batch" not in message  # inference has no such setting


@pytest.mark.parametrize(
    ("recipe", "setting"),
    [
        ("qa-zero-shot", "epochs=2"),
        ("qa-zero-shot", "semi=joint"),
        ("qa-finetune", "word_dropout=0.1"),
        ("qa-one-pass", "leave_out=cargo"),
        ("qa-one-pass-frozen", "semi=joint"),
        ("qa-one-pass-frozen", "head_rate=0.1"),
        ("oneie-style", "lean=1"),
    ],
)
def test_a_setting_that_would_not_be_read_is_refused(recipe, setting):
    message = refusal("baseline", "run", recipe, "--task", "ships", "--set", setting, code=2)
    assert f'"{setting.partition("=")[0]}"' in message


@pytest.mark.parametrize(("recipe", "settings"), [("qa-one-pass", LEARN), ("qa-one-pass-frozen", FROZEN)])
def test_the_dev_set_decides_the_threshold(tiny, recipe, settings, monkeypatch):
    module = "one_pass" if recipe == "qa-one-pass" else "frozen.method"
    seen = []
    monkeypatch.setattr(
        f"evalkit.baselines.qa.{module}.best_threshold", lambda task, documents, options: seen.extend(documents) or -1e3
    )
    run = evalkit.run_baseline(recipe, "ships", model=tiny.encoder, settings=settings | {"epochs": 1}, save="model")
    assert seen == evalkit.load_split("ships", "dev") and all(p.value for p in run.predictions)
    (found,) = extracted("model", "Rain all day.")
    assert all(one.spans for one in found.values())
