"""From a typed command to its handler: on which list, and where its answer can be shown."""

from dataclasses import replace
from typing import NamedTuple

from taskcard.interactions import access, commands, runs, screens
from taskcard.interactions.command_handlers import Command
from taskcard.interactions.commands import COMMANDS, NOT_FOR_RUNS, Syntax
from taskcard.interactions.context import Declined, PlatformContext, RequestContext
from taskcard.service import queries, teams
from taskcard.tasks.changes import existing
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import TaskList
from taskcard.text import folded, one_line, shorten, utf16_units
from taskcard.views.actions import Action, Verb
from taskcard.views.components import Button, PrivateLink, Toast, UiResponse
from taskcard.views.overview import choice_screen
from taskcard.views.parsing import split_verb

SUGGESTIONS = 25
SUGGESTION_UNITS = 100
_LISTS_CONSIDERED = 50
# There are more verbs than room. These have a button, or are named in the answer to their opposite.
_SUGGESTED_LAST = ("release", "retry", "skip", "unshare", "disconnect")


class Suggestion(NamedTuple):
    label: str
    text: str


async def run(
    context: RequestContext, scope: Scope, text: str, *, private: bool, beneath: bool = False, chosen: bool = False
) -> UiResponse:
    """`scope` is the sender's own. Without `private`, an answer that only the sender may see comes as a PrivateLink.

    With `beneath`, it may be about a list in one of the conversation's threads. With `chosen`, the list is settled.
    """
    platform, command = context.platform, commands.read_command(text)
    if not (command and COMMANDS[command.verb].is_open_to_moderators):
        context.admit()
    if command is None:
        raise Declined(_misread(platform, text))
    if not commands.is_offered(platform, command.verb):
        raise Declined(platform.words.say("That command is not available here."))
    spec = COMMANDS[command.verb]
    if not chosen and (meant := await _lists_meant(context, scope, command, beneath)):
        if len(meant) > 1:
            return await (_ask_which(context, meant, text) if private else _link_to_ask(context, scope, text, beneath))
        context = replace(context, run=meant[0].address if meant[0].run_key else None)
        scope = replace(scope, conversation=meant[0].scope.conversation)
    if spec.right is not None:
        context, scope = await access.enter_at(context, scope, spec.right)
    if private or not (spec.is_private or commands.opens_form(command)):
        return await spec.handler(context, scope, command)
    if spec.fits is not None and command.verb != "log":  # what needs no privacy to say is said at once
        task_list = await platform.lists.read(context.address(scope)) or TaskList("", scope)
        for task_id in command.ids.within(task_list):
            existing(task_list, task_id)
        if isinstance(notice := await screens.open_panel(context, task_list), Toast):
            return notice
    # A form has to be the first answer to a click, so its link is the form's own button.
    return await _link(context, scope, text, Verb.ADD if commands.opens_form(command) else Verb.ENTER)


async def run_stored(context: RequestContext, key: str) -> UiResponse:
    """A command that waited for a private place, or for the choice of a list."""
    context, scope, payload = await recall_command(context, key)
    beneath, chosen = bool(payload.get("beneath")), bool(payload.get("chosen"))
    return await run(context, scope, str(payload["command"]), private=True, beneath=beneath, chosen=chosen)


async def recall_command(context: RequestContext, key: str) -> tuple[RequestContext, Scope, dict[str, object]]:
    """The context is as it was in the conversation where the command was typed."""
    state = await context.recall(key, "command")
    if state is None:
        raise context.expired()
    is_direct = context.sender.is_direct and context.sender.conversation == state.scope.conversation
    groups = tuple(state.payload["groups"])
    there = replace(context.sender, conversation=state.scope.conversation, groups=groups, is_direct=is_direct)
    list_id, key = state.payload.get("run") or (None, "")
    context = replace(context, sender=there, run=Address(state.scope, (), list_id, key) if key else None)
    context.admit()
    return context, state.scope, state.payload


