"""A stand-in for Anthropic's API, and for the proxy that leads to it. It calls no model."""

import contextlib
import gzip
import http.server
import json
import re
import ssl
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from claude_summary import is_main
from sandbox import Json

PORT = 18080
USAGE = {"input_tokens": 1, "output_tokens": 1}
# Bedrock and Vertex have the model in the address.
CLOUD_PATH = r"/models?/([^/]+?)(?:/invoke|:\w+Predict)"


def message(request: Json) -> Json:
    empty = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
    return empty | {"model": request["model"], "stop_reason": None, "usage": USAGE}


def is_subagents(request: Json) -> bool:
    return "cc_is_subagent=true" in json.dumps(request.get("system", [])[:1])


def has_answer(request: Json) -> bool:
    return any(message["role"] == "assistant" for message in request["messages"])


def self_signed(certificate: Path) -> ssl.SSLContext:
    """Writes a certificate for the API's host, which a client can then be told to trust."""
    key = certificate.with_name("key.pem")
    curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
    names = ["-subj", "/CN=mock", "-addext", "subjectAltName=DNS:*.anthropic.com"]
    files = ["-keyout", str(key), "-out", str(certificate)]
    subprocess.run(
        ["openssl", "req", "-x509", "-days", "1", *curve, *names, *files],
        check=True,
        capture_output=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls


class Api(http.server.ThreadingHTTPServer):
    """Keeps each Messages request in `requests`. `count` answers the token-count endpoint."""

    def __init__(self, root: Path, count: Callable[[Json], int | None]) -> None:
        super().__init__(("127.0.0.1", PORT), Handler)
        self.requests: list[Json] = []
        self.count = count
        self.certificate = root / "cert.pem"
        self.tls = self_signed(self.certificate)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def client_environment(self) -> dict[str, str]:
        """The variables that send a client here, with a dummy key."""
        proxy = f"http://127.0.0.1:{PORT}"
        return {
            "ANTHROPIC_API_KEY": "dummy",
            "HTTPS_PROXY": proxy,
            "HTTP_PROXY": proxy,
            "NO_PROXY": "127.0.0.1",
            "NODE_EXTRA_CA_CERTS": str(self.certificate),
            # The first request then waits for the servers, and has what every later one would.
            "MCP_CONNECTION_NONBLOCKING": "0",
            "MCP_CONNECT_TIMEOUT_MS": "60000",
        }

    def wanted(self) -> Json | None:
        """The request that the client is run for, once it has come."""
        return next((it["body"] for it in self.requests if is_main(it["body"])), None)

    def reply(self, request: Json) -> list[Json]:
        """The events of one streamed answer, which says "ok"."""
        block, text = {"type": "text", "text": ""}, {"type": "text_delta", "text": "ok"}
        return [
            {"type": "message_start", "message": message(request)},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": text},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": USAGE},
            {"type": "message_stop"},
        ]


class Delegator(Api):
    """Has the client start the subagent `agent`. That calls a tool which does not exist, so that
    it sends a second request, which has the rest of its fixed load."""

    def __init__(self, root: Path, agent: str) -> None:
        super().__init__(root, lambda _: None)
        self.agent = agent

    def reply(self, request: Json) -> list[Json]:
        start, *text, end, stop = super().reply(request)
        if has_answer(request) or not (is_subagents(request) or is_main(request)):
            return [start, *text, end, stop]
        task: Json = {"description": "d", "prompt": "hi", "subagent_type": self.agent}
        task["run_in_background"] = False
        name, given = ("None", {}) if is_subagents(request) else ("Agent", task)
        call = {"type": "tool_use", "id": f"toolu_{name}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
        return [
            start,
            text[0] | {"content_block": call},
            text[1] | {"delta": delta},
            text[2],
            end | {"delta": {"stop_reason": "tool_use"}},
            stop,
        ]

    def wanted(self) -> Json | None:
        bodies = (request["body"] for request in self.requests)
        return next((body for body in bodies if is_subagents(body) and has_answer(body)), None)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Api

    def log_message(self, format: str, *args: object) -> None:
        pass

    def send(self, status: int, body: str = "{}", kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_CONNECT(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.close_connection = True
        with contextlib.suppress(OSError):
            tunnel = self.server.tls.wrap_socket(self.connection, server_side=True)
            Handler(tunnel, self.client_address, self.server)

    def do_GET(self) -> None:
        self.send(404)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        cloud = re.search(CLOUD_PATH, unquote(self.path))
        if "/v1/messages" not in self.path and not cloud:
            return self.send(404)
        if self.headers.get("content-encoding") == "gzip":
            body = gzip.decompress(body)
        request = json.loads(body)
        if cloud:
            request |= {"model": cloud[1], "stream": "stream" in self.path}
        self.server.requests.append({"path": self.path, "body": request})
        if "count_tokens" in self.path and (count := self.server.count(request)) is not None:
            return self.send(200, json.dumps({"input_tokens": count}))
        if not request.get("stream"):
            # Auto mode asks whether to block a call. A cloud is asked whether it has a model.
            allows = {"content": [{"type": "text", "text": "<block>no</block>"}]}
            answer = message(request) | allows | {"stop_reason": "end_turn"}
            is_answered = cloud or isinstance(self.server, Delegator)
            return self.send(200, json.dumps(answer)) if is_answered else self.send(404)
        if "/invoke" in self.path:
            # Bedrock's answers are binary, and the request is all that we need.
            return self.send(400, '{"message": "stop"}')
        events = (
            f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in self.server.reply(request)
        )
        return self.send(200, "".join(events), "text/event-stream")
