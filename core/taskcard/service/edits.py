"""What a person's click, form or command does to a list, as the typed requests that an agent's calls become."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from taskcard.access.authorization import Right, authorize
from taskcard.briefing.notices import MESSAGE_BYTES, check_message
from taskcard.service import runs, unfinished
from taskcard.service.agent_session import apply
from taskcard.service.lists import Change, ListService
from taskcard.store import cards, undo
from taskcard.tasks import ageing, conflicts, interventions, limits, notices, people, turn_state
from taskcard.tasks.changes import NewTask, Update, existing, set_title
from taskcard.tasks.identity import Person
from taskcard.tasks.model import Member, Task, TaskList
from taskcard.tasks.quoting import escaped_bytes
from taskcard.tasks.records import Kind, Record
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.tasks.undo import reverse
from taskcard.text import shorten, utf8_bytes
from taskcard.tools.arguments import Create, Delete, Request
from taskcard.views.actions import Verb
from taskcard.views.rights import WANTED_STATE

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
    admission: str | None = None
    handle: str = ""
    moderates: bool = False

    @property
    def task_list(self) -> TaskList:
        return self.change.task_list

    @property
    def actor(self) -> Person:
        return self.person.at(self.task_list.scope)

    @property
    def teammate(self) -> str | None:
        """The person's id, unless they are the list's user."""
        return None if self.actor.user == self.task_list.scope.user else self.actor.user

    def set_state(self, verb: Verb, ids: Sequence[int]) -> list[Task]:
        if verb is Verb.APPROVE:
            return self._approve(ids)
        if verb is Verb.TAKE:
            return self.assign(ids, self.actor)
        self._apply([replace(WANTED_STATE[verb], task_id=task_id) for task_id in ids])
        return [self.task_list.tasks[task_id] for task_id in ids]

    def update(self, wanted: Update, seen: Mapping[str, int] | None = None) -> Task:
        """A blank description stands for the subject, as with a new task."""
        subject = wanted.subject if wanted.subject is None else _subject(wanted.subject)
        description = wanted.description
        if description is not None:
            description = _description(description, subject or existing(self.task_list, wanted.task_id).subject)
        owner = wanted.owner and limits.optional_line(wanted.owner, "owner", limits.OWNER_CHARACTERS)
        return self._save(replace(wanted, subject=subject, description=description, owner=owner), seen)

    def add(self, subjects: Sequence[str], description: str = "") -> list[Task]:
        """A task without a description gets its subject as one."""
        if description and len(subjects) > 1:
            raise Refusal("A description belongs to one task.", Reason.SHARED_DESCRIPTION, field="description")
        limits.check_task_count(len(subjects))
        first = self.task_list.next_id
        self._apply([Create(tuple(NewTask(s, _description(description, s)) for s in map(_subject, subjects)))])
        return [self.task_list.tasks[task_id] for task_id in range(first, self.task_list.next_id)]

    def assign(self, ids: Sequence[int], person: Person | None) -> list[Task]:
        """To nobody, for None."""
        owner = shorten(person.name, limits.OWNER_CHARACTERS) if person else ""
        assignee = person.at(self.task_list.scope).user if person else None
        self._apply([Update(task_id, owner=owner, assignee=assignee) for task_id in ids])
        return [self.task_list.tasks[task_id] for task_id in ids]

    def set_title(self, title: str) -> None:
        self.require(Right.MANAGE)
        line = limits.optional_line(title, "title", limits.TITLE_CHARACTERS)
        set_title(self.task_list, line, self.actor, self.change.now)

    def undo(self, key: str | None = None) -> list[Task]:
        """Reverse this person's last change. A `key` says which change they mean."""
        change, task_list, actor = self.change, self.task_list, self.actor
        last = undo.get(change.connection, task_list.id, str(actor.user), change.now)
        if last is None:
            raise Refusal("There is nothing to undo.", Reason.NOTHING_TO_UNDO)
        if key not in (None, last.key):
            raise Refusal("That is not the last change.", Reason.NOT_LAST_CHANGE)
        self.require(Right.UNDO)
        tasks = reverse(task_list, last, actor, change.now)
        undo.drop(change.connection, task_list.id, str(actor.user))
        ageing.note_task_change(task_list, change.now, actor.user)
        interventions.person_changed(task_list, actor, task_list.records, change.now)
        return tasks

    def set_blockers(self, task_id: int, blockers: Sequence[int], seen: Mapping[str, int] | None = None) -> Task:
        dropped = set(existing(self.task_list, task_id).blocked_by).difference(blockers)
        return self._save(Update(task_id, add_blocked_by=tuple(blockers), remove_blocked_by=tuple(dropped)), seen)

    def delete(self, ids: Iterable[int], *, only_completed: bool = False) -> list[Task]:
        """Carry out a confirmation: delete those of the tasks it named that still exist and still match."""
        self.require(Right.MANAGE)
        tasks = self.task_list.tasks
        matching = [tasks[i] for i in ids if i in tasks and not (only_completed and tasks[i].is_open)]
        self._apply([Delete(tuple(task.id for task in matching))] if matching else [])
        return matching

    def stop(self) -> bool:
        """Returns whether there was a turn that can be stopped."""
        self.require(Right.STOP)
        change, was = self.change, self.task_list.turn
        if not turn_state.request_stop(self.task_list, self.actor, change.now):
            return False
        if was.lease_until is None:
            unfinished.clear_up(change)
        return True

    def share(self, shared: bool) -> None:
        """Either way, it is no team list from now on."""
        self.require(Right.MANAGE)
        if (self.task_list.shared, self.task_list.team) != (shared, False):
            self.task_list.shared, self.task_list.team = shared, False
            runs.share(self.change)
            self.log_setting("shared" if shared else "private")

    def close_card(self) -> None:
        self.require(Right.CLOSE)
        self.task_list.closed = True
        self.log_setting("closed")

    def log_setting(self, setting: str) -> None:
        self.task_list.records.append(Record.by(self.actor, Kind.SET, self.change.now, setting=setting))

    def repost_card(self) -> None:
        """Move the card to the bottom of the chat."""
        self.require(Right.EDIT)
        cards.ask_repost(self.change.connection, self.task_list.scope.platform, self.task_list.id, self.change.now)
        self.change.wake(self.task_list.scope)

    def tell_outside_agent(self, text: str, context: str = "") -> None:
        self.require(Right.MANAGE)
        check_message(self.task_list, text)
        context = (
            context if escaped_bytes(text) + utf8_bytes(context) <= MESSAGE_BYTES else _CONTEXT_LEFT_OUT * bool(context)
        )
        notices.record(
            self.task_list, Record.by(self.actor, Kind.WROTE, self.change.now, text=text)._replace(context=context)
        )

    def wrote(self, text: str) -> bool:
        """Any message to the agent overtakes what it had decided. Returns whether this one closed a request."""
        self.require(Right.TALK)
        if member := people.find(self.task_list, str(self.actor.user)):
            people.put(self.task_list, member._replace(wrote=True))
        return interventions.person_wrote(self.task_list, self.actor, text, self.change.now)

    def require(self, right: Right) -> None:
        authorize(self.task_list, self.person, right, moderates=self.moderates)
        self.recognise()

    def _approve(self, ids: Sequence[int]) -> list[Task]:
        """Unlike Release, it leaves alone a hold that a person has added since the card was drawn."""
        for task in (existing(self.task_list, task_id) for task_id in ids):
            if task.held_by is not None or not task.sign_off:
                asks = any(each.tool and each.task_id == task.id for each in self.task_list.requests)
                raise Refusal(f"Task #{task.id} does not wait for approval.", Reason.NO_SIGN_OFF, id=task.id, asks=asks)
        return self.set_state(Verb.RELEASE, ids)

    def _save(self, wanted: Update, seen: Mapping[str, int] | None) -> Task:
        before = self.task_list.tasks.get(wanted.task_id)
        self._apply([wanted])
        after = self.task_list.tasks[wanted.task_id]
        conflicts.check_seen(before or after, after, seen or {})
        return after

    def _apply(self, wanted: Sequence[Request]) -> None:
        apply(self.lists, self.change, wanted, self.person)
        self.recognise()

    def recognise(self) -> None:
        """Note on the list what the platform has just said of this person."""
        task_list, user, now = self.task_list, self.person.user, self.change.now
        if user and self.admission and people.is_in(task_list, self.conversation):
            known = people.find(task_list, user) or Member(user, "")
            is_recent = 0 <= now - known.seen_at < people.SEEN_RESOLUTION_SECONDS
            seen = known._replace(name=self.person.name, handle=self.handle, admission=self.admission)
            groups = (self.groups or ()) if self.teammate else ()
            people.put(task_list, seen._replace(groups=groups, seen_at=known.seen_at if is_recent else now))
        if user == task_list.scope.user:
            task_list.closed &= task_list.run is not None and not task_list.run.is_live
            task_list.display_name = self.person.name
            task_list.groups = task_list.groups if self.groups is None else self.groups
            if self.conversation == task_list.scope.conversation:
                task_list.is_direct = self.is_direct


def _subject(text: str) -> str:
    return limits.subject_line(text, "subject", limits.PERSON_SUBJECT_CHARACTERS)


def _description(text: str, subject: str) -> str:
    return limits.description_text(text, "description") if text.strip() else subject
