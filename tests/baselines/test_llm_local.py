"""The llm recipe with a tiny model of random weights, which only the schema keeps to JSON."""

import pytest
from support import cli, refusal

import evalkit
from evalkit.baselines.llm.chat import CUT_OFF, Message, object_schema

TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}<end>{% endfor %}assistant: "


@pytest.fixture(scope="module")
def chatty(tmp_path_factory):
    torch = pytest.importorskip("torch")
    from tokenizers import ByteLevelBPETokenizer
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    folder, pieces = tmp_path_factory.mktemp("chatty"), ByteLevelBPETokenizer()
    texts = [document.text for document in evalkit.load_split("ships", "train")]
    pieces.train_from_iterator(texts, vocab_size=400, special_tokens=["<end>"], show_progress=False)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, eos_token="<end>", chat_template=TEMPLATE)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), initializer_range=1.0, **sizes)).save_pretrained(folder)
    return str(folder)


def test_every_reply_fits_the_schema(chatty, fresh_home, caplog):
    cli("baseline", "run", "llm", "--task", "years", "--split", "dev", "--model", chatty, "-o", "run.jsonl")
    years = [prediction.value for prediction in evalkit.read_submission("run.jsonl").predictions]
    assert len(set(years)) > 1 and "stay on this machine" in caplog.text and "no usable reply" not in caplog.text


def test_reading_the_examples_once_changes_no_reply(chatty, monkeypatch):
    from evalkit.baselines.llm import local

    schema = object_schema({"words": {"type": "string"}})
    talks = [[Message("system", "Copy the words."), Message("user", text)] for text in ("A ketch.", "Fog at noon.")]
    model = local.LocalModel(chatty, "cpu")
    shared = [model.reply(talk, schema, 20) for talk in talks]
    monkeypatch.setattr(local, "_shared", lambda *prompts: [])
    assert shared == [model.reply(talk, schema, 20) for talk in talks] and shared[0] != shared[1]
    assert model.reply(talks[0], schema, 2).fault == CUT_OFF


def test_a_model_that_takes_no_instructions_is_refused(tiny, fresh_home):
    assert "no chat template" in refusal("baseline", "run", "llm", "--task", "ships", "--model", tiny.qa)
