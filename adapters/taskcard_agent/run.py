"""The runs of one hosted turn: the agent's own and its sub-agents', under one set of rights and one budget."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic_ai import Agent, AgentRunResult, ApprovalRequired, DeferredToolRequests, DeferredToolResults, ToolFailed
from pydantic_ai.agent import EventStreamHandler
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ModelAPIError, UnexpectedModelBehavior
from pydantic_ai.messages import ModelMessage, ModelRequest, UserContent
from pydantic_ai.usage import RunUsage, UsageLimits

from taskcard.api import Tasks, session_of
from taskcard.briefing import outcomes
from taskcard.i18n import Words
from taskcard.service.tool_gate import ToolGate
from taskcard.tasks.refusal import Refusal
from taskcard.tasks.requests import Request
from taskcard.text import shorten, utf8_bytes
from taskcard.tools.questions import read_question
from taskcard.turns.agent import Suspension, Turn
from taskcard_agent import history, models, prompts
from taskcard_agent.briefing import briefing
from taskcard_agent.config import AgentConfig
from taskcard_agent.cut_off import CutOffCalls
from taskcard_agent.files import Files
from taskcard_agent.guard import is_read_only
from taskcard_agent.limits import TurnLimits
from taskcard_agent.offer import within_limit
from taskcard_agent.reasoning import Reasoning
from taskcard_agent.recorder import Recorder, Trimmer
from taskcard_agent.sanitize import Sanitizer, storable
from taskcard_agent.silence import Silence
from taskcard_agent.toolset import PlainTool, PlainToolset, object_in
from taskcard_agent.transcription import Transcriber
from taskcard_agent.waiting import HostedGuard, HostedTurn, Paused

if TYPE_CHECKING:
    from taskcard_agent.servers import ToolServer

log = logging.getLogger(__name__)

SUBAGENTS_AT_ONCE = 4  # of one parent
RESULT_SHARE = 0.25  # of the history's budget, for one tool's result


@dataclass
class TurnRun:
    agent: Agent[None, str]
    config: AgentConfig
    servers: Sequence["ToolServer"]
    turn: Turn
    words: Words
    reasoning: Reasoning
    warn_once: Callable[[str], None]
    transcriber: Transcriber | None = None
    all_tools: Sequence[str] = ()
    usage: RunUsage = field(default_factory=RunUsage)
    limits: TurnLimits = field(init=False)
    wanted: list[Request] = field(default_factory=list, init=False)
    _told_of_silence: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self.limits = TurnLimits(self.turn, self.config.max_requests, self.all_tools)

    async def answer(self) -> str | Suspension:
        turn = self.turn
        paused = Paused.model_validate_json(turn.suspended) if turn.suspended else None
        files = Files(turn, self.words, int(self.config.history_bytes * RESULT_SHARE), self.transcriber)
        recorder = Recorder(
            turn, Trimmer(turn.tasks, self.config.history_bytes, is_listed=paused is None), files, self.reasoning
        )
        await asyncio.gather(*(server.refresh() for server in self.servers))
        if paused:
            earlier = await recorder.go_on_from(paused.history)
        else:
            earlier = history.read(turn.history)
            if down := [server.name for server in self.servers if server.problem]:
                earlier.append(ModelRequest([briefing(prompts.SERVERS_DOWN.format(", ".join(down)))]))
        guard = self._guard(turn.tasks, paused)
        result = await self._run(
            turn.tasks,
            guard,
            briefing(prompts.CONTINUE).content if turn.text is None else await files.with_files(turn.text),
            earlier,
            prompts.CHAT,
            [recorder, files],
            self._tools(guard, depth=0, read_only=False),
            recorder.follow,
        )
        if isinstance(result, str):
            return "" if recorder.has_said_all else result
        turn.save_at_end(history.written(history.read(result.history, unanswered=outcomes.UNANSWERED)))
        return Suspension(self.wanted, result.model_dump_json())

    def _guard(self, tasks: Tasks, paused: Paused | None, delegated_for: int | None = None) -> HostedGuard:
        gate, paused = ToolGate(session_of(tasks), delegated_for), paused or Paused()
        return HostedGuard(gate, paused.mark, paused.meets_hold, turn=self.turn, wanted=self.wanted, resumed=paused)

    async def _run(
        self,
        tasks: Tasks,
        guard: HostedGuard,
        prompt: str | Sequence[UserContent],
        earlier: list[ModelMessage],
        instructions: str,
        own: Sequence[AbstractCapability[Any]],
        tools: PlainToolset,
        on_events: EventStreamHandler[None] | None = None,
    ) -> str | Paused:
        deferred = guard.resumed.deferred
        result: AgentRunResult[str | DeferredToolRequests] = await self.agent.run(
            None if deferred else prompt,
            message_history=earlier,
            deferred_tool_results=DeferredToolResults(approvals=dict.fromkeys(deferred, True)) if deferred else None,
            output_type=[str, DeferredToolRequests],
            instructions=[instructions, self.config.instructions.strip()],
            capabilities=[
                *own,
                CutOffCalls(),
                HostedTurn(tasks, guard, goes_on=bool(deferred)),
                self.limits,
                Silence(self.config.silence_seconds, self._tell_of_silence),
                Sanitizer(self.reasoning, self.words.say("The answer was cut off here. Ask me to go on.")),
            ],
            toolsets=[tools],
            usage=self.usage,
            usage_limits=UsageLimits(request_limit=None, total_tokens_limit=self.config.max_tokens),
            event_stream_handler=on_events,
        )
        if isinstance(result.output, str):
            return result.output
        paused = guard.waiting
        paused.history, paused.mark, paused.meets_hold = (
            history.written(result.all_messages()),
            guard.mark,
            guard.meets_hold,
        )
        waiting = {call.tool_call_id for call in result.output.approvals}
        paused.deferred = [call.tool_call_id for call in result.response.tool_calls if call.tool_call_id in waiting]
        return paused

    async def _tell_of_silence(self) -> None:
        if not self._told_of_silence:
            self._told_of_silence = True
            await self.turn.tell(
                self.words.say("The model is slow to answer. I am still waiting; /tasks stop ends that.")
            )

    def _tools(self, guard: HostedGuard, *, depth: int, read_only: bool) -> PlainToolset:
        allowed = [
            [tool for tool in server.tools(read_only=read_only) if self.turn.rights.allows(tool.definition.name)]
            for server in self.servers
        ]
        outside, left_out = within_limit(allowed, self.config.max_tools)
        if left_out:
            self.warn_once(left_out)
        tools = [PlainTool(tool.definition, partial(self._named_while_running, tool)) for tool in outside]
        if depth < self.config.subagent_depth and not read_only:
            slots = asyncio.Semaphore(SUBAGENTS_AT_ONCE)
            tools.append(PlainTool(prompts.DELEGATE, partial(self._delegate, guard, depth + 1, slots)))
        if not depth:
            tools.append(PlainTool(prompts.ASK_USER, partial(self._ask_user, guard)))
        return PlainToolset("work", [PlainTool(tool.definition, partial(self._bounded, tool)) for tool in tools])

    async def _named_while_running(self, tool: PlainTool, call_id: str, arguments: object) -> object:
        with nullcontext() if is_read_only(tool.definition) else self.turn.running(tool.definition.name):
            return await tool.run(call_id, arguments)

    async def _bounded(self, tool: PlainTool, call_id: str, arguments: object) -> str:
        try:
            return self._shortened(storable(str(await tool.run(call_id, arguments))))
        except ToolFailed as failure:
            raise ToolFailed(self._shortened(storable(failure.message))) from None

    def _shortened(self, text: str) -> str:
        start = shorten(text, int(self.config.history_bytes * RESULT_SHARE), utf8_bytes)
        return text if start == text else f"{start}\n(Cut off: it has {len(text)} characters. Ask for less at a time.)"

    async def _ask_user(self, guard: HostedGuard, call_id: str, arguments: object) -> str:
        if request_id := guard.resumed.requests.get(call_id):
            guard.note_refusal()  # the rest of the message was decided without the answer
            return outcomes.answer(await self.turn.decision(request_id))
        try:
            request = read_question(arguments)
        except Refusal as refusal:
            raise ToolFailed(f"Nothing was asked. {refusal}") from None
        raise guard.wait_for(call_id, request)

    async def _delegate(
        self, parent: HostedGuard, depth: int, slots: asyncio.Semaphore, call_id: str, arguments: object
    ) -> str:
        given = object_in(arguments)
        name, prompt = str(given.get("type") or "general").strip().lower(), given.get("prompt")
        kind = prompts.KINDS.get(name)
        # An unknown field may be a misspelt type, which must not yield a sub-agent that can write.
        if kind is None or not isinstance(prompt, str) or not prompt.strip() or given.keys() - {"type", "prompt"}:
            raise ToolFailed(f"Nothing was run. Give only type ({', '.join(prompts.KINDS)}) and prompt (the work).")
        paused = parent.resumed.subagents.get(call_id)
        task_id = paused.delegated_for if paused else parent.gate.delegated_for or await parent.gate.running_task()

        async def work() -> str:
            async with slots:
                tasks = self.turn.tasks.subagent(paused.name) if paused else await self.turn.subagent(name)
                guard = self._guard(tasks, paused, task_id)
                result = await self._run(
                    tasks,
                    guard,
                    storable(prompt),
                    history.unchanged(paused.history) if paused else [],
                    f"{prompts.DELEGATED} {kind.instructions}",
                    [Trimmer(tasks, self.config.history_bytes, is_listed=paused is None)],
                    self._tools(guard, depth=depth, read_only=kind.read_only),
                )
            if guard.was_ever_refused:
                parent.note_refusal()
            if isinstance(result, str):
                return result
            result.name, result.delegated_for = session_of(tasks).address.subagent[-1], task_id
            parent.waiting.subagents[call_id] = result
            raise ApprovalRequired

        try:
            return await (work() if task_id is None else _unless_taken_away(work(), parent, task_id))
        except (ModelAPIError, UnexpectedModelBehavior) as error:
            log.warning("A sub-agent failed: %s.", models.for_operator(error))
            raise ToolFailed("The sub-agent's model failed before it reported. Its work may be partly done.") from None


async def _unless_taken_away(work: Coroutine[Any, Any, str], guard: HostedGuard, task_id: int) -> str:
    working, watching = asyncio.create_task(work), asyncio.create_task(guard.gate.until_taken_away(task_id))
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        watching.cancel()
        await asyncio.wait([working, watching])
    if not working.cancelled():
        return working.result()
    watching.result()
    guard.note_refusal()
    raise ToolFailed(outcomes.TAKEN_AWAY)
