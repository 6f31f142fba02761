"""The filter's rule, for every surface."""

import re

from taskcard.tasks.model import Task, TaskList
from taskcard.text import folded

_NUMBER = re.compile(r"(#[0-9]+),?")


def matching(task_list: TaskList, query: str, *, in_descriptions: bool = True) -> list[Task]:
    """The tasks that have every word in their subject, owner or description, whatever the letter case or accents.

    A word may also be the task's number. No task has two, so of `#3 #7` either will do.
    """
    words = set(folded(query).split())
    numbers = {match[1] for word in words if (match := _NUMBER.fullmatch(word))}
    others = [word for word in words if not _NUMBER.fullmatch(word)]

    def matches(task: Task) -> bool:
        owner = f"@{task.owner}" if task.owner else ""
        text = folded(f"{task.subject} {owner} {task.description if in_descriptions else ''}")
        if numbers and numbers.isdisjoint([f"#{task.id}", *_NUMBER.findall(text)]):
            return False
        return all(word in text or word == str(task.id) for word in others)

    return [task for task in task_list.tasks.values() if not words or matches(task)]
