"""The way in from a `Buttonless` platform: labels become presses, and what is private goes to a direct chat."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from taskcard.delivery.errors import PlatformError
from taskcard.delivery.transport import Call
from taskcard.errors import StoreUnavailable
from taskcard.interactions.context import ChatReply, Sender
from taskcard.interactions.extras import Extras
from taskcard.platform.events import IncomingMessage
from taskcard.platform.intake import Intake
from taskcard.platform.outage import until_store_answers
from taskcard.platform.responses import as_presser, is_refusal
from taskcard.store.labels import Label, Offer
from taskcard.views.actions import read_action
from taskcard.views.components import Form, PrivateLink, Screen, Toast, UiResponse
from taskcard.views.errors import store_is_away
from taskcard.views.labels import CANCEL, EMPTY_ANSWER, form_screen, is_typed_as
from taskcard.views.parsing import split_verb

log = logging.getLogger(__name__)

PRESS = "press"
# After that a message is more likely meant for the agent, and only a reply answers the form.
FORM_OPEN_SECONDS = 600
_MOST_SPENT = 20


class ButtonlessIntake:
    def __init__(self, intake: Intake) -> None:
        assert intake.labelled, "its transport is Buttonless"
        self._intake, self._labelled, self._words = intake, intake.labelled, intake.words
        typed = f"{intake.command_name} {PRESS}"
        # For the adapter to draw beside a message's labels.
        self.hint = self._words.say("React or reply with a label, or type {command} LABEL.", command=typed)
        intake.help_note = self._words.say("{command} Next: do what a label beneath a message says", command=typed)

    async def message(
        self, message: IncomingMessage, read_extras: Callable[[], Awaitable[Extras]], *, may_follow_up: bool
    ) -> None:
        """Any message in the chat: one that is not addressed to the bot can be a command, or a reply with a label.

        With `may_follow_up`, as in a thread, it needs no mention if its sender already talks to the agent there.
        """
        intake, sender = self._intake, message.sender
        word, rest = [*message.text.split(maxsplit=1), "", ""][:2]
        if word.lower().rstrip(":") == intake.command_name.lower():
            message = replace(message, text=rest, meant_for="command", is_addressed=True)
        elif intake.guest:
            message = replace(message, is_addressed=False)
        elif may_follow_up and not message.is_addressed and intake.is_allowed(sender):
            follows_up: bool = await until_store_answers(intake.talks_to_agent, sender.user, sender.conversation or "")
            message = replace(message, is_addressed=follows_up)
        if message.is_addressed and intake.is_allowed(sender):
            message = replace(message, extras=await read_extras())
        try:
            if await self._is_taken_as_label_or_answer(message):
                return
        except StoreUnavailable:
            if message.is_addressed:
                self._answer(sender, store_is_away(self._words), message.message_id)
            return
        may_answer = sender.replied_to or not sender.mentioned
        if message.is_addressed or (may_answer and await intake.awaits_answer(sender.user, sender.conversation or "")):
            self._answer(sender, await intake.message(replace(message, private=True)), message.message_id)

    async def reaction(self, sender: Sender, message_id: str, reaction: str, reaction_id: str) -> None:
        """`sender.conversation` is the chat, as a reaction does not say which thread it is in."""
        offer: Offer | None = await until_store_answers(self._offer_in, sender, message_id)
        label = _first([*offer.labels, *offer.former], lambda each: each.reaction == reaction) if offer else None
        if offer is None or label is None:
            return
        sender = replace(sender, conversation=offer.conversation)
        answer, action = await self._press(sender, offer, label, reaction_id), read_action(label.data)
        if is_refusal(answer):
            await self._refuse(sender, answer, message_id, reaction_id)
        elif not (isinstance(answer, Toast) and action and action.task):  # the card shows what became of a task
            self._answer(sender, answer, message_id, reaction_id)
        if self._intake.is_allowed(sender) and not offer.is_screen:
            with suppress(StoreUnavailable):
                await self._labelled.amend(message_id, partial(_spend, reaction_id))

    async def _is_taken_as_label_or_answer(self, message: IncomingMessage) -> bool:
        sender, text, is_command = message.sender, message.text.strip(), message.meant_for == "command"
        replied = await self._offer_in(sender, sender.replied_to) if sender.replied_to else None
        verb, rest = split_verb(text)
        if is_command and verb == PRESS:
            await self._press_typed(message, rest, [replied] if replied else await self._recent(sender))
            return True
        form = await self._open_form(sender)
        if is_command:
            await self._close(form)
            return False
        if message.extras.files or message.unreadable or not text:
            return False
        offer = replied or form
        if offer and _typed(offer, text):
            await self._press_typed(message, text, [offer])
        elif offer and offer.form:
            await self._submit(message, offer, "" if text == EMPTY_ANSWER else message.text)
        else:
            return False
        return True

    async def _press_typed(self, message: IncomingMessage, text: str, offers: Sequence[Offer]) -> None:
        """`offers` are those that may be meant, the newest first. A guess could approve the wrong thing."""
        sender, say = message.sender, self._words.say
        found = [(each, label) for each in offers if (label := _typed(each, text, former=len(offers) == 1))]
        if found and found[0][0].is_screen:
            found = found[:1]
        answer: UiResponse
        if len({label.data for _, label in found}) == 1:
            reply = ChatReply(sender.conversation or "", message.message_id)
            there = replace(sender, conversation=found[0][0].conversation)
            answer = await self._press(there, *found[0], message.event_id, reply)
        elif not self._intake.is_allowed(sender):
            answer = None
        elif found:
            answer = Toast(say("Several messages have that label. Reply to the one that you mean."), refused=True)
        else:
            answer = Toast(say("No message here has that label, so nothing changed."), refused=True)
        self._answer(sender, answer, message.message_id)

    async def _press(
        self, sender: Sender, offer: Offer, label: Label, event_id: str, reply: ChatReply | None = None
    ) -> UiResponse:
        with suppress(StoreUnavailable):  # the press meets the same fault, and tells of it
            await self._close(await self._open_form(sender))
        if label.data == CANCEL:
            return Toast(self._words.say("Cancelled."))
        carried = [each.data for each in offer.labels]
        presser = as_presser(sender, label.data)
        return await self._intake.press(
            presser, label.data, event_id=event_id, message_id=offer.message_id, carried=carried, reply=reply
        )

    async def _submit(self, message: IncomingMessage, form: Offer, text: str) -> None:
        sender = message.sender
        answer = await self._intake.submit(
            replace(sender, conversation=None), form.form, text, event_id=message.event_id
        )
        if not is_refusal(answer):  # else they can simply write again
            with suppress(StoreUnavailable):
                await self._close(form)
        self._answer(sender, answer, message.message_id)

    async def _recent(self, sender: Sender) -> list[Offer]:
        """Of the screens only the newest, as it stands in place of the others."""
        offers = await self._labelled.recent(sender.conversation or "")
        screen = next((each for each in offers if each.is_screen), None)
        return [each for each in offers if each is screen or not each.is_screen]

    async def _offer_in(self, sender: Sender, message_id: str) -> Offer | None:
        offer, chat = await self._labelled.offer_of(message_id), (sender.conversation or "").partition("/")[0]
        return offer if offer and offer.conversation.partition("/")[0] == chat else None

    async def _open_form(self, sender: Sender) -> Offer | None:
        since = self._intake.now() - FORM_OPEN_SECONDS
        offers = await self._recent(sender) if sender.is_direct else []
        # A question that came since is what their next words would answer.
        latest = next((each for each in offers if each.labels), None)
        return latest if latest and latest.form_is_open and latest.posted_at > since else None

    async def _close(self, form: Offer | None) -> None:
        if form:
            await self._labelled.amend(form.message_id, lambda offer: setattr(offer, "form_is_open", False))

    async def _refuse(self, sender: Sender, refusal: Toast, message_id: str, reaction_id: str) -> None:
        """It is worth no new chat. Anyone can react, so a stranger, or anyone in public, is told only now and then."""
        intake, conversation = self._intake, sender.conversation or ""
        direct = conversation if sender.is_direct else await self._labelled.direct_chat(sender.user)
        if (direct and intake.is_allowed(sender)) or intake.may_hint(f"reaction of {sender.user}"):
            reply_to = message_id if direct in (None, conversation) else ""
            refusal = refusal if direct else replace(refusal, text=f"{sender.name}: {refusal.text}")
            intake.tell(sender.user, direct or conversation, refusal, reply_to=reply_to, about=reaction_id)

    def _answer(self, sender: Sender, answer: UiResponse, message_id: str, reaction_id: str = "") -> None:
        conversation = sender.conversation or ""
        if isinstance(answer, Toast | PrivateLink):
            self._intake.tell(sender.user, conversation, answer, reply_to=message_id, about=reaction_id)
        elif answer:
            show = partial(self._show, sender, answer, message_id, reaction_id)
            self._intake.queue_reply(sender.user, "direct chat", show)

    async def _show(self, sender: Sender, answer: Screen | Form, message_id: str, reaction_id: str) -> None:
        intake, labelled, here, say = self._intake, self._labelled, sender.conversation or "", self._words.say
        screen, form = (form_screen(answer, self._words), answer.data) if isinstance(answer, Form) else (answer, "")
        try:
            known = here if sender.is_direct else await labelled.direct_chat(sender.user)
            direct = known or await intake.spend(Call.POST, here, partial(labelled.open_direct_chat, sender.user))
            await intake.spend(Call.POST, direct, partial(labelled.send_screen, direct, screen, form))
        except PlatformError as error:
            log.warning("A private answer was not sent: %s", error)
            note = say("That is for you alone, and I could not send it to you in a direct chat. Please try again.")
        else:
            if known and (sender.is_direct or reaction_id):
                return
            note = say("{name}, I have answered in a direct chat.", name=sender.name)
        self._answer(sender, Toast(note), message_id, reaction_id)


def _first(labels: Sequence[Label], matches: Callable[[Label], bool]) -> Label | None:
    return next(filter(matches, labels), None)


def _typed(offer: Offer, text: str, *, former: bool = True) -> Label | None:
    """An option is taken by its exact text first, since two may differ in nothing but a sign."""
    labels = [*offer.labels, *(offer.former if former else ())]
    if exact := _first(labels, lambda each: text in (each.text, each.reaction, f"{each.reaction} {each.text}")):
        return exact
    alike = [each for each in labels if is_typed_as(each.text, text)]
    return alike[0] if len(alike) == 1 else None


def _spend(reaction_id: str, offer: Offer) -> None:
    offer.spent = list(dict.fromkeys([*offer.spent, reaction_id]))[-_MOST_SPENT:]
