"""A chat-completions endpoint on the loopback interface, whose replies a test scripts."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def said(content, finish="stop"):
    """A reply in the API's form: its status, headers and body."""
    content = content if isinstance(content, str) else json.dumps(content)
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish}
    return 200, {}, json.dumps({"id": "1", "object": "chat.completion", "choices": [choice]})


def failed(status, message="", **headers):
    return status, {"retry-after-ms": "1"} | headers, json.dumps({"error": {"message": message}})


@contextmanager
def chat_server():
    """`script(request, number)` gives each reply. `requests` has what was sent, with its `headers` and `text`."""
    state = SimpleNamespace(script=None, requests=[], url=None)
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request |= {"headers": self.headers, "path": self.path, "text": request["messages"][-1]["content"]}
            with lock:
                state.requests.append(request)
                number = len(state.requests)
            status, headers, body = state.script(request, number)
            self.send_response(status)
            for name, value in ({"Content-Type": "application/json"} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield state
        finally:
            server.shutdown()
