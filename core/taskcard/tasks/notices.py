"""What people changed or wrote, kept until the model has answered a request that carried it."""

from taskcard.tasks.model import TaskList
from taskcard.tasks.records import Kind, Notice, Record

CHANGES_KEPT = 30


def record(task_list: TaskList, new: Record) -> None:
    """Note what this transaction did. The agent is to hear of it if a person did it."""
    task_list.records.append(new)
    if new.user is None:
        return
    notices = [*task_list.notices, Notice(new if new.kind is Kind.WROTE else new.brief())]
    changes = [index for index, notice in enumerate(notices) if notice.record and not notice.is_message]
    if len(changes) > CHANGES_KEPT:
        oldest = notices.pop(changes[0])
        counted = [n for n in notices if n.record is None and n.handed == oldest.handed]
        overflow = Notice(None, 1 + sum(n.weight for n in counted), oldest.handed)
        notices = [overflow, *(n for n in notices if n not in counted)]
    task_list.notices = tuple(notices)


def mark_seen(task_list: TaskList) -> None:
    task_list.notices = tuple(notice for notice in task_list.notices if not notice.handed)


def drop_messages(task_list: TaskList) -> int:
    """Whom they were for is gone, and they must never reach another. Returns how many."""
    before = len(task_list.notices)
    task_list.notices = tuple(notice for notice in task_list.notices if not notice.is_message)
    return before - len(task_list.notices)


def take_back(task_list: TaskList) -> None:
    """The request that carried them got no answer, so they are to be told again."""
    task_list.notices = tuple(notice._replace(handed=False) for notice in task_list.notices)
