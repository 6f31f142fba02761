"""A conversation as it is stored, and as it is cut to its budget."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace

from pydantic import ValidationError
from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    RetryPromptPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from taskcard.text import utf8_bytes
from taskcard_agent.briefing import briefing
from taskcard_agent.sanitize import CALL_ID

log = logging.getLogger(__name__)

# A cut costs the provider's cache, so each one makes room for many requests.
KEPT_SHARE = 0.6
WORDS_SHARE = 0.2

CUT_OFF = "The turn was cut off, so this call may or may not have taken effect. Check before you repeat it."
DROPPED = "Earlier messages were dropped to save room. Your task list is whole."


def written(messages: Sequence[ModelMessage]) -> str:
    # The library notes the instructions on every request, and always sends today's.
    bare = [replace(each, instructions=None) if isinstance(each, ModelRequest) else each for each in messages]
    return ModelMessagesTypeAdapter.dump_json(bare).decode()


def unchanged(history: str) -> list[ModelMessage]:
    return ModelMessagesTypeAdapter.validate_json(history or "[]")


def read(history: str, unanswered: str = CUT_OFF) -> list[ModelMessage]:
    """A call that has no result gets one which says so. It is never run."""
    try:
        messages = _with_sendable_ids(unchanged(history))
    except ValidationError:
        log.warning("A stored conversation could not be read, and starts afresh.")
        return []
    last = max((index for index, each in enumerate(messages) if isinstance(each, ModelResponse)), default=None)
    if last is None:
        return messages
    response = messages[last]
    assert isinstance(response, ModelResponse)
    answered = {call_id for message in messages[last + 1 :] for call_id in _answered_calls(message)}
    if missing := [call for call in response.tool_calls if call.tool_call_id not in answered]:
        results = [
            ToolReturnPart(call.tool_name, unanswered, call.tool_call_id, outcome="interrupted") for call in missing
        ]
        messages.insert(last + 1, ModelRequest(results))
    return messages


def size_of(messages: Sequence[ModelMessage]) -> int:
    return utf8_bytes(written(messages))


def trimmed(messages: list[ModelMessage], budget: int) -> list[ModelMessage]:
    """Without the oldest messages, once there are too many. The newest exchange stays, whatever its size."""
    if size_of(messages) <= budget:
        return messages
    cut, room = None, budget * KEPT_SHARE
    for index in reversed(range(len(messages))):
        room -= size_of([messages[index]])
        if room < 0 and cut is not None:
            break
        if not _answered_calls(messages[index]):  # or the cut would part a result from its call
            cut = index
    if not cut:
        return messages
    kept = messages[cut:]
    words = _unfinished_words(messages[:cut], budget * WORDS_SHARE, at_least_one=not any(map(_words_in, kept)))
    return [ModelRequest([briefing(DROPPED), *words]), *kept]


def halved(messages: list[ModelMessage]) -> list[ModelMessage]:
    """For a conversation that the model found too long. If its newest exchange is to blame, nothing stays."""
    half = size_of(messages) // 2
    shorter = trimmed(messages, half)
    return shorter if size_of(shorter) <= half else [ModelRequest([briefing(DROPPED)])]


def _with_sendable_ids(messages: list[ModelMessage]) -> list[ModelMessage]:
    """An older history may hold ids that one server gave and the next refuses: repeated, or with punctuation."""
    seen: set[str] = set()
    current: dict[str, str] = {}
    for part in (part for message in messages for part in message.parts):
        if isinstance(part, ToolCallPart):
            given = part.tool_call_id
            if given in seen or not CALL_ID.fullmatch(given):
                part.tool_call_id = hashlib.sha256(f"{len(seen)} {given}".encode()).hexdigest()[:24]
            current[given] = part.tool_call_id
            seen.add(part.tool_call_id)
        elif isinstance(part, ToolReturnPart | RetryPromptPart):
            part.tool_call_id = current.get(part.tool_call_id, part.tool_call_id)
    return messages


def _unfinished_words(dropped: list[ModelMessage], room: float, *, at_least_one: bool) -> list[UserPromptPart]:
    """What the person asked since the last final answer: the work that remains makes no sense without it."""
    words: list[UserPromptPart] = []
    for message in reversed(dropped):
        if isinstance(message, ModelResponse) and message.text and not message.tool_calls:
            break
        for part in reversed(_words_in(message)):
            size = utf8_bytes(str(part.content))
            if size <= room or (at_least_one and not words):
                words.insert(0, part)
                room -= size
    return words


def _words_in(message: ModelMessage) -> list[UserPromptPart]:
    return [part for part in message.parts if isinstance(part, UserPromptPart) and isinstance(part.content, str)]


def _answered_calls(message: ModelMessage) -> list[str]:
    results = (part for part in message.parts if isinstance(part, ToolReturnPart | RetryPromptPart))
    return [part.tool_call_id for part in results if part.tool_name]
