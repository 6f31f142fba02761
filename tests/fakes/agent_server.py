"""A loopback stand-in for the endpoints beneath /mcp/, which does no work.

with agent_server() as server:  # at server.url; server.requests has the target and the body of each
"""

import json
import os
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWERS = {
    "hook": {"text": None, "halt": False, "deny": False},
    "call/TaskList": {"data": {"success": True, "tasks": []}, "note": None},
    "run/start": {"result": "tc_run"},
    "run/end": {"result": None},
    "run/plan": {"result": None},
    "run/step": {"result": "run"},
    "run/step-end": {"result": None},
}


def only_server(url):
    """For `serving.environment`: the variables of a run's command, and no other of ours."""
    ours = dict.fromkeys(name for name in (*os.environ, "TASKCARD_DATABASE_URL") if name.startswith("TASKCARD_"))
    return ours | {"TASKCARD_URL": url, "TASKCARD_TOKEN": "tc_any", "TASKCARD_RUN": "live"}


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(ConnectionError):  # a short run exits in the middle of its report
            super().handle()

    def do_POST(self):
        self.server.requests.append((self.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
        endpoint = self.path.rpartition("/mcp/")[2]
        if endpoint == "run/report":  # held, as a server holds it, until the run has gone
            self.rfile.read()
            return
        body = json.dumps(ANSWERS.get(endpoint, {})).encode()
        self.send_response(200 if endpoint in ANSWERS else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def agent_server(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.requests = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}", []
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
