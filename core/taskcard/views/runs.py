"""What people are told about a run."""

from taskcard.i18n import Words
from taskcard.tasks.model import TaskList
from taskcard.tasks.runs import Run, RunState
from taskcard.text import drawn, one_line, shorten, utf16_units
from taskcard.views.components import Line, Mention, TextMessage
from taskcard.views.receipts import named

_TITLE_UNITS = 80


def state_line(run: Run, words: Words) -> Line | None:
    """For the card. An agent that is live says what it is doing in the small print, as any other does."""
    if run.is_live:
        return None if run.is_agent else Line.since("⚙️ " + words.say("Running, started"), run.started_at)
    return Line(_outcome(run, words, words.say("The run")))


def ending(task_list: TaskList, words: Words) -> TextMessage:
    """Only what went wrong mentions anyone."""
    assert task_list.run
    text = _outcome(task_list.run, words, title_of(task_list))
    if task_list.run.state not in (RunState.FAILED, RunState.LOST):
        return TextMessage(text)
    if failed := [task for task in task_list.tasks.values() if task.failure is not None]:
        text += " " + words.say("Failed: {ids}.", ids=named(failed))
    return TextMessage(text, (Mention(task_list.scope.user, drawn(task_list.user_name)),))


def undelivered(task_list: TaskList, count: int, words: Words) -> TextMessage:
    text = words.plural(
        "Your agent is gone, and {n} message to it was not delivered. No other agent will get it.",
        "Your agent is gone, and {n} messages to it were not delivered. No other agent will get them.",
        count,
    )
    return TextMessage(text, (Mention(task_list.scope.user, drawn(task_list.user_name)),))


def failure_text(outcome: str, exit_code: int, words: Words) -> str | None:
    """Of a step. It never holds the command or its output."""
    if outcome == "exited":
        return words.say("exit code {code}", code=exit_code) if exit_code else None
    return words.say("not run: nobody decided in time") if outcome == "timed out" else words.say("not run: interrupted")


def title_of(task_list: TaskList, units: int = _TITLE_UNITS) -> str:
    return shorten(one_line(task_list.title or (task_list.run.title if task_list.run else "")), units, utf16_units)


def _outcome(run: Run, words: Words, name: str) -> str:
    if run.state is RunState.STOPPED and run.exit_code is None:
        return words.say("⏹️ {run}: disconnected. It may still be running on its machine.", run=name)
    return {
        RunState.SUCCEEDED: words.say("✅ {run}: finished.", run=name),
        RunState.FAILED: words.say("❌ {run}: failed with exit code {code}.", run=name, code=run.exit_code),
        RunState.STOPPED: words.say("⏹️ {run}: stopped.", run=name),
        RunState.LOST: words.say("⚠️ {run}: gone without a word. Nobody knows how it ended.", run=name),
    }[run.state]
