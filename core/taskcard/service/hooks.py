"""What each event of a coding agent's hooks means for a list. The events have Claude Code's names."""

from dataclasses import dataclass
from typing import NamedTuple

from taskcard.briefing import moments, outcomes, reminders
from taskcard.briefing.context import turn_context
from taskcard.service.agent_session import begin_turn
from taskcard.service.hook_sessions import Agent, Sessions, change_sessions
from taskcard.service.lists import Change, ListService
from taskcard.store.conversations import count_subagents
from taskcard.store.hook_sessions import Activity
from taskcard.tasks import turn_state
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from taskcard.tasks.refusal import Refusal

SUBAGENT_LISTS = 200
# Between the end of the last background sub-agent and its parent's waking, if the parent is ever woken.
HANDBACK_SECONDS = 60.0
# A turn that is interrupted sends no Stop. Each of these shows that it is over all the same.
_INTERRUPTIONS = ("Interrupt", "PostToolUseFailure", "Notification", "StopFailure", "SessionEnd")
_AFTER_CALLS = ("PostToolBatch", "PostToolUse")
_WORK = ("UserPromptSubmit", "SubagentStart", "PreToolUse", *_AFTER_CALLS, "Stop")
_BEFORE_STOPPING = "People steered your task list while you worked. Take this into account before you finish.\n"


class HookEvent(NamedTuple):
    name: str
    agent: Agent
    acts: bool = False  # PreToolUse: the tool is neither ours nor read-only
    automatic: bool = False  # UserPromptSubmit: no person wrote the prompt
    background: bool = False  # Stop: sub-agents work on


class HookReply(NamedTuple):
    text: str | None = None  # for the model; after Stop, it keeps the turn going
    halt: bool = False
    deny: bool = False  # the call must not run, and the text says why


async def answer(lists: ListService, address: Address, event: HookEvent) -> HookReply:
    reply = await change_sessions(lists, address, event.agent, lambda sessions: _Hook(lists, event, sessions).reply())
    if event.agent.subagent is None or reply.halt or event.name not in (*_AFTER_CALLS, "SessionStart"):
        return reply

    def of_own_list(change: Change) -> str | None:
        if event.name == "SessionStart":
            return turn_context(change.task_list, change.now)
        return moments.after_message(change.task_list, lists.reminder_interval, final=False)

    return _saying(reply.text, await lists.change(address.child(event.agent.subagent), of_own_list))


async def undelivered(lists: ListService, address: Address, agent: Agent) -> None:
    """The hook gave up before its reply came, so what that carried is to be told again."""
    await change_sessions(lists, address, agent, Sessions.take_back)


def overtaken(sessions: Sessions) -> str:
    """Why a call is not run, with what changed."""
    return "\n\n".join(filter(None, [outcomes.OVERTAKEN, sessions.brief_between_calls()]))


async def make_subagent_list(lists: ListService, parent: Address, child: Address) -> None:
    """Under the parent's lock, so that calls side by side cannot pass the limit together."""

    def edit(change: Change) -> None:
        if lists.load(change.connection, child) is None:
            if count_subagents(change.connection, change.task_list.id) >= SUBAGENT_LISTS:
                raise Refusal(f"A list has at most {SUBAGENT_LISTS} sub-agents' lists. Carry on without one.")
            lists.store.open_or_create(change.connection, child)

    await lists.change(parent, edit, create=True)


def _saying(*parts: str | None) -> HookReply:
    return HookReply("\n\n".join(filter(None, parts)) or None)


