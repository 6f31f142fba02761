"""A model's message is stored and sent back with every later request, so one flaw would spoil a whole conversation."""

import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelResponse, ModelResponsePart, TextPart, ThinkingPart, ToolCallPart
from pydantic_ai.models import ModelRequestContext

from taskcard.text import UNSTORABLE

NAME_CHARACTERS = 64  # what providers allow a tool


def storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)


def sendable_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name) or "_"


@dataclass
class Sanitizer(AbstractCapability[Any]):
    """It goes last, and so is the first to see a response. A malformed call stays one, and is refused."""

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        parts = _with_distinct_ids(list(map(_mended, response.parts)))
        return response if parts == list(response.parts) else replace(response, parts=parts)


def _with_distinct_ids(parts: list[ModelResponsePart]) -> list[ModelResponsePart]:
    """A request is known by its call's id, and some servers give every call the same."""
    seen: set[str] = set()
    for place, part in enumerate(parts):
        if isinstance(part, ToolCallPart):
            if part.tool_call_id in seen:
                parts[place] = part = replace(part, tool_call_id=secrets.token_hex(12))
            seen.add(part.tool_call_id)
    return parts


def _mended(part: ModelResponsePart) -> ModelResponsePart:
    match part:
        case TextPart() | ThinkingPart():
            return replace(part, content=storable(part.content))
        case ToolCallPart():
            return _mended_call(part)
        case _:
            return part


def _mended_call(call: ToolCallPart[Any]) -> ToolCallPart[Any]:
    return replace(call, tool_name=sendable_name(call.tool_name)[:NAME_CHARACTERS], args=_sendable(call.args))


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
