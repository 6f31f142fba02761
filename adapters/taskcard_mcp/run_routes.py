"""What `taskcard run` and `taskcard step` ask of the server."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from taskcard.access.rate_limit import RateLimit
from taskcard.errors import StoreUnavailable
from taskcard.service import runs, tokens
from taskcard.service.lists import Change, ListService
from taskcard.tasks import limits, steps
from taskcard.tasks.refusal import Refusal
from taskcard.tasks.steps import Verdict
from taskcard.views.runs import failure_text
from taskcard_mcp.auth import Caller
from taskcard_mcp.long_polls import LongPolls

log = logging.getLogger(__name__)

STARTS_A_MINUTE = 20
LOOK_SECONDS = 5.0


class _Body(BaseModel):
    """Each action reads the fields that it needs."""

    title: str = ""
    is_agent: bool = False
    wait: float = Field(0, ge=0, le=runs.REPORT_SECONDS)  # for how long the answer may wait for news
    exit_code: int = Field(0, ge=0, le=2**32)
    names: list[str] = []
    name: str = ""
    attempt: str = Field("-", pattern=r"^[0-9a-f]{1,32}$")
    approve: bool = False
    outcome: Literal["exited", "timed out", "interrupted"] = "exited"


class RunRoutes:
    def __init__(self, polls: LongPolls) -> None:
        self._polls, self._starts = polls, RateLimit(STARTS_A_MINUTE)

    async def answer(self, caller: Caller, request: Request) -> Response:
        actions: dict[str, Callable[[Caller, _Body], Coroutine[Any, Any, Any]]] = {
            "start": self._start,
            "report": _report,
            "end": _end,
            "plan": _plan,
            "step": _step,
            "step-end": _step_end,
        }
        if (action := actions.get(request.path_params["action"])) is None:
            return JSONResponse({"error": "There is no such action."}, 404)
        try:
            body = _Body.model_validate_json(await request.body())
            work = action(caller, body)
            return JSONResponse({"result": await (self._polls.wait(request, work) if body.wait else work)})
        except ValidationError:
            return JSONResponse({"error": "The body is not what `taskcard run` sends."}, 400)
        except Refusal as refusal:
            return JSONResponse({"error": str(refusal)}, 409)

    async def _start(self, caller: Caller, body: _Body) -> str:
        assert caller.token
        if not self._starts.admits(caller.token.list_id, caller.lists.now()):
            raise Refusal(f"At most {STARTS_A_MINUTE} runs can start in a minute.")
        return await tokens.start_run(caller.lists, caller.token, body.title, is_agent=body.is_agent)


async def watch_for_silence(lists: ListService) -> None:
    """Until cancelled. After this server or its database was away, runs get time to report again."""
    pause = runs.REPORT_SECONDS + LOOK_SECONDS
    while True:
        await asyncio.sleep(pause)
        try:
            await runs.notice_silent(lists)
            pause = LOOK_SECONDS
        except StoreUnavailable:
            pause = runs.REPORT_SECONDS + LOOK_SECONDS
        except Exception:
            log.exception("Looking for silent runs failed")


async def _report(caller: Caller, body: _Body) -> bool:
    """Whether the process must end. The answer waits for that, so that Stop arrives at once."""

    async def is_stopped() -> bool:
        task_list = await caller.lists.read(caller.address)
        return task_list is not None and runs.must_end(task_list)

    await caller.lists.change(caller.address, runs.report)
    return await _until(caller, body.wait, is_stopped)


async def _end(caller: Caller, body: _Body) -> None:
    await caller.lists.change(caller.address, lambda change: runs.end(change, body.exit_code))


async def _plan(caller: Caller, body: _Body) -> None:
    _require_tools(caller)
    limits.check_task_count(len(body.names))
    await caller.lists.change(caller.address, lambda change: steps.declare(change.task_list, body.names, change.now))


async def _step(caller: Caller, body: _Body) -> Verdict:
    _require_tools(caller)
    verdict = Verdict.WAIT

    def begin(change: Change) -> Verdict:
        return steps.begin(change.task_list, body.name, body.attempt, change.now, needs_approval=body.approve)

    async def is_decided() -> bool:
        nonlocal verdict
        verdict = await caller.lists.change(caller.address, begin)
        return verdict is not Verdict.WAIT

    await _until(caller, body.wait, is_decided)
    return verdict


async def _step_end(caller: Caller, body: _Body) -> None:
    def edit(change: Change) -> None:
        failure = failure_text(body.outcome, body.exit_code, change.words)
        steps.finish(change.task_list, body.attempt, failure, change.now)

    await caller.lists.change(caller.address, edit)


async def _until(caller: Caller, seconds: float, condition: Callable[[], Awaitable[bool]]) -> bool:
    """Only the waiting is cut short, so that no answer is lost to the time-out."""
    loop = asyncio.get_running_loop()
    deadline = loop.time() + seconds
    with caller.lists.watch(caller.address.scope) as watch:
        while not await condition():
            if (left := deadline - loop.time()) <= 0:
                return False
            await watch.wait(left)
    return True


def _require_tools(caller: Caller) -> None:
    if not (caller.rights.allows("TaskCreate") and caller.rights.allows("TaskUpdate")):
        raise Refusal("Steps need TaskCreate and TaskUpdate, which this list's user is not permitted to use.")
