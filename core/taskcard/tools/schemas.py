"""The published, clean form of the five tools."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]
    read_only: bool = False


def _object(properties: dict[str, Any], *required: str) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def _text(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


def _ids(description: str) -> dict[str, Any]:
    return {"type": "array", "items": {"type": "string"}, "description": description}


def _metadata(description: str) -> dict[str, Any]:
    return {"type": "object", "additionalProperties": True, "description": description}


_TASK_ID = _text('A task\'s id, such as "3".')
_HELD = {
    "type": "boolean",
    "description": "true makes a pending task wait for a person's approval. Only a person can undo that.",
}
NEW_TASK = _object(
    {
        "subject": _text('One short line in the imperative, such as "Run the tests". Everyone in the chat sees it.'),
        "description": _text("What to do, and how to tell that it is done. It is not shown on the card."),
        "activeForm": _text('Shown while the task is in progress, such as "Running the tests".'),
        "owner": _text("Who does the task. The name of a person in the chat gives it to them. Leave it out otherwise."),
        "metadata": _metadata("Private notes, as any JSON object."),
        "blockedBy": _ids(
            'Tasks that must finish first: ids of existing tasks, or "$n" for the n-th task of this call, '
            'counting from 1. For example, the second task waits for the first with ["$1"].'
        ),
        "held": _HELD,
    },
    "subject",
    "description",
)

_TOOLS = (
    Tool(
        "TaskCreate",
        "Add tasks to your list, which people follow on a live card. Create a whole plan in one call. "
        "If nothing is in progress, the first new task that is not blocked starts by itself.",
        _object(
            {
                "tasks": {"type": "array", "minItems": 1, "items": NEW_TASK},
                "title": _text("A few words that name the whole plan. Everyone in the chat sees them."),
            },
            "tasks",
        ),
    ),
    Tool(
        "TaskList",
        "List your tasks by id, with their status and unresolved blockers, 200 at a time. TaskGet has descriptions.",
        _object({"after": _text("To read on, the nextAfter of the previous result.")}),
        read_only=True,
    ),
    Tool(
        "TaskGet",
        "Read one task whole: its description, metadata and all its dependencies.",
        _object({"taskId": _TASK_ID}, "taskId"),
        read_only=True,
    ),
    Tool(
        "TaskUpdate",
        "Change one task. Give taskId and only the fields that change. Completing a task starts no other: "
        "the result names the next one, for you to set in_progress.",
        _object(
            {
                "taskId": _TASK_ID,
                "subject": _text("A new subject."),
                "description": _text("A new description."),
                "activeForm": _text("Shown while the task is in progress. An empty string clears it."),
                "status": {
                    **_text("deleted removes the task."),
                    "enum": ["pending", "in_progress", "completed", "deleted"],
                },
                "owner": _text("Who does the task. A person's name gives it to them. An empty string clears it."),
                "metadata": _metadata("Merged by key. A key set to null is removed."),
                "held": _HELD,
                "failure": _text(
                    "Why the task failed, in one short line that everyone in the chat sees. It returns to pending, "
                    "and a person can retry or skip it. An empty string clears it."
                ),
                "addBlockedBy": _ids("Ids of tasks that this one must wait for."),
                "addBlocks": _ids("Ids of tasks that must wait for this one."),
                "removeBlockedBy": _ids("Ids of tasks that this one no longer waits for."),
                "removeBlocks": _ids("Ids of tasks that no longer wait for this one."),
            },
            "taskId",
        ),
    ),
    Tool(
        "TaskDelete",
        "Delete tasks that are no longer needed, with their dependencies. Give taskId or taskIds.",
        _object({"taskId": _TASK_ID, "taskIds": _ids("The ids of several tasks.")}),
    ),
)
TOOLS = {tool.name: tool for tool in _TOOLS}


def tool_schemas(form: Literal["openai", "anthropic"]) -> list[dict[str, Any]]:
    """The five tools, ready for the `tools` argument of OpenAI's chat completions or Anthropic's messages."""
    if form not in ("openai", "anthropic"):
        raise ValueError(f'form must be "openai" or "anthropic", not {form!r}')
    key = "parameters" if form == "openai" else "input_schema"
    tools = [{"name": tool.name, "description": tool.description, key: deepcopy(tool.schema)} for tool in _TOOLS]
    return [{"type": "function", "function": tool} for tool in tools] if form == "openai" else tools
