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
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext

from taskcard.api import Tasks, session_of
from taskcard.briefing.context import turn_context
from taskcard.errors import TaskcardError
from taskcard.tasks.changes import Update
from taskcard.tasks.model import Status
from taskcard.tasks.refusal import Refusal
from taskcard.tools.arguments import read_request
from taskcard.turns.agent import Turn
from taskcard_agent import history
from taskcard_agent.briefing import briefed, briefing
from taskcard_agent.files import Files
from taskcard_agent.prompts import CUT_SHORT
from taskcard_agent.reasoning import Reasoning
from taskcard_agent.sanitize import storable

_DRAFT_GROWTH = 1.005  # each draft reads the whole text, so those of a long one come in larger steps
# Stands in for an empty last message, which the library would have the model write again. It is not kept.
_NOTHING_MORE = "(Nothing more.)"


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
    reasoning: Reasoning
    has_said_all: bool = field(default=False, init=False)  # beside its calls, so the last message is not posted
    # The latest response with all before it, and those of its results that are not stored yet.
    _answered: list[ModelMessage] = field(default_factory=list, init=False)
    _results: list[ToolReturnPart] = field(default_factory=list, init=False)
    _sent: list[ModelMessage] = field(default_factory=list, init=False)  # while a request has no answer
    _said: str = field(default="", init=False)  # the latest text beside calls, since the person wrote
    _may_be_done: bool = field(default=False, init=False)  # and from then on, calls only completed tasks
    _written: str = field(default="", init=False)  # of the message that is on its way
    _came_apart: bool = field(default=False, init=False)  # its reasoning did

    async def go_on_from(self, stored: str) -> list[ModelMessage]:
        """The calls that waited are about to begin, so from now on a crash leaves them as cut off."""
        self._answered = history.unchanged(stored)
        await self.turn.save(stored)
        return list(self._answered)

    async def process_history(self, ctx: RunContext[Any], messages: list[ModelMessage]) -> list[ModelMessage]:
        if self._answered:
            # Before what the person wrote since is added: that is stored apart until the model has answered it.
            await self.turn.save(history.written(messages))
        self._results = []
        if (text := await self.turn.new_text()) is not None:
            self._said, self._may_be_done = "", False
            text = await self.files.with_files(text)
            *earlier, request = messages
            assert isinstance(request, ModelRequest)
            messages = [*earlier, replace(request, parts=[*request.parts, UserPromptPart(text)])]
        self._sent = await self.trimmer.process_history(ctx, messages)
        return self._sent

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        text, calls = (response.text or "").strip(), response.tool_calls
        self._answered, self._sent, self._written = [*ctx.messages, response], [], ""
        if not calls and (text == self._said if text else self._may_be_done):
            self.has_said_all = True
            await self.turn.draft("")
            self.turn.save_at_end(history.written(ctx.messages))
            return replace(response, parts=[TextPart(_NOTHING_MORE)])
        if text and not calls:
            await self.turn.draft(text)
            self.turn.save_at_end(history.written(self._answered))
            return response
        is_new = bool(text) and text != self._said
        self._may_be_done = (bool(text) or self._may_be_done) and bool(calls) and all(map(_completes_a_task, calls))
        self._said = text or self._said
        if not is_new:
            await self.turn.draft("")
        # Before its tools run, so that after a crash the model knows what it had begun.
        await self.turn.save(history.written(self._answered), said=text if is_new else "")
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
            self._may_be_done = False
            raise
        self._results.append(ToolReturnPart(call.tool_name, result, call.tool_call_id))
        return result

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        try:
            return await handler()
        except BaseException as error:
            if self._sent and (unfinished := self._visible().strip()):
                await self._keep(unfinished)
            elif self._sent and isinstance(error, AgentRunError):
                # In the history, unlike the inbox, a message that the model cannot take is in time cut away.
                self.turn.save_at_end(history.written(self._sent))
            if self._results:  # the next turn must not take these calls for cut off
                with suppress(TaskcardError):
                    await self.turn.save(history.written([*self._answered, ModelRequest(self._results)]))
            raise

    async def follow(self, ctx: RunContext[Any], events: AsyncIterable[AgentStreamEvent]) -> None:
        """Called anew for each message of the model."""
        self._written, self._came_apart, shown, due = "", False, "", 0.0
        async for event in events:
            match event:
                case PartStartEvent(part=ThinkingPart()):
                    self._came_apart = True
                case (
                    PartStartEvent(part=TextPart(content=piece))
                    | PartDeltaEvent(delta=TextPartDelta(content_delta=piece))
                ):
                    self._written += storable(piece)
                    if self.turn.wants_drafts and len(self._written) >= due:
                        due = len(self._written) * _DRAFT_GROWTH
                        if (draft := self._visible()) != shown:
                            await self.turn.draft(shown := draft)

    def _visible(self) -> str:
        return self.reasoning.of_unfinished(self._written, came_apart=self._came_apart)

    async def _keep(self, unfinished: str) -> None:
        """What was written before a Stop or a failure reaches people, and the model learns how far it got."""
        kept = history.written(
            [*self._sent, ModelResponse([TextPart(unfinished)]), ModelRequest([briefing(CUT_SHORT)])]
        )
        if self.turn.wants_drafts:  # the runner posts the last draft
            await self.turn.draft(unfinished)
            self.turn.save_at_end(kept)
        else:
            with suppress(TaskcardError):
                await self.turn.save(kept, said=unfinished)


def _completes_a_task(call: ToolCallPart) -> bool:
    try:
        request = read_request(call.tool_name, call.args, by_person=False) if call.tool_name == "TaskUpdate" else None
    except Refusal:
        return False
    return isinstance(request, Update) and request.status is Status.COMPLETED
