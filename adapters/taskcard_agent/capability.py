"""One list for any pydantic-ai agent."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

from pydantic_ai import AgentRunResult, RunContext, ToolDefinition, ToolFailed
from pydantic_ai.capabilities import AbstractCapability, WrapModelRequestHandler, WrapRunHandler
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import ModelRequestContext

from taskcard.api import Tasks, session_of
from taskcard.briefing.instructions import INSTRUCTIONS
from taskcard.tools.schemas import TOOLS
from taskcard_agent.briefing import briefed
from taskcard_agent.toolset import PlainTool, PlainToolset

Deps = TypeVar("Deps")


@dataclass
class TaskCard(AbstractCapability[Deps], Generic[Deps]):
    """Gives an agent the five task tools, their instructions, its list, people's changes and reminders.

    Each run is one turn. `tasks` is the list, or a function that picks it from the run's context.
    """

    tasks: Tasks | Callable[[RunContext[Deps]], Tasks]

    @classmethod
    def get_serialization_name(cls) -> None:
        return None  # a list cannot be written into an agent's spec

    async def for_run(self, ctx: RunContext[Deps]) -> AbstractCapability[Deps]:
        tasks = self.tasks(ctx) if callable(self.tasks) else self.tasks
        if not isinstance(tasks, Tasks):
            raise TypeError(f"TaskCard needs a list from service.tasks(scope), not {type(tasks).__name__}")
        return _OneTurn(tasks, id=self.id, description=self.description, defer_loading=self.defer_loading)


@dataclass
class _OneTurn(AbstractCapability[Any]):
    tasks: Tasks
    _untold: str | None = field(default=None, init=False)  # the context, until the first request takes it
    _awaiting_answer: bool = field(default=False, init=False)

    def get_instructions(self) -> str:
        return INSTRUCTIONS

    def get_toolset(self) -> PlainToolset:
        # In the model's order, since a call may build on the one before it.
        definitions = [
            ToolDefinition(
                name=tool.name,
                description=tool.description,
                parameters_json_schema=deepcopy(tool.schema),
                sequential=True,
                strict=False,
            )
            for tool in TOOLS.values()
        ]
        return PlainToolset("taskcard", [PlainTool(each, partial(self._call, each.name)) for each in definitions])

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        self._untold = await self.tasks.begin_turn()
        interrupted = True
        try:
            result = await handler()
            await self.tasks.assistant_message(final=True)
            interrupted = False
            return result
        finally:
            await self.tasks.end_turn(interrupted=interrupted)

    async def process_history(self, ctx: RunContext[Any], messages: list[ModelMessage]) -> list[ModelMessage]:
        # What is told stays in the history, so that each request begins with the whole of the one before it.
        text, self._untold = self._untold, None
        if text is None:
            text = await self.tasks.assistant_message()
        self._awaiting_answer = bool(text)
        return briefed(messages, text) if text else messages

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> ModelResponse:
        response = await handler(request_context)
        if self._awaiting_answer:  # the card's receipt need not wait for the tools, which may run long
            await session_of(self.tasks).model_answered()
        return response

    async def _call(self, tool: str, arguments: object) -> object:
        result = await self.tasks.call(tool, arguments)
        if result.is_error:
            raise ToolFailed(result.data["error"])
        return result.data
