"""The scripted model of tests/fakes/model.py, as each of the two programs needs it."""

import inspect
import json
from collections import deque
from dataclasses import dataclass

from aiohttp import web

from tests.fakes.model import FakeModel, call, say
from tests.fakes.serving import until


class ClaudeModel(FakeModel):
    """Requests without tools, such as the one for a title, take no step and are not kept in `requests`."""

    async def _handle(self, http):
        if (await http.json()).get("tools"):
            return await super()._handle(http)
        return await FakeModel([say("A title")])._handle(http)

    async def _answer(self, wire, request):
        self.is_strict = False  # the client is not ours
        return await super()._answer(wire, request)


def script(javascript):
    """Codex's default model calls tools from JavaScript, and sees only what that prints."""
    return call("exec", javascript)


def tool(name, arguments):
    """One call of a tool, with its result printed."""
    return script(f"text(await tools.{name}({json.dumps(arguments)}))")


@dataclass
class CodexRequest:
    body: dict

    @property
    def text(self):
        """All that the model is told, without the tools' definitions and its own calls."""
        parts = (item.get("content") or item.get("output") or [] for item in self.body["input"])
        return "\n".join(p if isinstance(p, str) else "\n".join(each.get("text", "") for each in p) for p in parts)


class CodexModel:
    """OpenAI's Responses API. Each request takes one step, which may be a function, plain or async, of the request."""

    def __init__(self):
        self.script, self.requests, self.violations = deque(), [], []

    async def __aenter__(self):
        app = web.Application(client_max_size=32 * 2**20)
        app.router.add_post("/v1/responses", self._handle)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def add(self, *steps):
        self.script.extend(steps)

    async def until(self, predicate):
        return await until(predicate, lambda: f"{len(self.requests)} requests; violations: {self.violations}")

    async def _handle(self, http):
        request = CodexRequest(await http.json())
        if request.body.get("text", {}).get("format"):  # in a terminal, Codex asks for a title
            return self._response(say('{"title": "A title"}'))
        self.requests.append(request)
        step = self.script.popleft() if self.script else None
        while callable(step):
            step = step(request)
            if inspect.isawaitable(step):
                step = await step
        if step is None:
            self.violations.append("the script has no step left for this request")
            return web.json_response({"error": {"message": self.violations[-1]}}, status=400)
        return self._response(step)

    def _response(self, step):
        number, items = len(self.requests), []
        if step.text:
            content = [{"type": "output_text", "text": step.text}]
            items.append({"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content})
        for index, (name, text) in enumerate(step.calls):
            kind = {"type": "custom_tool_call", "input": text} if name == "exec" else {"arguments": text}
            items.append({"type": "function_call", "call_id": f"call_{number}_{index}", "name": name} | kind)
        events = [
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            *({"type": "response.output_item.done", "item": item} for item in items),
            {"type": "response.completed", "response": {"id": f"resp_{number}"}},
        ]
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return web.Response(text=text, content_type="text/event-stream")
