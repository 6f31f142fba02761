"""What a person's click, form or command does to a list. Every surface comes through here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from taskcard.briefing import moments, notices
from taskcard.service import Change, Lists
from taskcard.session import apply
from taskcard.store.plans import Ref
from taskcard.tasks.changes import existing
from taskcard.tasks.identity import Person
from taskcard.tasks.model import Driver, Plan
from taskcard.tools.arguments import read_request
from taskcard.tools.calls import Data, check_access
from taskcard.views.actions import Verb

ToolCall = tuple[str, dict[str, Any]]

# A button asks for a state rather than a toggle, so pressing it twice is harmless.
WANTED_STATE: dict[Verb, dict[str, Any]] = {
    Verb.DONE: {"status": "completed"},
    Verb.START: {"status": "in_progress"},
    Verb.REOPEN: {"status": "pending"},
    Verb.HOLD: {"held": True},
    Verb.RELEASE: {"held": False},
}


@dataclass(frozen=True, slots=True)
class Steering:
    """One person at one list. Each method is one transaction, and raises Refusal or ListGone with nothing changed."""

    lists: Lists
    ref: Ref
    person: Person
    groups: tuple[str, ...] | None = None  # where known, kept on the list for later checks of the allow list

    async def set_state(self, verb: Verb, ids: Iterable[int]) -> Plan:
        return (await self.call(lambda _: [("TaskUpdate", {"taskId": i, **WANTED_STATE[verb]}) for i in ids]))[0]

    async def update(self, task_id: int, **fields: object) -> Plan:
        return (await self.call(lambda _: [("TaskUpdate", {"taskId": task_id, **fields})]))[0]

    async def add(self, subjects: Sequence[str], description: str = "") -> tuple[Plan, list[int]]:
        """Returns the new ids too. A task without a description gets its subject as one."""
        tasks = [{"subject": subject, "description": description or subject.strip()} for subject in subjects]
        plan, [data] = await self.call(lambda _: [("TaskCreate", {"tasks": tasks})], create=True)
        return plan, [int(task["id"]) for task in data["tasks"]]

    async def set_blockers(self, task_id: int, blockers: Sequence[int]) -> Plan:
        def calls(plan: Plan) -> list[ToolCall]:
            dropped = sorted(set(existing(plan, task_id).blocked_by).difference(blockers))
            return [("TaskUpdate", {"taskId": task_id, "addBlockedBy": list(blockers), "removeBlockedBy": dropped})]

        return (await self.call(calls))[0]

    async def delete(self, ids: Sequence[int], *, only_completed: bool = False) -> tuple[Plan, int]:
        """Carry out a confirmation: delete those of the tasks it named that still exist and still match."""

        def calls(plan: Plan) -> list[ToolCall]:
            check_access(plan, self.person, changing=True)
            matching = [i for i in ids if i in plan.tasks and not (only_completed and plan.tasks[i].is_open)]
            return [("TaskDelete", {"taskIds": matching})] if matching else []

        plan, results = await self.call(calls)
        return plan, sum(len(data["deleted"]) for data in results)

    async def call(
        self, calls: Callable[[Plan], Iterable[ToolCall]], *, create: bool = False
    ) -> tuple[Plan, list[Data]]:
        """Run the tool calls that `calls` makes of the locked list."""

        def edit(change: Change) -> tuple[Plan, list[Data]]:
            requests = [read_request(tool, arguments, by_person=True) for tool, arguments in calls(change.plan)]
            infer_turn = change.plan.driver in (Driver.NOBODY, Driver.UNHOOKED)
            results = apply(self.lists, change, requests, self.person, infer_turn=infer_turn)
            self._recognise(change.plan)
            return change.plan, results

        return await self.lists.change(self.ref, edit, create=create)

    async def stop(self) -> bool:
        """Returns whether a turn was running that can be stopped."""
        return await self.lists.change(self.ref, lambda c: moments.request_stop(self._own(c), self.person, c.now))

    async def share(self, shared: bool) -> Plan:
        def edit(change: Change) -> Plan:
            self._own(change).shared = shared
            return change.plan

        return await self.lists.change(self.ref, edit, create=shared)

    async def tell_outside_agent(self, text: str) -> Plan:
        def edit(change: Change) -> Plan:
            notices.record_message(self._own(change), self.person, text)
            return change.plan

        return await self.lists.change(self.ref, edit)

    def _own(self, change: Change) -> Plan:
        check_access(change.plan, self.person, changing=True)
        self._recognise(change.plan)
        return change.plan

    def _recognise(self, plan: Plan) -> None:
        if self.person.user == plan.scope.user:
            plan.display_name = self.person.name
            plan.groups = plan.groups if self.groups is None else self.groups