@dataclass(frozen=True, slots=True)
class _Hook:
    lists: ListService
    event: HookEvent
    sessions: Sessions

    def reply(self) -> HookReply:
        sessions, name, own = self.sessions, self.event.name, self.sessions.own
        if sessions.is_hosted:
            return HookReply()
        own.seen_at = sessions.parent.seen_at = sessions.now
        own.woken_at = None
        if name in (*_INTERRUPTIONS, "PostToolBatch", "Stop", "SubagentStop"):
            sessions.close_prompts()
        if name == "SessionStart":
            return HookReply() if own.subagent else self._opening()
        if name == "SubagentStop" or (own.subagent and name in ("Stop", *_INTERRUPTIONS)):
            self._end_subagent()
        elif name in _INTERRUPTIONS:
            self._interrupt()
        elif name in _WORK:
            if name == "SubagentStart":  # perhaps anew, after a Stop that its parent has been released from
                own.halted = sessions.parent.halted
            elif name == "UserPromptSubmit" and not (own.subagent or self.event.automatic):
                own.halted = own.halted and sessions.in_command
            return self._halt() if own.halted else self._work()
        return HookReply()

    def _halt(self) -> HookReply:
        """A sub-agent that halts only returns to its parent, so the turn ends when the parent's own hook comes."""
        sessions = self.sessions
        if sessions.own.subagent:
            self._end_subagent()
        else:
            if self.event.name != "UserPromptSubmit":
                sessions.model_answered()
            sessions.close_prompts()
            sessions.rest(interrupted=True)
        return HookReply(halt=True)

    def _end_subagent(self) -> None:
        sessions = self.sessions
        sessions.own.activity, sessions.own.backlog = Activity.IDLE, ()
        is_last = not (sessions.subagents_at_work() or sessions.others_at_work())
        if is_last and sessions.parent.activity is Activity.DELEGATING:
            sessions.end_turn_by(sessions.now + HANDBACK_SECONDS)

    def _interrupt(self) -> None:
        sessions, name = self.sessions, self.event.name
        if name == "Notification" and sessions.own.activity is Activity.DELEGATING:
            return  # an idle prompt, above sub-agents that work
        sessions.rest(interrupted=True)
        if name == "SessionEnd":
            sessions.forget_session()

    def _work(self) -> HookReply:
        sessions, name, own = self.sessions, self.event.name, self.sessions.own
        task_list, now = sessions.task_list, sessions.now
        if name == "UserPromptSubmit" and not own.subagent and not (self.event.automatic and sessions.in_turn):
            if not sessions.in_command:
                begin_turn(self.lists, sessions.change, Driver.HOOKED, session_id=own.session_id)
            sessions.work()
            return self._opening()
        # The last calls of a sub-agent that was interrupted with its parent must not bring the turn back.
        if not (own.subagent and name in _AFTER_CALLS):
            sessions.work()
        turn_state.heard(task_list, now)
        if name in ("UserPromptSubmit", "SubagentStart"):
            return HookReply(sessions.brief())
        sessions.model_answered()
        if name == "PreToolUse":
            is_stale = self.event.acts and sessions.is_overtaken
            return HookReply(overtaken(sessions), deny=True) if is_stale else HookReply()
        if not own.subagent:
            reminders.count_message(task_list)
        if name == "Stop":
            return self._stop()
        news = sessions.brief() if name == "PostToolBatch" else sessions.brief_between_calls()
        return _saying(news, None if own.subagent else reminders.take_reminder(task_list, self.lists.reminder_interval))

    def _opening(self) -> HookReply:
        """The list, and for a session at work whatever people did that its model has not seen."""
        sessions = self.sessions
        context = turn_context(sessions.task_list, sessions.now)
        if sessions.own.activity is not Activity.WORKING or sessions.own.halted:
            return _saying(context)
        sessions.take_back()
        return _saying(context, sessions.brief(most=1))  # a hook's text has room for no more

    def _stop(self) -> HookReply:
        """Only news holds the agent back, and each piece only once. Open work never does: it may wait for a person."""
        sessions = self.sessions
        sessions.own.told_at = None
        sessions.model_answered()
        if news := sessions.brief():
            return HookReply(_BEFORE_STOPPING + news)
        if self.event.background:
            sessions.own.activity = Activity.DELEGATING
        else:
            for each in sessions.subagents_at_work():  # one that was interrupted never reported its end
                each.activity = Activity.IDLE
            sessions.rest(interrupted=False)
        return HookReply()
