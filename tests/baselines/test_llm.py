"""The llm recipe, against an endpoint of the test's own."""

import json
import threading
from pathlib import Path

import pytest
from baselines.chat_server import chat_server, failed, said
from hypothesis import given
from hypothesis import strategies as st
from support import cli, cli_json, refusal, start, tree, wait_for, write

import evalkit
from evalkit.baselines.job import bare_job
from evalkit.baselines.llm.qa import _windows
from evalkit.baselines.recipes import get_recipe
from evalkit.baselines.run import train
from evalkit.errors import ModelError

KEY = "made-up-key-123"
SHIP = {"ship": "Which ship?"}


@pytest.fixture
def server(fresh_home, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("EVALKIT_LLM_KEY", KEY)
    with chat_server() as running:
        yield running


def command(server, task, *more):
    endpoint = ["--set", f"endpoint={server.url}", "--model", "mock"]
    return ["baseline", "run", "llm", "--task", task, "--split", "dev", "-o", "run.jsonl", *endpoint, *more]


def oracle(task):
    """A script that knows the gold of dev."""
    gold = {document.text: document for document in evalkit.load_split(task, "dev")}

    def script(request, number):
        document = gold[request["text"]]
        if document.answers is None:
            return said({"written": document.year})
        return said({name: [span.text for span in spans] for name, spans in document.answers.items()})

    return script


def metrics():
    return cli_json("score", "run.jsonl", "--split", "dev")[0]["metrics"]


def extract(server, *texts, **settings):
    """The values of `ship` in each text, from a model with no training documents."""
    recipe, how = get_recipe("llm"), {"model": "mock", "settings": {"endpoint": server.url} | settings}
    rows = train(recipe, bare_job(recipe, evalkit.get_task("ships"), how, "en")).extract(texts, SHIP)
    return [[text[span.start : span.end] for span in row["ship"].spans] for text, row in zip(texts, rows, strict=True)]


@pytest.mark.parametrize(
    ("task", "metric"), [("logbook-en", "set_recall"), ("years", "accuracy"), ("periods", "accuracy")]
)
def test_right_replies_score_in_full(server, task, metric):
    server.script = oracle(task)
    cli(*command(server, task))
    assert metrics()[metric] in (1, 100)
    request = server.requests[0]
    assert request["path"] == "/v1/chat/completions" and request["response_format"]["json_schema"]["strict"]
    shown = [message["content"] for message in request["messages"][1:-1:2]]
    assert len(set(shown)) == 4 and set(shown) <= {document.text for document in evalkit.load_split(task, "train")}


def test_questions_alone_are_enough(server):
    server.script = lambda request, number: said({"ship": ["tern", "Petrel"]})
    texts = write("texts.jsonl", [{"id": "a", "text": "The Tern and the Petrel came in."}])
    asking = ["--question", "ship=Which ship?", "--set", f"endpoint={server.url}", "--model", "mock"]
    assert "Tern | Petrel" in cli("baseline", "predict", "llm", texts, *asking).stdout
    instructions, _ = server.requests[0]["messages"]
    assert "ship: Which ship?" in instructions["content"]


def test_it_says_where_the_texts_go_and_stores_no_key(server, fresh_home, caplog):
    server.script = oracle("ships")
    cli(*command(server, "ships"))
    assert f"with 4 training documents and their gold, will be sent to {server.url}" in caplog.text
    assert server.requests[0]["headers"]["Authorization"] == f"Bearer {KEY}"
    assert server.url in Path("run.jsonl.meta.json").read_text()
    assert not any(KEY.encode() in content for content in (tree(".") | tree(fresh_home)).values())


def test_another_services_key_is_not_sent(server, monkeypatch):
    monkeypatch.delenv("EVALKIT_LLM_KEY")
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "not-for-this-endpoint")
    server.script = lambda request, number: said({"ship": []})
    extract(server, "A calm day.")
    assert "not-for-this-endpoint" not in str(server.requests[0]["headers"])


def test_a_key_in_the_address_is_refused(server):
    for address in (server.url.replace("//", f"//me:{KEY}@"), f"{server.url}?key={KEY}"):
        message = refusal(*command(server, "ships", "--set", f"endpoint={address}"), code=2)
        assert "EVALKIT_LLM_KEY" in message and KEY not in message
    assert not server.requests


