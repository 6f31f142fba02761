"""The built-in agent."""

import asyncio
import logging
from contextlib import AsyncExitStack
from functools import cache
from typing import TYPE_CHECKING, Self

import pydantic_ai
from pydantic_ai import Agent
from pydantic_ai.capabilities import Caching
from pydantic_ai.exceptions import AgentRunError, ModelContextWindowExceededError
from pydantic_ai.models import Model

from taskcard.errors import SetupError
from taskcard.i18n import Words, words_for
from taskcard.platform.doctor import Finding
from taskcard.tools.schemas import TOOLS
from taskcard.turns.agent import Suspension, Turn, TurnFailed
from taskcard_agent import doctor, history, models, prompts
from taskcard_agent.config import AgentConfig
from taskcard_agent.run import TurnRun
from taskcard_agent.transcription import Transcriber

if TYPE_CHECKING:
    from taskcard_agent.servers import ToolServer

log = logging.getLogger(__name__)

EMPTY_ANSWER_RETRIES = 3


class HostedAgent:
    """An async context manager. Entering it checks the model's name and key, and starts the MCP servers."""

    def __init__(self, model: str, config: AgentConfig, words: Words, transcription_model: str | None = None) -> None:
        self._transcription_model = transcription_model
        self._transcriber: Transcriber | None = None
        self._model_name, self._config = model, config
        self._words = words_for(words.language, "taskcard_agent")
        self._agent: Agent[None, str] | None = None
        self._model: Model | None = None
        self._reasoning = models.reasoning_of(model)
        self._warn_once = cache(log.warning)
        self._servers: list[ToolServer] = []
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        pydantic_ai.BANNER_ENABLED = False  # the update check runs only with the banner
        async with AsyncExitStack() as stack:
            self._model = await stack.enter_async_context(models.opened(self._model_name))
            if self._transcription_model:
                self._transcriber = Transcriber(self._transcription_model)
                await stack.enter_async_context(self._transcriber.client)
            self._stack = stack.pop_all()
        agent: Agent[None, str] = Agent(
            self._model,
            name="taskcard",
            deps_type=type(None),
            # A call to a tool that does not exist counts as a retry, and only the turn's budget may end those.
            retries={"tools": self._config.max_requests, "output": EMPTY_ANSWER_RETRIES},
            capabilities=[Caching()],
        )
        await self._stack.enter_async_context(agent)
        history.read("")  # its first use builds a schema, which would hold up other people's events
        self._start_servers()
        self._agent = agent
        return self

    async def __aexit__(self, *_: object) -> None:
        self._agent, self._servers = None, []
        await self._stack.aclose()

    async def run(self, turn: Turn) -> str | Suspension:
        assert self._agent, "HostedAgent must be entered first"
        servers = [server for server in self._servers if turn.rights.may_allow(server.prefix)]
        run = TurnRun(
            self._agent,
            self._config,
            servers,
            turn,
            self._words,
            self._reasoning,
            self._warn_once,
            self._transcriber,
            self.tool_names(),
        )
        try:
            async with asyncio.timeout(self._config.timeout_seconds) as limit:
                return await run.answer()
        except AgentRunError as error:
            log.warning("A turn failed: %s.", models.for_operator(error))
            if isinstance(error, ModelContextWindowExceededError):  # or Continue would only fail again
                turn.save_at_end(history.written(history.halved(history.read(turn.history))))
            raise TurnFailed(models.for_person(error, self._words)) from None
        except TimeoutError:
            if not limit.expired():
                raise
            log.warning("A turn failed: it reached agent.timeout_seconds.")
            raise TurnFailed(self._words.say("I stopped, because this turn has run out of time.")) from None
        finally:
            turn.count_tokens(run.usage.input_tokens, run.usage.output_tokens)

    def tool_names(self) -> list[str]:
        """A pattern stands for the tools of a server that is down or still starting."""
        names = [*TOOLS, *([prompts.DELEGATE.name] if self._config.subagent_depth else [])]
        for server in self._servers:
            names += [tool.definition.name for tool in server.tools()] or [f"{server.prefix}*"]
        return names

    async def examine(self) -> list[Finding]:
        """Tries the MCP servers, the model with all their tools, and transcription. It need not be entered first."""
        if self._agent is None:
            try:
                async with self:
                    return await self.examine()
            except SetupError as error:
                return [Finding(False, str(error))]
        assert self._model
        return await doctor.examine(
            self._model, self._model_name, self._servers, self._config.max_tools, self._transcriber
        )

    def _start_servers(self) -> None:
        for name, config in self._config.mcp_servers.items():
            if not config.disabled:
                from taskcard_agent.servers import ToolServer  # the MCP SDK is slow to import

                self._servers.append(ToolServer(name, config))
        keepers = [asyncio.create_task(server.keep(), name="taskcard-mcp-server") for server in self._servers]
        self._stack.push_async_callback(_cancel, keepers)


async def _cancel(tasks: list["asyncio.Task[None]"]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
