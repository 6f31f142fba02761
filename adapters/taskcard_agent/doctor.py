"""What `taskcard doctor` checks of the built-in agent."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import AgentRunError
from pydantic_ai.messages import ModelRequest
from pydantic_ai.models import Model, ModelRequestParameters

from taskcard.platform.doctor import CHECK_SECONDS, Finding
from taskcard_agent import models, prompts
from taskcard_agent.capability import task_tools
from taskcard_agent.offer import within_limit
from taskcard_agent.transcription import Transcriber

if TYPE_CHECKING:
    from taskcard_agent.servers import ToolServer

# Together within the time of one check, so that a slow part hides no other finding.
SERVERS_SECONDS = CHECK_SECONDS * 0.5
ALL_SECONDS = CHECK_SECONDS * 0.85


async def examine(
    model: Model, name: str, servers: Sequence["ToolServer"], max_tools: int, transcriber: Transcriber | None
) -> list[Finding]:
    deadline = asyncio.get_running_loop().time() + ALL_SECONDS
    findings = list(await asyncio.gather(*map(_server, servers)))
    outside, left_out = within_limit([server.tools() for server in servers], max_tools)
    tools = [*task_tools(), *(tool.definition for tool in outside), prompts.DELEGATE, prompts.ASK_USER]
    checks = [_model(model, name, ModelRequestParameters(function_tools=tools), deadline)]
    checks += [_transcription(transcriber, deadline)] if transcriber else []
    return [*await asyncio.gather(*checks), *findings, *([Finding(False, left_out)] if left_out else [])]


async def _model(model: Model, name: str, parameters: ModelRequestParameters, deadline: float) -> Finding:
    """One request, so no tool can run."""
    question = [ModelRequest.user_text_prompt("Reply with the one word OK.")]
    retirement = models.retirement(model)
    try:
        async with (
            asyncio.timeout_at(deadline),
            model_request_stream(model, question, model_request_parameters=parameters) as events,
        ):
            async for _ in events:
                pass
    except AgentRunError as error:
        return Finding(False, f"The model {name} does not work: {models.for_operator(error)}.{retirement}")
    except TimeoutError:
        return Finding(False, f"The model {name} does not answer. Check the network and the base URL.")
    return Finding(True, f"The model {name} answers, given all {len(parameters.function_tools)} tools.{retirement}")


async def _server(server: "ToolServer") -> Finding:
    try:
        await asyncio.wait_for(server.refresh(), SERVERS_SECONDS)
    except TimeoutError:
        return Finding(False, f"The MCP server {server.name} has not answered yet. Check agent.mcpServers.")
    if server.problem:
        return Finding(False, f"The MCP server {server.name} is down: {server.problem}. Check agent.mcpServers.")
    names = ", ".join(tool.definition.name for tool in server.tools()) or "no tools"
    if unknown := server.unknown_tools():
        return Finding(False, f"The MCP server {server.name} has no tool {', '.join(unknown)}. It offers {names}.")
    return Finding(True, f"The MCP server {server.name} offers {names}.")


async def _transcription(transcriber: Transcriber, deadline: float) -> Finding:
    try:
        async with asyncio.timeout_at(deadline):
            problem = await transcriber.problem()
    except TimeoutError:
        problem = "no answer"
    if problem:
        advice = "Check TASKCARD_TRANSCRIPTION_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY."
        return Finding(False, f"Transcription does not work ({problem}). {advice}")
    return Finding(True, "Transcription works.")
