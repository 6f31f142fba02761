"""The buttons and the form of a request."""

from taskcard.access.authorization import Right
from taskcard.interactions import access
from taskcard.interactions.context import RequestContext
from taskcard.service import requests
from taskcard.service.edits import Editor
from taskcard.tasks.limits import description_text
from taskcard.tasks.model import TaskList
from taskcard.tasks.requests import Request, Result
from taskcard.views import requests as views
from taskcard.views.actions import Action, Origin, Verb
from taskcard.views.components import Toast, UiResponse

_RESULTS = {Verb.APPROVE: Result.APPROVED, Verb.GRANT: Result.GRANTED, Verb.DENY: Result.DENIED}


def is_about_request(action: Action) -> bool:
    # In a filtered panel a task's own Approve has a key too, and then it names the task.
    return not action.task and action.verb in (*_RESULTS, Verb.REVIEW, Verb.CHOOSE, Verb.ANSWER)


async def press(context: RequestContext, action: Action) -> UiResponse:
    task_list, request = await _open_request(context, action)
    words = context.platform.words
    match action.verb:
        case Verb.REVIEW:
            return views.review_screen(request, words, context.platform.room, action.page)
        case Verb.ANSWER if request.tool is None:
            return views.answer_form(request, words, action.data)
        case Verb.CHOOSE if 1 <= action.page <= len(request.options):
            return await _answer(context, task_list, action, Result.ANSWERED, request.options[action.page - 1])
        case verb if verb in _RESULTS:
            return await _answer(context, task_list, action, _RESULTS[verb])
    raise context.outdated()


async def submit(context: RequestContext, action: Action, text: str) -> UiResponse:
    if action.verb is not Verb.ANSWER:
        raise context.outdated()
    task_list, _ = await _open_request(context, action)
    answer = await _answer(context, task_list, action, Result.ANSWERED, description_text(text.strip(), "The answer"))
    return answer or Toast(context.platform.words.say("The agent has your answer."))


async def _open_request(context: RequestContext, action: Action) -> tuple[TaskList, Request]:
    lists = context.platform.lists
    task_list = await lists.read(action.list_id)
    if task_list is None or task_list.scope.platform != context.platform.name:
        raise context.outdated()
    request = requests.answerable(task_list, await requests.get(lists, action.key), context.sender.person, lists.now())
    # Whoever runs the bot has named an approver, who need not be allowed to use it otherwise.
    if request.approvers is None or context.sender.user == task_list.scope.user:
        await access.enter(context, task_list, Right.TALK)
    elif context.is_denied():
        context.admit()
    return task_list, request


async def _answer(
    context: RequestContext, task_list: TaskList, action: Action, result: Result, text: str = ""
) -> UiResponse:
    def edit(editor: Editor) -> UiResponse:
        editor.recognise()
        request = requests.answer(editor.change, action.key, editor.person, result, text)
        if action.place is Origin.CARD or request.decision is None:
            return None  # the request's own message shows it
        return views.closed_screen(request, request.decision, context.platform.words)

    return await context.change(task_list.id, edit)
