"""Creating, updating and deleting tasks. The actor is a person, or None for the agent."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import NamedTuple

from taskcard.tasks import graph, holds, notices, people
from taskcard.tasks.identity import Person
from taskcard.tasks.limits import check_task_count, merged_metadata
from taskcard.tasks.model import Status, Task, TaskList, Tombstone
from taskcard.tasks.quoting import quoted
from taskcard.tasks.records import Diff, Kind, Record
from taskcard.tasks.refusal import Reason, Refusal

TOMBSTONES_KEPT = 100
NO_REASON = "failed"  # the failure of a task whose status was set to failed


@dataclass(frozen=True, slots=True)
class NewTask:
    subject: str
    description: str
    active_form: str | None = None
    owner: str | None = None
    metadata: str = "{}"
    blocked_by: tuple[int, ...] = ()
    blocked_by_positions: tuple[int, ...] = ()  # in the same batch, from 1
    held: bool = False


@dataclass(slots=True)
class Update:
    """None leaves a field alone, and "" clears it."""

    task_id: int
    subject: str | None = None
    description: str | None = None
    active_form: str | None = None
    owner: str | None = None
    metadata: Mapping[str, object] | None = None
    status: Status | None = None
    held: bool | None = None
    failure: str | None = None
    skipped: bool | None = None
    assignee: str | None = None  # the user whom `owner` names, where the caller knows
    add_blocked_by: tuple[int, ...] = ()
    add_blocks: tuple[int, ...] = ()
    remove_blocked_by: tuple[int, ...] = ()
    remove_blocks: tuple[int, ...] = ()


class Updated(NamedTuple):
    before: Task
    after: Task
    fields: list[str]  # by their names in the tools


_TOOL_NAMES = {
    "subject": "subject",
    "description": "description",
    "active_form": "activeForm",
    "status": "status",
    "owner": "owner",
    "metadata": "metadata",
    "blocked_by": "blockedBy",
    "held_by": "held",
    "sign_off": "held",
    "failure": "failure",
    "skipped": "skipped",
}


def existing(task_list: TaskList, task_id: int, where: str = "", advice: str = "") -> Task:
    if task := task_list.tasks.get(task_id):
        return task
    deleter = next((t.deleted_by for t in task_list.tombstones if t.first <= task_id <= t.last), None)
    fate = f"was deleted by {quoted(deleter)}, so do not create it again unasked" if deleter else "does not exist"
    raise Refusal(
        f"Task #{task_id}{where and f' in {where}'} {fate}. {advice}Call TaskList for the current ids.",
        Reason.NO_SUCH_TASK,
        id=task_id,
    )


def with_status(task: Task, status: Status, now: float) -> Task:
    if status is task.status:
        return task
    task = task._replace(status=status, held_by=None, sign_off=False, failure=None, skipped=False, granted=())
    if status is Status.COMPLETED:
        duration = None if task.started_at is None else max(0.0, now - task.started_at)
        return task._replace(started_at=None, completed_at=now, duration=duration)
    started_at = now if status is Status.IN_PROGRESS else None
    return task._replace(started_at=started_at, completed_at=None, duration=None, completed_by=None)


def create(
    task_list: TaskList, batch: Sequence[NewTask], actor: Person | None, now: float, *, start: bool = True
) -> list[Task]:
    for position, new in enumerate(batch):
        for blocker in new.blocked_by:
            existing(task_list, blocker, f"tasks[{position}].blockedBy", 'For a task of this batch, write "$n". ')
    if task_list.finished_turn is not None and task_list.turn_number > task_list.finished_turn:
        task_list.age_out(task_list.tasks.values(), now)
    check_task_count(len(task_list.tasks) + len(batch))
    ids = range(task_list.next_id, task_list.next_id + len(batch))
    task_list.next_id = ids.stop
    for task_id, new in zip(ids, batch, strict=True):
        blockers = {b for b in new.blocked_by if b in task_list.tasks} | {ids[p - 1] for p in new.blocked_by_positions}
        texts = (new.subject, new.description, Status.PENDING, new.active_form, new.owner, new.metadata)
        task = Task(task_id, *texts, blocked_by=tuple(sorted(blockers)))
        task = _with_owner(task_list, task, Update(task_id, owner=new.owner), actor, now) if new.owner else task
        task_list.put(_held(task, actor, now) if new.held else task)
    if any(task_list.tasks[task_id].blocked_by for task_id in ids):
        graph.check_edges(task_list, {task_id: f"${position}" for position, task_id in enumerate(ids, 1)})
    if start and actor is None and not task_list.running():
        first = next((task_list.tasks[i] for i in ids if graph.is_ready(task_list, task_list.tasks[i])), None)
        if first:
            task_list.put(with_status(first, Status.IN_PROGRESS, now))
    created = [task_list.tasks[task_id] for task_id in ids]
    notices.record(task_list, Record.by(actor, Kind.ADDED, now, tuple(diff_of(None, task) for task in created)))
    return created


def update(task_list: TaskList, wanted: Update, actor: Person | None, now: float) -> Updated:
    before = existing(task_list, wanted.task_id)
    waiters = [task_list.tasks[i] for i in {*wanted.add_blocks, *wanted.remove_blocks} if i in task_list.tasks]
    cuts_edges = actor is None and (wanted.remove_blocked_by or wanted.remove_blocks)
    with holds.keeping_waiters(task_list) if cuts_edges else nullcontext():
        _change_edges(task_list, wanted, actor)
    rewired = [diff_of(old, new) for old in waiters if (new := task_list.tasks[old.id]) != old and old.id != before.id]
    task = _with_owner(task_list, _with_text(task_list.tasks[before.id], wanted), wanted, actor, now)
    task = _with_state(task, wanted, actor, now)
    if not rewired and task == before:
        return Updated(before, task, [])
    if actor is None:
        holds.guard_task(before, "change it")
        if task.status is not before.status:
            holds.guard_reopening(before)
            if task.status is not Status.PENDING:
                holds.guard_progress(task_list, task)
    task_list.put(task)
    diff = diff_of(before, task)
    notices.record(task_list, Record.by(actor, Kind.CHANGED, now, (diff, *rewired)))
    fields = list(dict.fromkeys(name for field, name in _TOOL_NAMES.items() if field in diff.after))
    return Updated(before, task, [*fields, "blocks"] if rewired else fields)


def delete(task_list: TaskList, ids: Collection[int], actor: Person | None, now: float) -> list[Task]:
    deleted = [existing(task_list, task_id) for task_id in ids]
    if actor is None:
        holds.guard_deletion(task_list, set(ids))
    else:
        _remember_deleter(task_list, ids, actor.name)
    with holds.keeping_waiters(task_list) if actor is None else nullcontext():
        task_list.drop(ids)
    notices.record(task_list, Record.by(actor, Kind.DELETED, now, tuple(diff_of(task, None) for task in deleted)))
    return deleted


def forget_deleter(task_list: TaskList, ids: Collection[int]) -> None:
    """These tasks are back, and whoever deleted them is not to be named if they go again."""
    runs: list[Tombstone] = []
    for run in task_list.tombstones:
        first = run.first
        for back in (*sorted(i for i in ids if run.first <= i <= run.last), run.last + 1):
            runs += [run._replace(first=first, last=back - 1)] if first < back else []
            first = back + 1
    task_list.tombstones = tuple(runs[-TOMBSTONES_KEPT:])


def set_title(task_list: TaskList, title: str, actor: Person | None, now: float) -> None:
    if (title or None) != task_list.title:
        task_list.title = title or None
        task_list.records.append(Record.by(actor, Kind.TITLED, now, text=title))


def diff_of(before: Task | None, after: Task | None) -> Diff:
    if before and after:
        differing = [each for each in zip(Task._fields, before, after, strict=True) if each[1] != each[2]]
        return Diff(after.id, after.subject, {n: old for n, old, _ in differing}, {n: new for n, _, new in differing})
    task = before or after
    assert task
    return Diff(task.id, task.subject, before._asdict() if before else {}, after._asdict() if after else {})


def _with_text(task: Task, wanted: Update) -> Task:
    if wanted.subject is not None:
        # A field that only repeats the subject, as the description of a task added by hand does, follows it.
        task = task._replace(
            subject=wanted.subject,
            description=wanted.subject if task.description == task.subject else task.description,
            active_form=wanted.subject if task.active_form == task.subject else task.active_form,
        )
    if wanted.description is not None:
        task = task._replace(description=wanted.description)
    if wanted.active_form is not None:
        task = task._replace(active_form=wanted.active_form or None)
    if wanted.metadata is not None:
        task = task._replace(metadata=merged_metadata(task.metadata, wanted.metadata, "metadata"))
    return task


def _with_owner(task_list: TaskList, task: Task, wanted: Update, actor: Person | None, now: float) -> Task:
    """An owner that names someone here makes the task theirs, and takes it out of the agent's hands."""
    if wanted.owner is None or (task.assignee and wanted.owner == task.owner and not wanted.assignee):
        return task
    member = people.named(task_list, wanted.owner) if wanted.owner else None
    assignee = wanted.assignee or (member and member.user) or None
    if assignee not in (None, task.assignee) and task.status is Status.IN_PROGRESS:
        task = with_status(task, Status.PENDING, now)
    return task._replace(owner=wanted.owner or None, assignee=assignee, taken=bool(assignee and actor))


