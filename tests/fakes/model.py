"""A scripted model on loopback, which speaks OpenAI's chat completions and Anthropic's messages.

    script = [think("Hm.") + call("TaskCreate", {...}) + call("TaskList"), after(event, say("Done.")), fail(500)]
    async with FakeModel(script) as model:
        ...  # OPENAI_BASE_URL=model.openai_url, ANTHROPIC_BASE_URL=model.url, and model.api_key for both
        await model.until(lambda: len(model.requests) == 2)
        assert "milk" in model.requests[-1].tool_results[0]
        assert model.violations == []

Each request takes one step, and `+` joins steps into one response. A step may also be a function, plain or async, from
the `Request` to a step. One such function in place of the list answers every request; `by_prompt` builds one for
several conversations at once. A malformed history, or a request beyond the script, gets 400 and is a violation.
So is what only strict servers refuse, unless `is_strict` is turned off: the order of roles, ids and tools' schemas.
"""

import asyncio
import inspect
import json
import re
import time
from collections import deque
from dataclasses import dataclass

from aiohttp import web

from tests.fakes.model_wire import Anthropic, OpenAI, text_of, tools_problem


@dataclass(frozen=True)
class Step:
    text: str = ""
    reasoning: str = ""
    calls: tuple = ()
    is_cut_off: bool = False
    stalls: bool = False

    def __add__(self, other):
        flags = (self.is_cut_off or other.is_cut_off, self.stalls or other.stalls)
        return Step(self.text + other.text, self.reasoning + other.reasoning, self.calls + other.calls, *flags)


CUT_OFF = Step(is_cut_off=True)  # the response ends at the limit on tokens
STALL = Step(stalls=True)  # the stream stops before its end, and stays open


@dataclass(frozen=True)
class Raw:
    """A response as it is: a list is a stream's chunks, and an object is sent whole, whatever was asked for."""

    body: object


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    retry: bool = False


def say(text):
    return Step(text=text)


def think(reasoning):
    return Step(reasoning=reasoning)


def call(name, args=None):
    """Call a tool; a string goes out as it is, so it can be malformed JSON."""
    return Step(calls=((name, args if isinstance(args, str) else json.dumps({} if args is None else args)),))


def fail(status, message="scripted failure", *, retry=False):
    """Answer with an error. The SDKs are told not to retry, or with `retry` to do so at once, taking the next step."""
    return Failure(status, message, retry)


def after(event, step):
    """Hold the response until the asyncio.Event is set."""

    async def held(_):
        await event.wait()
        return step

    return held


def by_prompt(scripts):
    """Keep a list of steps for each phrase; the phrase in a request's latest user message that has one picks it."""
    queues = {phrase: deque(steps) for phrase, steps in scripts.items()}

    def choose(request):
        found = (queues[phrase] for text in reversed(request.user_texts) for phrase in queues if phrase in text)
        queue = next(found, None)
        return queue.popleft() if queue else None

    return choose


@dataclass
class Request:
    api: str  # "openai" or "anthropic"
    body: dict
    abandoned: bool = False  # the client hung up while the response was held

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def tools(self):
        """The names of the tools on offer."""
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]

    @property
    def system(self):
        return "\n".join(filter(None, [text_of(self.body.get("system")), *self._texts("system", "developer")]))

    @property
    def user_texts(self):
        return self._texts("user")

    @property
    def files(self):
        """The media type of each image and document, oldest first."""
        blocks = [block for each in self.messages if isinstance(each.get("content"), list) for block in each["content"]]
        files = (json.dumps(block) for block in blocks if block["type"] in ("image", "image_url", "document", "file"))
        return [re.search(r"image/\w+|application/pdf", each)[0] for each in files]

    @property
    def tool_results(self):
        """The text of every tool result in the history, oldest first."""
        wire = OpenAI if self.api == OpenAI.name else Anthropic
        return [text for message in self.messages for _, text in wire.results(message)]

    @property
    def text(self):
        """All that the model is told, without the tools' definitions and its own calls."""
        return "\n".join([self.system, *self._texts("user", "assistant"), *self.tool_results])

    def _texts(self, *roles):
        return [text for each in self.messages if each["role"] in roles and (text := text_of(each.get("content")))]


