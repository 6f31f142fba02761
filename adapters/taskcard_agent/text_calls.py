"""Tool calls as local models write them: in a message's text, or under a name that is nearly right."""

import json
import re
from collections.abc import Collection

from pydantic_ai.messages import ToolCallPart

from taskcard_agent.reasoning import CALL_MARKS

_MARKS = "|".join(map(re.escape, (*CALL_MARKS, "</tool_call>")))
_BETWEEN = re.compile(rf"(?:\s|{_MARKS})*")


def offered_name(name: str, offered: Collection[str]) -> str:
    """The one tool that `name` can mean, or else `name`."""
    if name in offered:
        return name
    bare = _letters(name.partition("<|")[0].strip().removeprefix("functions."))
    matches = [each for each in offered if _letters(each) == bare]
    return matches[0] if len(matches) == 1 else name


def calls_in(text: str, offered: Collection[str]) -> list[ToolCallPart]:
    """Empty unless the text is nothing but calls to tools on offer."""
    found: list[object] = []
    at = 0
    while (between := _BETWEEN.match(text, at)) and between.end() < len(text):
        try:
            value, at = json.JSONDecoder(strict=False).raw_decode(text, between.end())
        except (ValueError, RecursionError):
            return []
        found += value if isinstance(value, list) else [value]
    calls = []
    for each in found:
        match each:
            case {"name": str(name), "arguments": arguments} | {"name": str(name), "parameters": arguments} if (
                offered_name(name, offered) in offered
            ):
                calls.append(ToolCallPart(name, arguments if isinstance(arguments, str) else json.dumps(arguments)))
            case _:
                return []
    return calls


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())