def suggestions(platform: PlatformContext, text: str, task_list: TaskList | None) -> list[Suggestion]:
    """Verbs while the first word is typed, and then the tasks that the verb applies to."""
    verb, rest = split_verb(text)
    if (spec := COMMANDS.get(verb)) and spec.syntax is Syntax.IDS:
        wanted = folded(rest.lstrip("#"))
        found = [
            Suggestion(f"{verb} {task.id} · {one_line(task.subject)}", f"{verb} {task.id}")
            for task in filter(spec.applies, task_list.tasks.values() if task_list else ())
            if (str(task.id).startswith(wanted) if wanted.isdigit() else wanted in folded(task.subject))
        ]
    else:
        usages = {} if rest else commands.usages(platform)
        found = [Suggestion(usage, name) for name, usage in usages.items() if name.startswith(verb)]
        if len(found) > SUGGESTIONS:
            found.sort(key=lambda each: each.text in _SUGGESTED_LAST)
    return [Suggestion(shorten(label, SUGGESTION_UNITS, utf16_units), text) for label, text in found[:SUGGESTIONS]]


async def _lists_meant(context: RequestContext, scope: Scope, command: Command, beneath: bool) -> list[TaskList]:
    """Those that the command fits best. One that shows a card comes before one that is finished."""
    lists, spec, for_runs = context.platform.lists, COMMANDS[command.verb], command.verb not in NOT_FOR_RUNS
    if for_runs and (replied_to := await runs.replied_to(context, scope)):
        return [replied_to]
    if spec.fits is None:
        return []
    if beneath:
        here = await queries.lists_beneath(lists, scope, _LISTS_CONSIDERED)
    elif here := await queries.runs_in(lists, scope) if for_runs else []:
        here += filter(None, [await lists.read(Address(await teams.scope_for(lists, scope)))])
    # A run that has ended leaves a card to close, and nothing to steer.
    usable = (e for e in here if e.run is None or (for_runs and (e.run.is_live or command.verb == "close")))
    found = [each for each in usable if spec.fits(each, lists.now())]
    with_tasks = [each for each in found if command.ids.typed <= each.tasks.keys()]
    applying = [each for each in with_tasks if all(spec.applies(each.tasks[i]) for i in command.ids.typed)]
    fitting = applying or with_tasks or found[:1]
    return [each for each in fitting if each.has_open_work or each.in_turn(lists.now())] or fitting


async def _ask_which(context: RequestContext, task_lists: list[TaskList], text: str) -> UiResponse:
    platform = context.platform
    shown = task_lists[: platform.room.items]
    choices = [(each, await _remember_chosen(context, each.address, text)) for each in shown]
    return choice_screen(choices, platform.words, platform.room, platform.lists.now())


async def _remember_chosen(context: RequestContext, address: Address, text: str) -> str:
    run = (address.root_id, address.run)
    return await context.remember(address.scope, command=text, groups=context.sender.groups, chosen=True, run=run)


async def _link(context: RequestContext, scope: Scope, text: str, verb: Verb) -> PrivateLink:
    say, key = context.platform.words.say, await _remember_chosen(context, context.address(scope), text)
    return PrivateLink(say("This is for you alone."), Button(say("Open"), Action(verb, key=key).data, "primary"))


async def _link_to_ask(context: RequestContext, scope: Scope, text: str, beneath: bool) -> PrivateLink:
    say = context.platform.words.say
    key = await context.remember(scope, command=text, groups=context.sender.groups, beneath=beneath)
    question = say("That fits several of your lists here, so nothing has changed yet. Which do you mean?")
    return PrivateLink(question, Button(say("Open"), Action(Verb.ENTER, key=key).data, "primary"))


def _misread(platform: PlatformContext, text: str) -> str:
    say, spec = platform.words.say, COMMANDS.get(split_verb(text)[0])
    if spec and spec.usage:
        usage = spec.usage(platform.words)
        return say("Nothing changed. Write it like this: {command} {usage}", command=platform.command, usage=usage)
    return say("That is not a command. {command} help shows them all.", command=platform.command)
