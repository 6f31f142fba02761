"""One list for any pydantic-ai agent."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, TypeVar

from pydantic_ai import (
    AgentRunResult,
    DeferredToolRequests,
    DeferredToolResults,
    RunCancelled,
    RunContext,
    ToolApproved,
    ToolDefinition,
    ToolDenied,
    ToolFailed,
)
from pydantic_ai.capabilities import AbstractCapability, WrapModelRequestHandler, WrapRunHandler
from pydantic_ai.messages import ModelMessage, ModelResponse, ToolCallPart
from pydantic_ai.models import Model, ModelRequestContext

from taskcard.access.permissions import Approval
from taskcard.api import Tasks, session_of
from taskcard.briefing import outcomes
from taskcard.briefing.instructions import INSTRUCTIONS
from taskcard.errors import Stopped
from taskcard.service.stoppable import StoppableTurn
from taskcard.service.tool_gate import ToolCall, ToolGate
from taskcard.tasks.refusal import Refusal
from taskcard.tasks.requests import LIFETIME_SECONDS, MOST_OPEN, Request
from taskcard.text import literal_json
from taskcard.tools.schemas import TOOLS
from taskcard_agent.briefing import briefed
from taskcard_agent.guard import Guard
from taskcard_agent.roles import AlternatingModel, speaks_chat_completions
from taskcard_agent.toolset import PlainTool, PlainToolset

Deps = TypeVar("Deps")


@dataclass
class TaskCard(AbstractCapability[Deps], Generic[Deps]):
    """Gives an agent the five task tools, their instructions, its list, people's changes and reminders.

    Each run is one turn. `tasks` is the list, or a function that picks it from the run's context. A call that a person
    has overtaken is not run. A tool that requires approval asks in the chat, unless `approvals` is off.
    With `stoppable`, the card shows Stop, which ends the run with pydantic-ai's RunCancelled.
    """

    tasks: Tasks | Callable[[RunContext[Deps]], Tasks]
    approvals: bool = field(default=True, kw_only=True)
    stoppable: bool = field(default=False, kw_only=True)

    @classmethod
    def get_serialization_name(cls) -> None:
        return None  # a list cannot be written into an agent's spec

    async def for_run(self, ctx: RunContext[Deps]) -> AbstractCapability[Deps]:
        tasks = self.tasks(ctx) if callable(self.tasks) else self.tasks
        if not isinstance(tasks, Tasks):
            raise TypeError(f"TaskCard needs a list from service.tasks(scope), not {type(tasks).__name__}")
        gate = ToolGate(session_of(tasks))
        if gate.session.parent:
            gate = replace(gate, delegated_for=await gate.running_task())
        kind = _AskingTurn if self.approvals else _OwnTurn
        return kind(
            tasks,
            Guard(gate),
            stoppable=self.stoppable,
            id=self.id,
            description=self.description,
            defer_loading=self.defer_loading,
        )


@dataclass
class OneTurn(AbstractCapability[Any]):
    tasks: Tasks
    guard: Guard
    _untold: str | None = field(default=None, init=False)  # the context, until the first request takes it
    _awaiting_answer: bool = field(default=False, init=False)

    def get_instructions(self) -> str:
        return INSTRUCTIONS

    def get_toolset(self) -> PlainToolset:
        return PlainToolset("taskcard", [PlainTool(each, partial(self._call, each.name)) for each in task_tools()])

    def get_wrapper_model(self, model: Model) -> Model | None:
        # What we tell the model follows a tool's result, or stands beside the person's words.
        return AlternatingModel(model) if speaks_chat_completions(model) else None

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        await self.begin()
        result = None
        try:
            result = await handler()
            return result
        finally:
            await self.end(result)

    async def begin(self) -> None:
        news = await self.guard.before_request()
        self._untold = _joined(await self.tasks.begin_turn(), news)

    async def end(self, result: AgentRunResult[Any] | None) -> None:
        if result is not None:
            await self.tasks.assistant_message(final=True)
        await self.tasks.end_turn(interrupted=result is None)

    async def process_history(self, ctx: RunContext[Any], messages: list[ModelMessage]) -> list[ModelMessage]:
        # What is told stays in the history, so that each request begins with the whole of the one before it.
        text, self._untold = self._untold, None
        if text is None:
            # The mark first: whatever people do between the two is then both told and held against the answer.
            news = await self.guard.before_request()
            text = _joined(await self.tasks.assistant_message(), news)
        self._awaiting_answer = bool(text)
        return briefed(messages, text) if text else messages

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        await self.guard.after_response(response)
        return response

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        await self.guard.before_call(call, tool_def)
        return args

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> ModelResponse:
        response = await handler(request_context)
        if self._awaiting_answer:  # the card's receipt need not wait for the tools, which may run long
            await session_of(self.tasks).model_answered()
        return response

    async def _call(self, tool: str, _call_id: str, arguments: object) -> object:
        result = await self.tasks.call(tool, arguments)
        if result.is_error:
            raise ToolFailed(result.data["error"])
        return result.data


@dataclass
class _OwnTurn(OneTurn):
    """A program may defer a call to a later run. Its message therefore carries the mark that it was decided at."""

    stoppable: bool = False

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        if not self.stoppable:
            return await super().wrap_run(ctx, handler=handler)
        turn, interrupted = StoppableTurn(session_of(self.tasks), ctx.cancel), True
        news = await self.guard.before_request()
        try:
            self._untold = _joined(await turn.begin(), news)
        except Stopped as stopped:  # while it waited for an earlier run
            raise RunCancelled(str(stopped), messages=ctx.messages) from None
        try:
            result = await handler()
            await self.tasks.assistant_message(final=True)
            interrupted = False
            return result
        finally:
            await turn.end(interrupted=interrupted)

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        await self.guard.after_response(response)
        if not response.tool_calls:
            return response
        decided = {"mark": self.guard.mark, "meets_hold": self.guard.meets_hold}
        return replace(response, metadata={**(response.metadata or {}), "taskcard": decided})

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        response = next((each for each in reversed(ctx.messages) if isinstance(each, ModelResponse)), None)
        decided = (response.metadata or {}).get("taskcard", {}) if response else {}
        await replace(self.guard, **decided).before_call(call, tool_def)
        return args


@dataclass
class _AskingTurn(_OwnTurn):
    async def handle_deferred_tool_calls(
        self, ctx: RunContext[Any], *, requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        """The run waits here. An approved call is checked once more as it begins, like any other."""
        verdicts: dict[str, bool | ToolApproved | ToolDenied] = {}
        asked: dict[str, tuple[ToolCall, Request]] = {}
        for each in requests.approvals:
            # As the tool will get them, defaults included.
            arguments = requests.validated_args.get(each.tool_call_id) or each.args_as_dict()
            call = ToolCall(each.tool_name, literal_json(arguments), Approval.ASK)
            try:
                if len(asked) == MOST_OPEN:
                    raise ToolFailed(outcomes.TOO_MANY)
                if request := await self.guard.check(call):
                    asked[each.tool_call_id] = call, request
                verdicts[each.tool_call_id] = True
            except ToolFailed as failure:
                verdicts[each.tool_call_id] = ToolDenied(failure.message)
        with suppress(Refusal):  # then nothing was asked, and each check below says so
            await self.guard.gate.ask([request for _, request in asked.values()], LIFETIME_SECONDS)
        for call_id, (call, request) in asked.items():
            try:
                await self.guard.check(call, request.id)
            except ToolFailed as failure:
                verdicts[call_id] = ToolDenied(failure.message)
        return requests.build_results(approvals=verdicts) if verdicts else None


def task_tools() -> list[ToolDefinition]:
    # They run in the model's order, since a call may build on the one before it.
    return [
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=deepcopy(tool.schema),
            sequential=True,
            strict=False,
        )
        for tool in TOOLS.values()
    ]


def _joined(*texts: str | None) -> str:
    return "\n\n".join(filter(None, texts))
