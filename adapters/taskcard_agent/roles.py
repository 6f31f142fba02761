"""The order of roles that strict chat servers demand: no `user` after `tool`, and no role twice in a row."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    RetryPromptPart,
    TextContent,
    TextPart,
    ToolReturnPart,
    UserContent,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel

# A person's words cannot join the tool's result instead: there they would be data, and no instruction.
AFTER_RESULTS = "(I have the results.)"


class AlternatingModel(WrapperModel):
    """Only what is sent changes, so a history stored in any order works."""

    def prepare_messages(
        self, messages: list[ModelMessage], model_request_parameters: ModelRequestParameters | None = None
    ) -> list[ModelMessage]:
        return alternating(super().prepare_messages(messages, model_request_parameters))


def speaks_chat_completions(model: Model) -> bool:
    while isinstance(model, WrapperModel):
        model = model.wrapped
    # By name, since importing the class would load an SDK that the program may not use.
    return any(kind.__name__ == "OpenAIChatModel" for kind in type(model).__mro__)


def alternating(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    joined: list[ModelMessage] = []
    for message in messages:
        if isinstance(message, ModelResponse) and not (message.text or message.tool_calls):
            continue
        match joined[-1:], message:
            case [ModelRequest() as last], ModelRequest():
                joined[-1] = replace(message, parts=[*last.parts, *message.parts])
            case [ModelResponse() as last], ModelResponse():
                joined[-1] = replace(message, parts=[*last.parts, *message.parts])
            case _:
                joined.append(message)
    return [
        each for message in joined for each in (_split(message) if isinstance(message, ModelRequest) else [message])
    ]


def _split(request: ModelRequest) -> list[ModelMessage]:
    contents: list[UserContent] = []
    others: list[ModelRequestPart] = []
    for part in request.parts:
        if isinstance(part, UserPromptPart):
            contents += [part.content] if isinstance(part.content, str) else part.content
        else:
            others.append(part)
    if not contents:
        return [request]
    texts = [
        each if isinstance(each, str) else each.content for each in contents if isinstance(each, str | TextContent)
    ]
    # Some servers take only a string, and others join a list's texts with nothing between them.
    words = UserPromptPart("\n\n".join(texts) if len(texts) == len(contents) else contents)
    if not any(isinstance(part, ToolReturnPart | RetryPromptPart) and part.tool_name for part in others):
        return [replace(request, parts=[*others, words])]
    return [replace(request, parts=others), ModelResponse([TextPart(AFTER_RESULTS)]), replace(request, parts=[words])]
