"""The requests that put something in a chat."""

from telegram import Bot, InlineKeyboardMarkup, LinkPreviewOptions, ReplyParameters
from telegram.constants import ChatAction, ParseMode

from taskcard.platform import Budget, Call, CardView, Location, Lookups, Membership, TextMessage, sending_a_file
from taskcard_telegram import addresses, render
from taskcard_telegram.chats import Chats
from taskcard_telegram.errors import translated
from taskcard_telegram.markdown import messages
from taskcard_telegram.render import Drawing
from taskcard_telegram.spec import SPEC

_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
_WHOLE_BOT = Budget("telegram:bot", 30, 1.2)


class TelegramTransport:
    platform = SPEC.name
    room = render.CARD_LIMITS

    def __init__(self, bot: Bot) -> None:
        self.bot = bot
        self.chats = Chats(bot)

    def budgets(self, call: Call, conversation: str) -> tuple[Budget, ...]:
        """Telegram allows about a message a second in a chat, 20 a minute in a group and 30 a second in all.

        It publishes nothing on edits, so they count as messages. A chat's topics share its limits.
        """
        if call is Call.MEMBERS:
            return Budget("telegram:members", 2, 1.0), _WHOLE_BOT
        chat, in_group = f"telegram:chat:{conversation.partition('/')[0]}", addresses.is_group(conversation)
        # Named first, so that a 429 pauses that whole chat and nothing else.
        budgets = [Budget(chat, 10, 2.0)]
        if call is Call.TYPING:
            # One indicator serves all of a chat's turns, and a 429 on it pauses nothing but typing. It counts towards
            # a group's minute, but stops well short of the limit, which leaves room for the longest answer.
            minute = [Budget(f"{chat}:minute", 12, 61.0)] if in_group else []
            return Budget(f"{chat}:typing", 1, 4.0), *budgets, *minute
        if call in (Call.POST, Call.EDIT):
            budgets.append(Budget(f"{chat}:messages", 1, 1.05))
        if in_group and call is Call.EDIT:
            # Evenly paced, or a busy card would spend the minute in 20 seconds and leave no room for an answer.
            budgets.append(Budget(f"{chat}:edits", 1, 3.5))
        if in_group and call in (Call.POST, Call.EDIT, Call.PIN):
            budgets.append(Budget(f"{chat}:minute", 20, 61.0))
        return *budgets, _WHOLE_BOT

    async def post(self, conversation: str, card: CardView, nonce: str) -> str:
        return await self.send(conversation, render.card(card))

    async def edit(self, conversation: str, message_id: str, card: CardView) -> None:
        await self.redraw(conversation, message_id, render.card(card))

    async def pin(self, conversation: str, message_id: str) -> None:
        with translated(self.bot.token):
            await self.bot.pin_chat_message(
                addresses.address_of(conversation).chat, int(message_id), disable_notification=True
            )

    async def unpin(self, conversation: str, message_id: str) -> None:
        with translated(self.bot.token):
            await self.bot.unpin_chat_message(addresses.address_of(conversation).chat, int(message_id))

    async def delete(self, conversation: str, message_id: str) -> None:
        with translated(self.bot.token):
            await self.bot.delete_message(addresses.address_of(conversation).chat, int(message_id))

    def format_answer(self, markdown: str) -> list[str]:
        return messages(markdown)

    async def send_answer(self, conversation: str, part: str, reply_to: str | None, nonce: str) -> None:
        # A quote rings for its author like a mention, unless the message is silent.
        await self.send(conversation, Drawing(part), reply_to, silent=addresses.is_group(conversation))

    async def send_file(self, conversation: str, name: str, text: str, reply_to: str | None, nonce: str) -> None:
        chat, topic = addresses.address_of(conversation)
        with sending_a_file(), translated(self.bot.token):
            await self.bot.send_document(
                chat,
                text.encode(errors="replace"),
                filename=name,
                message_thread_id=topic,
                reply_parameters=_quote(conversation, reply_to),
                disable_notification=addresses.is_group(conversation),
            )

    async def send_message(self, conversation: str, message: TextMessage, nonce: str) -> str | None:
        return await self.send(
            conversation, self._draw(conversation, message), message.reply_to, silent=not message.mentions
        )

    async def edit_message(self, conversation: str, message_id: str, message: TextMessage) -> None:
        await self.redraw(conversation, message_id, self._draw(conversation, message))

    async def typing(self, conversation: str) -> None:
        chat, topic = addresses.address_of(conversation)
        with translated(self.bot.token):
            await self.bot.send_chat_action(chat, ChatAction.TYPING, message_thread_id=topic)

    async def locate(self, conversation: str, message_id: str | None) -> Location:
        return await self.chats.locate(conversation, message_id)

    async def membership(self, user: str, conversation: str, lookups: Lookups) -> Membership:
        return Membership(await self.chats.has_member(user, conversation, lookups))

    async def send(
        self, conversation: str, drawing: Drawing, reply_to: str | None = None, *, silent: bool = True
    ) -> str:
        chat, topic = addresses.address_of(conversation)
        with translated(self.bot.token):
            message = await self.bot.send_message(
                chat,
                drawing.html,
                parse_mode=ParseMode.HTML,
                reply_markup=drawing.markup,
                message_thread_id=topic,
                reply_parameters=_quote(conversation, reply_to),
                disable_notification=silent,
                link_preview_options=_NO_PREVIEW,
            )
        return str(message.id)

    async def redraw(self, conversation: str, message_id: str, drawing: Drawing) -> None:
        with translated(self.bot.token):
            await self.bot.edit_message_text(
                drawing.html,
                addresses.address_of(conversation).chat,
                int(message_id),
                parse_mode=ParseMode.HTML,
                reply_markup=drawing.markup if isinstance(drawing.markup, InlineKeyboardMarkup) else None,
                link_preview_options=_NO_PREVIEW,
            )

    def _draw(self, conversation: str, message: TextMessage) -> Drawing:
        needs_links = message.buttons and addresses.is_group(conversation)
        return render.text_message(message, self.bot.username if needs_links else None)


def _quote(conversation: str, reply_to: str | None) -> ReplyParameters | None:
    quoted = addresses.quoted_id(conversation, reply_to)
    return ReplyParameters(quoted, allow_sending_without_reply=True) if quoted else None
