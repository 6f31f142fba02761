"""The endpoints beneath /mcp that a coding agent's hooks call. `hook_client` is their other side."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, Field, JsonValue, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from taskcard.service import hook_prompts, hook_waking, hooks
from taskcard.service.hook_sessions import Agent
from taskcard.tasks.identity import checked_key
from taskcard_mcp.auth import Caller
from taskcard_mcp.hook_client import POLL_SECONDS
from taskcard_mcp.long_polls import LongPolls

R = TypeVar("R", bound="AgentReport")
_Name = Annotated[str, Field(pattern=r"^[^\x00]{1,200}$")]


class AgentReport(BaseModel):
    session_id: str = Field("", pattern=r"^[^\x00]{0,200}$")
    subagent: Annotated[str, AfterValidator(lambda name: checked_key("subagent", name))] | None = None
    batches: bool = True  # false for an agent that reports PostToolUse in place of PostToolBatch

    @property
    def agent(self) -> Agent:
        return Agent(self.session_id, self.subagent, self.batches)


class EventReport(AgentReport):
    """`hooks.HookEvent` says what the fields mean."""

    event: str
    acts: bool = False
    automatic: bool = False
    background: bool = False


class PermissionReport(AgentReport):
    """A new prompt, or the id of one that waits."""

    tool: _Name | None = None
    input: JsonValue = None
    prompt: _Name | None = None


class ListenReport(AgentReport):
    listener: _Name
    first: bool = False


class HookRoutes:
    def __init__(self, polls: LongPolls) -> None:
        self.poll_seconds = POLL_SECONDS
        self._polls = polls

    def handlers(self) -> dict[str, Callable[[Caller, Request], Awaitable[Response]]]:
        return {
            "hook": partial(_handle, EventReport, _event),
            "permission": partial(_handle, PermissionReport, self._permission),
            "listen": partial(_handle, ListenReport, self._listen),
        }

    async def _permission(self, caller: Caller, request: Request, report: PermissionReport) -> dict[str, Any]:
        where = (caller.lists, caller.address, report.agent)
        if report.prompt is None:
            return (await hook_prompts.open_prompt(*where, caller.rights, report.tool, report.input))._asdict()
        try:
            verdict = await self._polls.wait(request, hook_prompts.wait(*where, report.prompt, self.poll_seconds))
        except ClientDisconnect:
            await hook_prompts.withdraw(*where, report.prompt)
            raise
        return verdict._asdict()

    async def _listen(self, caller: Caller, request: Request, report: ListenReport) -> dict[str, Any]:
        listening = hook_waking.listen(
            caller.lists, caller.address, report.agent, report.listener, first=report.first, seconds=self.poll_seconds
        )
        verdict = await self._polls.wait(request, listening)
        return {"verdict": verdict}


async def _handle(
    model: type[R],
    handler: Callable[[Caller, Request, R], Awaitable[dict[str, Any]]],
    caller: Caller,
    request: Request,
) -> Response:
    try:
        report = model.model_validate_json(await request.body())
    except ValidationError:
        return JSONResponse({"error": "The body is not what `taskcard hook` sends."}, 400)
    return JSONResponse(await handler(caller, request, report))


async def _event(caller: Caller, request: Request, report: EventReport) -> dict[str, Any]:
    event = hooks.HookEvent(report.event, report.agent, report.acts, report.automatic, report.background)
    reply = await hooks.answer(caller.lists, caller.address, event)
    if reply.text and await request.is_disconnected():
        await hooks.undelivered(caller.lists, caller.address, report.agent)
    return reply._asdict()
