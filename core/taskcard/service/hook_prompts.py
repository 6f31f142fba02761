"""A coding agent's permission prompts, as requests in the chat.

The hook opens one and then asks for its verdict again and again, so the wait outlasts a proxy's time limit and a
server's restart. A request for which nobody asks any longer lapses.
"""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from taskcard.access.permissions import Approval, Rights
from taskcard.briefing import outcomes
from taskcard.briefing.notices import MESSAGE_BYTES
from taskcard.service import requests
from taskcard.service.agent_session import AgentSession
from taskcard.service.hook_input import literal_fields
from taskcard.service.hook_sessions import Agent, Sessions, change_sessions
from taskcard.service.hooks import overtaken
from taskcard.service.lists import ListService
from taskcard.service.tool_gate import ToolCall, ToolGate
from taskcard.store import hook_sessions as stored
from taskcard.store import requests as stored_requests
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from taskcard.tasks.quoting import escaped_bytes
from taskcard.tasks.refusal import Refusal
from taskcard.tasks.requests import ARGUMENTS_CHARACTERS, MOST_OPEN, Request, Result

_PROMPTS_KEPT = 2 * MOST_OPEN


class Verdict(NamedTuple):
    """With "wait", ask again about `prompt`. "none" leaves the decision to the agent's own dialog."""

    verdict: Literal["allow", "deny", "halt", "wait", "none"]
    text: str | None = None  # for the model, with "deny"
    prompt: str | None = None


async def open_prompt(
    lists: ListService, address: Address, agent: Agent, rights: Rights, tool: str | None, arguments: object
) -> Verdict:
    """With no tool, or too much to review, nobody is asked. Stop or a person's word then still denies the call."""
    mark = await change_sessions(lists, address, agent, lambda sessions: _refusal(sessions) or sessions.own.mark)
    if isinstance(mark, Verdict):
        return mark
    wanted = None
    if tool and len(text := await asyncio.to_thread(literal_fields, arguments)) <= ARGUMENTS_CHARACTERS:
        # `auto` is the operator's word on the server's tools, and must not answer for someone's own machine.
        approval = Approval.ALWAYS if rights.approval(tool, read_only=False) is Approval.ALWAYS else Approval.ASK
        with suppress(Refusal):  # it was overtaken just now, which is found again below
            call = ToolCall(tool, text, approval, rights.approvers_on(address.scope.platform))
            if (wanted := await _gate(lists, address).check(call, mark)) is None:
                return Verdict("allow")

    def put(sessions: Sessions) -> Verdict:
        if refusal := _refusal(sessions, mark):
            return refusal
        prompt = wanted.id if wanted else secrets.token_hex(8)
        if wanted:
            with suppress(Refusal):  # too many wait
                requests.open_request(sessions.change, wanted, in_process=True)
        if not any(each.id == prompt for each in sessions.task_list.requests) and not agent.batches:
            return Verdict("none")  # nothing would tell us that its dialog was answered
        sessions.own.prompts = (*sessions.own.prompts, prompt)[-_PROMPTS_KEPT:]
        return Verdict("wait", prompt=prompt)

    return await change_sessions(lists, address, agent, put)


async def wait(lists: ListService, address: Address, agent: Agent, prompt: str, seconds: float) -> Verdict:
    def find(sessions: Sessions) -> Request | None:
        sessions.own.seen_at = sessions.parent.seen_at = sessions.now
        return stored_requests.get(sessions.change.connection, prompt) if prompt in sessions.own.prompts else None

    request = await change_sessions(lists, address, agent, find)
    try:
        async with asyncio.timeout(seconds):
            if request is None:
                await _until_over(lists, address, agent, prompt)
            else:
                request = replace(request, decision=await requests.wait(lists, address, request))
    except TimeoutError:
        return Verdict("wait", prompt=prompt)
    if request and request.decision and request.decision.result.approves:
        with suppress(Refusal):
            call = ToolCall(request.tool or "", request.text, Approval.ASK, request.approvers)
            await _gate(lists, address).check(call, request.mark, request.id)
            return Verdict("allow")
    return await change_sessions(lists, address, agent, lambda sessions: _not_allowed(sessions, prompt, request))


async def withdraw(lists: ListService, address: Address, agent: Agent, prompt: str) -> None:
    """The hook has gone: the terminal answered first, or the agent was ended."""
    await change_sessions(lists, address, agent, lambda sessions: sessions.close_prompts(prompt))


def _gate(lists: ListService, address: Address) -> ToolGate:
    return ToolGate(AgentSession(lists, address, Driver.HOOKED))


def _refusal(sessions: Sessions, mark: int | None = None) -> Verdict | None:
    if sessions.is_hosted:
        return Verdict("none")
    if sessions.own.halted:
        return Verdict("halt")
    if sessions.task_list.interventions != (sessions.own.mark if mark is None else mark):
        return Verdict("deny", overtaken(sessions))
    return None


def _not_allowed(sessions: Sessions, prompt: str, request: Request | None) -> Verdict:
    if prompt not in sessions.own.prompts:
        return Verdict("halt" if sessions.own.halted else "none")
    sessions.close_prompts(prompt)
    if refusal := _refusal(sessions, request.mark if request else None):
        decision = request and request.decision
        if decision and refusal.text and escaped_bytes(decision.text) > MESSAGE_BYTES:  # too long for its notice
            return refusal._replace(text=f"{outcomes.not_approved(decision)}\n\n{refusal.text}")
        return refusal
    if request and request.decision and request.decision.result in (Result.DENIED, Result.EXPIRED):
        return Verdict("deny", outcomes.not_approved(request.decision))
    return Verdict("none")


async def _until_over(lists: ListService, address: Address, agent: Agent, prompt: str) -> None:
    key = (agent.session_id, agent.subagent or "")

    def is_open(connection: Connection) -> bool:
        task_list = lists.load(connection, address)
        return task_list is not None and any(
            each.key == key and prompt in each.prompts and each.mark == task_list.interventions
            for each in stored.load(connection, task_list.id)
        )

    with lists.watch(address.scope) as watch:
        while await lists.database.read(is_open):
            await watch.wait(requests.LOOK_SECONDS)
