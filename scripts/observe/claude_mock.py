"""A stand-in for Anthropic's API, and for the proxy that leads to it. It calls no model."""

import contextlib
import gzip
import http.server
import json
import re
import ssl
import subprocess
import threading
from collections.abc import Iterator
from email.message import Message
from pathlib import Path
from urllib.parse import unquote

from claude_summary import is_main
from sandbox import Json

PORT = 18080
USAGE = {"input_tokens": 1, "output_tokens": 1}
# Bedrock and Vertex have the model in the address.
CLOUD_PATH = r"/models?/([^/]+?)(?:/invoke|:\w+Predict)"
OK = {"type": "text", "text": "ok"}


def message(request: Json, *content: Json) -> Json:
    """The model's answer, made of these blocks."""
    calls = any(block["type"] == "tool_use" for block in content)
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": list(content),
        "usage": USAGE,
        "stop_reason": "tool_use" if calls else "end_turn",
    }


def call(id: str, tool: str, given: Json) -> Json:
    return {"type": "tool_use", "id": f"toolu_{id}", "name": tool, "input": given}


def events(answer: Json) -> Iterator[Json]:
    """An answer as it is streamed."""
    start = {"content": [], "stop_reason": None, "usage": answer["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": answer | start}
    for i, block in enumerate(answer["content"]):
        kind = block["type"]
        if kind == "tool_use":
            empty: Json = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        else:
            empty, deltas = {kind: ""}, [{"type": f"{kind}_delta", kind: block[kind]}]
        if kind == "thinking":
            deltas.append({"type": "signature_delta", "signature": "bW9jaw=="})
        yield {"type": "content_block_start", "index": i, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": i, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": i}
    ending = {"stop_reason": answer["stop_reason"]}
    yield {"type": "message_delta", "delta": ending, "usage": answer["usage"]}
    yield {"type": "message_stop"}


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
    """Keeps each Messages request in `requests`. `tokens` answers the token-count endpoint."""

    def __init__(self, root: Path, tokens: int | None = None) -> None:
        super().__init__(("127.0.0.1", PORT), Handler)
        self.requests: list[Json] = []
        self.tokens = tokens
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

    def count(self, request: Json) -> int | None:
        return self.tokens

    def reply(self, request: Json, headers: Message) -> Json | None:
        """The model's answer. Without one, the request is refused."""
        return message(request, OK) if request.get("stream") else None


class Delegator(Api):
    """Has the client start the subagent `agent`. That calls a tool which does not exist, so that
    it sends a second request, which has the rest of its fixed load."""

    def __init__(self, root: Path, agent: str) -> None:
        super().__init__(root)
        self.agent = agent

    def reply(self, request: Json, headers: Message) -> Json:
        if not request.get("stream"):
            # Auto mode asks whether to block the call.
            return message(request, OK | {"text": "<block>no</block>"})
        if has_answer(request) or not (is_subagents(request) or is_main(request)):
            return message(request, OK)
        task: Json = {"description": "d", "prompt": "hi", "subagent_type": self.agent}
        task["run_in_background"] = False
        tool, given = ("None", {}) if is_subagents(request) else ("Agent", task)
        return message(request, call(tool, tool, given))

    def wanted(self) -> Json | None:
        bodies = (request["body"] for request in self.requests)
        return next((body for body in bodies if is_subagents(body) and has_answer(body)), None)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Api

    def log_message(self, format: str, *args: object) -> None:
        pass

    def send(
        self, status: int, body: str = "{}", kind: str = "application/json", id: str = ""
    ) -> None:
        self.send_response(status)
        self.send_header("request-id", id)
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
        if "count_tokens" in self.path:
            count = self.server.count(request)
            return self.send(404 if count is None else 200, json.dumps({"input_tokens": count}))
        if cloud and not request["stream"]:
            # A cloud is asked whether it has a model.
            return self.send(200, json.dumps(message(request, OK)))
        if "/invoke" in self.path:
            # Bedrock's streams are binary, and the request is all that we need.
            return self.send(400, '{"message": "stop"}')
        if not (answer := self.server.reply(request, self.headers)):
            return self.send(404)
        id = answer["id"].replace("msg", "req")
        if not request.get("stream"):
            return self.send(200, json.dumps(answer), id=id)
        stream = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events(answer))
        return self.send(200, stream, "text/event-stream", id)
