"""What each button asks for, and so who may press it."""

from dataclasses import replace

from taskcard.access.authorization import Right, right_to_update
from taskcard.tasks.changes import Update
from taskcard.tasks.model import Status, TaskList
from taskcard.views.actions import Action, Origin, Verb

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
_RIGHTS = {
    **dict.fromkeys([Verb.MANAGE, Verb.SHOW, Verb.TASK, Verb.FILTER, Verb.LOG], Right.LOOK),
    **dict.fromkeys([Verb.ADD, Verb.RENAME, Verb.OWNER, Verb.TAKE], Right.EDIT),
    Verb.HOLDS: Right.STEER,
    Verb.UNDO: Right.UNDO,
    Verb.CONTINUE: Right.TALK,
    Verb.STOP: Right.STOP,
    Verb.CLOSE: Right.CLOSE,
    Verb.SUBAGENT: Right.READ,
}


def right_for(action: Action, task_list: TaskList) -> Right:
    if action.verb in WANTED_STATE:
        right = right_to_update(task_list, replace(WANTED_STATE[action.verb], task_id=action.task))
    else:
        right = _RIGHTS.get(action.verb, Right.MANAGE)
    # It is answered with the panel. Only Hold… has a screen that shows no more than the card.
    opens_panel = action.place in (Origin.LIST, Origin.TASK) and action.verb not in (Verb.HOLDS, Verb.SUBAGENT)
    return right | Right.LOOK if opens_panel else right
