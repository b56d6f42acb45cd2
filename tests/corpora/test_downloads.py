"""Fetching a corpus from a mirror that misbehaves, on a loopback server."""

import io
import threading
import time
import zipfile
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import ROOT, cli, refusal, start, write

from evalkit.corpora import download
from evalkit.tasks.document import Document, encode_documents


def archive(text):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as zipped:
        for genre in ("same-genre", "cross-genre"):
            zipped.writestr(f"top/Gold-test/GoldStandard_{genre}.tsv", "a.txt\t1902\tClass1\t1901-1905\n")
            zipped.writestr(f"top/Test_Release/{genre}/a.txt", text)
    return content.getvalue()


GOOD = archive("Rain all day.")
EXPORT = ["data", "export", "--task", "dadoeval-1a", "--tasks-dir", "tasks"]


@pytest.fixture
def server(monkeypatch, fresh_home):
    """Gives its `script` of (status, body, bytes held back) in order, and then the good archive."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mirror.requests += 1
            status, body, held = mirror.script.pop(0) if mirror.script else (200, GOOD, 0)
            time.sleep(mirror.delay)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Retry-After", "7")
            self.end_headers()
            self.wfile.write(body[: len(body) - held])

        def log_message(self, *arguments):
            pass

    digest = sha256(encode_documents([Document("a.txt", "Rain all day.", 1902)])).hexdigest()
    lines = (ROOT / "data_cards/dadoeval/tasks.toml").read_text().splitlines()
    pinned = [f'{x.split()[0]} = {{ sha256 = "{digest}" }}' if "-genre = {" in x else x for x in lines]
    write("tasks/dadoeval/tasks.toml", "\n".join(pinned))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mirror:
        mirror.script, mirror.requests, mirror.delay, mirror.waits = [], 0, 0, []
        monkeypatch.setenv("EVALKIT_MIRROR", f"http://127.0.0.1:{mirror.server_port}")
        monkeypatch.setattr(download, "time", type("Clock", (), {"sleep": mirror.waits.append}))
        threading.Thread(target=mirror.serve_forever, args=[0.01], daemon=True).start()
        yield mirror
        mirror.shutdown()


def test_a_fetch_names_the_licence_and_is_cached(server, caplog):
    assert "Rain all day." in cli(*EXPORT).stdout and "CC BY-NC-SA" in caplog.text
    cli(*EXPORT)
    assert server.requests == 1


def test_a_cut_connection_is_tried_again(server):
    server.script = [(200, GOOD, 100)]
    assert "Rain all day." in cli(*EXPORT).stdout and server.requests == 2


def test_a_429_waits_as_long_as_it_is_told(server):
    server.script = [(429, b"", 0)]
    assert "Rain all day." in cli(*EXPORT).stdout and server.waits == [7]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ([(404, b"", 0)], "404"),
        ([(200, GOOD, 100)] * download.ATTEMPTS, "was cut"),
        ([(200, b"<html>Sign in</html>", 0)], "is not DaDoEval"),
        ([(200, archive("Fog all day."), 0)], "expected the digest"),
    ],
)
def test_a_failure_leaves_nothing_that_is_trusted(server, fresh_home, script, cause):
    server.script = list(script)
    assert cause in refusal(*EXPORT) and server.requests == len(script)
    assert not list(fresh_home.rglob("*.jsonl"))
    assert "Rain all day." in cli(*EXPORT).stdout


def test_a_damaged_cache_is_made_again(server, fresh_home):
    cli(*EXPORT)
    for path in fresh_home.rglob("*.jsonl"):
        path.write_text(path.read_text().replace("1902", "1903"))
    assert "1902" in cli(*EXPORT).stdout


def test_two_processes_fetch_at_once(server):
    server.delay = 1
    both = [start(*EXPORT, "-o", name) for name in "ab"]
    assert [one.wait() for one in both] == [0, 0] and server.requests == 1
