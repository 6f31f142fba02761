"""The Bot API's methods, under Telegram's own names."""

import json
import re
import time

from .content import check_markup, parse_text
from .errors import bad_request, invalid
from .user import Answer, start_payload

MAX_ALERT_CODE_POINTS = 200
MAX_COMMANDS = 100
DELETABLE_SECONDS = 48 * 3600
GIFT_TYPES = ("unlimited_gifts", "limited_gifts", "unique_gifts", "premium_subscription", "gifts_from_channels")
CHAT_ACTIONS = re.compile(
    "typing|choose_sticker|find_location|upload_(photo|document)|(record|upload)_(video|voice|video_note)"
)
NOT_MODIFIED = (
    "message is not modified: specified new message content and reply markup are exactly the same "
    "as a current content and reply markup of the message"
)


def _scope_key(scope, language_code):
    return json.dumps([scope or {"type": "default"}, language_code], sort_keys=True)


class Methods:
    def __init__(self, telegram):
        self._telegram = telegram
        self._updates = telegram.updates
        self._commands = {}
        self.getUpdates = self._updates.get_updates
        self.getFile = telegram.files.get_file
        self.setWebhook = self._updates.set_webhook

    def getMe(self):
        abilities = {"can_join_groups": True, "can_read_all_group_messages": not self._telegram.privacy_mode}
        return self._telegram.bot.to_json() | abilities

    def deleteWebhook(self, drop_pending_updates=False):
        return self.setWebhook("", drop_pending_updates=drop_pending_updates)

    def getWebhookInfo(self):
        updates = self._updates
        info = {
            "url": updates.webhook_url,
            "has_custom_certificate": False,
            "pending_update_count": len(updates.pending),
        }
        return info | ({"allowed_updates": updates.allowed} if updates.allowed else {})

    def sendMessage(
        self,
        chat_id,
        text,
        parse_mode=None,
        entities=(),
        reply_markup=None,
        message_thread_id=None,
        reply_parameters=None,
        disable_notification=False,
        link_preview_options=None,
        protect_content=False,
    ):
        text, entities = parse_text(text, parse_mode, entities)
        content = {"text": text, "entities": entities, "markup": check_markup(reply_markup)}
        content["link_preview"] = not (link_preview_options or {}).get("is_disabled")
        chat = self._chat(chat_id)
        if not chat.can_send:
            raise bad_request("not enough rights to send text messages to the chat")
        return self._post(chat, message_thread_id, reply_parameters, silent=disable_notification, **content)

    def sendDocument(
        self, chat_id, document, message_thread_id=None, reply_parameters=None, disable_notification=False
    ):
        name, content = document
        if not content:
            raise invalid("file must be non-empty")
        chat = self._chat(chat_id)
        if not (chat.can_send and chat.can_send_documents):
            raise bad_request("not enough rights to send documents to the chat")
        extra = {"document": self._telegram.files.add(content, file_name=name)}
        fields = {"files": {name: content}, "extra": extra, "silent": disable_notification}
        return self._post(chat, message_thread_id, reply_parameters, **fields)

    def _post(self, chat, thread_id, reply_parameters, **fields):
        topic = self._topic(chat, thread_id)
        reply_to = self._replied(chat, **reply_parameters) if reply_parameters else None
        topic = topic or (reply_to and reply_to.topic)
        if topic in chat.closed_topics:
            raise bad_request("TOPIC_CLOSED")
        return chat.add(self._telegram.bot, topic=topic, reply_to=reply_to, **fields).to_json()

    def editMessageText(
        self, chat_id, message_id, text, parse_mode=None, entities=(), reply_markup=None, link_preview_options=None
    ):
        text, entities = parse_text(text, parse_mode, entities)
        message = self._editable(chat_id, message_id)
        self._edit(message, text, entities, reply_markup)
        message.link_preview = not (link_preview_options or {}).get("is_disabled")
        return message.to_json()

    def editMessageReplyMarkup(self, chat_id, message_id, reply_markup=None):
        message = self._editable(chat_id, message_id)
        self._edit(message, message.text, message.entities, reply_markup)
        return message.to_json()

    def deleteMessage(self, chat_id, message_id):
        chat = self._chat(chat_id)
        message = chat.find(message_id, "to delete")
        if time.time() - message.date > DELETABLE_SECONDS or not (message.from_bot or chat.private):
            raise bad_request("message can't be deleted")
        chat.remove(message)
        return True

    def pinChatMessage(self, chat_id, message_id, disable_notification=False):
        chat, message = self._pinnable(chat_id, message_id, "to pin")
        if message.id not in chat.pin_ids:
            chat.pin_ids.append(message.id)
            service = {"pinned_message": message.to_json(nested=True)}
            chat.announce(self._telegram.bot, service, topic=message.topic, silent=disable_notification or chat.private)
        return True

    def unpinChatMessage(self, chat_id, message_id=None):
        newest = max(self._chat(chat_id).pin_ids, default=None)
        chat, message = self._pinnable(chat_id, message_id or newest, "to unpin")
        if message.id in chat.pin_ids:
            chat.pin_ids.remove(message.id)
        return True

    def answerCallbackQuery(self, callback_query_id, text="", show_alert=False, url=None, cache_time=0):
        telegram = self._telegram
        if len(text) > MAX_ALERT_CODE_POINTS:
            raise invalid("MESSAGE_TOO_LONG")
        if url and not start_payload(url, telegram.bot):
            raise invalid("URL_INVALID")
        presser = telegram.open_queries.pop(callback_query_id, None)
        if presser is None:
            raise bad_request("query is too old and response timeout expired or query ID is invalid")
        answer = telegram.answers[callback_query_id] = Answer(text, show_alert, url)
        presser.answers.append(answer)
        return True

    def sendChatAction(self, chat_id, action, message_thread_id=None):
        if not CHAT_ACTIONS.fullmatch(action):
            raise invalid("wrong parameter action in request")
        self._topic(self._chat(chat_id), message_thread_id)
        return True

    def setMyCommands(self, commands, scope=None, language_code=""):
        if len(commands) > MAX_COMMANDS:
            raise invalid("BOT_COMMANDS_TOO_MUCH")
        for command in commands:
            if not re.fullmatch(r"[a-z0-9_]{1,32}", command["command"]):
                raise invalid("BOT_COMMAND_INVALID")
            if not 1 <= len(command["description"]) <= 256:
                raise invalid("BOT_COMMAND_DESCRIPTION_INVALID")
        self._commands[_scope_key(scope, language_code)] = commands
        return True

    def getMyCommands(self, scope=None, language_code=""):
        return self._commands.get(_scope_key(scope, language_code), [])

    def getChat(self, chat_id):
        chat = self._chat(chat_id)
        info = {"accent_color_id": 0, "max_reaction_count": 11, "accepted_gift_types": dict.fromkeys(GIFT_TYPES, False)}
        if chat.pin_ids:
            info["pinned_message"] = chat.by_id[max(chat.pin_ids)].to_json(nested=True)
        return chat.to_json() | info

    def getChatMember(self, chat_id, user_id):
        chat = self._chat(chat_id)
        if user_id not in self._telegram.users:
            raise bad_request("member not found")
        return chat.member_json(self._telegram.users[user_id])

    def getChatAdministrators(self, chat_id):
        chat = self._chat(chat_id)
        if chat.private:
            raise invalid("there are no administrators in the private chat")
        members = map(chat.member_json, [*chat.members, self._telegram.bot])
        return [member for member in members if member["status"] in ("creator", "administrator")]

    def _chat(self, chat_id):
        chat = self._telegram.chats.get(chat_id)
        if chat is None:
            raise bad_request("chat not found")
        chat.require_access()
        return chat

    def _topic(self, chat, thread_id):
        if not thread_id:
            return None
        first = chat.by_id.get(thread_id)
        if first is None or first.topic != thread_id:
            raise invalid("message thread not found")  # General, or a reply thread taken for a topic
        return chat.find(thread_id, "thread").id

    def _replied(self, chat, message_id, allow_sending_without_reply=False, **_):
        message = chat.by_id.get(message_id)
        if allow_sending_without_reply and (message is None or message.deleted):
            return None
        return chat.find(message_id, "to be replied")

    def _editable(self, chat_id, message_id):
        message = self._chat(chat_id).find(message_id, "to edit")
        if not message.from_bot or message.service or (message.markup and not message.rows):
            raise invalid("message can't be edited")
        return message

    def _edit(self, message, text, entities, reply_markup):
        markup = check_markup(reply_markup)
        if markup and "inline_keyboard" not in markup:
            raise invalid("inline keyboard expected")
        if (text, entities, markup) == (message.text, message.entities, message.markup):
            raise invalid(NOT_MODIFIED)
        message.chat.change(message, text, entities, markup)

    def _pinnable(self, chat_id, message_id, missing):
        chat = self._chat(chat_id)
        message = chat.find(message_id, missing)
        if not chat.can_pin:
            raise bad_request("not enough rights to manage pinned messages in the chat")
        return chat, message
