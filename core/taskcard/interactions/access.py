"""Letting a sender in to a list: as its user, a teammate, an assignee or a moderator."""

from dataclasses import replace

from taskcard.access.authorization import MODERATOR, NOTHING, Right, authorize, not_yours, rights_of
from taskcard.interactions.context import RequestContext
from taskcard.service import teams
from taskcard.tasks import people
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import TaskList


async def enter(context: RequestContext, task_list: TaskList, right: Right, task_id: int = 0) -> RequestContext:
    """Raises unless the sender has this right there. The transaction that changes the list checks it again."""
    lists, sender = context.platform.lists, context.sender
    if sender.user == task_list.scope.user:
        authorize(task_list, sender.person, right)
        root = await lists.read(task_list.root_id) if task_list.root_id else task_list
        context = replace(context, known_groups=root.groups if root else ())
        context.admit()
        return context
    member, is_here = people.find(task_list, sender.user), people.is_in(task_list, sender.conversation)
    quiet = lists.now() - (member.seen_at if member else 0)
    context = replace(context, known_groups=member.groups if member else ())
    offered = rights_of(task_list, sender.person, task_id) if is_here or quiet < people.PRESENT_SECONDS else NOTHING
    rights = offered if context.admission() else NOTHING
    # A panel has to know, even for a teammate, in order to offer Close.
    could_matter = Right.LOOK in right or (right in MODERATOR and right not in rights)
    moderates = could_matter and not task_list.subagent and await may_moderate(context, task_list.scope.conversation)
    context = replace(context, rights=rights | MODERATOR if moderates else rights, moderates=moderates)
    if right not in context.rights:
        if right in offered:
            context.admit()
        raise not_yours(task_list)
    if rights and is_here and quiet >= people.SEEN_RESOLUTION_SECONDS:  # the panel's clicks may not say where they are
        await lists.change(task_list.id, lambda change: context.editor(change).recognise())
    return context


async def enter_at(context: RequestContext, own: Scope, right: Right) -> tuple[RequestContext, Scope]:
    """For a command or a message: the list that it reaches in that conversation, which may be the team's."""
    context.admit()
    lists = context.platform.lists
    scope = own if context.run else await teams.scope_for(lists, own)
    if scope == own or (task_list := await lists.read(Address(scope))) is None:
        return context, own
    if context.platform.allow and context.platform.allow.denies(scope, task_list.groups):
        await lists.change(task_list.id, teams.disband)  # its user can no longer end it, or approve anything
        return context, own
    return await enter(context, task_list, right), scope


async def may_moderate(context: RequestContext, conversation: str) -> bool:
    """The platform's word is enough, without an entry in the allow list."""
    moderates = context.sender.moderates
    return moderates is not None and not context.is_denied() and await moderates(conversation)
