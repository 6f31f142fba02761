"""How our own words enter a conversation: beside the person's, and never with the system's authority."""

from dataclasses import replace

from pydantic_ai.messages import ModelMessage, ModelRequest, TextContent, UserPromptPart


def briefing(text: str) -> UserPromptPart:
    """The metadata is not sent. It lets whoever reads a history tell this from what a person wrote."""
    return UserPromptPart([TextContent(text, metadata={"source": "taskcard"})])


def briefed(messages: list[ModelMessage], text: str) -> list[ModelMessage]:
    """With `text` in the request that is about to go, so that the person still has the last word."""
    *earlier, request = messages
    if not isinstance(request, ModelRequest):
        return [*messages, ModelRequest([briefing(text)])]
    parts = list(request.parts)
    place = next((index for index, part in enumerate(parts) if isinstance(part, UserPromptPart)), len(parts))
    parts.insert(place, briefing(text))
    return [*earlier, replace(request, parts=parts)]