def _failure(wire, step):
    headers = {"x-should-retry": str(step.retry).lower(), "retry-after-ms": "1"}
    return web.json_response(wire.error(step.status, step.message), status=step.status, headers=headers)


class FakeModel:
    """`usage` is the (input, output) tokens that each response reports."""

    api_key = "fake-model-key"

    def __init__(self, script=(), *, usage=(100, 20)):
        self.script = script if callable(script) else deque(script)
        self.usage = usage
        self.requests, self.violations = [], []
        self.is_strict = True
        self.takes_system_anywhere = False  # as OpenAI does, for a client that is not ours
        self.refused_files = ()  # starts of media types
        self.transcripts, self.recordings = deque(), []  # texts or failures to give; (model, file name, bytes) taken

    async def __aenter__(self):
        app = web.Application(client_max_size=32 * 2**20)
        app.router.add_post("/v1/{route:chat/completions|messages}", self._handle)
        app.router.add_post("/v1/audio/transcriptions", self._transcribe)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.openai_url = f"{self.url}/v1"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    @property
    def env(self):
        """The variables that point both SDKs here."""
        return {
            "OPENAI_BASE_URL": self.openai_url,
            "OPENAI_API_KEY": self.api_key,
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": self.api_key,
        }

    def add(self, *steps):
        self.script.extend(steps)

    async def until(self, predicate, timeout=60):
        """Return the predicate's first true value."""
        deadline = time.monotonic() + timeout
        while not (value := predicate()):
            assert time.monotonic() < deadline, f"{len(self.requests)} requests; violations: {self.violations}"
            await asyncio.sleep(0.01)
        return value

    async def _handle(self, http):
        wire = Anthropic if http.match_info["route"] == "messages" else OpenAI
        request = Request(wire.name, await http.json())
        self.requests.append(request)
        number = len(self.requests)
        step = await self._answer(wire, request)
        if isinstance(step, Failure):
            return _failure(wire, step)
        if isinstance(step, Raw):
            if not isinstance(step.body, list):
                return web.json_response(step.body)
            events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in step.body)
            return web.Response(text=events, content_type="text/event-stream")
        response = wire(request.body, step, number, self.usage)
        if not request.body.get("stream"):
            return web.json_response(response.whole())
        if not step.stalls:
            return web.Response(text="".join(response.events()), content_type="text/event-stream")
        stream = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await stream.prepare(http)
        await stream.write("".join(list(response.events())[:-3]).encode())
        return await asyncio.Future()

    async def _transcribe(self, http):
        form = await http.post()
        with form["file"].file as file:
            self.recordings.append((form["model"], form["file"].filename, file.read()))
        if not re.search(r"\.(flac|m4a|mp3|mp4|mpeg|mpga|ogg|wav|webm)$", form["file"].filename):
            return _failure(OpenAI, self._refuse("unsupported file format"))
        step = self.transcripts.popleft() if self.transcripts else self._refuse("no transcript is left")
        return _failure(OpenAI, step) if isinstance(step, Failure) else web.json_response({"text": step})

    async def _answer(self, wire, request):
        if problem := wire.history_problem(request.messages):
            return self._refuse(problem)
        ordered = [each for each in request.messages if not (self.takes_system_anywhere and each["role"] == "system")]
        if self.is_strict and (problem := wire.strict_problem(ordered) or tools_problem(request.body.get("tools", []))):
            return self._refuse(problem)
        if any(each.startswith(self.refused_files) for each in request.files):
            return fail(400, "this model does not support that kind of input")
        step = self.script if callable(self.script) else self.script.popleft() if self.script else None
        try:
            while callable(step):
                step = step(request)
                if inspect.isawaitable(step):
                    step = await step
        except asyncio.CancelledError:
            request.abandoned = True
            raise
        except Exception as error:
            return self._refuse(f"the script raised {error!r}")
        return step or self._refuse("the script has no step left for this request")

    def _refuse(self, problem):
        self.violations.append(problem)
        return fail(400, problem)
