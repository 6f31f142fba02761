"""Keeping a hosted turn's conversation: stored at every step, within its budget, and open to new messages."""

from collections.abc import AsyncIterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import AgentRunResult, RunContext
from pydantic_ai.capabilities import AbstractCapability, WrapRunHandler
from pydantic_ai.messages import (
    AgentStreamEvent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext

from taskcard.chat.agent import Turn
from taskcard.errors import TaskcardError
from taskcard_agent import history


@dataclass
class Recorder(AbstractCapability[Any]):
    """It goes before TaskCard, so that a notice is stored only together with the model's answer to it."""

    turn: Turn
    budget: int
    _tools_running: bool = field(default=False, init=False)

    async def process_history(self, ctx: RunContext[Any], messages: list[ModelMessage]) -> list[ModelMessage]:
        self._tools_running = False
        if text := await self.turn.new_text():
            *earlier, request = messages
            assert isinstance(request, ModelRequest)
            messages = [*earlier, replace(request, parts=[*request.parts, UserPromptPart(text)])]
        messages = history.trimmed(messages, self.budget)
        await self.turn.save(history.written(messages))
        return messages

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        # Before its tools run, so that after a crash the model knows what it had begun.
        await self.turn.save(history.written([*ctx.messages, response]))
        self._tools_running = bool(response.tool_calls)
        return response

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        try:
            return await handler()
        except BaseException:
            if self._tools_running:  # some of several calls may have finished
                with suppress(TaskcardError):
                    await self.turn.save(history.written(ctx.messages))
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
                    draft += piece
                    await self.turn.draft(draft)
