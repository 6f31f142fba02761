"""The commands and the button that share a list, and that give its tasks to people."""

from taskcard.access.authorization import Right
from taskcard.interactions.command_handlers import Command
from taskcard.interactions.context import Declined, RequestContext
from taskcard.service import replies, teams
from taskcard.service.edits import Editor
from taskcard.tasks import people
from taskcard.tasks.identity import Address, Person, Scope
from taskcard.views import receipts
from taskcard.views import teams as views
from taskcard.views.components import Toast
from taskcard.views.status import short_name

_NOBODY = ("-", "nobody", "nikdo")
_ME = ("me", "já")


async def share(context: RequestContext, scope: Scope, _: Command) -> Toast:
    say, command = context.platform.words.say, context.platform.command

    def edit(editor: Editor) -> Toast:
        if editor.task_list.team:
            raise Declined(_is_team_already(context))
        editor.share(True)
        return Toast(
            say(
                "Shared. Others here can now use Done, Hold and Release on your card. {command} unshare ends it.",
                command=command,
            )
        )

    return await context.change(Address(scope), edit, create=True)


async def unshare(context: RequestContext, scope: Scope, _: Command) -> Toast:
    words = context.platform.words

    def edit(editor: Editor) -> Toast:
        if editor.task_list.team:
            replies.add_message(editor.change, views.ended(editor.task_list, words))
        editor.share(False)
        return Toast(words.say("Only you can use your card now."))

    return await context.change(Address(scope), edit)


async def propose(context: RequestContext, scope: Scope, _: Command) -> Toast:
    platform = context.platform

    def edit(editor: Editor) -> Toast:
        editor.require(Right.MANAGE)
        if editor.task_list.is_direct:
            raise Declined(platform.words.say("Nobody else is in this chat. A team list needs a channel or a group."))
        if editor.task_list.team:
            raise Declined(_is_team_already(context))
        teams.check_free(editor.change)
        return views.proposal(editor.task_list, platform.words, platform.command)

    return await context.change(Address(scope), edit, create=True)


def confirm(context: RequestContext, editor: Editor) -> None:
    """Everyone is told, since it changes where their words go."""
    if not teams.make(editor):
        raise Declined(_is_team_already(context))
    replies.add_message(
        editor.change, views.announcement(editor.task_list, context.platform.words, context.platform.command)
    )


async def set_apart(apart: bool, context: RequestContext, own: Scope, _: Command) -> Toast:
    say, command = context.platform.words.say, context.platform.command
    team = await teams.team_in(context.platform.lists, own)
    if team is None:
        raise Declined(say("This conversation has no team list. {command} team makes yours one.", command=command))
    if team.user == own.user:
        raise Declined(_is_team_already(context))

    def edit(editor: Editor) -> Toast:
        teams.set_apart(editor, apart)
        if apart:
            return Toast(say("You are on your own list here. {command} join brings you back.", command=command))
        return Toast(say("You are on the team list from {name}.", name=short_name(team.name)))

    return await context.change(team.list_id, edit)


async def assign(context: RequestContext, scope: Scope, command: Command) -> Toast:
    words = context.platform.words

    def edit(editor: Editor) -> Toast:
        person = _meant(context, editor, command.text.strip())
        tasks = editor.assign(command.ids.all, person)
        name = short_name(person.name) if person else words.say("nobody")
        text = words.say("Owner of {ids}: {name}.", ids=receipts.named(tasks), name=name)
        return receipts.undoable(text, editor.task_list, words)

    return await context.change(context.address(scope), edit)


def _meant(context: RequestContext, editor: Editor, name: str) -> Person | None:
    editor.require(Right.EDIT)
    if len(context.sender.mentioned) == 1:
        return context.sender.mentioned[0]
    if member := people.named(editor.task_list, name):
        return Person(member.name, member.user)
    if name.lower() in (*_NOBODY, *_ME):
        return editor.actor if name.lower() in _ME else None
    raise Declined(
        context.platform.words.say(
            "I cannot tell who {name} is. Mention one person, or name someone who has written or pressed here.",
            name=short_name(name),
        )
    )


def _is_team_already(context: RequestContext) -> str:
    say, command = context.platform.words.say, context.platform.command
    return say("Your list is the team's here. {command} unshare ends that.", command=command)
