"""A request in a conversation that taskcard draws itself. Only its user reads there, and nothing has to be cut."""

from typing import NamedTuple

from taskcard.i18n import Words
from taskcard.tasks.model import TaskList
from taskcard.tasks.requests import Request, Result
from taskcard.views.actions import Verb, read_action
from taskcard.views.components import Button, PanelLimits
from taskcard.views.requests import outcome, request_message, review_screen
from taskcard.views.status import is_at_work

_UNLIMITED = PanelLimits(items=1, text_units=2**31)


class InlineRequest(NamedTuple):
    id: str
    created_at: float
    is_question: bool
    title: str
    text: str
    code: str  # the arguments, or options that are too long for their buttons
    buttons: tuple[Button, ...] = ()
    hint: str = ""  # what writing to the agent does, while it is open
    result: Result | None = None
    outcome: str = ""  # who decided what; it starts with an emoji


def inline_request(task_list: TaskList, request: Request, words: Words, now: float) -> InlineRequest:
    screen, is_question = review_screen(request, words, _UNLIMITED, 0), request.tool is None
    [item] = screen.items
    text, code = (item.text, item.detail) if is_question else (screen.lines[0], item.code)
    shown = InlineRequest(request.id, request.created_at, is_question, screen.title, text, code)
    if decision := request.decision_at(now):
        return shown._replace(result=decision.result, outcome=outcome(request, decision, words))
    if request.approvers is not None and task_list.scope.user.lower() not in map(str.lower, request.approvers):
        return shown._replace(text=request_message(task_list, request, words, now).text)
    # The message box takes the place of the form for an answer in words.
    buttons = tuple(
        b for row in screen.buttons for b in row if (a := read_action(b.data)) and a.verb is not Verb.ANSWER
    )
    if not is_question:
        hint = words.say("Writing to the agent instead denies it.")
        shown = shown._replace(text="\n".join(screen.lines))  # with what the buttons do
    else:
        hint = words.say("Or write your own answer below.") if buttons else words.say("Write your answer below.")
    return shown._replace(buttons=buttons, hint=hint)


def subagent_is_at_work(subagent: TaskList, root: TaskList | None, now: float) -> bool:
    """A sub-agent's requests are kept on the conversation's own list, so its own cannot tell that it waits."""
    return is_at_work(subagent, now) and not (root and root.open_requests(now))
