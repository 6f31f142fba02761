"""What a person's click, form or command does to a list, as the typed requests that an agent's calls become."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from taskcard.access.authorization import Right, authorize
from taskcard.briefing.notices import MESSAGE_BYTES, check_message
from taskcard.service import unfinished
from taskcard.service.agent_session import apply
from taskcard.service.lists import Change, ListService
from taskcard.store import cards
from taskcard.tasks import interventions, limits, notices, turn_state
from taskcard.tasks.changes import NewTask, Update, existing
from taskcard.tasks.identity import Person
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.tasks.quoting import escaped_bytes
from taskcard.tasks.records import Kind, Record
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.text import utf8_bytes
from taskcard.tools.arguments import Create, Delete, Request
from taskcard.views.actions import Verb

# A button asks for a state rather than a toggle, so pressing it twice is harmless.
WANTED_STATE = {
    Verb.DONE: Update(0, status=Status.COMPLETED),
    Verb.START: Update(0, status=Status.IN_PROGRESS),
    Verb.REOPEN: Update(0, status=Status.PENDING),
    Verb.HOLD: Update(0, held=True),
    Verb.RELEASE: Update(0, held=False),
    Verb.APPROVE: Update(0, held=False),
    Verb.RETRY: Update(0, failure=""),
    Verb.SKIP: Update(0, skipped=True),
}


_CONTEXT_LEFT_OUT = "(A quote or file came with it, and did not fit.)"


@dataclass(frozen=True, slots=True)
class Editor:
    """One person at one locked list. A Refusal abandons the whole transaction."""

    lists: ListService
    change: Change
    person: Person
    groups: tuple[str, ...] | None = None  # where known, kept on the list for later checks of the allow list
    conversation: str | None = None  # where the person is
    is_direct: bool = False  # nobody else can read it

    @property
    def task_list(self) -> TaskList:
        return self.change.task_list

    def set_state(self, verb: Verb, ids: Sequence[int]) -> list[Task]:
        if verb is Verb.APPROVE:
            return self._approve(ids)
        self._apply([replace(WANTED_STATE[verb], task_id=task_id) for task_id in ids])
        return [self.task_list.tasks[task_id] for task_id in ids]

    def update(self, wanted: Update) -> Task:
        """A blank description stands for the subject, as with a new task."""
        subject = wanted.subject if wanted.subject is None else _subject(wanted.subject)
        description = wanted.description
        if description is not None:
            description = _description(description, subject or existing(self.task_list, wanted.task_id).subject)
        owner = wanted.owner and limits.optional_line(wanted.owner, "owner", limits.OWNER_CHARACTERS)
        self._apply([replace(wanted, subject=subject, description=description, owner=owner)])
        return self.task_list.tasks[wanted.task_id]

    def add(self, subjects: Sequence[str], description: str = "") -> list[Task]:
        """A task without a description gets its subject as one."""
        if description and len(subjects) > 1:
            raise Refusal("A description belongs to one task.", Reason.SHARED_DESCRIPTION)
        limits.check_task_count(len(subjects))
        first = self.task_list.next_id
        self._apply([Create(tuple(NewTask(s, _description(description, s)) for s in map(_subject, subjects)))])
        return [self.task_list.tasks[task_id] for task_id in range(first, self.task_list.next_id)]

    def set_blockers(self, task_id: int, blockers: Sequence[int]) -> None:
        dropped = set(existing(self.task_list, task_id).blocked_by).difference(blockers)
        self._apply([Update(task_id, add_blocked_by=tuple(blockers), remove_blocked_by=tuple(dropped))])

    def delete(self, ids: Iterable[int], *, only_completed: bool = False) -> int:
        """Carry out a confirmation: delete those of the tasks it named that still exist and still match."""
        self.require(Right.MANAGE)
        tasks = self.task_list.tasks
        matching = tuple(i for i in ids if i in tasks and not (only_completed and tasks[i].is_open))
        self._apply([Delete(matching)] if matching else [])
        return len(matching)

    def stop(self) -> bool:
        """Returns whether there was a turn that can be stopped."""
        self.require(Right.MANAGE)
        change, was = self.change, self.task_list.turn
        if not turn_state.request_stop(self.task_list, self.person.at(self.task_list.scope), change.now):
            return False
        if was.lease_until is None:
            unfinished.clear_up(change)
        return True

    def share(self, shared: bool) -> None:
        self.require(Right.MANAGE)
        self.task_list.shared = shared

    def repost_card(self) -> None:
        """Move the card to the bottom of the chat."""
        self.require(Right.MANAGE)
        cards.ask_repost(self.change.connection, self.task_list.scope.platform, self.task_list.id, self.change.now)
        self.change.wake(self.task_list.scope)

    def tell_outside_agent(self, text: str, context: str = "") -> None:
        self.require(Right.MANAGE)
        check_message(self.task_list, text)
        context = (
            context if escaped_bytes(text) + utf8_bytes(context) <= MESSAGE_BYTES else _CONTEXT_LEFT_OUT * bool(context)
        )
        author = self.person.at(self.task_list.scope)
        notices.record(
            self.task_list, Record.by(author, Kind.WROTE, self.change.now, text=text)._replace(context=context)
        )

    def wrote(self, text: str) -> bool:
        """Any message to the agent overtakes what it had decided. Returns whether this one closed a request."""
        self.require(Right.MANAGE)
        return interventions.person_wrote(self.task_list, self.person.at(self.task_list.scope), text, self.change.now)

    def require(self, right: Right) -> None:
        authorize(self.task_list, self.person, right)
        self._recognise()

    def _approve(self, ids: Sequence[int]) -> list[Task]:
        """Unlike Release, it leaves alone a hold that a person has added since the card was drawn."""
        for task in (existing(self.task_list, task_id) for task_id in ids):
            if task.held_by is not None or not task.sign_off:
                raise Refusal(f"Task #{task.id} does not wait for approval.", Reason.NO_SIGN_OFF, id=task.id)
        return self.set_state(Verb.RELEASE, ids)

    def _apply(self, wanted: Sequence[Request]) -> None:
        apply(self.lists, self.change, wanted, self.person)
        self._recognise()

    def _recognise(self) -> None:
        task_list = self.task_list
        if self.person.user == task_list.scope.user:
            task_list.display_name = self.person.name
            task_list.groups = task_list.groups if self.groups is None else self.groups
            if self.conversation == task_list.scope.conversation:
                task_list.is_direct = self.is_direct


def _subject(text: str) -> str:
    return limits.subject_line(text, "subject", limits.PERSON_SUBJECT_CHARACTERS)


def _description(text: str, subject: str) -> str:
    return limits.description_text(text, "description") if text.strip() else subject