def _with_state(task: Task, wanted: Update, actor: Person | None, now: float) -> Task:
    was_open = task.is_open
    if wanted.status is not None:
        task = with_status(task, wanted.status, now)
    if wanted.failure is not None:
        task = with_status(task, Status.PENDING, now) if wanted.failure else task
        task = task._replace(failure=wanted.failure or None)
    if wanted.skipped and was_open:
        task = with_status(task, Status.COMPLETED, now)._replace(skipped=True, duration=None)
    elif wanted.skipped is False and task.skipped:
        task = with_status(task, Status.PENDING, now)
    if actor is not None and was_open and not task.is_open:
        task = task._replace(completed_by=actor.name)
    if wanted.held is None:
        return task
    # An agent's attempt to release is a change to a held task, and is refused as one.
    return _held(task, actor, now) if wanted.held else task._replace(held_by=None, sign_off=False)


def _held(task: Task, holder: Person | None, now: float) -> Task:
    if not task.is_open:
        raise Refusal(
            f"Task #{task.id} is completed, and only an open task can be held. Reopen it first.",
            Reason.HOLD_COMPLETED,
            id=task.id,
        )
    if holder is not None:
        return with_status(task, Status.PENDING, now)._replace(held_by=task.held_by or holder.name)
    if task.status is not Status.PENDING:
        raise Refusal(
            f"Task #{task.id} is in progress, and only a pending task can wait for approval. Set both at once."
        )
    return task if task.is_held else task._replace(sign_off=True)