def test_a_wrong_key_costs_one_request_and_is_not_echoed(server):
    server.script = lambda request, number: failed(401, f"Incorrect API key: {KEY}")
    message = refusal(*command(server, "ships"))
    assert "401" in message and KEY not in message and len(server.requests) == 1


def test_a_redirect_is_not_followed(server):
    server.script = lambda request, number: failed(307, Location=f"{server.url}/elsewhere")
    assert "307" in refusal(*command(server, "ships")) and len(server.requests) == 1


def test_rate_limits_are_waited_out(server):
    right = oracle("ships")
    server.script = lambda request, number: failed(429) if number % 2 else right(request, number)
    cli(*command(server, "ships", "--set", "parallel=1"))
    assert metrics()["f1"] == 100


def test_a_killed_run_resumes(server):
    right, killed = oracle("ships"), threading.Event()

    def stalling(request, number):
        if number == 6:
            killed.wait(60)
        return right(request, number)

    server.script = stalling
    with start(*command(server, "ships", "--set", "parallel=1")) as running:
        wait_for(lambda: len(server.requests) == 6)
        running.kill()
    killed.set()
    cli(*command(server, "ships"))
    assert len(server.requests) == len(evalkit.load_split("ships", "dev")) + 1 and metrics()["f1"] == 100


@pytest.mark.parametrize(
    "first",
    [said('{"ship": ["Pet', "length"), said("The ship is the Petrel."), said({"boat": 1}), said({"ship": [{"a": 1}]})],
)
def test_a_cut_off_or_malformed_reply_gets_a_second_try(server, first):
    server.script = lambda request, number: first if number == 1 else said({"ship": ["Petrel"]})
    assert extract(server, "The Petrel came in.") == [["Petrel"]]
    one, two = server.requests
    assert two["max_completion_tokens"] > one["max_completion_tokens"] or len(two["messages"]) > len(one["messages"])


@pytest.mark.parametrize(
    "bad", [said("{", "length"), said("No."), said("", "content_filter"), failed(400, "Too long"), (200, {}, "<html>")]
)
def test_a_text_without_a_usable_reply_is_counted_and_asked_again(server, caplog, bad):
    texts = "The Petrel came in.", "The Tern came in."
    server.script = lambda request, number: said({"ship": ["Petrel"]}) if request["text"] == texts[0] else bad
    assert extract(server, *texts) == [["Petrel"], []] and "1 of 2 requests got no usable reply" in caplog.text
    server.script = lambda request, number: said({"ship": ["Tern"]})
    assert extract(server, *texts) == [["Petrel"], ["Tern"]]


def test_a_model_that_never_gives_json_is_an_error_and_not_an_empty_run(server):
    server.script = lambda request, number: said("Gladly!")
    with pytest.raises(ModelError, match="No request got a usable reply"):
        extract(server, *(f"Entry {n}." for n in range(200)), parallel=1)
    assert len(server.requests) == 16


def test_answers_become_the_texts_own_words_or_are_dropped(server, caplog):
    values = ["silver fern", "Silver Fern", "Evening Tide", "Albatross", "Packet No. 13"]
    server.script = lambda request, number: said(f"```json\n{json.dumps({'ship': values})}\n```")
    found = extract(server, "The SILVER\nFERN, the Evenlng Tide and Packet No. 12 came in.", " ")
    assert found == [["SILVER\nFERN", "Evenlng Tide"], []] and len(server.requests) == 1
    assert '2 of 4 answers are not words of their text, and are dropped ("Albatross", "Packet No. 13")' in caplog.text


def test_a_long_text_is_read_whole(server):
    server.script = lambda request, number: said(
        {"ship": [name for name in ("Tern", "Petrel") if name in request["text"]]}
    )
    assert extract(server, f"The Tern. {'Calm all day. ' * 60}The Petrel.", length=200) == [["Tern", "Petrel"]]


@given(st.text("ab \n", min_size=1, max_size=30), st.integers(1, 200))
def test_windows_cover_a_text(piece, times):
    text, reached = piece * times, 0
    for offset, window in _windows(text, 200):
        assert offset <= reached and text.startswith(window, offset) and len(window) <= 200
        reached = offset + len(window)
    assert reached == len(text)
