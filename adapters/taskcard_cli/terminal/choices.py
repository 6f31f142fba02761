"""The questions that the chat asks in a small window."""

from taskcard.i18n import Words
from taskcard.service.transcripts import Conversation, Standing
from taskcard.tasks import graph, people
from taskcard.tasks.model import Task, TaskList
from taskcard.views import card
from taskcard.views.components import Button, Screen
from taskcard_cli.terminal import text
from taskcard_cli.terminal.dialogs import Choice


def waiting_tasks(task_list: TaskList) -> list[Task]:
    found = [*graph.waiting_for_user(task_list), *people.ready_for(task_list, task_list.scope.user)]
    return list({task.id: task for task in found}.values())


def decision(task_list: TaskList, words: Words) -> Choice[Button | None]:
    options = [
        (text.literal(button.label) + text.literal(f"  {task.subject}", "$text-muted"), button)
        for task in waiting_tasks(task_list)
        for button in card.task_actions(task_list, task, words)
    ]
    return Choice(words.say("Tasks"), [(text.literal(words.say("Not now")), None), *options])


def conversation(found: list[Conversation], words: Words) -> Choice[str]:
    marks = {
        Standing.WAITS: text.literal(words.say("waits for you") + "  ", "bold $text-warning"),
        Standing.RUNS: text.literal(words.say("running") + "  ", "$text-primary"),
        Standing.IDLE: text.literal(""),
    }
    options = [
        (text.literal(f"{text.local_time(at):%Y-%m-%d %H:%M}  ") + marks[standing] + text.literal(title or key), key)
        for key, title, at, standing in found
    ]
    return Choice(words.say("Conversations"), options)


def confirmation(question: Screen) -> Choice[Button | None]:
    """Cancel comes first, so that Enter twice is safe."""
    [[confirm, cancel]] = question.buttons
    lines = [*map(text.literal, question.lines), *(text.with_icon(item.text) for item in question.items)]
    options = [(text.literal(cancel.label), None), (text.literal(confirm.label, "$text-error"), confirm)]
    return Choice(question.title, options, lines)


def one_of_all_lists(overview: Screen) -> Choice[Button]:
    """Answers with a list's own button, or with one that turns the page."""
    options = [
        (text.literal(item.text) + "\n   " + text.with_icon(item.detail), button)
        for item in overview.items
        for button in item.buttons
    ]
    options += [(text.literal(button.label), button) for row in overview.buttons for button in row]
    return Choice(overview.title, options, list(map(text.literal, overview.lines)))
