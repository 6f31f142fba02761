"""The answer to `taskcard init`'s code: a welcome, and a first card."""

import logging

from taskcard.access.pairing import Guess
from taskcard.interactions.context import Declined, NotAdmitted, RequestContext
from taskcard.service.edits import Editor
from taskcard.views.actions import Verb
from taskcard.views.components import Toast

log = logging.getLogger(__name__)


async def take_code(context: RequestContext, text: str) -> Toast | None:
    """None if the text is to be handled as usual, as all but the code is from someone who is admitted."""
    platform, say, now = context.platform, context.platform.words.say, context.platform.lists.now()
    if not (platform.allow and (pairing := platform.allow.pairing) and pairing.is_open(platform.name, now)):
        return None
    if context.is_denied():
        log.warning("%s:%s wrote to the bot, and TASKCARD_DENY shuts them out.", platform.name, context.sender.user)
        return None
    guess = pairing.guess(context.scope(), text, now)
    if guess is Guess.RIGHT:
        return await context.change(
            context.address(context.scope()), lambda editor: _welcome(context, editor), create=True
        )
    if guess is Guess.NONE or context.admission():
        return None
    if guess is Guess.TOO_MANY:
        raise NotAdmitted(say("That was too many tries. Wait a minute, and send the code again."))
    raise Declined(say("That is not the code. Send the one that taskcard init shows, and nothing else."))


def _welcome(context: RequestContext, editor: Editor) -> Toast:
    platform, say = context.platform, context.platform.words.say
    if not editor.task_list.has_open_work:  # a list that is in use has its card
        subjects = [
            say("Connect the bot"),
            say("Tick this task off with Done"),
            say("Add your own: {command} add Buy milk", command=platform.command),
        ]
        connected, *rest = (task.id for task in editor.add(subjects, ""))
        editor.set_state(Verb.DONE, [connected])
        editor.set_state(Verb.TAKE, rest)  # or the agent would set to work on them
    text = say("Welcome! You may now use this bot. {command} help lists the commands.", command=platform.command)
    if platform.turns:
        text += " " + say("Ask me for something that takes a few steps, and follow my plan on the card.")
    return Toast(text)
