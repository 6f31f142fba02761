"""What a person's click, form or command does to a list. Every surface comes through here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from taskcard.briefing import moments, notices
from taskcard.service.agent_session import apply
from taskcard.service.lists import Change, ListService
from taskcard.store.lists import Ref
from taskcard.tasks.changes import existing
from taskcard.tasks.identity import Person
from taskcard.tasks.model import Driver, TaskList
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
class Editor:
    """One person at one list. Each method is one transaction, and raises Refusal or ListGone with nothing changed."""

    lists: ListService
    ref: Ref
    person: Person
    groups: tuple[str, ...] | None = None  # where known, kept on the list for later checks of the allow list

    async def set_state(self, verb: Verb, ids: Iterable[int]) -> TaskList:
        return (await self.call(lambda _: [("TaskUpdate", {"taskId": i, **WANTED_STATE[verb]}) for i in ids]))[0]

    async def update(self, task_id: int, **fields: object) -> TaskList:
        return (await self.call(lambda _: [("TaskUpdate", {"taskId": task_id, **fields})]))[0]

    async def add(self, subjects: Sequence[str], description: str = "") -> tuple[TaskList, list[int]]:
        """Returns the new ids too. A task without a description gets its subject as one."""
        tasks = [{"subject": subject, "description": description or subject.strip()} for subject in subjects]
        task_list, [data] = await self.call(lambda _: [("TaskCreate", {"tasks": tasks})], create=True)
        return task_list, [int(task["id"]) for task in data["tasks"]]

    async def set_blockers(self, task_id: int, blockers: Sequence[int]) -> TaskList:
        def calls(task_list: TaskList) -> list[ToolCall]:
            dropped = sorted(set(existing(task_list, task_id).blocked_by).difference(blockers))
            return [("TaskUpdate", {"taskId": task_id, "addBlockedBy": list(blockers), "removeBlockedBy": dropped})]

        return (await self.call(calls))[0]

    async def delete(self, ids: Sequence[int], *, only_completed: bool = False) -> tuple[TaskList, int]:
        """Carry out a confirmation: delete those of the tasks it named that still exist and still match."""

        def calls(task_list: TaskList) -> list[ToolCall]:
            check_access(task_list, self.person, changing=True)
            matching = [i for i in ids if i in task_list.tasks and not (only_completed and task_list.tasks[i].is_open)]
            return [("TaskDelete", {"taskIds": matching})] if matching else []

        task_list, results = await self.call(calls)
        return task_list, sum(len(data["deleted"]) for data in results)

    async def call(
        self, calls: Callable[[TaskList], Iterable[ToolCall]], *, create: bool = False
    ) -> tuple[TaskList, list[Data]]:
        """Run the tool calls that `calls` makes of the locked list."""

        def edit(change: Change) -> tuple[TaskList, list[Data]]:
            requests = [read_request(tool, arguments, by_person=True) for tool, arguments in calls(change.task_list)]
            infer_turn = change.task_list.driver in (Driver.NOBODY, Driver.UNHOOKED)
            results = apply(self.lists, change, requests, self.person, infer_turn=infer_turn)
            self._recognise(change.task_list)
            return change.task_list, results

        return await self.lists.change(self.ref, edit, create=create)

    async def stop(self) -> bool:
        """Returns whether a turn was running that can be stopped."""
        return await self.lists.change(self.ref, lambda c: moments.request_stop(self._own(c), self.person, c.now))

    async def share(self, shared: bool) -> TaskList:
        def edit(change: Change) -> TaskList:
            self._own(change).shared = shared
            return change.task_list

        return await self.lists.change(self.ref, edit, create=shared)

    async def tell_outside_agent(self, text: str) -> TaskList:
        def edit(change: Change) -> TaskList:
            notices.record_message(self._own(change), self.person, text)
            return change.task_list

        return await self.lists.change(self.ref, edit)

    def _own(self, change: Change) -> TaskList:
        check_access(change.task_list, self.person, changing=True)
        self._recognise(change.task_list)
        return change.task_list

    def _recognise(self, task_list: TaskList) -> None:
        if self.person.user == task_list.scope.user:
            task_list.display_name = self.person.name
            task_list.groups = task_list.groups if self.groups is None else self.groups
