"""From a room's event to the intake."""

import asyncio
import re
from dataclasses import replace
from functools import partial
from urllib.parse import unquote

import nio

from taskcard.platform import ButtonlessIntake, IncomingMessage, Intake, Person, Sender
from taskcard_matrix import content, render
from taskcard_matrix.events import Event
from taskcard_matrix.rooms import is_direct
from taskcard_matrix.transport import MatrixTransport

_USER_IDS = re.compile(r"@[^\s:\"<>]{1,255}:[\w.-]{0,254}\w(?::[0-9]{1,5})?")


class Handlers:
    def __init__(self, intake: Intake, transport: MatrixTransport) -> None:
        self._intake, self._labels = intake, ButtonlessIntake(intake)
        self._client, self._rooms = transport.client, transport
        transport.hint = self._labels.hint

    def start(self, room: nio.MatrixRoom, event: Event) -> asyncio.Task[None] | None:
        """Returns the work, which is done once the event's effect is stored."""
        intake, relation = self._intake, event.content.relation
        if event.state_key is not None:
            if event.type == "m.room.power_levels" or event.is_membership(self._client.me, "join"):
                intake.rights_changed(room.room_id)
            is_newcomer = any(event.is_membership(event.state_key, each) for each in ("invite", "join"))
            return intake.start(intake.became_shared(room.room_id)) if is_newcomer and not is_direct(room) else None
        # Bots speak in notices, and must not answer each other. An edit is no new message.
        if event.sender == self._client.me or event.content.msgtype == "m.notice" or relation.rel_type == "m.replace":
            return None
        sender = self._rooms.sender(room, event.sender, event.thread)
        if relation.rel_type == "m.annotation":
            work = self._labels.reaction(sender, relation.event_id, relation.key, event.event_id)
        elif event.type == "m.room.encrypted" and "redacted_because" not in event.unsigned and not intake.guest:
            work = self._undecrypted(room, event, sender)
        elif event.type == "m.room.message" and event.content.msgtype:
            work = self._message(room, event, replace(sender, replied_to=event.replied_to))
        else:
            return None
        return intake.start(work, after=event.sender)

    async def _undecrypted(self, room: nio.MatrixRoom, event: Event, sender: Sender) -> None:
        """Among several people it may not have been for the bot, so each is told only now and then."""
        intake = self._intake
        if len(room.users) == 2 or (intake.is_allowed(sender) and intake.may_hint(f"{room.room_id} {sender.user}")):
            text = intake.words.say(
                "I could not decrypt that message. If it was for me, please send it again. "
                "If this goes on, let your client send to unverified sessions, or type /discardsession."
            )
            await intake.message(IncomingMessage(sender, "", event.event_id, event.event_id, "agent", unreadable=text))

    async def _message(self, room: nio.MatrixRoom, event: Event, sender: Sender) -> None:
        intake, me = self._intake, self._client.me
        intake.heard_from(sender.conversation or "")
        written, named = content.words_of(event.content), _named_in(event)
        text = _without_mention(written, me, room.user_name(me) or me).strip()
        is_addressed = len(room.users) == 2 or me in named
        # A reply mentions whom it answers, without naming them.
        people = [user for user in named if user != me and user in room.users]
        people = [user for user in people if not event.replied_to or user in text or room.users[user].name in text]
        sender = replace(sender, mentioned=tuple(Person(room.user_name(user) or user, user) for user in people))
        message = IncomingMessage(sender, text, event.event_id, event.event_id, is_addressed=is_addressed)
        lost = intake.words.say("the message that you replied to")
        extras = partial(content.extras_of, self._client, room, event, lost)
        await self._labels.message(message, extras, may_follow_up=bool(event.thread) and not named)


def _named_in(event: Event) -> list[str]:
    """Older clients only link to whom they mention and quote whom they answer, and people may type an id."""
    listed, html = event.content.mentions.get("user_ids"), unquote(event.content.formatted_body)
    linked = _USER_IDS.findall(html.rpartition("</mx-reply>")[2]) if render.LINK in html else []
    typed = _USER_IDS.findall(content.words_of(event.content))
    typed += re.findall(r"\A> (?:\* )?<(@[^\s>]+)>", event.content.body) if event.replied_to else []
    return list(dict.fromkeys(map(str, [*(listed if isinstance(listed, list) else []), *linked, *typed])))


def _without_mention(text: str, me: str, name: str) -> str:
    """Clients write a mention as the name, the id, or a Markdown link."""
    names = "|".join(map(re.escape, (me, name, me[1:].partition(":")[0])))
    return re.sub(rf"(?i)\A\s*\[?@?(?:{names})(?:\]\(\S+\))?(?:[:,]|(?=\s|$))", "", text)
