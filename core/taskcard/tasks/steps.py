"""A script's steps. Each is one task, and begins only when no person's word stands against it."""

import hashlib
from collections.abc import Sequence
from enum import StrEnum

from taskcard.tasks import ageing, changes, graph, limits
from taskcard.tasks.changes import NewTask, with_status
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.tasks.records import Kind, Record
from taskcard.tasks.refusal import Refusal
from taskcard.tasks.runs import Run, Step


class Verdict(StrEnum):
    RUN = "run"
    WAIT = "wait"
    SKIP = "skip"  # a person skipped, completed or deleted it
    STOP = "stop"


def declare(task_list: TaskList, names: Sequence[str], now: float) -> None:
    run = _run(task_list)
    limits.check_task_count(len(run.steps) + len(names))
    subjects = [limits.subject_line(name, "A step's name", limits.PERSON_SUBJECT_CHARACTERS) for name in names]
    tasks = changes.create(task_list, [NewTask(subject, subject) for subject in subjects], None, now, start=False)
    task_list.run = run._replace(steps=(*run.steps, *(Step(_digest(task.subject), task.id) for task in tasks)))
    ageing.note_task_change(task_list, now, None)


def begin(task_list: TaskList, name: str, attempt: str, now: float, *, needs_approval: bool) -> Verdict:
    """Asked again for as long as the verdict is WAIT, or its answer is lost."""
    if task_list.turn.stopping or _run(task_list).is_over:
        return Verdict.STOP
    step = _claim(task_list, name, attempt, now)
    task = task_list.tasks.get(step.task_id)
    if task is None or not task.is_open:
        return Verdict.SKIP
    if task.is_held or task.is_assigned or graph.held_blocker(task_list, task):
        return Verdict.WAIT
    if needs_approval and not step.asked:
        _put_step(task_list, step._replace(asked=True))
        _change(task_list, with_status(task, Status.PENDING, now)._replace(sign_off=True, failure=None), now)
        return Verdict.WAIT
    _put_step(task_list, step._replace(started=True))
    _change(task_list, with_status(task, Status.IN_PROGRESS, now), now)
    return Verdict.RUN


def finish(task_list: TaskList, attempt: str, failure: str | None, now: float) -> None:
    """What a command did is a fact, so it is shown even if a person has held or ticked the task meanwhile."""
    run = _run(task_list)
    step = next((each for each in run.steps if each.attempt == attempt), None)
    if step is None:
        return
    task_list.run = run._replace(steps=tuple(each for each in run.steps if each is not step))
    task = task_list.tasks.get(step.task_id)
    if task is None or not (step.started or (failure and task.is_open)):
        return
    if failure:
        _change(task_list, with_status(task, Status.PENDING, now)._replace(failure=failure, sign_off=False), now)
    else:
        _change(task_list, with_status(task, Status.COMPLETED, now), now)


def _claim(task_list: TaskList, name: str, attempt: str, now: float) -> Step:
    steps, digest = _run(task_list).steps, _digest(name)
    if step := next((each for each in steps if each.attempt == attempt), None):
        return step
    step = next((each for each in steps if each.name == digest and not each.attempt), None)
    if step is None:
        declare(task_list, [name], now)
        step = _run(task_list).steps[-1]
    _put_step(task_list, step := step._replace(attempt=attempt))
    return step


def _put_step(task_list: TaskList, step: Step) -> None:
    run = _run(task_list)
    task_list.run = run._replace(steps=tuple(step if each.task_id == step.task_id else each for each in run.steps))


def _change(task_list: TaskList, task: Task, now: float) -> None:
    if (old := task_list.tasks[task.id]) != task:
        task_list.put(task)
        task_list.records.append(Record.by(None, Kind.CHANGED, now, (changes.diff_of(old, task),)))
        ageing.note_task_change(task_list, now, None)


def _run(task_list: TaskList) -> Run:
    if task_list.run is None:
        raise Refusal("Steps belong to a run. Start the script with `taskcard run`.")
    return task_list.run


def _digest(name: str) -> str:
    plain = " ".join(name.split()).casefold()
    return hashlib.blake2b(plain.encode("utf-8", "replace"), digest_size=8).hexdigest()
