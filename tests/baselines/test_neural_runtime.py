"""Where our code meets torch, accelerate and the tokenisers: precision, memory, devices and the training loop."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import refusal

import evalkit
from evalkit.baselines.saved import load_model

torch = pytest.importorskip("torch")

CPU = torch.device("cpu")


def fitted(**options):
    """The weights of a small regression after three steps."""
    from evalkit.baselines.neural.loop import LoopSettings, fit

    torch.manual_seed(0)
    network = torch.nn.Linear(4, 1)
    examples = [torch.randn(length, 4) for length in (900, 30, 700, 20, 10)]
    sizes = []

    def loss(batch):
        sizes.append(len(batch))
        return torch.stack([(network(rows) - rows[:, :1]).square().mean() for rows in batch]).mean()

    fit(network, [loss], [[examples]] * 3, LoopSettings(learning_rate=0.1), 0, Path("training.pt"), **options)
    return network.weight, sizes


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_the_users_accelerate_settings_change_nothing(monkeypatch, precision):
    from accelerate.state import AcceleratorState

    monkeypatch.setattr("evalkit.baselines.neural.runtime.has_bf16", lambda device: False)
    expected, _ = fitted()
    AcceleratorState._reset_state(True)
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", precision)
    monkeypatch.setenv("ACCELERATE_GRADIENT_ACCUMULATION_STEPS", "4")
    assert torch.equal(fitted()[0], expected)


def test_passes_add_up_to_the_batch(monkeypatch):
    monkeypatch.setattr("evalkit.baselines.neural.runtime.has_bf16", lambda device: False)
    weights, sizes = fitted(in_passes=True)
    assert sizes[:3] == [1, 1, 3] and torch.allclose(weights, fitted()[0], atol=1e-5)


def test_a_loss_that_is_not_finite_stops_the_run(tiny):
    arguments = ["baseline", "run", "qa-finetune", "--task", "ships", "--model", tiny.encoder, "--train-size", 8]
    message = refusal(*arguments, "--set", "learning_rate=1e30", "--save", "model", "-o", "run.jsonl")
    assert "not finite" in message and not Path("model").exists() and not Path("run.jsonl").exists()


def test_a_cpu_has_room_on_a_mac(tiny, monkeypatch):
    from evalkit.baselines.neural.generate import Generator

    monkeypatch.setattr("evalkit.baselines.neural.generate.get_max_memory", lambda: {"mps": 16e9})
    assert len(Generator(tiny.t5, "cpu")(["Rain."], 2)) == 1


def test_a_prompt_beyond_the_models_positions(tiny):
    arguments = ["baseline", "run", "flan-t5", "--task", "ships", "--model", tiny.marian]
    assert "the model reads 32; lower the setting `length`" in refusal(*arguments)


def test_bf16_is_asked_of_the_chosen_gpu(monkeypatch):
    from evalkit.baselines.neural.runtime import has_bf16

    current = [0]

    @contextmanager
    def choose(device):
        current.append(device.index)
        yield
        current.pop()

    monkeypatch.setattr("torch.cuda.device", choose)
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda including_emulation: current[-1] == 1)
    assert [has_bf16(torch.device("cuda", index)) for index in (0, 1)] == [False, True]
    for has in (False, True):
        monkeypatch.setattr("torch.cpu.get_capabilities", lambda has=has: {"avx512_bf16": has})
        assert has_bf16(CPU) is has


def test_a_batch_without_room_is_halved():
    from evalkit.baselines.neural.runtime import infer

    def doubled(numbers):
        if len(numbers) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return [2 * number for number in numbers]

    assert dict(infer(doubled, [5, 6, 7, 8, 9], [[4, 0, 1, 3, 2]])) == {0: 10, 1: 12, 2: 14, 3: 16, 4: 18}


def test_a_number_can_be_given_without_its_marks(tiny):
    from evalkit.baselines.qa.windows import tokenise

    def pieces():
        (tokens,) = tokenise(load_model(Path("model"))[0].tokenizer, ["Quay 12. (12)"])
        return [tokens.text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]

    evalkit.run_baseline("qa-zero-shot", "ships", model=tiny.xlm_r, split="dev", save="model")
    assert pieces() == ["Quay", "12", ".", "(", "12", ")"]
    Path("model/heads.json").write_text(json.dumps({}))  # as 0.1.0 wrote it, whose models learnt from joined tokens
    assert pieces() == ["Quay", "12.", "(12", ")"]


def test_int8_is_near_fp32_despite_an_outlying_channel_and_whatever_the_batch():
    from evalkit.baselines.neural.int8 import Int8Linear

    torch.manual_seed(0)
    layer = torch.nn.Linear(64, 32).requires_grad_(False)
    sample, rows = torch.randn(2, 50, 64) + 80 * (torch.arange(64) == 7)
    quick = Int8Linear(layer, sample)
    assert (quick(rows) - layer(rows)).std() < 0.02 * layer(rows).std(0).mean()
    assert torch.allclose(quick(rows[:1]), quick(torch.cat([rows[:1], 100 * rows]))[:1], atol=1e-5)


def test_a_model_in_int8_says_so_and_is_saved_whole(tiny, monkeypatch):
    from safetensors.torch import load_file

    monkeypatch.setattr("evalkit.baselines.neural.int8.suits", lambda device: True)
    monkeypatch.setattr("evalkit.baselines.neural.runtime.has_bf16", lambda device: False)
    options = {"model": tiny.qa, "split": "dev", "device": "cpu"}
    quick = evalkit.run_baseline("qa-zero-shot", "ships", save="model", **options)
    exact = evalkit.run_baseline("qa-zero-shot", "ships", settings={"int8": False}, **options)
    pairs = zip(quick.predictions, exact.predictions, strict=True)
    assert 0 < max(abs(a.no_answer_probability - b.no_answer_probability) for a, b in pairs) < 0.02
    assert (quick.info["ships"].device, exact.info["ships"].device) == ("cpu (int8)", "cpu (fp32)")
    saved = load_file("model/encoder/model.safetensors")
    assert all(torch.equal(saved[name], one) for name, one in load_file(f"{tiny.qa}/model.safetensors").items())