def _change_edges(task_list: TaskList, wanted: Update, actor: Person | None) -> None:
    own = wanted.task_id
    if not (wanted.add_blocked_by or wanted.add_blocks or wanted.remove_blocked_by or wanted.remove_blocks):
        return
    for where, ids in (("addBlockedBy", wanted.add_blocked_by), ("addBlocks", wanted.add_blocks)):
        for other in ids:
            if existing(task_list, other, where).id == own:
                raise Refusal(
                    f"Task #{own} cannot wait for itself. Leave {own} out of {where}.", Reason.WAITS_FOR_ITSELF, id=own
                )
    _change_blockers(task_list, own, wanted.add_blocked_by, wanted.remove_blocked_by, actor)
    for waiter in wanted.add_blocks:
        _change_blockers(task_list, waiter, (own,), (), actor)
    for waiter in task_list.tasks.keys() & wanted.remove_blocks:
        _change_blockers(task_list, waiter, (), (own,), actor)
    if wanted.add_blocked_by or wanted.add_blocks:
        graph.check_edges(task_list, {})


def _change_blockers(
    task_list: TaskList, task_id: int, add: Iterable[int], remove: Iterable[int], actor: Person | None
) -> None:
    task = task_list.tasks[task_id]
    blockers = {*task.blocked_by, *add}.difference(remove)
    if blockers == set(task.blocked_by):
        return
    if actor is None:
        holds.guard_task(task, "change what it waits for")
        for blocker in task.blocked_by:
            if blocker not in blockers:
                holds.guard_task(task_list.tasks[blocker], f"stop #{task_id} from waiting for it")
    task_list.put(task._replace(blocked_by=tuple(sorted(blockers))))


def _remember_deleter(task_list: TaskList, ids: Collection[int], name: str) -> None:
    runs = list(task_list.tombstones)
    for task_id in sorted(ids):
        if runs and runs[-1].last == task_id - 1 and runs[-1].deleted_by == name:
            runs[-1] = runs[-1]._replace(last=task_id)
        else:
            runs.append(Tombstone(task_id, task_id, name))
    task_list.tombstones = tuple(runs[-TOMBSTONES_KEPT:])
