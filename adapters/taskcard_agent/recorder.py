"""Keeping a hosted turn's conversation: stored at every step, within its budget, and open to new messages."""

from collections.abc import AsyncIterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import AgentRunResult, RunContext, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability, WrapRunHandler, WrapToolExecuteHandler
from pydantic_ai.exceptions import AgentRunError, ToolFailedError
from pydantic_ai.messages import (
    AgentStreamEvent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext

from taskcard.api import Tasks, session_of
from taskcard.briefing.context import turn_context
from taskcard.errors import TaskcardError
from taskcard.turns.agent import Turn
from taskcard_agent import history
from taskcard_agent.briefing import briefed
from taskcard_agent.files import Files
from taskcard_agent.sanitize import storable


@dataclass
class Trimmer(AbstractCapability[Any]):
    tasks: Tasks
    budget: int
    is_listed: bool = True  # the run's first request gets the list anyway

    async def process_history(self, ctx: RunContext[Any], messages: list[ModelMessage]) -> list[ModelMessage]:
        kept = history.trimmed(messages, self.budget)
        is_listed, self.is_listed = self.is_listed, False
        if kept is messages or is_listed:
            return kept
        session = session_of(self.tasks)
        task_list = await session.lists.read(session.address)
        context = task_list and turn_context(task_list, session.lists.now())
        return briefed(kept, context) if context else kept


@dataclass
class Recorder(AbstractCapability[Any]):
    """It goes before TaskCard, so that a notice is stored only together with the model's answer to it."""

    turn: Turn
    trimmer: Trimmer
    files: Files
    # The latest response with all before it, and those of its results that are not stored yet.
    _answered: list[ModelMessage] = field(default_factory=list, init=False)
    _results: list[ToolReturnPart] = field(default_factory=list, init=False)
    _sent: list[ModelMessage] = field(default_factory=list, init=False)  # while a request has no answer

    async def go_on_from(self, messages: list[ModelMessage]) -> None:
        """The calls that waited are about to begin, so from now on a crash leaves them as cut off."""
        self._answered = list(messages)
        await self.turn.save(history.written(messages))

    async def process_history(self, ctx: RunContext[Any], messages: list[ModelMessage]) -> list[ModelMessage]:
        if self._answered:
            # Before what the person wrote since is added: that is stored apart until the model has answered it.
            await self.turn.save(history.written(messages))
        self._results = []
        if (text := await self.turn.new_text()) is not None:
            text = await self.files.with_files(text)
            *earlier, request = messages
            assert isinstance(request, ModelRequest)
            messages = [*earlier, replace(request, parts=[*request.parts, UserPromptPart(text)])]
        self._sent = await self.trimmer.process_history(ctx, messages)
        return self._sent

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        self._answered, self._sent = [*ctx.messages, response], []
        if response.tool_calls or not response.text:
            # Before its tools run, so that after a crash the model knows what it had begun.
            await self.turn.save(history.written(self._answered), said=response.text or "")
        else:
            self.turn.save_at_end(history.written(self._answered))
        return response

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: WrapToolExecuteHandler,
    ) -> Any:
        try:
            result = await handler(args)
        except ToolFailedError as failure:
            self._results.append(failure.tool_failed)
            raise
        self._results.append(ToolReturnPart(call.tool_name, result, call.tool_call_id))
        return result

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        try:
            return await handler()
        except BaseException as error:
            if self._sent and isinstance(error, AgentRunError):
                # In the history, unlike the inbox, a message that the model cannot take is in time cut away.
                self.turn.save_at_end(history.written(self._sent))
            if self._results:  # the next turn must not take these calls for cut off
                with suppress(TaskcardError):
                    await self.turn.save(history.written([*self._answered, ModelRequest(self._results)]))
            raise

    async def show_drafts(self, ctx: RunContext[Any], events: AsyncIterable[AgentStreamEvent]) -> None:
        """Called anew for each message of the model."""
        draft = ""
        async for event in events:
            match event:
                case (
                    PartStartEvent(part=TextPart(content=piece))
                    | PartDeltaEvent(delta=TextPartDelta(content_delta=piece))
                ):
                    draft += storable(piece)
                    await self.turn.draft(draft)
