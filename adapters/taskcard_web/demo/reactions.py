"""What the demo's agent says about a person's change to a task."""

import re
from typing import Any

from taskcard.i18n import Words

Task = dict[str, Any]  # as TaskList gives it


def reaction(before: Task | None, after: Task | None, words: Words) -> str | None:
    say, task = words.say, named(after or before or {})
    if before is None:
        return say("You added {task}. I will get to it.", task=task)
    if after is None:  # completed tasks also go by themselves, in time
        return say("You deleted {task}, so I am dropping it.", task=task) if is_open(before) else None
    if after.get("held") and not before.get("held"):
        return say("You put {task} on hold, so I will leave it alone.", task=task)
    if after.get("skipped") and not before.get("skipped"):
        return say("You skipped {task}, so I am going on without it.", task=task)
    if is_open(before) and not is_open(after):
        return say("You marked {task} as done. Thank you!", task=task)
    if before.get("held") and not after.get("held"):
        return say("You released {task}, so it is back in my plan.", task=task)
    if before.get("failure") and not after.get("failure"):
        return say("You asked me to try {task} again.", task=task)
    if any(before[field] != after[field] for field in ("subject", "status")):
        return say("You changed {task}. Noted.", task=task)
    return None


def is_open(task: Task) -> bool:
    return bool(task["status"] != "completed")


def named(task: Task) -> str:
    return f"#{task['id']} ({literal(task['subject'])})"


def literal(text: str) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
