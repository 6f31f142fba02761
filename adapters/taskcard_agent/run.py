"""The runs of one hosted turn: the agent's own and its sub-agents', under one set of rights and one budget."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic_ai import Agent, ToolFailed
from pydantic_ai.agent import EventStreamHandler
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ModelAPIError, UnexpectedModelBehavior
from pydantic_ai.messages import ModelMessage, ModelRequest, UserContent
from pydantic_ai.usage import RunUsage, UsageLimits

from taskcard.text import shorten, utf8_bytes
from taskcard.turns.agent import Turn
from taskcard_agent import history, models, prompts
from taskcard_agent.briefing import briefing
from taskcard_agent.capability import TaskCard
from taskcard_agent.config import AgentConfig
from taskcard_agent.limits import TurnLimits
from taskcard_agent.recorder import Recorder, Trimmer
from taskcard_agent.sanitize import Sanitizer, storable
from taskcard_agent.toolset import PlainTool, PlainToolset, object_in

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
    usage: RunUsage = field(default_factory=RunUsage)
    bounds: TurnLimits = field(init=False)

    def __post_init__(self) -> None:
        self.bounds = TurnLimits(self.turn.rights, self.config.max_requests)

    async def answer(self) -> str:
        turn = self.turn
        recorder = Recorder(turn, Trimmer(turn.tasks, self.config.history_bytes))
        await asyncio.gather(*(server.refresh() for server in self.servers))
        earlier = history.read(turn.history)
        if down := [server.name for server in self.servers if server.problem]:
            earlier.append(ModelRequest([briefing(prompts.SERVERS_DOWN.format(", ".join(down)))]))
        return await self._run(
            turn.text or briefing(prompts.CONTINUE).content,
            earlier,
            prompts.CHAT,
            [recorder, TaskCard(turn.tasks)],
            self._tools(depth=0, read_only=False),
            recorder.show_drafts if turn.wants_drafts else None,
        )

    async def _run(
        self,
        prompt: str | Sequence[UserContent],
        earlier: list[ModelMessage],
        instructions: str,
        capabilities: list[AbstractCapability[Any]],
        tools: PlainToolset,
        on_events: EventStreamHandler[None] | None = None,
    ) -> str:
        result = await self.agent.run(
            prompt,
            message_history=earlier,
            instructions=[instructions, self.config.instructions.strip()],
            capabilities=[*capabilities, self.bounds, Sanitizer()],
            toolsets=[tools],
            usage=self.usage,
            usage_limits=UsageLimits(request_limit=None, total_tokens_limit=self.config.max_tokens),
            event_stream_handler=on_events,
        )
        return result.output

    def _tools(self, *, depth: int, read_only: bool) -> PlainToolset:
        tools = [tool for server in self.servers for tool in server.tools(read_only=read_only)]
        if depth < self.config.subagent_depth and not read_only:
            slots = asyncio.Semaphore(SUBAGENTS_AT_ONCE)
            tools.append(PlainTool(prompts.DELEGATE, partial(self._delegate, depth + 1, slots)))
        return PlainToolset("work", [PlainTool(tool.definition, partial(self._bounded, tool)) for tool in tools])

    async def _bounded(self, tool: PlainTool, arguments: object) -> str:
        try:
            return self._shortened(storable(str(await tool.run(arguments))))
        except ToolFailed as failure:
            raise ToolFailed(self._shortened(storable(failure.message))) from None

    def _shortened(self, text: str) -> str:
        start = shorten(text, int(self.config.history_bytes * RESULT_SHARE), utf8_bytes)
        return text if start == text else f"{start}\n(Cut off: it has {len(text)} characters. Ask for less at a time.)"

    async def _delegate(self, depth: int, slots: asyncio.Semaphore, arguments: object) -> str:
        given = object_in(arguments)
        name, prompt = str(given.get("type") or "general").strip().lower(), given.get("prompt")
        kind = prompts.KINDS.get(name)
        # An unknown field may be a misspelt type, which must not yield a sub-agent that can write.
        if kind is None or not isinstance(prompt, str) or not prompt.strip() or given.keys() - {"type", "prompt"}:
            raise ToolFailed(f"Nothing was run. Give only type ({', '.join(prompts.KINDS)}) and prompt (the work).")

        async with slots:
            tasks = await self.turn.subagent(name)
            try:
                return await self._run(
                    storable(prompt),
                    [],
                    f"{prompts.DELEGATED} {kind.instructions}",
                    [Trimmer(tasks, self.config.history_bytes), TaskCard(tasks)],
                    self._tools(depth=depth, read_only=kind.read_only),
                )
            except (ModelAPIError, UnexpectedModelBehavior) as error:
                log.warning("A sub-agent failed: %s.", models.for_operator(error))
                raise ToolFailed(
                    "The sub-agent's model failed before it reported. Its work may be partly done."
                ) from None
