"""A model on an OpenAI-compatible server. If it strays from the format, what has one meaning is understood."""

import json
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any, cast

import httpx2
from openai.types.chat import ChatCompletionChunk
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIStreamedResponse
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider

_PROFILE = OpenAIModelProfile(
    # The chat templates of many self-hosted models refuse any system message but one at the start.
    openai_chat_supports_multiple_system_messages=False,
    tool_call_id_length=9,  # Mistral's templates take no other
    # The library would take a `<think>` in a code sample for reasoning too, so reasoning.py finds the usual tags.
    thinking_tags=("<|reasoning|>", "<|/reasoning|>"),
)
_CUT_OFF = ("length", "max_tokens", "model_length", "max_output_tokens")
_COUNTS = ("prompt_tokens", "completion_tokens", "total_tokens")
_STRUCTURE = re.compile(r'\\.?|["{}\[\]]', re.DOTALL)
_ZERO_WIDTH = re.compile(r"[\u200b-\u200d\u2060\ufeff]|\\u(?:200[b-d]|2060|feff)", re.IGNORECASE)


class CompatibleModel(OpenAIChatModel):
    def __init__(self, name: str) -> None:
        self._http = _StreamingClient(follow_redirects=True)
        super().__init__(name, provider=OpenAIProvider(http_client=self._http), profile=_PROFILE)

    async def close_client(self) -> None:
        await self._http.aclose()

    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _MendedResponse


class _StreamingClient(httpx2.AsyncClient):
    """Some servers refuse to stream, and some ignore the wish. Their whole response becomes a stream of one chunk."""

    async def send(self, request: httpx2.Request, *, stream: bool = False, **options: Any) -> httpx2.Response:
        response = await super().send(request, stream=stream, **options)
        if not stream:
            return response
        if response.status_code in (400, 422, 500, 501) and b"stream" in (await response.aread()).lower().replace(
            b"upstream", b""
        ):
            body = {key: value for key, value in json.loads(request.content).items() if not key.startswith("stream")}
            headers = {name: value for name, value in request.headers.items() if name != "content-length"}
            whole = httpx2.Request("POST", request.url, headers=headers, json=body, extensions=request.extensions)
            response = await super().send(whole, **options)
        if response.status_code != 200 or "application/json" not in response.headers.get("content-type", ""):
            return response
        try:
            event = json.dumps(json.loads(await response.aread()))
        except ValueError:
            return response  # a stream after all, or nothing of use
        return httpx2.Response(200, text=f"data: {event}\n\ndata: [DONE]\n\n", request=request)


class _MendedResponse(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        calls = _Calls()
        if restorer := self._parts_manager.special_token_restorer:
            self._parts_manager.special_token_restorer = cast(Any, _RestorerIfNeeded(restorer))
        async for chunk in super().validate_chunks():
            if isinstance(chunk, ChatCompletionChunk):
                yield ChatCompletionChunk.construct(**_mended(chunk.to_dict(warnings=False), calls))


@dataclass
class _RestorerIfNeeded:
    """The library sends a chat template's tokens with a zero-width character inside, and takes it out of responses.

    For that it walks a whole call on the event loop, string by string, which takes 50 ms for the largest plan.
    """

    restorer: Any

    def restore_part_so_far(self, index: int, part: object) -> object:
        if isinstance(part, ToolCallPart) and isinstance(part.args, str) and not _ZERO_WIDTH.search(part.args):
            return part
        return self.restorer.restore_part_so_far(index, part)


@dataclass
class _Arguments:
    """Tells whether a call's JSON has ended. That may be asked at every piece, so none is read twice."""

    unread: list[str] = field(default_factory=list)
    depth: int = 0
    in_string: bool = False
    escape: str = ""  # a backslash at the end of what was read
    tail: str = ""

    def are_whole(self) -> bool:
        text, self.unread, self.escape = self.escape + "".join(self.unread), [], ""
        for mark in _STRUCTURE.findall(text):
            if mark == "\\":
                self.escape = mark
            elif mark == '"':
                self.in_string = not self.in_string
            elif not self.in_string:
                self.depth += (mark in "{[") - (mark in "}]")
        self.tail = (self.tail + text).rstrip()[-len("null") :]
        return self.depth == 0 and not self.in_string and self.tail.endswith(("}", "]", '"', "null"))


@dataclass
class _Call:
    index: object  # the server's
    id: str | None
    name: str = ""
    arguments: _Arguments = field(default_factory=_Arguments)


@dataclass
class _Calls:
    """Servers leave out a call's index or id, give all calls the same, or repeat the name with every piece."""

    seen: list[_Call] = field(default_factory=list)

    def mended(self, piece: dict[str, Any]) -> dict[str, Any]:
        function = piece.get("function") or piece
        index, name, arguments = piece.get("index"), function.get("name") or "", function.get("arguments")
        call_id = None if piece.get("id") in (None, "") else str(piece["id"])
        text = arguments if isinstance(arguments, str) else "" if arguments is None else json.dumps(arguments)
        place = next((at for at in reversed(range(len(self.seen))) if index in (None, self.seen[at].index)), None)
        if place is None or (name and _is_another(self.seen[place], call_id, name, text)):
            place = len(self.seen)
            self.seen.append(_Call(index, call_id))
        else:
            call_id = None
        call = self.seen[place]
        name = "" if name == call.name else name
        call.name += name
        call.arguments.unread.append(text)
        return piece | {"index": place, "id": call_id, "function": {"name": name or None, "arguments": text}}


def _is_another(call: _Call, call_id: str | None, name: str, text: str) -> bool:
    if call_id and call.id and call_id != call.id:
        return bool(call.name)
    return call.arguments.are_whole() and (bool(text) or name != call.name)


def _mended(chunk: dict[str, Any], calls: _Calls) -> dict[str, Any]:
    mended = {key: chunk[key] for key in ("id", "model") if isinstance(chunk.get(key), str)}
    if isinstance(usage := chunk.get("usage"), dict):
        mended["usage"] = usage | {key: usage[key] if isinstance(usage.get(key), int) else 0 for key in _COUNTS}
    for choice in (chunk.get("choices") or [])[:1]:
        delta = dict(choice.get("delta") or choice.get("message") or {"content": choice.get("text")})
        pieces = delta.get("tool_calls") or delta.pop("function_call", None) or []
        delta["tool_calls"] = [calls.mended(each) for each in (pieces if isinstance(pieces, list) else [pieces])]
        if isinstance(parts := delta.get("content"), list):
            texts = (each.get("text") for each in parts if isinstance(each, dict) and each.get("type") == "text")
            delta["content"] = "".join(filter(None, texts))
        reason = str(choice.get("finish_reason") or "").lower()
        reason = "length" if reason in _CUT_OFF else reason if reason in ("", "content_filter") else "stop"
        mended["choices"] = [{"index": 0, "delta": delta, "finish_reason": reason or None}]
    return mended
