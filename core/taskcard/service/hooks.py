"""What each event of a coding agent's hooks means for a list.

Each event is one transaction on the locked list, so hooks that run side by side cannot count or deliver twice.
"""

from dataclasses import dataclass
from typing import NamedTuple

from taskcard.briefing import moments
from taskcard.briefing.context import turn_context
from taskcard.briefing.notices import hand_over
from taskcard.service.agent_session import begin_turn
from taskcard.service.lists import Change, ListService
from taskcard.store.conversations import count_subagents
from taskcard.tasks import notices, turn_state
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from taskcard.tasks.refusal import Refusal

SUBAGENT_LISTS = 200
# A turn that is interrupted sends no Stop. Each of these shows that it is over all the same.
_INTERRUPTIONS = ("PostToolUseFailure", "Notification", "StopFailure", "SessionEnd")
_WORK = ("PreToolUse", "PostToolBatch", "Stop")
_BEFORE_STOPPING = "People steered your task list while you worked. Take this into account before you finish.\n"


class HookEvent(NamedTuple):
    name: str
    session_id: str = ""
    subagent: str | None = None


class HookReply(NamedTuple):
    text: str | None = None  # for the model; after Stop, it keeps the turn going
    halt: bool = False


async def answer(lists: ListService, address: Address, event: HookEvent) -> HookReply:
    reply = await lists.change(address, lambda change: _Hook(lists, event, change).reply())
    if event.subagent is None or reply.halt or event.name not in ("PostToolBatch", "SessionStart"):
        return reply

    def brief_subagent(change: Change) -> str | None:
        if event.name == "SessionStart":
            return turn_context(change.task_list, change.now) or None
        return moments.after_message(change.task_list, lists.reminder_interval, final=False)

    return HookReply(await lists.change(address.child(event.subagent), brief_subagent))


async def undelivered(lists: ListService, address: Address) -> None:
    """The hook gave up before its reply came, so what that carried is to be told again."""
    await lists.change(address, lambda change: notices.take_back(change.task_list))


async def make_subagent_list(lists: ListService, parent: Address, child: Address) -> None:
    """Under the parent's lock, so that calls side by side cannot pass the limit together."""

    def edit(change: Change) -> None:
        if lists.load(change.connection, child) is None:
            if count_subagents(change.connection, change.task_list.id) >= SUBAGENT_LISTS:
                raise Refusal(f"A list has at most {SUBAGENT_LISTS} sub-agents' lists. Carry on without one.")
            lists.store.open_or_create(change.connection, child)

    await lists.change(parent, edit, create=True)


@dataclass(frozen=True, slots=True)
class _Hook:
    lists: ListService
    event: HookEvent
    change: Change

    def reply(self) -> HookReply:
        task_list, now, (name, session_id, subagent) = self.change.task_list, self.change.now, self.event
        turn = task_list.turn
        if turn.runs_here(now) or turn.waiting:
            return HookReply()
        if name == "UserPromptSubmit" and subagent is None:
            begin_turn(self.lists, self.change, Driver.HOOKED, session_id=session_id)
            return HookReply(moments.opening(task_list, now) or None)
        # Several sessions may hold one token. The turn belongs to the one that had the latest prompt.
        ours = turn.session_id == session_id
        hooked = turn.driver is Driver.HOOKED and turn.lease_until is not None
        leads = ours and hooked and subagent is None
        if name == "SessionStart" and subagent is None:
            return HookReply((moments.opening(task_list, now) if leads else turn_context(task_list, now)) or None)
        if name in _INTERRUPTIONS and leads:
            turn_state.end(task_list, now, interrupted=True)
        if name not in _WORK:
            return HookReply()
        if (hooked and turn.stopping) or (ours and turn.halted):
            # A sub-agent that halts only returns to its parent, so the turn ends when the parent's own hook comes.
            if leads:
                turn_state.halt(task_list, now)
            return HookReply(halt=True)
        turn_state.heard(task_list, now)
        if subagent is not None or (hooked and turn.is_live(now) and not ours):
            return HookReply()
        if not (leads and turn.is_live(now)):  # its prompt was missed, or another hook refused its Stop
            turn_state.resume(task_list, Driver.HOOKED, None, now, session_id)
        return self._work()

    def _work(self) -> HookReply:
        task_list, name = self.change.task_list, self.event.name
        if name == "PreToolUse":
            notices.mark_seen(task_list)  # a tool call is the model's answer
            return HookReply()
        note = moments.after_message(task_list, self.lists.reminder_interval, final=name == "Stop")
        if name == "PostToolBatch":
            return HookReply(note)
        # Only news holds the agent back, and each piece only once. Open work never does: it may wait for a person.
        if news := hand_over(task_list):
            return HookReply(_BEFORE_STOPPING + news)
        turn_state.end(task_list, self.change.now, interrupted=False)
        return HookReply()
