"""What a person's word means for an agent that has decided something, waits for an answer, or has ended its turn."""

from collections.abc import Sequence

from taskcard.tasks import graph, people, turn_state
from taskcard.tasks.identity import Person
from taskcard.tasks.model import Status, TaskList
from taskcard.tasks.records import Diff, Kind, Record
from taskcard.tasks.requests import Decision, Result


def person_changed(task_list: TaskList, person: Person, records: Sequence[Record], now: float) -> None:
    if any(map(_carries_words, records)):
        people.hear(task_list, person.user)
    if any(map(overtakes, records)):
        _overtake(task_list, Decision(Result.WITHDRAWN, person.user, person.name), now)
    tasks = task_list.tasks
    freed = [i for i in task_list.awaited if i in task_list.touched and i in tasks and not tasks[i].needs_person]
    # One tap goes on, unless the person has taken the work on themselves.
    if any(tasks[i].status is not Status.IN_PROGRESS for i in freed) and not task_list.is_connected(now):
        task_list.awaited = ()
        if task_list.driver.is_hosted:
            turn_state.queue(task_list, now)


def person_wrote(task_list: TaskList, person: Person, text: str, now: float) -> bool:
    """The words answer the oldest open question, and deny every open approval. Returns whether there was any."""
    waiting = task_list.open_requests(now)
    questions = [request for request in waiting if request.tool is None]
    # A hosted turn cannot hear the message until it goes on, so it must not be left waiting for a second question.
    answered = questions if task_list.turn.waiting else questions[:1]
    task_list.close_requests(answered, Decision(Result.ANSWERED, person.user, person.name, text))
    _overtake(task_list, Decision(Result.DENIED, person.user, person.name, text), now)
    return bool(waiting)


def overtakes(record: Record) -> bool:
    if record.kind is Kind.CHANGED:
        after = record.diffs[0].after
        takes_away = after.get("held_by") is not None or after.get("sign_off") or after.get("assignee")
        return bool(takes_away or record.facts.get("undo")) or after.get("status") == Status.COMPLETED
    return record.kind in (Kind.DELETED, Kind.WROTE)


def was_freed_unseen(task_list: TaskList) -> bool:
    """Whether a person let work go on while the agent was writing that it waits for them."""
    changes = (notice.record for notice in task_list.notices if notice.record and notice.record.kind is Kind.CHANGED)
    return any(_frees(task_list, record.diffs[0]) for record in changes) and graph.next_task(task_list) is not None


def was_taken_away(task_list: TaskList, task_id: int) -> bool:
    """Whether work that was delegated for this task must end."""
    task = task_list.tasks.get(task_id)
    return task is None or task.held_by is not None or task.skipped or task.is_assigned


def _frees(task_list: TaskList, diff: Diff) -> bool:
    task = task_list.tasks.get(diff.id)
    was_ticked = task is not None and task.assignee is not None and diff.after.get("status") == Status.COMPLETED
    return was_ticked or any(diff.before.get(field) for field in ("held_by", "sign_off", "failure", "assignee"))


def _carries_words(record: Record) -> bool:
    if record.kind is Kind.CHANGED:
        after = record.diffs[0].after
        return "subject" in after or bool(after.get("owner") and not after.get("assignee"))
    return record.kind is Kind.ADDED


def _overtake(task_list: TaskList, decision: Decision, now: float) -> None:
    task_list.interventions += 1
    task_list.close_requests([request for request in task_list.open_requests(now) if request.tool], decision)
    turn_state.go_on_if_answered(task_list, now)
