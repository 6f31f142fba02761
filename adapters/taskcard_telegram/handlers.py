"""From an update to the intake, and from its answer to the right place in Telegram."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial

from telegram import CallbackQuery, Chat, ChatMember, Message, Update, User

from taskcard.platform import (
    Action,
    Button,
    Call,
    ChatReply,
    Expect,
    Extras,
    Form,
    IncomingMessage,
    Intake,
    MessageGone,
    PrivateLink,
    Screen,
    Sender,
    Toast,
    UiResponse,
    Uneditable,
    Verb,
    as_presser,
    expects,
    is_refusal,
    opens_something,
    read_action,
)
from taskcard_telegram import addresses, extras, incoming, render
from taskcard_telegram.errors import translated
from taskcard_telegram.incoming import FormAnswer, Link, Press, Request, Text, Written
from taskcard_telegram.parts import Joined, Part, Parts, Series
from taskcard_telegram.transport import TelegramTransport

_BANNER_CHARACTERS = 50  # a longer banner fades before it is read
_NOTHING = Extras()


class Handlers:
    """An update is handled once its effect is stored. What is said in reply follows in the background."""

    def __init__(self, intake: Intake, transport: TelegramTransport, *, waits_for_parts: bool = False) -> None:
        self._parts = Parts(waits=waits_for_parts)
        self._intake = intake
        self._transport = transport
        self._me, self._name = transport.bot.bot, transport.bot.username
        if intake.has_agent:
            intake.help_note = intake.words.say(
                "Tell me what to do, and follow my plan on a pinned card. In a group, use /ask."
            )

    def request_in(self, update: Update) -> Request | None:
        return incoming.read_request(update, self._me, self._intake.command_word, guest=self._intake.guest)

    async def take(self, updates: list[Update]) -> dict[int, asyncio.Task[None]]:
        """Returns the work that was begun, by update id. Raises StoreUnavailable if they must be delivered again."""
        # Changes first, so that a message in a new supergroup already finds the old group's lists.
        for update in updates:
            await self.note_change(update)
        return {each.update_id: work for each in updates if (work := self._begin(each))}

    async def note_change(self, update: Update) -> None:
        """What happened to the chat itself, if anything did."""
        intake, member, message = self._intake, update.my_chat_member, update.message
        if member and member.new_chat_member.status not in (ChatMember.LEFT, ChatMember.BANNED):
            intake.rights_changed(str(member.chat.id))  # the bot was added, unblocked or given other rights
        if message is None:
            return
        if message.migrate_to_chat_id:
            await intake.moved(str(message.chat.id), str(message.migrate_to_chat_id))
        elif message.migrate_from_chat_id:
            await intake.moved(str(message.migrate_from_chat_id), str(message.chat.id))
        elif message.forum_topic_reopened or message.general_forum_topic_unhidden:
            intake.heard_from(addresses.key_of(message))
        elif message.from_user == self._me and render.is_card(message.pinned_message):
            intake.tidy(addresses.key_of(message), str(message.id))

    def start(self, update: Update, request: Request) -> asyncio.Task[None]:
        event_id, user = self._event_id(update), update.effective_user
        assert user, "every request has one"
        self._parts.end(user.id)
        if isinstance(request, Press):
            return self._intake.start(self._press(request, event_id), after=str(user.id))
        return self._intake.start(self._written(request, user, event_id), after=str(user.id))

    def _event_id(self, update: Update) -> str:
        return f"{self._me.id}:{update.update_id}"

    def _begin(self, update: Update) -> asyncio.Task[None] | None:
        request, message, user = self.request_in(update), incoming.written_in(update), update.effective_user
        if message is None or user is None or message.sender_chat or isinstance(request, Press | Link):
            return self.start(update, request) if request else None
        series = self._parts.add(user.id, Part(message, request, self._event_id(update)))
        return self._intake.start(self._series(series, user), after=str(user.id)) if series.lead else None

    async def _series(self, series: Series, user: User) -> None:
        if joined := await series.take():
            await self._written(joined.request, user, joined.event_id, self._extras(joined))

    def _extras(self, joined: Joined) -> Extras:
        bot, words = self._transport.bot, self._intake.words
        found = extras.extras_of(joined.messages, bot, words, with_reply=not joined.is_later_part)
        return replace(found, more_follows=joined.more_follows, is_later_part=joined.is_later_part)

    async def _press(self, press: Press, event_id: str) -> None:
        query, expected, intake = press.query, expects(press.data), self._intake
        message = query.message
        private = message is not None and message.chat.type == Chat.PRIVATE
        sender = await self._sender(
            query.from_user, message.chat if message else None, addresses.key_of(message) if message else None
        )
        sender = as_presser(sender, press.data)
        # Telegram does not say which topic an inaccessible message is in, so its address would be wrong.
        card_id = str(message.id) if isinstance(message, Message) else None
        answer = await intake.press(
            sender, press.data, event_id=event_id, message_id=card_id, carried=render.button_data(message)
        )
        if not isinstance(answer, Screen | Form):
            intake.start(self._acknowledge(query, answer if isinstance(answer, Toast) else None))
        elif message is None or not private:
            intake.start(self._acknowledge(query, url=render.deep_link(self._name, _link_data(press.data))))
        else:
            intake.start(self._acknowledge(query))
            in_place = isinstance(answer, Screen) and expected is Expect.SCREEN and not render.is_card(message)
            self._show(sender, addresses.key_of(message), answer, str(message.message_id) if in_place else None)

    async def _written(self, written: Written, user: User, event_id: str, besides: Extras = _NOTHING) -> None:
        intake, message = self._intake, written.message
        conversation, reference = addresses.key_of(message), addresses.reference_to(message)
        is_addressed = not isinstance(written, Text) or written.is_addressed
        if not is_addressed and not await intake.awaits_answer(str(user.id), conversation):
            return
        intake.heard_from(conversation)
        sender = await self._sender(user, message.chat, conversation)
        in_panel = replace(sender, conversation=None)
        answer: UiResponse = None
        match written:
            case _ if message.sender_chat:
                # All anonymous admins and channels share one placeholder user, which must never own a list.
                hint = intake.words.say(
                    "Each list belongs to a person. Please write as yourself, not as a group or channel."
                )
                answer = Toast(hint) if intake.may_hint(conversation) else None
            case Text(meant_for=meant_for):
                text, mentioned = incoming.with_people(written, intake.command_word)
                quoted = extras.replied_to(message)
                sender = replace(sender, mentioned=mentioned, replied_to=str(quoted.id) if quoted else None)
                answer = await intake.message(
                    IncomingMessage(
                        sender,
                        text,
                        event_id,
                        reference,
                        meant_for,
                        sender.is_direct,
                        is_addressed=is_addressed,
                        extras=besides,
                    )
                )
            case Link(data=data):
                answer = await intake.press(in_panel, data, event_id=event_id, reply=ChatReply(conversation, reference))
            case FormAnswer(data=data, text=text, prompt_id=prompt_id):
                answer = await intake.submit(in_panel, data, text, event_id=event_id)
                if is_refusal(answer):
                    answer = PrivateLink(answer.text, Button(intake.words.say("Try again"), data))
                elif answer:  # or the app would go on offering to reply to it
                    intake.tidy(conversation, prompt_id)
        if isinstance(answer, Screen | Form):
            self._show(sender, conversation, answer)
        elif answer:
            intake.tell(sender.user, conversation, answer, reply_to=reference)

    async def _sender(self, user: User, chat: Chat | None, conversation: str | None) -> Sender:
        groups: tuple[str, ...] = () if chat is None or chat.type == Chat.PRIVATE else (str(chat.id),)
        if chat and chat.type == Chat.SUPERGROUP:
            groups += await self._intake.former_keys(str(chat.id))
        return Sender(
            str(user.id),
            user.full_name,
            conversation,
            groups,
            is_direct=chat is not None and chat.type == Chat.PRIVATE,
            handle=user.username or "",
            moderates=partial(self._transport.chats.moderates, user.id),
        )

    async def _acknowledge(self, query: CallbackQuery, toast: Toast | None = None, url: str | None = None) -> None:
        """Ends the button's spinner. Only the presser sees it, and it counts against no budget."""
        bot, text = self._transport.bot, render.alert(toast.text) if toast else None
        # A receipt, which is what offers Undo, only repeats the card and must not need a tap to dismiss.
        is_long = toast is not None and len(toast.text) > _BANNER_CHARACTERS and not toast.buttons
        must_be_read = is_long or is_refusal(toast)
        with translated(bot.token):
            await bot.answer_callback_query(query.id, text, show_alert=must_be_read, url=url)

    def _show(self, sender: Sender, conversation: str, answer: Screen | Form, in_place_of: str | None = None) -> None:
        intake, transport = self._intake, self._transport
        drawing = render.screen(answer) if isinstance(answer, Screen) else render.form(answer, self._name, intake.words)

        async def show() -> None:
            if in_place_of:
                with suppress(MessageGone, Uneditable):
                    redraw = partial(transport.redraw, conversation, in_place_of, drawing)
                    await intake.spend(Call.EDIT, conversation, redraw)
                    return
            await intake.spend(Call.POST, conversation, partial(transport.send, conversation, drawing))

        intake.queue_reply(sender.user, conversation, show)


def _link_data(data: str) -> str:
    """For a button that was pressed in public and has a private answer."""
    action = read_action(data)
    return data if action is None or opens_something(data) else Action(Verb.MANAGE, action.list_id).data
