"""A loopback stand-in for LangSmith, for its real client to talk to."""

import json
import re
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

_CREATED = "2030-01-01T00:00:00Z"
_INFO = {"version": "0.13.0", "instance_flags": {"dataset_examples_multipart_enabled": True}}


@dataclass
class Smithy:
    url: str = ""
    # An HTTP status, or "silence".
    fault: int | str | None = None
    requests: list = field(default_factory=list)
    runs: dict = field(default_factory=dict)
    feedback: dict = field(default_factory=dict)
    datasets: dict = field(default_factory=dict)
    examples: dict = field(default_factory=dict)

    @property
    def received(self):
        return b"\n".join(body for _, _, body in self.requests).decode()

    def answer(self, method, path, query, body, boundary):
        if path == "/runs/multipart":
            # As the hosted service does, it refuses the whole batch for one run that is too old or too new.
            now = datetime.fromtimestamp(time.time(), UTC)
            for name, data in _parts(body, boundary):
                age = (
                    now - datetime.fromisoformat(data["start_time"]) if name.count(".") == 1 else timedelta()
                )
                if not timedelta(minutes=-1) < age < timedelta(hours=24):
                    return 400, {}
            for name, data in _parts(body, boundary):
                _, id, *key = name.split(".")
                self.runs.setdefault(id, {}).update({key[0]: data} if key else data)
            return 202, {}
        if path == "/feedback":
            data = json.loads(body)
            return (200, data) if self.feedback.setdefault(data["id"], data) is data else (409, {})
        if (method, path) == ("POST", "/sessions"):
            ids = {"id": str(uuid.UUID(int=1)), "tenant_id": str(uuid.UUID(int=2))}
            return 200, {**json.loads(body), **ids, "reference_dataset_id": None}
        if (method, path) == ("POST", "/datasets"):
            data = {**json.loads(body), "id": str(uuid.uuid4()), "created_at": _CREATED}
            return 200, self.datasets.setdefault(data["name"], data)
        if path == "/datasets":
            return 200, [self.datasets[name] for name in query["name"] if name in self.datasets]
        if re.fullmatch("/v1/platform/datasets/.*/examples", path):
            for name, data in _parts(body, boundary):
                id, *key = name.split(".")
                self.examples.setdefault(id, {"id": id}).update({key[0]: data} if key else data)
                self.examples[id]["metadata"]["dataset_split"] = ["base"]
            return 200, {"count": 1, "example_ids": []}
        return 200, {"/info": _INFO, "/sessions": [], "/examples": list(self.examples.values())}[path]


def _parts(body, boundary):
    for part in body.split(b"--" + boundary.encode())[1:-1]:
        head, _, data = part.partition(b"\r\n\r\n")
        yield re.search('name="(.*?)"', head.decode())[1], json.loads(data)


@contextmanager
def serving():
    smithy, closing = Smithy(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body, url = self.rfile.read(int(self.headers["Content-Length"] or 0)), urlsplit(self.path)
            smithy.requests.append((self.command, url.path, body))
            if smithy.fault == "silence":
                closing.wait()
                return
            boundary = (self.headers["Content-Type"] or "").partition("boundary=")[2]
            status, reply = smithy.fault, {"detail": f"No, {self.headers['x-api-key']}."}
            if not status:
                status, reply = smithy.answer(self.command, url.path, parse_qs(url.query), body, boundary)
            data = json.dumps(reply).encode()
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Length", str(len(data)))
                self.send_header("Retry-After", "3600")
                self.end_headers()
                self.wfile.write(data)

        do_POST = do_PATCH = do_GET

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        smithy.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield smithy
        finally:
            closing.set()
            server.shutdown()
