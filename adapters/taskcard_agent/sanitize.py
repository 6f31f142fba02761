"""A model's message is stored and sent back with every later request, so one flaw would spoil a whole conversation."""

import json
import re
import secrets
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelResponse, ModelResponsePart, TextPart, ThinkingPart, ToolCallPart
from pydantic_ai.models import ModelRequestContext

from taskcard.text import UNSTORABLE
from taskcard_agent.cut_off import is_cut_off, with_note
from taskcard_agent.reasoning import Reasoning
from taskcard_agent.text_calls import calls_in, offered_name

NAME_CHARACTERS = 64  # what providers allow a tool
CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_FENCED = re.compile(r"\s*```(?:json)?(.*)```\s*", re.DOTALL)


def storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)


def sendable_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name) or "_"


@dataclass
class Sanitizer(AbstractCapability[Any]):
    """It goes last, and so is the first to see a response. A malformed call stays one, and is refused."""

    reasoning: Reasoning
    cut_off_note: str

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        offered = [tool.name for tool in request_context.model_request_parameters.function_tools]
        parts = [_mended(part, offered) for part in self._with_text_read(response, offered)]
        earlier = (
            message for message in ctx.messages if isinstance(message, ModelResponse) and message is not response
        )
        parts = _with_distinct_ids(parts, {call.tool_call_id for each in earlier for call in each.tool_calls})
        return response if parts == list(response.parts) else replace(response, parts=parts)

    def _with_text_read(self, response: ModelResponse, offered: Collection[str]) -> list[ModelResponsePart]:
        """Its text becomes what people are to see."""
        text, cut = response.text or "", is_cut_off(response)
        found = self.reasoning.of_whole(text, is_cut_off=cut, came_apart=bool(response.thinking))
        answer, calls = found.answer, []
        if not response.tool_calls:
            if self.reasoning.may_be_unopened and (calls := calls_in(found.calls or answer, offered)):
                answer = answer if found.calls else ""
            elif found.calls and not cut:
                answer = f"{answer} {found.calls}".strip()
            if cut and answer.strip() and not calls:
                answer = with_note(answer, self.cut_off_note)
        if answer == text and text.strip():
            return list(response.parts)
        others = [part for part in response.parts if not isinstance(part, TextPart | ToolCallPart)]
        return [*others, *([TextPart(answer)] if answer.strip() else []), *response.tool_calls, *calls]


def _with_distinct_ids(parts: list[ModelResponsePart], seen: set[str]) -> list[ModelResponsePart]:
    """A request is known by its call's id. Some servers give every call the same, or one that others refuse."""
    for place, part in enumerate(parts):
        if isinstance(part, ToolCallPart):
            if part.tool_call_id in seen or not CALL_ID.fullmatch(part.tool_call_id):
                parts[place] = part = replace(part, tool_call_id=secrets.token_hex(12))
            seen.add(part.tool_call_id)
    return parts


def _mended(part: ModelResponsePart, offered: Collection[str]) -> ModelResponsePart:
    match part:
        case TextPart() | ThinkingPart():
            return replace(part, content=storable(part.content))
        case ToolCallPart():
            return _mended_call(part, offered)
        case _:
            return part


def _mended_call(call: ToolCallPart[Any], offered: Collection[str]) -> ToolCallPart[Any]:
    name = sendable_name(offered_name(call.tool_name, offered))[:NAME_CHARACTERS]
    return replace(call, tool_name=name, args=_sendable(_unwrapped(call.args)))


def _unwrapped(arguments: str | dict[str, Any] | None) -> str | dict[str, Any] | None:
    """An object that came in a code block, or encoded twice."""
    if not isinstance(arguments, str):
        return arguments
    if fenced := _FENCED.fullmatch(arguments):
        return fenced[1].strip()
    with suppress(ValueError):
        if arguments.startswith('"{'):
            return str(json.loads(arguments))
    return arguments


def _sendable(arguments: str | dict[str, Any] | None) -> str | dict[str, Any] | None:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    text = text.encode(errors="backslashreplace").decode()  # a lone surrogate becomes its JSON escape
    parsed = None
    with suppress(ValueError, RecursionError):  # the library wraps what it cannot parse, in the same way as below
        parsed = json.loads(text)
    try:
        json.dumps(parsed, allow_nan=False)
    except ValueError:
        return {"INVALID_JSON": text}
    return text if arguments else arguments
