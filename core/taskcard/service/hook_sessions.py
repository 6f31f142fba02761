"""The sessions and sub-agents on one list: which of them work, which are halted, and what each has been told.

They share the list's one turn, which lasts while any of them works. The first session to ask takes the list's notices,
and the others get copies.
"""

from collections.abc import Callable
from copy import copy
from typing import NamedTuple, TypeVar

from taskcard.briefing.notices import for_subagent, hand_over
from taskcard.service.lists import Change, ListService
from taskcard.service.tool_gate import UNHEARD
from taskcard.store import hook_sessions as stored
from taskcard.store import requests as stored_requests
from taskcard.store.hook_sessions import Activity, Session
from taskcard.tasks import interventions, notices, turn_state
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from taskcard.tasks.records import Kind, Record
from taskcard.tasks.requests import Decision, Result

T = TypeVar("T")

SESSIONS_KEPT = 100  # of one list, sub-agents included
BACKLOG_NOTICES = 10
# A session that was killed says nothing. After this long a silence, it no longer keeps the turn open for others.
SILENT_SECONDS = 600.0
# Without PostToolBatch nothing marks the end of a message. Its calls follow each other faster than a model answers.
SAME_MESSAGE_SECONDS = 1.0
_LEFT_OUT = "People did more than is told here. Call TaskList to see the list as it is now."


class Agent(NamedTuple):
    """Whose hook it is."""

    session_id: str = ""
    subagent: str | None = None
    batches: bool = True  # whether it reports PostToolBatch, once after all the calls of a message


async def change_sessions(lists: ListService, address: Address, agent: Agent, edit: Callable[["Sessions"], T]) -> T:
    """One transaction on the locked list, so hooks that run side by side cannot count or deliver twice."""

    def work(change: Change) -> T:
        sessions = Sessions(change, agent)
        result = edit(sessions)
        sessions.save()
        return result

    return await lists.change(address, work, create=True)


