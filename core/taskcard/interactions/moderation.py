"""Stop and Close, which a moderator may aim at anyone's list."""

from collections.abc import Callable

from taskcard.access.authorization import Right
from taskcard.interactions import access
from taskcard.interactions.context import Declined, RequestContext
from taskcard.service import queries, teams
from taskcard.service.edits import Editor
from taskcard.tasks.identity import Scope
from taskcard.tasks.refusal import Refusal
from taskcard.text import shorten, utf16_units
from taskcard.views import receipts
from taskcard.views.actions import Action, Verb
from taskcard.views.components import Button, Toast

_CHOICES = 4
_LABEL_UNITS = 40


def stop(context: RequestContext, editor: Editor) -> Toast:
    if not editor.stop():
        raise Declined(receipts.nothing_to_stop(context.platform.words))
    return Toast(receipts.stopped(editor.task_list, context.platform.words))


def close(context: RequestContext, editor: Editor) -> Toast:
    say = context.platform.words.say
    if not editor.task_list.shows_card:
        raise Declined(say("There is no card to close."))
    editor.close_card()
    if editor.task_list.run and not editor.task_list.run.is_live:
        return Toast(say("The card is closed."))
    return Toast(say("The card is closed until its user next writes or acts. The tasks are kept."))


async def command(verb: Verb, context: RequestContext, own: Scope) -> Toast:
    """It means the card that it replies to, or else the sender's list. A moderator is then offered the others."""
    lists, replied_to = context.platform.lists, context.sender.replied_to
    act: Callable[[RequestContext, Editor], Toast] = stop if verb is Verb.STOP else close
    right = Right.STOP if verb is Verb.STOP else Right.CLOSE
    if replied_to and (meant := await queries.list_shown_by(lists, own, replied_to)):
        inside = await access.enter(context, meant, right)
        return await inside.change(meant.id, lambda editor: act(inside, editor))
    try:
        inside, scope = await access.enter_at(context, own, right)
        return await inside.change(inside.address(scope), lambda editor: act(inside, editor))
    except (Declined, Refusal):
        if offer := await _offer_others(verb, context, own):
            return offer
        raise


async def _offer_others(verb: Verb, context: RequestContext, own: Scope) -> Toast | None:
    """Never without a tap: someone who meant their own agent must not stop another's."""
    others = await teams.neighbours(context.platform.lists, own)
    fitting = [o for o in others if (o.at_work if verb is Verb.STOP else o.has_open_work and not o.closed)]
    if not fitting or not await access.may_moderate(context, own.conversation):
        return None
    say = context.platform.words.say
    buttons = tuple(
        Button(shorten(each.name, _LABEL_UNITS, utf16_units), Action(verb, each.list_id).data)
        for each in fitting[:_CHOICES]
    )
    return Toast(
        say("Whose agent should stop?") if verb is Verb.STOP else say("Whose card should close?"), buttons=buttons
    )
