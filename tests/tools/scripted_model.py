"""Anthropic's and OpenAI's servers, as far as claude and codex need them, with a scripted model."""

import asyncio
import base64
import json
import ssl
import tempfile
import threading
import time
import uuid
from dataclasses import dataclass

from aiohttp import web

from tests.support.waiting import PATIENCE

HOSTS = (
    "api.anthropic.com",
    "mcp-proxy.anthropic.com",
    "platform.claude.com",
    "api.openai.com",
    "auth.openai.com",
    "chatgpt.com",
    "ab.chatgpt.com",
)
ACCOUNT = "00000000-0000-4000-8000-000000000001"
CLAUDE_SCOPES = ["user:inference", "user:profile", "user:sessions:claude_code", "user:mcp_servers"]
_MCP_RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "connectors", "version": "1"},
    },
    "tools/list": {"tools": []},
}


@dataclass
class Call:
    """The model calls one of the agent's tools."""

    tool: str
    input: dict | str  # claude's tools take an object, and codex's `exec` takes JavaScript


def chatgpt_token(lifetime, name="first"):
    """Codex reads a token's claims, and leaves its signature to the server."""
    account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": ACCOUNT, "chatgpt_user_id": "u"}
    claims = {"exp": int(time.time()) + lifetime, "https://api.openai.com/auth": account}
    parts = (json.dumps({"alg": "none"}), json.dumps(claims | {"email": "a@example.com"}), name)
    return ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)


class ScriptedModel:
    """`script` is a generator. It yields a Call and is sent the result, and returns its answer.

    `routes` sends the providers' hosts here, and all others to `origin`.
    """

    def __init__(self, origin):
        self.script = None
        self.seen = []  # "METHOD host/path", with MESSAGE for each message on a WebSocket
        self.turns = []  # the HTTP request behind each step of the script
        self.answered = threading.Event()
        self.fresh_token = chatgpt_token(3600, "refreshed")
        self.origin = origin
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self._run(self._listen())
        return self

    def __exit__(self, *_):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE)

    async def _listen(self):
        app = web.Application(client_max_size=1 << 26, middlewares=[self._record])
        app.router.add_post("/v1/messages", self._messages)
        app.router.add_post("/v1/oauth/token", self._token)
        app.router.add_post("/oauth/token", self._token)
        app.router.add_get("/v1/mcp_servers", self._connectors)
        app.router.add_get("/backend-api/wham/accounts/check", self._accounts)
        for path in ("/v1/mcp/{connector}", "/api/artifacts/mcp", "/backend-api/ps/mcp"):
            app.router.add_post(path, self._mcp)
        for path in ("/v1/responses", "/backend-api/codex/responses"):
            app.router.add_get(path, self._response_socket)
            app.router.add_post(path, self._response_stream)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        contexts = {host: self._tls(host) for host in HOSTS}
        tls = contexts[HOSTS[0]]
        tls.sni_callback = lambda connection, host, _: setattr(
            connection, "context", contexts[host]
        )
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=tls).start()
        self.routes = [f"{host}:443:127.0.0.1:{self._runner.addresses[0][1]}" for host in HOSTS]
        self.routes.append(f"::{self.origin.address}")

    def _tls(self, host):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.NamedTemporaryFile() as pem:
            pem.write(self.origin.authority.issue_pem(host))
            pem.flush()
            context.load_cert_chain(pem.name)
        return context

    @web.middleware
    async def _record(self, request, handler):
        self.seen.append(f"{request.method} {request.host}{request.path}")
        return await handler(request)

    def _next(self, request, result):
        """What the model does, given the result of its last call."""
        self.turns.append(request)
        try:
            return self.script.send(result)
        except StopIteration as end:
            self.answered.set()
            return end.value

    async def _token(self, _):
        tokens = dict.fromkeys(("access_token", "id_token"), self.fresh_token)
        rest = {"refresh_token": "next", "expires_in": 3600, "scope": " ".join(CLAUDE_SCOPES)}
        return web.json_response(tokens | rest)

    async def _accounts(self, _):
        routing = dict.fromkeys(
            ("workspace_backend_origin", "account_routing_override"), "NO_CONSTRAINT"
        )
        return web.json_response({"accounts": [{"id": ACCOUNT, **routing}]})

    async def _connectors(self, _):
        connector = {"id": "mcpsrv_1", "display_name": "Mail", "url": "https://mail.example.com"}
        return web.json_response({"data": [{"type": "mcp_server", **connector}], "has_more": False})

    async def _mcp(self, request):
        call = await request.json()
        if "id" not in call:
            return web.Response(status=202)
        outcome = {"error": {"code": -32601, "message": "No such method."}}
        if call["method"] in _MCP_RESULTS:
            outcome = {"result": _MCP_RESULTS[call["method"]]}
        return web.json_response({"jsonrpc": "2.0", "id": call["id"], **outcome})

    async def _messages(self, request):
        body = await request.json()
        results = [
            part["content"]
            for message in body["messages"]
            if isinstance(message["content"], list)
            for part in message["content"]
            if part["type"] == "tool_result"
        ]
        # Calls with no tools are claude's own, such as for a title.
        is_a_turn = body.get("tools") and not self.answered.is_set()
        step = self._next(request, results[-1] if results else None) if is_a_turn else "Ok."
        return _event_stream(_message_events(step, body["model"]))

    async def _response_socket(self, request):
        socket = web.WebSocketResponse(max_msg_size=0)
        await socket.prepare(request)
        async for message in socket:
            self.seen.append(f"MESSAGE {request.host}{request.path}")
            for event in self._respond(request, message.json()):
                await socket.send_json(event)
        return socket

    async def _response_stream(self, request):
        return _event_stream(self._respond(request, await request.json()))

    def _respond(self, request, body):
        response = {"id": f"resp_{uuid.uuid4().hex}"}
        yield {"type": "response.created", "response": response}
        # With `generate` off, codex only warms the connection.
        if body.get("generate", True) and not self.answered.is_set():
            results = [item["output"] for item in body["input"] if "output" in item]
            step = self._next(request, results[-1] if results else None)
            yield {"type": "response.output_item.done", "item": _response_item(step)}
        yield {"type": "response.completed", "response": response}


def _event_stream(events):
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return web.Response(text=text, content_type="text/event-stream")


def _message_events(step, model):
    block, delta, stop = (
        {"type": "text", "text": ""},
        {"type": "text_delta", "text": step},
        "end_turn",
    )
    if isinstance(step, Call):
        block = {
            "type": "tool_use",
            "id": f"toolu_{uuid.uuid4().hex}",
            "name": step.tool,
            "input": {},
        }
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
        stop = "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "model": model, "content": []}
    return [
        {"type": "message_start", "message": {"type": "message", "usage": usage, **message}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _response_item(step):
    if not isinstance(step, Call):
        content = [{"type": "output_text", "text": step}]
        return {"type": "message", "role": "assistant", "content": content}
    call = {"name": step.tool, "input": step.input}
    return {"type": "custom_tool_call", "call_id": f"call_{uuid.uuid4().hex}", **call}
