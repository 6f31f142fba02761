"""Waking an idle coding agent. A background hook listens, and is answered once a person has something for it."""

import asyncio
from contextlib import suppress
from typing import Literal

from taskcard.service.hook_sessions import Agent, Sessions, change_sessions
from taskcard.service.hooks import HANDBACK_SECONDS
from taskcard.service.lists import ListService
from taskcard.store.hook_sessions import Activity
from taskcard.tasks import interventions, turn_state
from taskcard.tasks.identity import Address
from taskcard.tasks.model import TaskList
from taskcard.tasks.records import Kind

# "end" means that another listener has taken over, or that the session is over.
Waking = Literal["wake", "wait", "end"]
_WAKING_SECONDS = 60.0


async def listen(
    lists: ListService, address: Address, agent: Agent, listener: str, *, first: bool, seconds: float
) -> Waking:
    """The session that worked last is woken at once. Another is only if the news is still there after `seconds`."""

    async def look(*, take_over: bool = False, is_late: bool = False) -> Waking:
        return await change_sessions(lists, address, agent, lambda s: _look(s, listener, take_over, is_late))

    with lists.watch(address.scope) as watch:
        waking, deadline = await look(take_over=first), asyncio.get_running_loop().time() + seconds
        with suppress(TimeoutError):
            while waking == "wait":
                async with asyncio.timeout_at(deadline):
                    await watch.wait()
                if (task_list := await lists.read(address)) and task_list.notices:
                    waking = await look()
    return await look(is_late=True) if waking == "wait" else waking


def _look(sessions: Sessions, listener: str, take_over: bool, is_late: bool) -> Waking:
    own, task_list = sessions.own, sessions.task_list
    if take_over:
        if own.listener is None and own.activity is Activity.IDLE and task_list.run is None:
            own.interrupted_at = sessions.now  # what was written before it started waits for its first prompt
        own.listener = listener
    if own.listener != listener:
        if own.listener is None:
            sessions.forget_session()
        return "end"
    is_left = own.activity is Activity.DELEGATING and not sessions.subagents_at_work()
    if is_left and own.seen_at + HANDBACK_SECONDS <= sessions.now:  # a run's reports would renew its turn for ever
        sessions.rest(interrupted=False)
    is_busy = sessions.in_turn and any(s.activity is Activity.WORKING for s in (own, *sessions.others_at_work()))
    if is_busy or sessions.is_hosted or not (is_late or task_list.turn.session_id in (None, own.session_id)):
        return "wait"
    # The prompt that wakes it starts a new listener, which may be here before that prompt's own hook.
    if own.woken_at is not None and abs(sessions.now - own.woken_at) < _WAKING_SECONDS:
        return "wait"
    if sessions.in_command and own.halted:
        return "end"
    is_stopped = own.halted or own.interrupted_at is not None
    if not (_has_message(task_list, own.interrupted_at) or (not is_stopped and _may_go_on(task_list))):
        return "wait"
    if task_list.turn.stopping:
        turn_state.end(task_list, sessions.now, interrupted=True)
    # The news itself comes with the next hook, which keeps it until the model has answered.
    own.halted, own.listener, own.woken_at = False, "", sessions.now
    return "wake"


def _has_message(task_list: TaskList, since: float | None) -> bool:
    """One from before a Stop or an interrupt must not undo that."""
    for notice in reversed(task_list.notices):
        if notice.record and notice.record.kind is Kind.STOPPED:
            return False
        if notice.record and notice.is_message and not notice.handed:
            return since is None or notice.record.at > since
    return False


def _may_go_on(task_list: TaskList) -> bool:
    return not any(notice.handed for notice in task_list.notices) and interventions.was_freed_unseen(task_list)