class Sessions:
    """`own` is the one that reports, and `parent` its session's own agent, which may be the same."""

    def __init__(self, change: Change, agent: Agent) -> None:
        self.change, self.task_list, self.now, self.agent = change, change.task_list, change.now, agent
        self._stored = {each.key: each for each in stored.load(change.connection, self.task_list.id)}
        self._all = {key: copy(each) for key, each in self._stored.items()}
        turn, session_id = self.task_list.turn, agent.session_id
        is_behind = any(n.record and interventions.overtakes(n.record) for n in self.task_list.notices if not n.handed)
        mark = UNHEARD if is_behind else self.task_list.interventions
        first = Session(session_id, "", self.now, mark, mark, halted=turn.halted and turn.session_id == session_id)
        self.parent = parent = self._all.setdefault(first.key, first)
        own = Session(session_id, agent.subagent or "", self.now, parent.mark, parent.mark, halted=parent.halted)
        self.own = self._all.setdefault(own.key, own)
        if turn.driver is Driver.HOOKED and turn.stopping:
            for each in self._all.values():
                each.halted = True
        self._keep_words()

    @property
    def is_hosted(self) -> bool:
        """Whether the built-in agent has the list, and hooks must leave it alone."""
        return self.task_list.turn.runs_here(self.now) or self.task_list.turn.waiting

    @property
    def in_command(self) -> bool:
        """Whether the list is the run of a script that started this agent. Its turn is then the script's."""
        return self.task_list.run is not None and not self.task_list.run.is_agent

    @property
    def in_turn(self) -> bool:
        return self.task_list.driver is Driver.HOOKED and self.task_list.in_turn(self.now)

    @property
    def is_overtaken(self) -> bool:
        """Whether a person has had their say since the model decided on the calls that it is making."""
        return self.own.mark != self.task_list.interventions or self._is_same_message()

    def others_at_work(self) -> list[Session]:
        return [each for each in self._at_work() if not each.subagent and each is not self.parent]

    def subagents_at_work(self) -> list[Session]:
        at_work = self._at_work(turn_state.OUTSIDE_LEASE_SECONDS)
        return [each for each in at_work if each.subagent and each.session_id == self.agent.session_id]

    def work(self) -> None:
        """Also where its prompt was missed, or another hook refused its Stop."""
        self.own.activity, self.own.interrupted_at = Activity.WORKING, None
        if self.parent.activity is Activity.IDLE:
            self.parent.activity = Activity.DELEGATING
        if not self.in_turn:
            turn_state.resume(self.task_list, Driver.HOOKED, None, self.now, self.agent.session_id)
        elif (self.task_list.turn.lease_until or 0) <= self.now + SILENT_SECONDS:
            turn_state.renew(self.task_list, self.now)

    def rest(self, *, interrupted: bool) -> None:
        """The session's own agent has no more to do. The last one to say so ends the turn."""
        task_list, own = self.task_list, self.own
        took_part = own.activity is not Activity.IDLE or task_list.turn.session_id == own.session_id
        own.activity = Activity.IDLE
        if interrupted and took_part and not own.halted:
            own.interrupted_at = self.now
            self.take_back()
        is_open = task_list.driver is Driver.HOOKED and task_list.turn.lease_until is not None
        if self.in_command or not (took_part and is_open):
            return
        if others := self.others_at_work():
            self.end_turn_by(max(each.seen_at for each in others) + SILENT_SECONDS)
        else:
            turn_state.end(task_list, self.now, interrupted=interrupted)

    def end_turn_by(self, moment: float) -> None:
        """Unless more is heard."""
        turn = self.task_list.turn
        if self.in_turn and moment < (turn.lease_until or 0):
            self.task_list.turn = turn._replace(lease_until=moment)

    def forget_session(self) -> None:
        self._all = {key: each for key, each in self._all.items() if each.session_id != self.agent.session_id}

    def model_answered(self) -> None:
        if self._has_receipt() and not self._is_same_message():
            notices.mark_seen(self.task_list)
            self.own.carries = False

    def take_back(self) -> None:
        """What it was last told did not reach its model."""
        if self._has_receipt():
            notices.take_back(self.task_list)
        self.own.carries, self.own.told = False, UNHEARD

    def brief(self, most: int = 3) -> str | None:
        """The news for the next model request, whose calls are then up to date."""
        news = self.news(most)
        is_whole = not self.own.backlog and (self.own.subagent or all(n.handed for n in self.task_list.notices))
        self.own.mark, self.own.told_at = self.task_list.interventions if is_whole else UNHEARD, None
        return news

    def brief_between_calls(self) -> str | None:
        """More calls of the same message may follow, and those stay overtaken."""
        own, was_behind, told_at = self.own, self.own.mark != self.task_list.interventions, self.own.told_at
        news = self.news() if self.agent.batches else self.brief()
        own.told_at = self.now if was_behind else told_at
        return news

    def news(self, most: int = 3) -> str | None:
        """At most so many notices, the oldest first."""
        own, task_list = self.own, self.task_list
        parts, own.backlog = list(own.backlog[:most]), own.backlog[most:]
        if len(parts) < most:
            if not own.subagent:
                parts.append(self._take_notices())
            elif own.told != task_list.interventions:
                parts.append(for_subagent(task_list, []) or "")
            own.told = task_list.interventions
        return "\n\n".join(filter(None, dict.fromkeys(parts))) or None

    def close_prompts(self, only: str | None = None) -> None:
        """Its permission prompts are over, so an approval that was not used must not look as if it had been."""
        task_list = self.task_list
        closing = [each for each in self.own.prompts if only in (None, each)]
        self.own.prompts = tuple(each for each in self.own.prompts if each not in closing)
        task_list.close_requests([r for r in task_list.open_requests(self.now) if r.id in closing], _WITHDRAWN)
        if closing:
            unused = stored_requests.unused_approvals(self.change.connection, task_list.id)
            task_list.decisions |= {each: _WITHDRAWN for each in unused if each in closing}

    def save(self) -> None:
        by_worth = sorted(self._all.values(), key=lambda s: (s.activity is not Activity.IDLE, s.seen_at), reverse=True)
        kept = {each.key: each for each in by_worth[:SESSIONS_KEPT]}
        for key in self._stored.keys() - kept.keys():
            stored.remove(self.change.connection, self.task_list.id, self._stored[key])
        for key, each in kept.items():
            if each != self._stored.get(key):
                stored.save(self.change.connection, self.task_list.id, each)

    def _keep_words(self) -> None:
        """Words that denied a prompt are stored only with its request. As a notice they reach all, and are not lost."""
        connection, said = self.change.connection, {}
        for prompt in [prompt for each in self._all.values() for prompt in each.prompts]:
            request = stored_requests.get(connection, prompt)
            if request and request.decision and request.decision.text and not request.used:
                stored_requests.use(connection, prompt)
                said[request.decision] = request.id
        for decision in said:
            notices.record(
                self.task_list, Record(Kind.WROTE, self.now, decision.user, decision.name, text=decision.text)
            )

    def _at_work(self, silent_seconds: float = SILENT_SECONDS) -> list[Session]:
        since = self.now - silent_seconds
        return [each for each in self._all.values() if each.activity is not Activity.IDLE and each.seen_at > since]

    def _is_same_message(self) -> bool:
        told_at = self.own.told_at
        return told_at is not None and (self.agent.batches or 0 <= self.now - told_at < SAME_MESSAGE_SECONDS)

    def _has_receipt(self) -> bool:
        """Whether the list's handed notices wait for this model's answer, and not for another's."""
        return not self.own.subagent and (self.own.carries or not any(s.carries for s in self.others_at_work()))

    def _take_notices(self) -> str:
        task_list = self.task_list
        if not (notice := hand_over(task_list)):
            return ""
        for each in self._all.values():
            each.carries = each is self.own
        for each in self._at_work(turn_state.OUTSIDE_LEASE_SECONDS):
            if each is self.own or (each.subagent and each.told == task_list.interventions):
                continue
            copied = for_subagent(task_list, []) if each.subagent else notice
            if copied and copied not in each.backlog[-1:]:
                backlog = (*each.backlog, copied)
                each.backlog = backlog if len(backlog) <= BACKLOG_NOTICES else (_LEFT_OUT, *backlog[2:])
        return notice


_WITHDRAWN = Decision(Result.WITHDRAWN)
