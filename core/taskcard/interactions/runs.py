"""Which of a person's runs their words are for."""

from taskcard.interactions.context import Declined, RequestContext
from taskcard.service import queries
from taskcard.service import runs as service
from taskcard.service.edits import Editor
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import TaskList
from taskcard.views.actions import Action, Verb
from taskcard.views.components import Button, Toast
from taskcard.views.runs import title_of

_CHOICES = 4
_LABEL_UNITS = 36


async def replied_to(context: RequestContext, own: Scope) -> TaskList | None:
    """The sender's run whose card they answer."""
    message_id = context.sender.replied_to
    found = await queries.list_shown_by(context.platform.lists, own, message_id) if message_id else None
    return found if found and found.run_key and found.scope.user == own.user else None


async def readers(context: RequestContext, own: Scope) -> list[TaskList]:
    """The runs that a message may be for."""
    if meant := await replied_to(context, own):
        return [meant]
    here = [] if own.is_local else await queries.runs_in(context.platform.lists, own)
    return [each for each in here if each.run and each.run.is_live and each.run.is_agent]


async def ask_which(context: RequestContext, candidates: list[TaskList], said: str, quotes: str) -> Toast:
    """The message waits, and is delivered by the button."""
    key = await context.remember(context.scope(), said=said, quotes=quotes)
    oldest_first = sorted(candidates[:_CHOICES], key=lambda each: each.run.started_at if each.run else 0)
    buttons = tuple(
        Button(f"{number}. {title_of(each, _LABEL_UNITS)}", Action(Verb.TELL, each.id, key=key).data)
        for number, each in enumerate(oldest_first, 1)
    )
    say = context.platform.words.say
    question = say("Several of your agents are running here, so this is not delivered yet. Which is it for?")
    return Toast(question, buttons=buttons)


async def tell(context: RequestContext, action: Action) -> Toast:
    state, say = await context.recall(action.key, "said"), context.platform.words.say
    if state is None:
        raise context.expired()

    def edit(editor: Editor) -> Toast:
        check_reads(context, editor)
        if not editor.wrote(state.payload["said"]):
            editor.tell_outside_agent(state.payload["said"], state.payload["quotes"])
        return Toast(say("Sent to {run}.", run=title_of(editor.task_list)))

    return await context.change(action.list_id, edit)


def check_reads(context: RequestContext, editor: Editor) -> None:
    """Raises where a message would wait for an agent that will never come for it."""
    task_list, say = editor.task_list, context.platform.words.say
    if run := task_list.run:
        if not (run.is_live and run.is_agent):
            raise Declined(say("{run} does not read messages, so this was not delivered.", run=title_of(task_list)))
    elif (
        task_list.is_connected(editor.change.now)
        and task_list.turn.heard_at is None
        and service.has_had_runs(editor.change)
    ):
        raise Declined(
            say(
                "None of your agents is running here, so this was not delivered. Start one with taskcard run, "
                "or use {command} disconnect to talk to the built-in agent.",
                command=context.platform.command,
            )
        )
