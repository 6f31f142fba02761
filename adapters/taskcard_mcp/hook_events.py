"""The server's side of the hooks: what each of Claude Code's events means for a list.

Each event is one transaction on the locked list, so hooks that run side by side cannot count or deliver twice.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BaseModel, Field

from taskcard.briefing import moments, notices
from taskcard.briefing.context import turn_context
from taskcard.service.agent_session import AgentSession
from taskcard.service.lists import Change, ListService
from taskcard.store import tokens
from taskcard.store.tokens import HookedRun
from taskcard.tasks import turns
from taskcard.tasks.identity import Address, checked_key
from taskcard.tasks.model import Driver

# A turn that is interrupted sends no Stop. Each of these shows that it is over all the same.
_INTERRUPTIONS = ("PostToolUseFailure", "Notification", "StopFailure", "SessionEnd")
_WORK = ("PreToolUse", "PostToolBatch", "Stop")
_BEFORE_STOPPING = "People steered your task list while you worked. Take this into account before you finish.\n"


class Report(BaseModel):
    """All that a hook sends."""

    event: str
    session_id: str = Field("", pattern=r"^[^\x00]{0,200}$")
    subagent: Annotated[str, AfterValidator(lambda name: checked_key("subagent", name))] | None = None


class Reply(NamedTuple):
    text: str | None = None  # for the model; after Stop, it keeps the turn going
    halt: bool = False


async def answer(lists: ListService, address: Address, report: Report) -> Reply:
    reply = await lists.change(address, lambda change: _Moment(lists, address, report, change).reply())
    if report.subagent is None or reply.halt or report.event not in ("PostToolBatch", "SessionStart"):
        return reply

    def brief_subagent(change: Change) -> str | None:
        if report.event == "SessionStart":
            return turn_context(change.task_list, change.now) or None
        return moments.after_message(change.task_list, lists.reminder_interval, final=False)

    return Reply(await lists.change(address.child(report.subagent), brief_subagent))


async def undelivered(lists: ListService, address: Address) -> None:
    """The hook gave up before its reply came, so what that carried is to be told again."""
    await lists.change(address, lambda change: notices.take_back(change.task_list))


@dataclass(frozen=True, slots=True)
class _Moment:
    lists: ListService
    address: Address
    report: Report
    change: Change

    def reply(self) -> Reply:
        task_list, now, event = self.change.task_list, self.change.now, self.report.event
        if task_list.driver is Driver.HOSTED and task_list.in_turn(now):
            return Reply()
        if event == "UserPromptSubmit" and self.report.subagent is None:
            self._remember(halted=False)
            return Reply(AgentSession(self.lists, self.address, Driver.HOOKED).begin_turn_in(self.change) or None)
        # Several sessions may hold one token. The turn belongs to the one that had the latest prompt.
        run = tokens.hooked_run(self.change.connection, task_list.id)
        ours = run is not None and run.session_id == self.report.session_id
        hooked = task_list.driver is Driver.HOOKED and task_list.lease_until is not None
        leads = ours and hooked and self.report.subagent is None
        if event == "SessionStart" and self.report.subagent is None:
            return Reply((moments.opening(task_list, now) if leads else turn_context(task_list, now)) or None)
        if event in _INTERRUPTIONS and leads:
            moments.closing(task_list, now, interrupted=True)
        if event not in _WORK:
            return Reply()
        if (hooked and task_list.stopping) or (ours and run is not None and run.halted):
            return self._halt(ends_turn=leads)
        turns.heard(task_list, now)
        if self.report.subagent is not None or (hooked and task_list.in_turn(now) and not ours):
            return Reply()
        if not (leads and task_list.in_turn(now)):
            self._resume()
        return self._work()

    def _work(self) -> Reply:
        task_list, event = self.change.task_list, self.report.event
        if event == "PreToolUse":
            notices.mark_seen(task_list)  # a tool call is the model's answer
            return Reply()
        note = moments.after_message(task_list, self.lists.reminder_interval, final=event == "Stop")
        if event == "PostToolBatch":
            return Reply(note)
        # Only news holds the agent back, and each piece only once. Open work never does: it may wait for a person.
        if news := notices.hand_over(task_list):
            return Reply(_BEFORE_STOPPING + news)
        moments.closing(task_list, self.change.now, interrupted=False)
        return Reply()

    def _halt(self, *, ends_turn: bool) -> Reply:
        """A sub-agent that halts only returns to its parent, so the turn ends when the parent's own hook comes."""
        if ends_turn:
            notices.mark_seen(self.change.task_list)
            moments.closing(self.change.task_list, self.change.now, interrupted=True)
            self._remember(halted=True)  # for parallel calls and background sub-agents, whose hooks are yet to come
        return Reply(halt=True)

    def _resume(self) -> None:
        """The agent works outside any turn that we know: its prompt was missed, or another hook refused its Stop.

        That is the middle of a turn, so nothing is cleaned up.
        """
        task_list = self.change.task_list
        task_list.driver, task_list.turn_holder, task_list.stopping = Driver.HOOKED, None, False
        turns.renew(task_list, self.change.now)
        self._remember(halted=False)

    def _remember(self, *, halted: bool) -> None:
        tokens.put_hooked_run(
            self.change.connection, self.change.task_list.id, HookedRun(self.report.session_id, halted)
        )
